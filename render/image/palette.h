/* render/image/palette.h: palettes, and how counts move through them. */
#pragma once
#include <stddef.h>

#include "kernels/frame.h"
#include "render/view.h"

enum { PALETTE_MAX_STOPS = 256 };

/* The named palettes, the default first. NULL past the last. */
const char *palette_name(size_t index);

/* text is a name, or colour stops such as "000764,206bcb,edffff", spread evenly round a cycle. */
MUST_USE enum status palette_fill(uint32_t colours[PALETTE_SIZE], const char *text,
                                  struct error *err);

/* degree is the power by which the formula grows far from 0. */
struct shading palette_shading(const struct view *view, double degree);
