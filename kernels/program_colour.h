/* kernels/program_colour.h: what goes into a colour program and what comes out. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/measures.h"
#include "kernels/operations.h"
#endif

struct outcome {
    real n, smooth, escaped;
};

INLINE struct outcome sample_outcome(const frame_t *frame, const struct shading *shading,
                                     struct result result)
{
    mask inside = is_unescaped(result);
    struct result last = result_of(w_splat(frame->limit), result.z);
    last.laps = r_splat((scalar)frame->limit_laps);
    real n = r_select(inside, count_of(last), count_of(result));
    struct outcome outcome = {n, r_select(inside, n, n + smooth_fraction(shading, result)),
                              r_select(inside, r_splat(0), r_splat(1))};
    return outcome;
}

struct rgb {
    real red, green, blue;
};

INLINE struct rgb rgb_of(real red, real green, real blue)
{
    struct rgb colour = {red, green, blue};
    return colour;
}

INLINE word component_byte(real component)
{
    return w_truncate(r_fma(real_clamp(component), r_splat(255), r_splat(0.5F)));
}

INLINE real component_light(GLOBAL const struct gamma *gamma, bool fine, real component)
{
    if (!fine)
        return r_from_int(w_lookup(gamma->to_linear, component_byte(component)));
    real place = real_clamp(component) * (scalar)FINE_STEPS;
    word index = w_truncate(place);
    real from = r_from_int(w_lookup(gamma->to_fine_linear, index));
    real to = r_from_int(w_lookup(gamma->to_fine_linear, index + 1));
    return r_fma(to - from, place - r_floor(place), from) * (scalar)0x1p-8F;
}

/* From a program's sRGB to linear light. */
INLINE struct rgb rgb_light(GLOBAL const struct gamma *gamma, bool fine, struct rgb colour)
{
    return rgb_of(component_light(gamma, fine, colour.red),
                  component_light(gamma, fine, colour.green),
                  component_light(gamma, fine, colour.blue));
}
