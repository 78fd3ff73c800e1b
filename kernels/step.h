/* kernels/step.h: the built-in step. Every engine runs these lines, and
 * each operation in them is one that IEEE 754 rounds exactly. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/dialect.h"
#include "kernels/frame.h"
#endif

struct point {
    real x, y;
};

INLINE real point_norm(struct point z)
{
    return r_fma(z.x, z.x, z.y * z.y);
}

/* False for overflow and NaN too, which count as escaped. */
INLINE mask point_within(struct point z, real radius2)
{
    return r_le(point_norm(z), radius2);
}

/* fold(z)^2 + c. folds must be a constant, so that the branches fold away. */
INLINE struct point formula_step(unsigned folds, struct point z, struct point c)
{
    real twice_x = z.x + z.x;
    struct point next = {r_fma(z.x, z.x, r_fma(-z.y, z.y, c.x)), z.y};
    if (folds & FOLD_ABS)
        next.y = r_fma(r_abs(twice_x), r_abs(z.y), c.y);
    else if (folds & FOLD_CONJUGATE)
        next.y = r_fma(-twice_x, z.y, c.y);
    else
        next.y = r_fma(twice_x, z.y, c.y);
    return next;
}

/* The Mandelbrot set's main cardioid and period-2 bulb. The margins keep to where the cycle
 * attracts far more strongly than f32 rounding disturbs it, so iterating would give 0 as well. */
INLINE mask in_main_bulbs(struct point c)
{
    struct point from_cusp = {c.x - (scalar)0.25F, c.y};
    struct point from_bulb = {c.x + (scalar)1, c.y};
    real q = point_norm(from_cusp);
    real bound = r_fma(c.y * c.y, r_splat(0.25F), r_splat(-0x1p-14F));
    return m_or(r_lt(q * (q + from_cusp.x), bound),
                r_lt(point_norm(from_bulb), r_splat(0.0625F - 0x1p-13F)));
}

/* Whether z has come back to an earlier value. With a tolerance of 0 the orbit repeats for ever. */
INLINE mask has_returned(struct point z, struct point earlier, real tolerance)
{
    return r_le(r_abs(z.x - earlier.x) + r_abs(z.y - earlier.y), tolerance);
}
