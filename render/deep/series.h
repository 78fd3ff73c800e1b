/* render/deep/series.h: how far a run of steps is from linear.
 *
 * Each step is a square, mirrored or not. So any run takes w to A (w + c2 w^2 + c3 w^3 + ...), with
 * the mirrors all in the matrix A, and one complex series serves all three formulas. */
#pragma once
#include <complex.h>

#include "render/deep/extended.h"

/* w (1 + terms[0] t + terms[1] t^2 + ...), where t = w / radius. It holds while |t| < 1. */
struct series {
    struct ext inverse_radius;
    double complex terms[DEEP_TERMS];
    double ratio; /* term k is at most ratio^(k + 1), and so are those that are left out */
};

/* The series of: `inner`, then the matrix, then `outer`, then the matrix's inverse. The matrix
 * keeps angles. */
struct series series_compose(const struct series *inner, struct ext_matrix between,
                             const struct series *outer);

/* Writes the series and the matrix after it, which keeps angles, as one polynomial. */
void series_to_table(const struct series *series, struct ext_matrix a,
                     struct deep_segment *segment);

/* Takes them apart again. The segment's bound, which is not 0, becomes a smaller radius. */
void series_from_table(const struct deep_segment *segment, struct series *series,
                       struct ext_matrix *a);
