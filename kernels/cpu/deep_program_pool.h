/* kernels/cpu/deep_program_pool.h: deep samples of a program, packed side by side in columns. */
#pragma once
#include "kernels/cpu/deep_program_slots.h"

enum {
    POOL_SAMPLES = 2048,
    /* Packing overwrites up to a vector past the end. The rest keeps columns in different sets of
     * the cache. */
    COLUMN_LENGTH = POOL_SAMPLES + 24,
};

enum column {
    COLUMN_ROW,     /* where a waiting sample is to go on */
    COLUMN_ELEMENT, /* of the block's planes */
    COLUMN_COUNT,
    COLUMN_CHECKPOINT,
    COLUMN_DC_X,
    COLUMN_DC_Y,
    COLUMN_DELTA, /* each of its terms: the mantissa and, under EXTENDED, the exponent */
};

struct pool {
    scalar *columns;
    uint32_t count;
};

INLINE size_t columns_per_term(unsigned traits)
{
    return traits & EXTENDED ? 2 : 1;
}

INLINE size_t column_count(unsigned traits)
{
    return COLUMN_DELTA + renewed_terms(traits) * columns_per_term(traits);
}

INLINE scalar *pool_cell(struct pool pool, size_t column, size_t at)
{
    return pool.columns + column * COLUMN_LENGTH + at;
}

INLINE real pool_load(struct pool pool, size_t column, size_t at)
{
    return r_load(pool_cell(pool, column, at));
}

/* The lanes of the vector from `at` that hold samples. */
INLINE unsigned pool_lanes(struct pool pool, size_t at)
{
    return pool.count - at >= LANES ? ALL_LANES : (1U << (pool.count - at)) - 1;
}

INLINE struct sample pool_sample(unsigned traits, struct pool pool, size_t at)
{
    struct number t[RENEWED_TERMS] = {0};
#pragma GCC unroll 8
    for (size_t k = 0; k < renewed_terms(traits); k++) {
        size_t column = COLUMN_DELTA + k * columns_per_term(traits);
        t[k] = n_make(pool_load(pool, column, at),
                      traits & EXTENDED ? pool_load(pool, column + 1, at) : r_splat(0));
    }
    return (struct sample){{pool_load(pool, COLUMN_DC_X, at), pool_load(pool, COLUMN_DC_Y, at)},
                           r_bits(pool_load(pool, COLUMN_COUNT, at)),
                           pool_load(pool, COLUMN_CHECKPOINT, at),
                           delta_of_terms(traits, t[0], t[1], t[2], t[3], t[4], t[5])};
}

INLINE void pool_pack(struct pool pool, size_t column, real value, unsigned lanes)
{
    if (lanes == ALL_LANES)
        r_store(pool_cell(pool, column, pool.count), value);
    else
        r_pack(pool_cell(pool, column, pool.count), value, lanes);
}

/* Adds these lanes at the end. They have no row. */
INLINE void pool_add(unsigned traits, struct pool *pool, unsigned lanes, real elements,
                     struct sample sample)
{
    const struct pool to = *pool;
    const struct delta delta = sample.delta;
    const struct number t[RENEWED_TERMS] = {delta.d.x,    delta.d.y,    delta.by_x.x,
                                            delta.by_x.y, delta.by_y.x, delta.by_y.y};
    if (!lanes)
        return;
    pool_pack(to, COLUMN_ELEMENT, elements, lanes);
    pool_pack(to, COLUMN_COUNT, r_from_bits(sample.base), lanes);
    pool_pack(to, COLUMN_CHECKPOINT, sample.checkpoint, lanes);
    pool_pack(to, COLUMN_DC_X, sample.dc.x, lanes);
    pool_pack(to, COLUMN_DC_Y, sample.dc.y, lanes);
#pragma GCC unroll 8
    for (size_t k = 0; k < renewed_terms(traits); k++) {
        size_t column = COLUMN_DELTA + k * columns_per_term(traits);
        pool_pack(to, column, t[k].mantissa, lanes);
        if (traits & EXTENDED)
            pool_pack(to, column + 1, t[k].exponent, lanes);
    }
    pool->count = to.count + (uint32_t)__builtin_popcount(lanes);
}

/* Moves the last so many samples of one pool to the end of another. */
static inline void pool_move(unsigned traits, struct pool *to, struct pool *from, uint32_t count)
{
    if (!to->count && count == from->count) {
        struct pool empty = *to;
        *to = *from;
        *from = empty;
        return;
    }
    from->count -= count;
    for (size_t column = COLUMN_ELEMENT; column < column_count(traits); column++)
        memcpy(pool_cell(*to, column, to->count), pool_cell(*from, column, from->count),
               count * sizeof(scalar));
    to->count += count;
}

/* Moves the samples that wait for the same row as the last one does to an empty pool, and returns
 * that row. */
static inline uint32_t pool_take_row(unsigned traits, struct pool *to, struct pool *from)
{
    const struct pool all = *from;
    scalar row = *pool_cell(all, COLUMN_ROW, all.count - 1);
    unsigned others = 0;
    for (size_t at = 0; at < all.count; at += LANES)
        others |= pool_lanes(all, at) & ~m_bits(r_eq(pool_load(all, COLUMN_ROW, at), r_splat(row)));
    if (!others) {
        pool_move(traits, to, from, all.count);
        return (uint32_t)row;
    }
    from->count = 0;
    for (size_t at = 0; at < all.count; at += LANES) {
        unsigned lanes = pool_lanes(all, at);
        unsigned taken = lanes & m_bits(r_eq(pool_load(all, COLUMN_ROW, at), r_splat(row)));
        for (size_t column = 0; column < column_count(traits); column++) {
            real value = pool_load(all, column, at);
            pool_pack(*to, column, value, taken);
            pool_pack(*from, column, value, lanes ^ taken);
        }
        to->count += (uint32_t)__builtin_popcount(taken);
        from->count += (uint32_t)__builtin_popcount(lanes ^ taken);
    }
    return (uint32_t)row;
}
