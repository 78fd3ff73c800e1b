#include "kernels/cpu/shade.h"

#include <sys/param.h>

#include "kernels/colour.h"
#include "kernels/cpu/block_lanes.h"

/* The halves of the counts are summed apart, so that a block's worth fits in 32-bit lanes. */
static uint64_t total(const struct block *block, uint32_t limit)
{
    word low = {0};
    word high = {0};
    for (size_t row = 0; row < block->height; row++) {
        for (uint32_t column = 0; column < block->width; column += LANES) {
            word count = w_load_counts(block->out.count + row * block->out.stride + column);
            count = w_select(w_eq(count, w_splat(0)), w_splat(limit), count);
            if (column + LANES > block->width)
                count = w_select(r_lt(r_iota(), r_splat((scalar)(block->width - column))), count,
                                 w_splat(0));
            low += count & 0xffff;
            high += count >> 16;
        }
    }
    uint64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += low[lane] + ((uint64_t)high[lane] << 16);
    return sum;
}

/* In three passes, padding and all: the core overlaps short chains of operations better than one
 * long one, and plain loads beat a vector gather. */
static void colour(const struct shading *shading, const uint32_t *palette,
                   const struct block *block, uint32_t *colours)
{
    enum { RUN = 256 };
    const struct shading constants = *shading; /* copies that no store can alias */
    const struct block b = *block;
    uint32_t table[PALETTE_SIZE + 1];
    memcpy(table, palette, PALETTE_SIZE * sizeof *table);
    table[PALETTE_SIZE] = OPAQUE_BLACK;
    size_t elements = (size_t)b.height * b.out.stride;
    for (size_t at = 0; at < elements; at += RUN) {
        size_t length = MIN(elements - at, RUN);
        _Alignas(64) float fractions[RUN];
        _Alignas(64) uint32_t places[RUN];
        for (size_t i = 0; i < length; i += LANES) {
            struct result result = planes_load(&b.out, CHANNELS_ALL, at + i);
            r_store(fractions + i, smooth_fraction(&constants, result));
        }
        for (size_t i = 0; i < length; i += LANES) {
            word count = w_load_counts(b.out.count + at + i);
            w_store_counts(places + i, palette_index(&constants, count, r_load(fractions + i)));
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < length; i++)
            colours[at + i] = table[places[i]];
    }
}

INLINE void average_row(const struct gamma *gamma, const uint32_t *colours, size_t stride,
                        uint32_t side, uint32_t width, uint32_t *pixels)
{
    for (uint32_t pixel = 0; pixel < width; pixel++, colours += side) {
        struct light sum = {0};
        for (size_t row = 0; row < side; row++)
            for (size_t column = 0; column < side; column++)
                light_add(&sum, gamma, colours[row * stride + column]);
        pixels[pixel] = light_average(sum, gamma, side * side);
    }
}

/* With a constant side the loops unroll, and the divisions go. */
static void average(const struct gamma *gamma, const uint32_t *colours, size_t stride,
                    uint32_t side, uint32_t width, uint32_t *pixels)
{
    if (side == 2)
        average_row(gamma, colours, stride, 2, width, pixels);
    else if (side == 3)
        average_row(gamma, colours, stride, 3, width, pixels);
    else if (side == 4)
        average_row(gamma, colours, stride, 4, width, pixels);
    else if (side > 0)
        average_row(gamma, colours, stride, side, width, pixels);
}

const struct shade_kernel VARIANT(shade_kernel) = {total, colour, average};
