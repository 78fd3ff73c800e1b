/* kernels/cpu/resample.h: a video's frame from exponential maps. render/video/zoom.h explains the
 * levels. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/variant.h"

enum { RESAMPLE_MAX_LEVELS = 20, RESAMPLE_ALIGN = 16, RESAMPLE_ROWS = 16 };

/* The rows of a level's map that are in memory, as one frame sees them. */
struct map_level {
    const uint32_t *pixels; /* a ring of `rows` rows, and then a copy of the first */
    uint32_t columns, rows;
    float least_depth, most_depth; /* that it has rows for */
    float first_row;               /* in the ring: where least_depth is */
    float rows_per_halving;        /* negative if depth falls as rows rise */
};

/* A row's last pixel is followed by a copy of its first. */
static inline uint32_t map_stride(const struct map_level *level)
{
    return level->columns + 1;
}

/* Where each pixel of a frame is, in an order of the kernel's. The arrays are `stride` wide, a
 * multiple of RESAMPLE_ALIGN, and a multiple of RESAMPLE_ROWS high. */
struct polar_places {
    float *turns;  /* anticlockwise from the left, from 0 to 1 */
    float *depths; /* halvings of the radius, in from level 0's */
    uint32_t width, height, stride;
};

struct resample_kernel {
    /* (left, top) is the first pixel's offset from the centre, rightwards and upwards. */
    void (*locate)(const struct polar_places *places, float left, float top, float radius);

    /* Draws a band of at most RESAMPLE_ROWS rows, from a multiple of that on, in the planes Y, Cb
     * and Cr of BT.709, with limited range. */
    void (*draw)(const struct polar_places *places, const struct map_level *levels,
                 size_t level_count, uint32_t first, uint32_t count, uint8_t *planes);
};

DECLARE_VARIANTS(struct resample_kernel, resample_kernel, f32);
