/* render/measure/difference.h: where two renders of one size disagree, found a row at a time. */
#pragma once
#include <stddef.h>

#include "render/view.h"

enum { DIFFERENCE_FIRST = 20 };

struct differing_sample {
    uint32_t px, py; /* the pixel, in the uncropped picture */
    uint32_t sx, sy; /* the sample within it */
    uint32_t a, b;
};

/* Set crop and side, and zero the rest. */
struct difference {
    struct rect crop;
    uint32_t side; /* values along each side of a pixel: `samples` for counts, 1 for colours */

    uint32_t rows; /* of pixels, so far */
    uint64_t samples, pixels;
    struct rect bounds; /* of those pixels; all zero if there is none */
    struct differing_sample first[DIFFERENCE_FIRST]; /* pixel by pixel, from the top left */
};

/* The size of one row of pixels in either render. */
size_t difference_row_bytes(const struct difference *difference);

/* Takes the next row. `map` is NULL, or gets a row of RGBA pixels: pure red where the two differ,
 * and elsewhere a dim grey picture of the counts, to find one's way by. */
void difference_add_row(struct difference *difference, const uint32_t *a, const uint32_t *b,
                        uint32_t *map);
