/* kernels/cpu/deep_pool.h: deep samples packed side by side, so that vectors stay full. */
#pragma once
#include "kernels/deep_step.h"

enum {
    PORTION = 2048, /* samples of a block that are under way together */
    WAYS = 4,       /* vectors that step side by side, to hide each other's latency */
    /* A crowd may be a quarter holes. The rest is slack for whole vectors, and keeps the fields
     * from competing for the same lines of the cache. */
    POOL_ROOM = PORTION / 3 * 4 / 8 * 8 + 88,
};

enum field {
    FIELD_X,
    FIELD_Y,
    FIELD_DC_X,
    FIELD_DC_Y,
    FIELD_BASE,
    FIELD_MARK,
    FIELD_SLOT, /* the sample's place in the portion */
    FIELD_X_EXPONENT,
    FIELD_Y_EXPONENT,
    FIELD_KEY, /* where a waiting sample is to go on */
    FIELD_COUNT,
};

struct pool {
    _Alignas(64) scalar fields[FIELD_COUNT][POOL_ROOM];
    uint32_t size;
};

/* Samples at one position. One that leaves makes a hole, since closing it costs more than a step.
 */
struct crowd {
    struct pool *pool;
    uint32_t vectors, count;
    uint8_t present[POOL_ROOM / LANES]; /* a bit for each lane */
};

INLINE real pool_get(const struct pool *pool, enum field field, size_t vector)
{
    return r_load(pool->fields[field] + vector * LANES);
}

INLINE void pool_set(struct pool *pool, enum field field, size_t vector, real value)
{
    r_store(pool->fields[field] + vector * LANES, value);
}

/* The lanes of a vector that hold samples. */
INLINE unsigned pool_lanes(const struct pool *pool, size_t vector)
{
    size_t left = pool->size - vector * LANES;
    return left >= LANES ? ALL_LANES : (1U << left) - 1;
}

INLINE struct sample pool_sample(bool wide, const struct pool *pool, size_t vector)
{
    real x_exponent = wide ? pool_get(pool, FIELD_X_EXPONENT, vector) : r_splat(0);
    real y_exponent = wide ? pool_get(pool, FIELD_Y_EXPONENT, vector) : r_splat(0);
    return (struct sample){
        .d = {{pool_get(pool, FIELD_X, vector), x_exponent},
              {pool_get(pool, FIELD_Y, vector), y_exponent}},
        .dc = {pool_get(pool, FIELD_DC_X, vector), pool_get(pool, FIELD_DC_Y, vector)},
        .base = pool_get(pool, FIELD_BASE, vector),
        .mark = pool_get(pool, FIELD_MARK, vector),
    };
}

INLINE void pool_set_d(bool wide, struct pool *pool, size_t vector, struct pair d)
{
    pool_set(pool, FIELD_X, vector, d.x.mantissa);
    pool_set(pool, FIELD_Y, vector, d.y.mantissa);
    if (wide) {
        pool_set(pool, FIELD_X_EXPONENT, vector, d.x.exponent);
        pool_set(pool, FIELD_Y_EXPONENT, vector, d.y.exponent);
    }
}

/* Appends the given lanes. */
INLINE void pool_push(bool wide, struct pool *pool, struct sample sample, real slot, unsigned lanes)
{
    uint32_t at = pool->size;
    r_pack(pool->fields[FIELD_X] + at, sample.d.x.mantissa, lanes);
    r_pack(pool->fields[FIELD_Y] + at, sample.d.y.mantissa, lanes);
    r_pack(pool->fields[FIELD_DC_X] + at, sample.dc.x, lanes);
    r_pack(pool->fields[FIELD_DC_Y] + at, sample.dc.y, lanes);
    r_pack(pool->fields[FIELD_BASE] + at, sample.base, lanes);
    r_pack(pool->fields[FIELD_MARK] + at, sample.mark, lanes);
    r_pack(pool->fields[FIELD_SLOT] + at, slot, lanes);
    if (wide) {
        r_pack(pool->fields[FIELD_X_EXPONENT] + at, sample.d.x.exponent, lanes);
        r_pack(pool->fields[FIELD_Y_EXPONENT] + at, sample.d.y.exponent, lanes);
    }
    pool->size = at + (uint32_t)__builtin_popcount(lanes);
}

/* The two pools may be one, if its size is not past the vector. */
INLINE void pool_copy(bool wide, struct pool *to, const struct pool *from, size_t vector,
                      unsigned lanes)
{
    pool_push(wide, to, pool_sample(wide, from, vector), pool_get(from, FIELD_SLOT, vector), lanes);
}

INLINE void pool_swap(struct pool **a, struct pool **b)
{
    struct pool *former = *a;
    *a = *b;
    *b = former;
}

/* Counts in what has been pushed to the crowd's pool after its last vector. */
static inline void crowd_admit(struct crowd *crowd)
{
    struct pool *pool = crowd->pool;
    /* Passes run past the end, where old bytes might be subnormal numbers, which are slow. */
    for (enum field field = FIELD_X; field <= FIELD_DC_Y; field++)
        memset(pool->fields[field] + pool->size, 0, WAYS * sizeof(real));
    crowd->count += pool->size - crowd->vectors * LANES;
    for (; crowd->vectors * LANES < pool->size; crowd->vectors++)
        crowd->present[crowd->vectors] = (uint8_t)pool_lanes(pool, crowd->vectors);
    memset(crowd->present + crowd->vectors, 0, WAYS);
    pool->size = crowd->vectors * LANES;
}

/* An empty crowd takes all of *pool, and leaves an empty one in its place. */
static inline void crowd_adopt(struct crowd *crowd, struct pool **pool)
{
    pool_swap(&crowd->pool, pool);
    (*pool)->size = crowd->vectors = crowd->count = 0;
    crowd_admit(crowd);
}

INLINE void crowd_remove(struct crowd *crowd, size_t vector, unsigned lanes)
{
    crowd->present[vector] &= (uint8_t)~lanes;
    crowd->count -= (uint32_t)__builtin_popcount(lanes);
}

/* Closes the holes, if that saves a quarter of the vectors. */
INLINE void crowd_tighten(bool wide, struct crowd *crowd)
{
    if ((crowd->count + LANES - 1) / LANES * 4 > crowd->vectors * 3)
        return;
    crowd->pool->size = 0;
    for (size_t vector = 0; crowd->count && vector < crowd->vectors; vector++)
        pool_copy(wide, crowd->pool, crowd->pool, vector, crowd->present[vector]);
    crowd->vectors = crowd->count = 0;
    crowd_admit(crowd);
}
