/* render/image/palette.h: palettes. With `fine`, their light is not rounded to 8-bit sRGB. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/shading.h"
#include "render/error.h"

/* The named palettes, the default first. NULL past the last. */
const char *palette_name(size_t index);

/* text is a name, or colour stops. */
MUST_USE enum status palette_fill(struct palette *palette, const char *text, bool fine,
                                  struct error *err);

/* Follows palette_fill(). */
MUST_USE enum status palette_set_interior(struct palette *palette, const char *text, bool fine,
                                          struct error *err);
