/* kernels/cpu/wavefront_lanes.h: the wavefront's state, and what all of its stages do to lanes. */
#pragma once
#include <math.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/wavefront.h"

enum {
    PATCH_VECTORS = 4,      /* one above the other */
    PATCH_TESTED_STEPS = 6, /* after its head start: enough to finish a smooth patch */
    PATCH_LEAP = 4,
    PATCH_STEPS = 96, /* at most: the live stage leaps further, and looks for cycles */
    WIDE_VECTORS = 6, /* enough to hide the latency on two FMA units */
    /* Where runs are short, the widest vectors lose more to packing than to latency. */
    BRISK_VECTORS = VECTOR_BYTES == 64 ? 4 : WIDE_VECTORS,
    LONG_RUN = 1000,
    TAIL_VECTORS = 2, /* for a block's last samples: no slower than one */
    ENDING_VECTORS = 4,
    POOL_ROOM = (WIDE_VECTORS + PATCH_VECTORS + ENDING_VECTORS) * LANES,
    SLICE_STEPS = 16384, /* of a group, in one advance() */
};

#define EACH(v, vectors) _Pragma("GCC unroll 8") for (int v = 0; v < (vectors); v++)

/* A stack of samples. count and index hold words; index is a sample's place in the block. */
struct pool {
    scalar x[POOL_ROOM], y[POOL_ROOM], re[POOL_ROOM], im[POOL_ROOM];
    scalar count[POOL_ROOM], index[POOL_ROOM];
    _Alignas(64) int size;
};

/* One vector of samples. */
struct lanes {
    struct point z, c;
    struct point good; /* z at the last test that it passed */
    word count;        /* steps up to there */
    mask alive;
};

/* The live stage's group, which stays as it is from one slice to the next. */
struct flight {
    struct lanes lanes[WIDE_VECTORS];
    struct point earlier[WIDE_VECTORS]; /* a past z, to recognise a cycle by */
    word index[WIDE_VECTORS];
    uint32_t run; /* steps taken so far, or by the last group */
    int vectors;  /* 0 between groups */
};

struct wavefront {
    struct pool live, ending;
    struct flight flight;
    frame_t frame;
    struct block block;
    uint32_t column, row;  /* of the next patch */
    uint32_t all_survived; /* steps that every sample of the last patch survived */
    bool all_escaped;      /* the last patch did so, with no leap but its first */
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

INLINE struct point point_select(mask m, struct point a, struct point b)
{
    return (struct point){r_select(m, a.x, b.x), r_select(m, a.y, b.y)};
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

INLINE void leap(unsigned folds, struct lanes *group, int vectors, uint32_t steps)
{
    struct point z[WIDE_VECTORS];
    EACH (v, vectors)
        z[v] = group[v].z;
#pragma GCC unroll 2
    for (uint32_t step = 0; step < steps; step++)
        EACH (v, vectors)
            z[v] = formula_step(folds, z[v], group[v].c);
    EACH (v, vectors)
        group[v].z = z[v];
}

INLINE void test_leap(struct lanes *lanes, real radius2, uint32_t steps)
{
    lanes->alive = m_and(lanes->alive, point_within(lanes->z, radius2));
    lanes->good = point_select(lanes->alive, lanes->z, lanes->good);
    lanes->count = w_select(lanes->alive, lanes->count + steps, lanes->count);
}

/* One step of a repeated leap. good and count end at the step that escapes. */
INLINE void tested_step(unsigned folds, struct lanes *lanes, real radius2)
{
    lanes->z = formula_step(folds, lanes->z, lanes->c);
    lanes->good = point_select(lanes->alive, lanes->z, lanes->good);
    lanes->count = w_count(lanes->count, lanes->alive);
    lanes->alive = m_and(lanes->alive, point_within(lanes->z, radius2));
}

/* Pushes the chosen lanes as they were at their last good test. */
INLINE void push(struct pool *pool, const struct lanes *lanes, word index, mask chosen)
{
    unsigned bits = m_bits(chosen);
    int top = pool->size;
    r_pack(pool->x + top, lanes->good.x, bits);
    r_pack(pool->y + top, lanes->good.y, bits);
    r_pack(pool->re + top, lanes->c.x, bits);
    r_pack(pool->im + top, lanes->c.y, bits);
    r_pack(pool->count + top, r_from_bits(lanes->count), bits);
    r_pack(pool->index + top, r_from_bits(index), bits);
    pool->size = top + __builtin_popcount(bits);
}

/* Takes up to a group's worth off the pool. */
INLINE void pop(struct pool *pool, struct lanes *group, word *index, int vectors)
{
    int first = pool->size > vectors * LANES ? pool->size - vectors * LANES : 0;
    EACH (v, vectors) {
        int at = first + v * LANES;
        group[v].z = group[v].good = (struct point){r_load(pool->x + at), r_load(pool->y + at)};
        group[v].c = (struct point){r_load(pool->re + at), r_load(pool->im + at)};
        group[v].count = r_bits(r_load(pool->count + at));
        group[v].alive = first_lanes(pool->size - at);
        index[v] = r_bits(r_load(pool->index + at));
    }
    pool->size = first;
}
