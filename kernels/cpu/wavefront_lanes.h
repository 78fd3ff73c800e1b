/* kernels/cpu/wavefront_lanes.h: the wavefront's state, and what all of its stages do to lanes. */
#pragma once
#include <math.h>

#include "kernels/cpu/attractor.h"
#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/wavefront.h"
#include "kernels/iterate.h"

enum {
    PATCH_VECTORS = 4,      /* one above the other */
    PATCH_TESTED_STEPS = 6, /* after its head start: enough to finish a smooth patch */
    PATCH_LEAP = 4,
    PATCH_STEPS = 96, /* at most: the live stage leaps further, and looks for cycles */
    WIDE_VECTORS = DERIVATIVE ? 4 : 6, /* enough to hide the latency on two FMA units */
    /* Where runs are short, the widest vectors lose more to packing than to latency. */
    BRISK_VECTORS = VECTOR_BYTES == 64 ? 4 : WIDE_VECTORS,
    LONG_RUN = 1000,
    TAIL_VECTORS = 2, /* for a block's last samples: no slower than one */
    ENDING_VECTORS = 4,
    POOL_ROOM = (WIDE_VECTORS + PATCH_VECTORS + ENDING_VECTORS) * LANES,
    GIVEN = CHANNELS_Z | (DERIVATIVE ? CHANNELS_GRADIENT : 0),
    SLICE_STEPS = 16384, /* of a group, in one advance() */
};

#define EACH(v, vectors) _Pragma("GCC unroll 8") for (int v = 0; v < (vectors); v++)

/* A stack of samples. count and index hold words; index is a sample's place in the block. */
struct pool {
    scalar parts[sizeof(struct iterate) / sizeof(real)][POOL_ROOM], re[POOL_ROOM], im[POOL_ROOM];
    scalar count[POOL_ROOM], index[POOL_ROOM];
    _Alignas(64) int size;
};

/* One vector of samples. */
struct lanes {
    struct point c;
    struct iterate now;
    struct iterate good; /* at the last test that it passed */
    word count;          /* steps up to there */
    mask alive;
};

/* The live stage's group, which stays as it is from one slice to the next. */
struct flight {
    struct lanes lanes[WIDE_VECTORS];
    struct point earlier[WIDE_VECTORS]; /* a past z, to recognise a cycle by */
    word index[WIDE_VECTORS];
    uint32_t run;    /* steps taken so far, or by the last group */
    int vectors;     /* 0 between groups */
    bool was_inside; /* nearly all of the last group proved not to escape */
    bool has_lasted; /* a whole slice, since it was last searched for a cycle */
};

struct wavefront {
    struct pool live, ending;
    struct flight flight;
    frame_t frame;
    struct block block;
    uint32_t column, row;  /* of the next patch */
    uint32_t all_survived; /* steps that every sample of the last patch survived */
    bool all_escaped;      /* the last patch did so, with no leap but its first */
    struct cycle cycle;    /* which the next patch may share */
    uint32_t search_debt;  /* steps of the live stage until it may look for another */
    uint32_t fruitless;    /* searches since the last that found one */
    uint64_t steps;
};
_Static_assert(sizeof(struct wavefront) <= WAVEFRONT_STATE_BYTES, "the state must fit");

INLINE int count_alive(const struct lanes *group, int vectors)
{
    int alive = 0;
    EACH (v, vectors)
        alive += __builtin_popcount(m_bits(group[v].alive));
    return alive;
}

INLINE mask first_lanes(int count)
{
    return r_lt(r_iota(), r_splat((scalar)count));
}

/* Whether an escaped orbit could come back inside the radius, unseen, during a leap. */
INLINE bool must_test_every_step(const frame_t *frame, const struct lanes *group, int vectors)
{
    bool unsafe = false;
    if (frame->safe_c2 != INFINITY)
        EACH (v, vectors)
            unsafe |= m_any(
                m_and(group[v].alive, m_not(point_within(group[v].c, r_splat(frame->safe_c2)))));
    return unsafe;
}

INLINE void leap(unsigned folds, const frame_t *frame, struct lanes *group, int vectors,
                 uint32_t steps)
{
    struct iterate now[WIDE_VECTORS];
    EACH (v, vectors)
        now[v] = group[v].now;
#pragma GCC unroll 2
    for (uint32_t step = 0; step < steps; step++)
        EACH (v, vectors)
            now[v] = iterate_next(folds, frame, now[v], group[v].c);
    EACH (v, vectors)
        group[v].now = now[v];
}

INLINE void test_leap(unsigned folds, struct lanes *lanes, real radius2, uint32_t steps)
{
    lanes->alive = m_and(lanes->alive, point_within(lanes->now.z, radius2));
    lanes->good = iterate_select(folds, lanes->alive, lanes->now, lanes->good);
    lanes->count = w_select(lanes->alive, lanes->count + steps, lanes->count);
}

/* One step of a repeated leap. good and count end at the step that escapes. */
INLINE void tested_step(unsigned folds, const frame_t *frame, struct lanes *lanes, real radius2)
{
    lanes->now = iterate_next(folds, frame, lanes->now, lanes->c);
    lanes->good = iterate_select(folds, lanes->alive, lanes->now, lanes->good);
    lanes->count = w_count(lanes->count, lanes->alive);
    lanes->alive = m_and(lanes->alive, point_within(lanes->now.z, radius2));
}

/* Pushes the chosen lanes as they were at their last good test. */
INLINE void push(unsigned folds, struct pool *pool, const struct lanes *lanes, word index,
                 mask chosen)
{
    unsigned bits = m_bits(chosen);
    int top = pool->size;
    (void)folds;
#define PACK(number, member) r_pack(pool->parts[number] + top, lanes->good.member, bits);
    EACH_PART(folds, PACK)
    r_pack(pool->re + top, lanes->c.x, bits);
    r_pack(pool->im + top, lanes->c.y, bits);
    r_pack(pool->count + top, r_from_bits(lanes->count), bits);
    r_pack(pool->index + top, r_from_bits(index), bits);
    pool->size = top + __builtin_popcount(bits);
}

/* Takes up to a group's worth off the pool. */
INLINE void pop(unsigned folds, struct pool *pool, struct lanes *group, word *index, int vectors)
{
    (void)folds;
    int first = pool->size > vectors * LANES ? pool->size - vectors * LANES : 0;
    EACH (v, vectors) {
        int at = first + v * LANES;
        struct iterate iterate = {0};
#define UNPACK(number, member) iterate.member = r_load(pool->parts[number] + at);
        EACH_PART(folds, UNPACK)
        group[v].now = group[v].good = iterate;
        group[v].c = (struct point){r_load(pool->re + at), r_load(pool->im + at)};
        group[v].count = r_bits(r_load(pool->count + at));
        group[v].alive = first_lanes(pool->size - at);
        index[v] = r_bits(r_load(pool->index + at));
    }
    pool->size = first;
}
