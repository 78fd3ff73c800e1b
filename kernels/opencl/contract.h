/* kernels/opencl/contract.h: what the OpenCL engine expects of a method and of a shader. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

/* A work-group is this many work-items, so a warp covers 8 by 4 of them. */
#define GROUP_WIDTH 8
#define GROUP_HEIGHT 16

struct launch {
    uint32_t column, row; /* of the first sample, in the uncropped picture */
    uint32_t width, height;
    uint32_t listed;   /* 1 if `list` has each element's column instead, and then each one's row */
    uint32_t channels; /* the set that `results` has planes for, after that of the counts */
    uint32_t first;    /* 1 in a rectangle's first launch, when results and state hold nothing */
    uint32_t steps;    /* about how many a sample may take in this launch */
    uint32_t taken;    /* the sum of `steps` over the rectangle's earlier launches */
};

/* What the host reads back after a launch. */
struct tally {
    uint32_t unfinished;        /* the method's flag */
    uint32_t live;              /* samples that need another launch */
    uint32_t sum_low, sum_high; /* of the others' counts, an unescaped one counting as the limit */
};

/* The tally kernel has work-groups of this many items, each of which reads this many counts. */
#define TALLY_GROUP 128
#define TALLY_PER_ITEM 32

#ifdef __OPENCL_VERSION__

/* The count of a sample that needs another launch. */
#define COUNT_UNFINISHED 0xffffffffU

/* A method defines `ITERATE_KERNEL(ITERATE_ARGUMENTS, its tables...) { ... }`. Work-item (i, j) has
 * samples_per_item samples of column i, from row j * samples_per_item. Sample (i, j) is element
 * j * launch.width + i of `results`, and of each plane that follows in it. state has state_bytes
 * for each sample, in any layout. The engine launches again for as long as some work-item raises
 * *unfinished, with atomic_or.
 * A new program is warmed up by a launch on an empty rectangle, with a zeroed frame and tables. */
#define ITERATE_KERNEL \
    __kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void iterate
#define ITERATE_ARGUMENTS                                                               \
    const frame_t frame, const struct launch launch, __global const int *restrict list, \
        __global uint *restrict results, __global void *restrict state, __global uint *unfinished

INLINE bool needs_launch(const struct launch *launch, __global const uint *results, uint i, uint j)
{
    return i < launch->width && j < launch->height &&
           (launch->first || results[j * launch->width + i] == COUNT_UNFINISHED);
}

/* Where sample (i, j) lies. */
INLINE struct point launch_point(const frame_t *frame, const struct launch *launch,
                                 __global const int *list, uint i, uint j)
{
    real column = launch->column + i, row = launch->row + j;
    if (launch->listed) {
        column = list[j * launch->width + i] * (ONE / LIST_UNITS);
        row = list[(launch->height + j) * launch->width + i] * (ONE / LIST_UNITS);
    }
    return sample_point(frame, column, row);
}

INLINE void store_result(const struct launch *launch, __global uint *results, uint index,
                         struct result result)
{
    results[index] = (uint)result.count;
#define STORE(name, member)                     \
    if (launch->channels & 1 << CHANNEL_##name) \
        results[index += launch->width * launch->height] = as_uint((float)result.member);
    EACH_CHANNEL(STORE)
#undef STORE
}

INLINE struct result load_result(const struct launch *launch, __global const uint *results,
                                 uint index)
{
    struct point zero = {0, 0};
    struct result result = result_of(results[index], zero);
#define LOAD(name, member)                      \
    if (launch->channels & 1 << CHANNEL_##name) \
        result.member = as_float(results[index += launch->width * launch->height]);
    EACH_CHANNEL(LOAD)
#undef LOAD
    return result;
}

/* A shader defines `SHADE_SAMPLE { ... }`, which returns the light of the sample at `sample`. */
#define SHADE_SAMPLE                                                                   \
    INLINE light shade_sample(const frame_t *frame, const struct shading *shading,     \
                              __global const struct palette *palette,                  \
                              __global const struct gamma *gamma, struct point sample, \
                              struct result result)

#endif
