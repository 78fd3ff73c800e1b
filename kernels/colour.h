/* kernels/colour.h: a sample's colour and a pixel's average, for every engine. REAL_BITS is 32.
 * A colour is a word whose bytes in memory are R, G, B and A. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/result.h"
#endif

#define OPAQUE_BLACK 0xff000000U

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
 * for a polynomial, and never below -2. */
INLINE real smooth_fraction(const struct shading *shading, struct result result)
{
    real logarithm = log_norm(result.z);
    real fraction = (shading->log_log_radius2 - rough_log2(logarithm)) * shading->degree_scale;
    mask sound = m_and(r_eq(logarithm, logarithm), r_lt(r_splat(-2), fraction));
    return r_select(r_eq(result.fraction, result.fraction), result.fraction,
                    r_select(sound, fraction, r_splat(-2)));
}

/* A sample's place in the palette, or PALETTE_SIZE if it is unescaped, and so black. The whole
 * count enters in integers, so colour stays smooth where f32 could not hold it. */
INLINE word palette_index(const struct shading *shading, word count, real fraction)
{
    real doublings = rough_log2(r_from_int(count) + (fraction + 2.0F));
    real cycles = r_fma(fraction, r_splat(shading->cycles_per_count),
                        doublings * shading->cycles_per_doubling);
    word phase = count * shading->phase_per_count + shading->phase_offset +
                 (w_truncate(cycles * 65536.0F) << 16);
    return w_select(w_eq(count, w_splat(0)), w_splat(PALETTE_SIZE), phase >> (32 - PALETTE_BITS));
}

/* Sums of linear light. They are integers, so the order of the samples cannot matter. */
struct light {
    uint32_t red, green, blue;
};

INLINE void light_add(struct light *sum, GLOBAL const struct gamma *gamma, uint32_t colour)
{
    sum->red += gamma->to_linear[colour & 255];
    sum->green += gamma->to_linear[colour >> 8 & 255];
    sum->blue += gamma->to_linear[colour >> 16 & 255];
}

INLINE uint32_t light_average(struct light sum, GLOBAL const struct gamma *gamma, uint32_t samples)
{
    uint32_t bias = samples / 2;
    return OPAQUE_BLACK | (uint32_t)gamma->to_srgb[(sum.red + bias) / samples] |
           (uint32_t)gamma->to_srgb[(sum.green + bias) / samples] << 8 |
           (uint32_t)gamma->to_srgb[(sum.blue + bias) / samples] << 16;
}
