/* As quick as such loops come: the compiler may fuse multiplies and adds wherever it likes. */
#ifndef __clang__
#pragma GCC optimize("fp-contract=fast")
#else
#pragma STDC FP_CONTRACT ON
#endif
#include "tests/bench/baselines/by_hand.h"

#include <tgmath.h>

#include "kernels/dialect.h"

struct pair {
    scalar x, y;
};

INLINE void iterate(const struct frame_f64 *frame, uint32_t *counts,
                    struct pair (*step)(struct pair z, struct pair c))
{
    scalar radius2 = (scalar)frame->radius2;
    for (int v = frame->rows - 1; v > -frame->rows; v -= 2) {
        for (int u = 1 - frame->columns; u < frame->columns; u += 2) {
            struct pair c = {(scalar)(frame->re + u * frame->re_u),
                             (scalar)(frame->im + v * frame->im_v)};
            struct pair z = {0, 0};
            uint32_t count = 0;
            for (uint32_t n = 1; n <= frame->limit; n++) {
                z = step(z, c);
                if (!(z.x * z.x + z.y * z.y <= radius2)) {
                    count = n;
                    break;
                }
            }
            *counts++ = count;
        }
    }
}

#define HAND_LOOP(name)                                               \
    INLINE struct pair name##_step(struct pair z, struct pair c);     \
    static void name(const struct frame_f64 *frame, uint32_t *counts) \
    {                                                                 \
        iterate(frame, counts, name##_step);                          \
    }                                                                 \
    INLINE struct pair name##_step(struct pair z, struct pair c)

HAND_LOOP(cubic)
{
    scalar xx = z.x * z.x, yy = z.y * z.y;
    return (struct pair){z.x * (xx - 3 * yy) + c.x, z.y * (3 * xx - yy) + c.y};
}

HAND_LOOP(quartic)
{
    scalar x = z.x * z.x - z.y * z.y, y = 2 * z.x * z.y;
    return (struct pair){x * x - y * y - c.y / 2, 2 * x * y + c.x / 2};
}

HAND_LOOP(celtic)
{
    return (struct pair){fabs(z.x * z.x - z.y * z.y) + c.x, 2 * z.x * z.y + c.y};
}

HAND_LOOP(rational)
{
    struct pair a = cubic_step(z, c);
    struct pair b = {1 + (scalar)0.1 * z.x, (scalar)0.1 * z.y};
    scalar scale = 1 / (b.x * b.x + b.y * b.y);
    return (struct pair){(a.x * b.x + a.y * b.y) * scale, (a.y * b.x - a.x * b.y) * scale};
}

HAND_LOOP(cosine)
{
    scalar up = exp(z.y) / 2, down = 1 / (4 * up);
    return (struct pair){cos(z.x) * (up + down) + c.x, c.y - sin(z.x) * (up - down)};
}

const struct by_hand VARIANT(by_hand) = {cubic, quartic, celtic, rational, cosine};
