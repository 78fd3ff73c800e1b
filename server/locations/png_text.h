/* server/locations/png_text.h: the location that a PNG carries as text. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "render/error.h"

/* The text comes before the pixels, so a PNG longer than this may be cut off here. */
enum { PNG_HEAD_SIZE = 500000 };

bool is_png(const uint8_t *bytes, size_t size);

/* Our own chunk's text, or else the Comment, where other programs keep their settings. The caller
 * frees *text. */
MUST_USE enum status png_find_text(const uint8_t *bytes, size_t size, char **text, size_t *length,
                                   struct error *err);
