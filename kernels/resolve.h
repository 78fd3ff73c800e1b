/* kernels/resolve.h: from the sum of a pixel's samples to the pixel. Every engine adds them row by
 * row, so their sums round alike. A pixel is R, G, B and A in memory, not multiplied by alpha. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/dialect.h"
#include "kernels/shading.h"
#endif

/* Red, green and blue from 0 to WHITE times `unit`, and alpha from 0 to `opaque`. */
struct mean {
    uint32_t red, green, blue, alpha;
};

INLINE uint32_t rounded_share(uint32_t part, uint32_t whole, uint32_t scale)
{
    return part >= whole ? scale : (uint32_t)(((uint64_t)part * scale + whole / 2) / whole);
}

INLINE struct mean mean_of(light sum, uint32_t samples, uint32_t unit, uint32_t opaque)
{
    sum *= (float)unit;
    struct mean mean = {(int32_t)PART_OF(sum, 0), (int32_t)PART_OF(sum, 1),
                        (int32_t)PART_OF(sum, 2), (int32_t)PART_OF(sum, 3)};
    uint32_t white = WHITE * unit, cover = mean.alpha;
    if (cover == white * samples) {
        mean.red = (mean.red + samples / 2) / samples;
        mean.green = (mean.green + samples / 2) / samples;
        mean.blue = (mean.blue + samples / 2) / samples;
        mean.alpha = opaque;
    } else if (cover) {
        mean.red = rounded_share(mean.red, cover, white);
        mean.green = rounded_share(mean.green, cover, white);
        mean.blue = rounded_share(mean.blue, cover, white);
        mean.alpha = rounded_share(cover, white * samples, opaque);
    }
    return mean;
}

INLINE uint32_t resolve_srgb_8(GLOBAL const struct gamma *gamma, light sum, uint32_t samples)
{
    struct mean mean = mean_of(sum, samples, 1, 255);
    return gamma->to_srgb[mean.red] | (uint32_t)gamma->to_srgb[mean.green] << 8 |
           (uint32_t)gamma->to_srgb[mean.blue] << 16 | mean.alpha << 24;
}

/* `linear` is in 256ths. */
INLINE uint64_t fine_srgb(GLOBAL const struct gamma *gamma, uint32_t linear)
{
    uint32_t index = linear >> 8, share = linear & 255;
    return (gamma->to_fine_srgb[index] * (256 - share) + gamma->to_fine_srgb[index + 1] * share +
            2048) >>
           12;
}

INLINE uint64_t resolve_srgb_16(GLOBAL const struct gamma *gamma, light sum, uint32_t samples)
{
    struct mean mean = mean_of(sum, samples, 256, 65535);
    return fine_srgb(gamma, mean.red) | fine_srgb(gamma, mean.green) << 16 |
           fine_srgb(gamma, mean.blue) << 32 | (uint64_t)mean.alpha << 48;
}

/* For whoever adds more samples before it resolves them. */
INLINE light resolve_light(GLOBAL const struct gamma *gamma, light sum, uint32_t samples)
{
    (void)gamma;
    (void)samples;
    return sum;
}
