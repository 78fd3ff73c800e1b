/* kernels/lighting.h: the outline and the relief, which follow any shader. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/measures.h"
#endif

/* A colour is multiplied by `gain`, and gains `glow` of white. Together they are at most 1. */
struct lighting {
    real gain, glow;
};

/* The set is taken for high ground, so the land faces the way that its slope points. */
INLINE struct lighting sample_lighting(const struct shading *shading, struct result result)
{
    struct lighting lighting = {r_splat(1), r_splat(0)};
    if (shading->relief != 0) {
        struct point slope = sample_slope(result);
        real facing = r_fma(slope.x, r_splat(shading->light_x), slope.y * shading->light_y);
        real lit = clamped(r_fma(facing, r_splat(0.5F), r_splat(0.5F)), 0, 1);
        real shade = r_fma(lit - ONE, r_splat(shading->relief), r_splat(1));
        real shine = lit * lit;
        shine *= shine;
        lighting.glow = shine * shine * (shading->relief * (scalar)0.25F);
        lighting.gain = shade * shade * (ONE - lighting.glow);
    }
    if (shading->outline != 0) {
        /* Squared, so that the line fades evenly to the eye. */
        real clear = clamped(sample_distance(result) * shading->outline, 0, 1);
        lighting.gain *= clear * clear;
        lighting.glow *= clear * clear;
    }
    lighting.gain = r_select(is_unescaped(result), r_splat(1), lighting.gain);
    lighting.glow = r_select(is_unescaped(result), r_splat(0), lighting.glow);
    return lighting;
}

INLINE light apply_lighting(light colour, float gain, float glow)
{
    light lit = colour * gain + glow * WHITE;
    PART_OF(lit, 3) = PART_OF(colour, 3);
    return lit;
}
