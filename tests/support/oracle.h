/* tests/support/oracle.h: exact counts by direct iteration in MPFR, straight from the contract's
 * formulas. It shares no code with the renderer, but for the parser of programs. Views need re, im,
 * a span and iterations. */
#pragma once
#include "render/view.h"

/* The count at a position in samples: (0, 0) is the top left sample, and fractions lie between. */
uint32_t oracle_count(const struct view *view, double column, double row);

struct oracle_sample {
    uint32_t count;
    double z[2];
    double smooth, distance, slope; /* the last two by a finite difference; 0 if unescaped */
};

/* All that the contract says of that position. */
struct oracle_sample oracle_sample(const struct view *view, double column, double row);

/* Whether the accuracy promise covers this sample; if so, *count is its exact count. */
bool oracle_stable(const struct view *view, uint32_t column, uint32_t row, uint32_t *count);
