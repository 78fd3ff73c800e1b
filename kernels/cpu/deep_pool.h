/* kernels/cpu/deep_pool.h: deep samples packed side by side, so that vectors stay full. */
#pragma once
#include <stddef.h>

#include "kernels/deep_step.h"

enum {
    CHUNK = 8192 / sizeof(scalar), /* samples of a block that are under way together */
    WAYS = 4,                      /* vectors that step side by side, to hide their latency */
    /* A batch may be a quarter holes. The rest is slack for whole vectors, and keeps the fields
     * from competing for the same lines of the cache. */
    POOL_ROOM = CHUNK / 3 * 4 / 16 * 16 + 112,
};

/* A pool has a field for each member of a sample, and two more. */
#define FIELD(member) (offsetof(struct sample, member) / sizeof(real))
enum {
    FIELD_SLOT = sizeof(struct sample) / sizeof(real), /* the sample's place in the chunk */
    FIELD_KEY,                                         /* where a waiting sample is to go on */
    FIELD_COUNT,
};

/* X(member) for those that `traits` use. */
#define PAIR_MEMBERS(X, pair, used)                              \
    if (used) {                                                  \
        X(pair.x.mantissa);                                      \
        X(pair.y.mantissa);                                      \
    }                                                            \
    if (traits & EXTENDED && (used))                             \
        X(pair.x.exponent);                                      \
    if (traits & EXTENDED && (used) && !shares_exponent(traits)) \
        X(pair.y.exponent);
#define DELTA_MEMBERS(X)                            \
    PAIR_MEMBERS(X, delta.d, true)                  \
    PAIR_MEMBERS(X, delta.by_x, traits &DERIVATIVE) \
    PAIR_MEMBERS(X, delta.by_y, traits &DERIVATIVE && !is_analytic(traits))
#define SAMPLE_MEMBERS(X) \
    X(dc.x);              \
    X(dc.y);              \
    X(base);              \
    X(checkpoint);        \
    DELTA_MEMBERS(X)

struct pool {
    _Alignas(64) scalar fields[FIELD_COUNT][POOL_ROOM];
    uint32_t size;
};

/* The samples at one place. One that leaves makes a hole, since closing it costs more than a step.
 */
struct batch {
    struct pool *pool;
    uint32_t vectors, count;
    uint16_t present[POOL_ROOM / LANES]; /* a bit for each lane */
};

INLINE real pool_get(const struct pool *pool, size_t field, size_t vector)
{
    return r_load(pool->fields[field] + vector * LANES);
}

INLINE void pool_set(struct pool *pool, size_t field, size_t vector, real value)
{
    r_store(pool->fields[field] + vector * LANES, value);
}

/* The lanes of a vector that hold samples. */
INLINE unsigned pool_lanes(const struct pool *pool, size_t vector)
{
    size_t left = pool->size - vector * LANES;
    return left >= LANES ? ALL_LANES : (1U << left) - 1;
}

INLINE struct sample pool_sample(unsigned traits, const struct pool *pool, size_t vector)
{
    struct pair zero = pair_zero(ORDINARY);
    struct sample sample = {.delta = {zero, zero, zero}};
#define GET(member) sample.member = (__typeof__(sample.member))pool_get(pool, FIELD(member), vector)
    SAMPLE_MEMBERS(GET)
#undef GET
    if (shares_exponent(traits)) {
        sample.delta.d.y.exponent = sample.delta.d.x.exponent;
        sample.delta.by_x.y.exponent = sample.delta.by_x.x.exponent;
        sample.delta.by_y.y.exponent = sample.delta.by_y.x.exponent;
    }
    return sample;
}

INLINE void pool_set_delta(unsigned traits, struct pool *pool, size_t vector, struct delta delta){
#define SET(member) pool_set(pool, FIELD(member), vector, member)
    DELTA_MEMBERS(SET)
#undef SET
}

