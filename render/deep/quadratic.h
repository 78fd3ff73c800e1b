/* render/deep/quadratic.h: all that the tables need to know of the formula, which is fold(z)^2 + c.
 * fixed.h has its orbit, and kernels/deep_quadratic.h what the samples need. */
#pragma once
#include "kernels/frame.h"
#include "render/deep/series.h"

/* The linear part of a step from the point. */
static inline struct ext_matrix quadratic_jacobian(unsigned folds, const struct deep_point *point)
{
    struct ext_matrix m = point_matrix(point);
    bool mirrors = folds & FOLD_ABS ? (point->x < 0) != (point->y < 0) : folds & FOLD_CONJUGATE;
    for (int i = 0; i < 4; i++)
        m.entries[i] *= mirrors && i >= 2 ? -2 : 2;
    return m;
}

/* What the step does to a difference before its linear part. The series holds within `radius` at
 * most, and has at most this ratio. Its inverse radius is 0 if it holds nowhere. */
struct series quadratic_series(unsigned folds, const struct deep_point *point, struct ext radius,
                               double ratio);
