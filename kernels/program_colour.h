/* kernels/program_colour.h: what goes into a colour program and what comes out. REAL_BITS is 32. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/colour.h"
#include "kernels/operations.h"
#endif

struct outcome {
    real n, smooth, escaped;
};

INLINE struct outcome sample_outcome(const frame_t *frame, const struct shading *shading,
                                     struct result result)
{
    word count = result.count;
    mask inside = w_eq(count, w_splat(0));
    real n = r_from_int(w_select(inside, w_splat(frame->limit), count));
    struct outcome outcome = {n, r_select(inside, n, n + smooth_fraction(shading, result)),
                              r_select(inside, r_splat(0), r_splat(1))};
    return outcome;
}

INLINE word component_byte(real component)
{
    return w_truncate(r_fma(real_clamp(component), r_splat(255), r_splat(0.5F)));
}

INLINE word pack_colour(real red, real green, real blue)
{
    return component_byte(red) | component_byte(green) << 8 | component_byte(blue) << 16 |
           OPAQUE_BLACK;
}
