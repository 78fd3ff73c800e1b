/* render/spread.h: a few samples that stand for a whole picture. */
#pragma once
#include "kernels/frame.h"
#include "render/view.h"

/* Place `number` of `count` in a rectangle of samples, in LIST_UNITS. They follow Roberts' R2
 * sequence, which spreads evenly from the centre, unless they are enough to name every sample. */
static inline void spread_place(struct rect samples, uint32_t number, uint32_t count,
                                int32_t *column, int32_t *row)
{
    uint32_t x = (uint64_t)(uint32_t)(0x80000000U + number * 0xc13fa9a9U) * samples.width >> 32;
    uint32_t y = (uint64_t)(uint32_t)(0x80000000U + number * 0x91e10da5U) * samples.height >> 32;
    if ((uint64_t)samples.width * samples.height <= count) {
        x = number % samples.width;
        y = number / samples.width % samples.height;
    }
    *column = (int32_t)(samples.x + x) * LIST_UNITS;
    *row = (int32_t)(samples.y + y) * LIST_UNITS;
}
