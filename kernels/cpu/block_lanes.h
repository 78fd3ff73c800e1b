/* kernels/cpu/block_lanes.h: how every CPU kernel takes samples from a block and gives results. */
#pragma once
#include "kernels/cpu/block.h"
#include "kernels/result.h"
#include "kernels/sampler.h"

/* Where the samples (i, j) of the block lie. In a list, every lane must name an element. */
INLINE struct point block_points(const frame_t *frame, const struct block *block, real i, real j)
{
    real column = i + (scalar)block->column, row = j + (scalar)block->row;
    if (__builtin_expect(block->columns != NULL, false)) {
        word element = w_truncate(r_fma(j, r_splat((scalar)block->out.stride), i));
        column =
            r_from_int(w_lookup((const uint32_t *)block->columns, element)) * (ONE / LIST_UNITS);
        row = r_from_int(w_lookup((const uint32_t *)block->rows, element)) * (ONE / LIST_UNITS);
    }
    return sample_point(frame, column, row);
}

/* The same for the neighbours from (i, j) on. */
INLINE struct point block_row_points(const frame_t *frame, const struct block *block, uint32_t i,
                                     uint32_t j)
{
    return block_points(frame, block, r_iota() + (scalar)i, r_splat((scalar)j));
}

/* In these, `known` is a constant set: the channels that the caller may be asked for. */

/* Stores the lanes as neighbours, from element `at` on. */
INLINE void planes_store(const struct planes *planes, unsigned known, size_t at,
                         struct result result)
{
    w_store_counts(planes->count + at, result.count);
#define STORE(name, member)                                              \
    if (known & 1 << CHANNEL_##name && planes->channels[CHANNEL_##name]) \
        r_store_floats(planes->channels[CHANNEL_##name] + at, result.member);
    EACH_CHANNEL(STORE)
#undef STORE
}

/* Stores each of the first `lanes` lanes as the element that `at` names. */
INLINE void planes_scatter(const struct planes *planes, unsigned known, word at, int lanes,
                           struct result result)
{
    uint32_t elements[LANES], counts[LANES];
    float values[LANES];
    w_store_counts(elements, at);
    w_store_counts(counts, result.count);
    for (int lane = 0; lane < lanes; lane++)
        planes->count[elements[lane]] = counts[lane];
#define SCATTER(name, member)                                                \
    if (known & 1 << CHANNEL_##name && planes->channels[CHANNEL_##name]) {   \
        r_store_floats(values, result.member);                               \
        for (int lane = 0; lane < lanes; lane++)                             \
            planes->channels[CHANNEL_##name][elements[lane]] = values[lane]; \
    }
    EACH_CHANNEL(SCATTER)
#undef SCATTER
}

/* The neighbours from element `at` on. A channel that is absent is as in result_of(). */
INLINE struct result planes_load(const struct planes *planes, unsigned known, size_t at)
{
    struct result result = result_of(w_load_counts(planes->count + at), (struct point){0});
#define LOAD(name, member)                                               \
    if (known & 1 << CHANNEL_##name && planes->channels[CHANNEL_##name]) \
        result.member = r_load_floats(planes->channels[CHANNEL_##name] + at);
    EACH_CHANNEL(LOAD)
#undef LOAD
    return result;
}
