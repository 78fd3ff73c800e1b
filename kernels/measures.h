/* kernels/measures.h: what follows from a sample's result: its smooth count and its distance. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/result.h"
#include "kernels/shading.h"
#endif

INLINE mask is_unescaped(struct result result)
{
    return w_eq(result.count, w_splat(0));
}

/* To the range from `least` to `most`. A NaN gives `least`. */
INLINE real clamped(real value, scalar least, scalar most)
{
    value = r_select(r_lt(r_splat(most), value), r_splat(most), value);
    return r_select(r_lt(r_splat(least), value), value, r_splat(least));
}

/* log2 |z|^2, or NaN if z is not finite. */
INLINE real log_norm(struct point z)
{
    real norm = point_norm(z), logarithm = rough_log2(norm);
    mask large = m_not(r_lt(norm, r_splat(0x1p127F)));
    if (!m_any(large))
        return logarithm;
    struct point shrunk = {z.x * (scalar)0x1p-65F, z.y * (scalar)0x1p-65F};
    norm = point_norm(shrunk);
    real regrown = r_select(r_lt(norm, R_INFINITY), rough_log2(norm) + (scalar)130, R_NAN);
    return r_select(large, regrown, logarithm);
}

/* What to add to the count of a sample that escaped to make it continuous: from 0 down to about -1
 * for a polynomial, and never below -2. `logarithm` is its log_norm(). */
INLINE real fraction_from_log(const struct shading *shading, struct result result, real logarithm)
{
    real fraction = (shading->log_log_radius2 - rough_log2(logarithm)) * shading->degree_scale;
    mask sound = m_and(r_eq(logarithm, logarithm), r_lt(r_splat(-2), fraction));
    return r_select(r_eq(result.fraction, result.fraction), result.fraction,
                    r_select(sound, fraction, r_splat(-2)));
}

INLINE real smooth_fraction(const struct shading *shading, struct result result)
{
    return fraction_from_log(shading, result, log_norm(result.z));
}

/* 1 / |gradient|. It is 0 where the derivative has overflowed, which is as good as in the set. */
INLINE real inverse_steepness(struct result result)
{
    real norm = point_norm(result.gradient);
    return r_select(r_lt(norm, r_splat(0x1p100F)), inverse_root(clamped(norm, 0x1p-100F, 0x1p100F)),
                    r_splat(0));
}

/* The estimate of the distance to the set, in pixels: ln |z| over its own rate of change. A sample
 * that `stop` ended has a fraction though its z is finite, and its gradient holds that ratio. */
INLINE real sample_distance(struct result result)
{
    real logarithm = log_norm(result.z);
    logarithm = r_select(r_eq(logarithm, logarithm), logarithm, r_splat(LARGEST_LOG_NORM));
    mask stopped = m_and(r_eq(result.fraction, result.fraction), r_lt(logarithm, r_splat(250)));
    real distance =
        r_select(stopped, r_splat(1), logarithm * (LN_OF_2 / 2)) * inverse_steepness(result);
    return r_select(is_unescaped(result), r_splat(0), clamped(distance, 0, 0x1p60F));
}

/* The unit vector that points away from the set, or 0 if there is none. */
INLINE struct point sample_slope(struct result result)
{
    real scale = inverse_steepness(result);
    mask known = m_and(m_not(is_unescaped(result)), r_lt(r_splat(0), scale));
    struct point slope = {r_select(known, result.gradient.x * scale, r_splat(0)),
                          r_select(known, result.gradient.y * scale, r_splat(0))};
    return slope;
}
