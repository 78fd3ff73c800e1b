/* kernels/cpu/filter.h: a row of RGBA pixels as a PNG row of RGB differences. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/variant.h"

enum { FILTER_OVERRUN = 4 }; /* bytes past a row's end that may be overwritten */

struct filter_kernel {
    /* Writes each pixel's R, G and B, less those of the same pixel of `base`. */
    void (*subtract)(uint8_t *to, const uint8_t *pixels, const uint8_t *base, uint32_t width);
};

DECLARE_VARIANTS(struct filter_kernel, filter_kernel, f32);
