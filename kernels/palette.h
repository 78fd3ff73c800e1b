/* kernels/palette.h: the shader that looks a sample up in the palette. REAL_BITS is 32. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/measures.h"
#endif

#define NEAREST_DISTANCE 0x1p-6F /* in pixels: nearer samples would only be noise */

/* The whole count enters in integers, so colour stays smooth where f32 could not hold it. */
INLINE word linear_phase(const struct shading *shading, struct result result, real fraction)
{
    real doublings = rough_log2(count_of(result) + (fraction + 2.0F));
    real cycles = r_fma(fraction, r_splat(shading->cycles_per_unit),
                        doublings * shading->cycles_per_doubling);
    return count_bits_of(result) * shading->phase_per_count + shading->phase_offset +
           (w_truncate(cycles * 65536.0F) << 16);
}

INLINE real quantile(GLOBAL const struct palette *palette, word index)
{
    return r_from_bits(w_lookup(palette->quantiles, index));
}

/* The share of the picture's escaped samples whose smooth count is less. */
INLINE real histogram_rank(const struct shading *shading, GLOBAL const struct palette *palette,
                           struct result result, real fraction)
{
    /* A difference that fits a word is taken exactly. */
    real roughly = count_of(result) - shading->rough_first_count;
    real smooth = r_select(r_lt(r_abs(roughly), r_splat(0x1.fp30F)),
                           r_from_int(count_bits_of(result) - shading->first_count), roughly) +
                  fraction;
    word index = w_splat(0);
    for (uint32_t step = QUANTILES / 2; step; step /= 2)
        index = w_select(r_le(quantile(palette, index + step), smooth), index + step, index);
    real low = quantile(palette, index), width = quantile(palette, index + 1) - low;
    real within = (smooth - low) * reciprocal(clamped(width, 0x1p-20F, 0x1p50F));
    return (r_from_int(index) + clamped(within, 0, 0.999F)) * (ONE / QUANTILES);
}

/* The phase on any scale but the linear one. */
INLINE word scaled_phase(const struct shading *shading, GLOBAL const struct palette *palette,
                         struct result result, real fraction)
{
    real value = clamped(count_of(result) + fraction, 0x1p-10F, 0x1p50F);
    if (shading->scale == PALETTE_SQRT)
        value *= inverse_root(value);
    else if (shading->scale == PALETTE_LOG)
        value = rough_log2(value) * LN_OF_2;
    else if (shading->scale == PALETTE_DISTANCE)
        value = rough_log2(clamped(sample_distance(result), NEAREST_DISTANCE, 0x1p60F)) * LN_OF_2;
    else
        value = histogram_rank(shading, palette, result, fraction);
    real cycles = value * shading->cycles_per_unit;
    return (w_truncate((cycles - r_floor(cycles)) * 0x1p24F) << 8) + shading->phase_offset;
}

INLINE word palette_index(word count, word phase)
{
    return w_select(w_eq(count, w_splat(0)), w_splat(PALETTE_INTERIOR),
                    phase >> (32 - PALETTE_BITS));
}

/* Between one entry and the next, for a 16-bit picture. */
INLINE light fine_palette_light(GLOBAL const struct palette *palette, uint32_t index,
                                uint32_t phase)
{
    light from = palette->lights[index];
    if (index == PALETTE_INTERIOR)
        return from;
    float share = (float)(phase << PALETTE_BITS >> 16) * 0x1p-16F;
    return from + (palette->lights[(index + 1) % PALETTE_SIZE] - from) * share;
}
