#include "render/deep/margins.h"

const struct margins *margins_for(unsigned real_bits)
{
    static const struct margins f32 = {
        .series_error = 0x1p-16,
        .linear_error = 0x1p-12,
        .extended_below = 0x1p-48,
        .extended_spacing = 0x1p-96,
        .grazing_gap = 0x1p-10,
        .extended_below_grazing = 0x1p-6,
        .direct_error = 0x1p-18,
        .least_direct = 0x1p-3,
        .minibrot_radius2 = 0x1p50,
        .most_tiles = 16,
    };
    static const struct margins f64 = {
        .series_error = 0x1p-28,
        .linear_error = 0x1p-17,
        .extended_below = 0x1p-400,
        .extended_spacing = 0x1p-900,
        .grazing_gap = 0x1p-22,
        .extended_below_grazing = 0x1p-20,
        .direct_error = 0x1p-41,
        .least_direct = 0x1p-8,
        .minibrot_radius2 = 0x1p100,
        .most_tiles = 4096,
    };
    return real_bits == 32 ? &f32 : &f64;
}
