/* kernels/colour.h: a sample's colour and a pixel's average, for every engine. REAL_BITS is 32.
 * A colour is a word whose bytes in memory are R, G, B and A. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/step.h"
#endif

#define OPAQUE_BLACK 0xff000000U

/* log2 of a positive number, within 2e-4, and continuous across powers of two. No two libraries'
 * log2 agree to the bit. */
INLINE real rough_log2(real value)
{
    word bits = r_bits(value);
    real t = r_from_bits((bits & 0x007fffffU) | 0x3f800000U) - 1.0F;
    real p = r_fma(t, r_splat(-0.0800109F), r_splat(0.3154676F));
    p = r_fma(t, p, r_splat(-0.6735287F));
    p = r_fma(t, p, r_splat(1.4380720F));
    return r_fma(t, p, r_from_int((bits >> 23) - 127U));
}

/* What to add to the count of a sample that escaped at z to make it continuous: from 0 down to
 * about -1 for a polynomial, and never below -2. */
INLINE real smooth_fraction(const struct shading *shading, struct point z)
{
    real fraction = shading->log_log_radius2 - rough_log2(rough_log2(point_norm(z)));
    fraction *= shading->degree_scale;
    mask finite = r_lt(point_norm(z), r_splat(0x1p127F));
    return r_select(m_and(finite, r_lt(r_splat(-2), fraction)), fraction, r_splat(-2));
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
