#include "render/deep/quadratic.h"

/* (Z + d)^2 - Z^2 = 2Z d (1 + d / 2Z), so the one term is at most `ratio` while |d| < 2|Z| ratio.
 * The absolute value is linear until a part of z changes sign, and d may go half way to that. */
struct series quadratic_series(unsigned folds, const struct deep_point *point, struct ext radius,
                               double ratio)
{
    struct ext_matrix z = point_matrix(point);
    struct ext twice = ext_scale(matrix_size(z), 2);
    radius = ext_min(ext_scale(twice, ratio), radius);
    if (folds & FOLD_ABS) {
        radius = ext_min(radius, ext_make(fabs(point->x) / 2, point->x_exponent));
        radius = ext_min(radius, ext_make(fabs(point->y) / 2, point->y_exponent));
    }
    if (radius.mantissa == 0)
        return (struct series){0};
    ratio = ext_to_double(ext_div(radius, twice));
    double x = z.entries[0], y = z.entries[2];
    return (struct series){.inverse_radius = ext_div(ext_of(1), radius),
                           .terms = {__builtin_complex(x, -y) * (ratio / sqrt(x * x + y * y))},
                           .ratio = ratio};
}
