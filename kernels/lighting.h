/* kernels/lighting.h: the outline and the relief, which follow any shader. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/measures.h"
#endif

/* A colour is multiplied by `gain`, and gains `glow` of white. Together they are at most 1. */
struct lighting {
    real gain, glow;
};

/* The set is taken for high ground, so the land faces the way that its slope points. It is steepest
 * beside the set, and has lost half of its tilt FOOTHILLS pixels away. */
#define FOOTHILLS 40

INLINE struct lighting sample_lighting(const struct shading *shading, struct result result)
{
    struct lighting lighting = {r_splat(1), r_splat(0)};
    real distance = sample_distance(result);
    if (shading->relief != 0) {
        struct point slope = sample_slope(result);
        real facing = r_fma(slope.x, r_splat(shading->light_x), slope.y * shading->light_y);
        real tilt =
            reciprocal(r_fma(distance, r_splat(ONE / FOOTHILLS), r_splat(1))) * shading->relief;
        real lit = clamped(facing * tilt, 0, 1);
        real shade = clamped(r_fma(facing - (scalar)0.5F, tilt * (scalar)0.67F, r_splat(1)), 0, 1);
        lighting.glow = lit * lit * lit * (scalar)0.8F;
        lighting.gain = shade * shade * shade * (ONE - lighting.glow);
    }
    if (shading->outline != 0) {
        real clear = clamped(distance * shading->outline, 0, 1);
        lighting.gain *= clear;
        lighting.glow *= clear;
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
