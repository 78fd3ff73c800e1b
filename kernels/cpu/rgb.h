/* kernels/cpu/rgb.h: RGBA pixels without their alpha, as a PNG row holds them. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/variant.h"

enum { RGB_OVERRUN = 4 }; /* bytes past a row's end that may be overwritten */

struct rgb_kernel {
    void (*pack)(uint8_t *to, const uint8_t *pixels, size_t count);
};

DECLARE_VARIANTS(struct rgb_kernel, rgb_kernel, f32);
