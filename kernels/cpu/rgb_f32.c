#include "kernels/cpu/rgb.h"

#include <string.h>

typedef uint8_t four_pixels __attribute__((vector_size(16)));

static void pack(uint8_t *to, const uint8_t *pixels, size_t count)
{
    for (; count >= 4; count -= 4, to += 12, pixels += 16) {
        four_pixels p;
        memcpy(&p, pixels, sizeof p);
        p = __builtin_shufflevector(p, p, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
        memcpy(to, &p, sizeof p);
    }
    for (; count > 0; count--, to += 3, pixels += 4)
        memcpy(to, pixels, 3);
}

const struct rgb_kernel VARIANT(rgb_kernel) = {pack};
