/* kernels/opencl/contract.h: what the OpenCL engine expects of a method and of a shader.
 *
 * A launch works on a batch of rectangles, each with a frame of its own. Work-group (r, g) is group
 * g of rectangle r. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

/* In the first launch a work-group covers a patch of this many work-items, and a warp 8 by 4. */
#define PATCH_WIDTH 8
#define PATCH_HEIGHT 16
#define GROUP_ITEMS (PATCH_WIDTH * PATCH_HEIGHT)

/* Each work-item of the tally kernel reads this many counts. */
#define TALLY_PER_ITEM 32

/* What the tally kernel finds after a launch of the method. */
struct tally {
    uint32_t live;              /* samples that need another launch */
    uint32_t sum_low, sum_high; /* of the others' counts, an unescaped one counting as the limit */
    uint32_t overflowed;        /* not 0 if that sum has passed 64 bits */
};

/* A batch's `inputs` start with one of these for each rectangle. */
struct rectangle {
    uint32_t column, row; /* of the first sample, in the uncropped picture */
    uint32_t width, height;
    uint32_t limit, limit_laps;
    uint32_t channels;      /* the set that its results have planes for, after that of the counts */
    uint32_t side, resolve; /* samples along a pixel, and how they become one */

    /* Where its own data begin in `inputs`, in bytes. Unless `list` is 0, the samples are not the
     * rectangle's, and there stands each one's column and then each one's row. */
    uint32_t frame, shader_frame, shading, palette, list;
    /* Where its part of each other buffer begins, in bytes. */
    uint32_t results, state, live, pixels;

    struct tally tallies[2]; /* of the even and the odd rounds */
};

struct round {
    uint64_t rectangles; /* the set that takes part */
    uint32_t number;     /* from 0 */
    uint32_t steps;      /* about how many a sample may take */
    uint32_t taken;      /* the sum of `steps` over the earlier rounds */
    uint32_t padding;
};

#ifdef __OPENCL_VERSION__

#define BATCH_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_ITEMS, 1, 1))) void
/* Buffers are of words, since Mesa 22 crashes on copying a struct out of one of chars. */
#define AT(type, buffer, bytes) ((__global type *)((buffer) + (bytes) / sizeof(uint)))
#define TAKES_PART(round) ((round).rectangles >> get_group_id(0) & 1)
#define ITEM_NUMBER ((uint)(get_group_id(1) * GROUP_ITEMS + get_local_id(0)))

/* The count of a sample that needs another launch. */
#define COUNT_UNFINISHED 0xffffffffU
#define NO_SAMPLE 0xffffffffU

/* A launch, as the work-items of one rectangle see it. A sample's index is j * width + i. */
struct launch {
    __global const frame_t *frame;
    bool first; /* the state holds nothing yet */
    uint steps, taken;
    uint size;            /* the rectangle's number of samples */
    __global void *state; /* state_bytes for each of them, in any layout */

    __global const struct rectangle *rectangle;
    __global const uint *inputs;
    __global uint *results;
    __global const uint *live; /* the indices of the samples that the last launch left */
    uint live_count;
};

/* A method's kernel is
 *
 *     ITERATE_KERNEL(ITERATE_ARGUMENTS, its tables...)
 *     {
 *         const struct launch launch = THIS_LAUNCH;
 *         ...
 *     }
 *
 * It takes its samples from launch_sample(), and ends each with store_result(), or saves its state
 * and calls leave_unfinished(). */
#define ITERATE_KERNEL BATCH_KERNEL iterate
#define ITERATE_ARGUMENTS                                               \
    const struct round round, __global const uint *restrict inputs,     \
        __global uint *restrict results, __global uint *restrict state, \
        __global const uint *restrict live
#define THIS_LAUNCH open_launch(round, inputs, results, state, live)

INLINE struct launch open_launch(struct round round, __global const uint *inputs,
                                 __global uint *results, __global uint *state,
                                 __global const uint *live)
{
    __global const struct rectangle *own = AT(const struct rectangle, inputs, 0) + get_group_id(0);
    struct launch launch = {
        .frame = AT(const frame_t, inputs, own->frame),
        .first = TAKES_PART(round) && round.number == 0,
        .steps = round.steps,
        .taken = round.taken,
        .size = own->width * own->height,
        .state = AT(void, state, own->state),
        .rectangle = own,
        .inputs = inputs,
        .results = AT(uint, results, own->results),
        .live = AT(const uint, live, own->live),
        .live_count = TAKES_PART(round) ? own->tallies[~round.number & 1].live : 0,
    };
    return launch;
}

/* The index of this work-item's sample k, or NO_SAMPLE, in which case it has no later one either.
 * A work-item's samples begin as neighbours in a column. After the first launch the live ones are
 * handed out afresh, so that no lane of a warp idles for a sample that has ended. */
INLINE uint launch_sample(const struct launch *launch, uint k, uint samples_per_item)
{
    if (!launch->first) {
        uint place = ITEM_NUMBER * samples_per_item + k;
        return place < launch->live_count ? launch->live[place] : NO_SAMPLE;
    }
    uint width = launch->rectangle->width, across = (width + PATCH_WIDTH - 1) / PATCH_WIDTH;
    uint patch = get_group_id(1), item = get_local_id(0);
    uint i = patch % across * PATCH_WIDTH + item % PATCH_WIDTH;
    uint j = (patch / across * PATCH_HEIGHT + item / PATCH_WIDTH) * samples_per_item + k;
    return i < width && j < launch->rectangle->height ? j * width + i : NO_SAMPLE;
}

/* Where sample (i, j) of a rectangle lies. */
/* The column and row of sample (i, j). */
INLINE struct point rectangle_place(__global const struct rectangle *rectangle,
                                    __global const uint *inputs, uint i, uint j)
{
    real column = rectangle->column + i, row = rectangle->row + j;
    if (rectangle->list) {
        __global const int *list = AT(const int, inputs, rectangle->list);
        column = list[j * rectangle->width + i] * (ONE / LIST_UNITS);
        row = list[(rectangle->height + j) * rectangle->width + i] * (ONE / LIST_UNITS);
    }
    struct point place = {column, row};
    return place;
}

INLINE struct point launch_point(const frame_t *frame, const struct launch *launch, uint index)
{
    uint width = launch->rectangle->width;
    struct point place =
        rectangle_place(launch->rectangle, launch->inputs, index % width, index / width);
    return sample_point(frame, place.x, place.y);
}

INLINE void store_result(const struct launch *launch, uint index, struct result result)
{
    uint channels = launch->rectangle->channels;
    launch->results[index] = (uint)result.count;
#define STORE(name, member)             \
    if (channels & 1 << CHANNEL_##name) \
        launch->results[index += launch->size] = as_uint((float)result.member);
    EACH_CHANNEL(STORE)
#undef STORE
}

INLINE void leave_unfinished(const struct launch *launch, uint index)
{
    launch->results[index] = COUNT_UNFINISHED;
}

/* A shader defines `SHADE_SAMPLE { ... }`, which returns the light of the sample at `sample`. */
#define SHADE_SAMPLE                                                                   \
    INLINE light shade_sample(const frame_t *frame, const struct shading *shading,     \
                              __global const struct palette *palette,                  \
                              __global const struct gamma *gamma, struct point sample, \
                              struct result result)

#endif
