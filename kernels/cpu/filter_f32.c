#include "kernels/cpu/filter.h"

#include <string.h>

typedef uint8_t four_pixels __attribute__((vector_size(16)));

static void subtract(uint8_t *to, const uint8_t *pixels, const uint8_t *base, uint32_t width)
{
    for (; width >= 4; width -= 4, to += 12, pixels += 16, base += 16) {
        four_pixels a, b;
        memcpy(&a, pixels, sizeof a);
        memcpy(&b, base, sizeof b);
        a -= b;
        a = __builtin_shufflevector(a, a, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
        memcpy(to, &a, sizeof a);
    }
    for (; width > 0; width--, pixels += 4, base += 4)
        for (int channel = 0; channel < 3; channel++)
            *to++ = pixels[channel] - base[channel];
}

const struct filter_kernel VARIANT(filter_kernel) = {subtract};
