/* server/locations/png_text.h: the location that a PNG carries as text. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "render/error.h"

/* Whether the stream's next byte, which stays unread, is a PNG's first. */
bool starts_as_png(FILE *file);

/* Our own chunk's text, or else the one in which another program keeps its settings. The PNG may
 * have any size, and a long one may be cut off after its text. The caller frees *text. */
MUST_USE enum status png_find_text(FILE *file, char **text, size_t *length, struct error *err);