/* Appends the given lanes. */
INLINE void pool_push(unsigned traits, struct pool *pool, struct sample sample, real slot,
                      unsigned lanes)
{
    uint32_t at = pool->size;
#define PACK(member) r_pack(pool->fields[FIELD(member)] + at, (real)sample.member, lanes)
    SAMPLE_MEMBERS(PACK)
#undef PACK
    r_pack(pool->fields[FIELD_SLOT] + at, slot, lanes);
    pool->size = at + (uint32_t)__builtin_popcount(lanes);
}

/* Puts the base and delta of the given lanes each at the index that its slot names. */
INLINE void pool_scatter(unsigned traits, struct pool *pool, struct sample sample, real slot,
                         unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
#define PUT(member) pool->fields[FIELD(member)][(int32_t)slot[lane]] = ((real)sample.member)[lane]
        PUT(base);
        DELTA_MEMBERS(PUT)
#undef PUT
    }
}

/* The two pools may be one, if its size is not past the vector. The traits need not be constant. */
INLINE void pool_copy(unsigned traits, struct pool *to, const struct pool *from, size_t vector,
                      unsigned lanes)
{
    if (!(traits & (EXTENDED | DERIVATIVE))) { /* the usual case, with all its loads first */
        pool_push(ORDINARY, to, pool_sample(ORDINARY, from, vector),
                  pool_get(from, FIELD_SLOT, vector), lanes);
        return;
    }
    uint32_t at = to->size;
#define COPY_FIELD(field) r_pack(to->fields[field] + at, pool_get(from, field, vector), lanes)
#define COPY(member) COPY_FIELD(FIELD(member))
    SAMPLE_MEMBERS(COPY)
    COPY_FIELD(FIELD_SLOT);
#undef COPY
#undef COPY_FIELD
    to->size = at + (uint32_t)__builtin_popcount(lanes);
}

INLINE void pool_swap(struct pool **a, struct pool **b)
{
    struct pool *former = *a;
    *a = *b;
    *b = former;
}

/* Counts in what has been pushed to the batch's pool after its last vector. */
static inline void batch_admit(unsigned traits, struct batch *batch)
{
    struct pool *pool = batch->pool;
    /* Passes run past the end, where old bytes might be subnormal numbers, which are slow. */
#define CLEAR(member) memset(pool->fields[FIELD(member)] + pool->size, 0, WAYS * sizeof(real))
    SAMPLE_MEMBERS(CLEAR)
#undef CLEAR
    batch->count += pool->size - batch->vectors * LANES;
    size_t whole = pool->size / LANES;
    for (size_t vector = batch->vectors; vector < whole; vector++)
        batch->present[vector] = ALL_LANES;
    batch->present[whole] = (uint16_t)pool_lanes(pool, whole);
    batch->vectors = (pool->size + LANES - 1) / LANES;
    memset(batch->present + batch->vectors, 0, WAYS * sizeof *batch->present);
    pool->size = batch->vectors * LANES;
}

/* An empty batch takes all of *pool, and leaves an empty one in its place. */
static inline void batch_adopt(unsigned traits, struct batch *batch, struct pool **pool)
{
    pool_swap(&batch->pool, pool);
    (*pool)->size = batch->vectors = batch->count = 0;
    batch_admit(traits, batch);
}

INLINE void batch_remove(struct batch *batch, size_t vector, unsigned lanes)
{
    batch->present[vector] &= (uint16_t)~lanes;
    batch->count -= (uint32_t)__builtin_popcount(lanes);
}

/* Closes the holes, if that saves a quarter of the vectors. */
static __attribute__((noinline)) void batch_tighten(unsigned traits, struct batch *batch)
{
    if ((batch->count + LANES - 1) / LANES * 4 > batch->vectors * 3)
        return;
    struct pool *pool = batch->pool;
    pool->size = 0;
    for (size_t vector = 0, end = batch->count ? batch->vectors : 0; vector < end; vector++)
        pool_copy(traits, pool, pool, vector, batch->present[vector]);
    batch->vectors = batch->count = 0;
    batch_admit(traits, batch);
}
