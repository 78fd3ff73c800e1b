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
    uint32_t first; /* 1 in a rectangle's first launch, when count, z and state hold nothing */
    uint32_t steps; /* about how many a sample may take in this launch */
    uint32_t taken; /* the sum of `steps` over the rectangle's earlier launches */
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

/* A method defines `ITERATE_KERNEL { ... }`. Work-item (i, j) has samples_per_item samples of
 * column i, from row j * samples_per_item; those past the rectangle must be left alone. Sample
 * (i, j) is element j * launch.width + i of count and z, which mean what they do in
 * kernels/cpu/block.h. state has state_bytes for each sample, in any layout. The engine launches
 * again for as long as some work-item raises *unfinished, with atomic_or. Unused tables are NULL.
 * A new program is warmed up by a launch on an empty rectangle, with a zeroed frame and tables. */
#define ITERATE_KERNEL                                                                         \
    __kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void iterate( \
        const frame_t frame, const struct launch launch, __global uint *restrict count,        \
        __global float2 *restrict z, __global void *restrict state, __global uint *unfinished, \
        __global const void *restrict table0, __global const void *restrict table1,            \
        __global const void *restrict table2, __global const void *restrict table3)

/* A shader, always in f32, defines `SHADE_SAMPLE { ... }`, which returns a colour. column and row
 * are the sample's in the uncropped picture. */
#define SHADE_SAMPLE                                                                          \
    INLINE uint shade_sample(const struct frame_f32 *frame, const struct shading *shading,    \
                             __global const uint *palette, uint column, uint row, uint count, \
                             struct point z)

#endif
