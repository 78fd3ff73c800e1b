/* kernels/cpu/deep_pass.h: each pass takes a whole crowd from one position to the next, and sends
 * those who cannot come along to the pool where they belong. `formula` and `wide` are constants. */
#pragma once
#include "kernels/cpu/deep.h"
#include "kernels/cpu/deep_pool.h"

/* A waiting sample's key is its phase times this, plus its position. No sample goes back to an
 * earlier phase, so they are worked through in order. */
#define KEYS_PER_PHASE 0x1p32
#define NO_KEY 0x1p60

/* A portion on its way through the stages. */
struct march {
    struct deep_tables tables;
    uint32_t stage, position;
    bool wide;
    struct deep_rule rule; /* of a crowd with no reference */

    struct crowd crowd;
    struct pool *rebased; /* for this phase's next sweep; with no reference, for the replay */
    struct pool *later;   /* for other phases, with keys */
    struct pool *direct;  /* those that need no reference any more */
    scalar least_key, greatest_key; /* in `later` */

    /* The results, by slot. Counts start as 0. */
    _Alignas(64) scalar count[PORTION], x[PORTION], y[PORTION];
};

INLINE scalar key_of(uint32_t stage, bool wide, uint32_t position)
{
    return (scalar)(2 * stage + !wide) * KEYS_PER_PHASE + (scalar)position;
}

INLINE void note_key(struct march *march, scalar key)
{
    march->least_key = key < march->least_key ? key : march->least_key;
    march->greatest_key = key > march->greatest_key ? key : march->greatest_key;
}

INLINE void defer(bool wide, struct march *march, scalar key, struct sample sample, real slot,
                  unsigned lanes)
{
    if (!lanes)
        return;
    note_key(march, key);
    r_store(march->later->fields[FIELD_KEY] + march->later->size, r_splat(key));
    pool_push(wide, march->later, sample, slot, lanes);
}

INLINE void record(struct march *march, real slot, real count, struct point z, unsigned lanes)
{
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        int32_t at = (int32_t)slot[lane];
        march->count[at] = count[lane];
        march->x[at] = z.x[lane];
        march->y[at] = z.y[lane];
    }
}

/* The lanes that are known to have cycled, where the frame allows that to end them. */
INLINE unsigned cycled_lanes(const struct march *march, mask cycled)
{
    return march->tables.frame->shortcuts ? m_bits(cycled) : 0;
}

/* Sends lanes of a vector, which are at z beside point `index`, to the critical orbit's start. */
INLINE void send_back(bool wide, struct march *march, size_t vector, struct sample sample,
                      struct pair z, uint32_t index, unsigned lanes)
{
    const struct deep_guide *guide = march->tables.guide;
    real slot = pool_get(march->crowd.pool, FIELD_SLOT, vector);
    lanes &= ~cycled_lanes(march, rebase(wide, guide, &sample, z, index));
    uint32_t restart = guide->stages[march->stage].restart;
    if (restart == march->stage)
        pool_push(wide, march->rebased, sample, slot, lanes);
    else
        defer(wide, march, key_of(restart, wide, guide->stages[restart].first), sample, slot,
              lanes);
}

/* Sends on those of a wide crowd that can do without the extended exponent. */
INLINE void shed_narrow(struct march *march)
{
    const struct deep_guide *guide = march->tables.guide;
    const scalar key = key_of(march->stage, false, march->position);
    struct crowd *crowd = &march->crowd;
    for (size_t vector = 0; vector < crowd->vectors; vector++) {
        struct sample sample = pool_sample(true, crowd->pool, vector);
        unsigned lanes = crowd->present[vector] & m_bits(can_narrow(guide, sample));
        if (!lanes)
            continue;
        defer(false, march, key, sample_narrow(guide, sample),
              pool_get(crowd->pool, FIELD_SLOT, vector), lanes);
        crowd_remove(crowd, vector, lanes);
    }
    crowd_tighten(true, crowd);
}

INLINE void pass_segment(enum formula formula, bool wide, struct march *march)
{
    const struct deep_guide *guide = march->tables.guide;
    const struct deep_stage stage = guide->stages[march->stage];
    const struct deep_segment *segment = march->tables.segments + march->position;
    const struct leap leap = leap_at(formula, wide, march->tables.points, segment);
    const uint32_t end = segment->end;
    const unsigned last = march->position + 1 == stage.end ? ALL_LANES : 0;
    struct crowd *crowd = &march->crowd;
    struct pool *pool = crowd->pool;

    /* A leap is one long chain, so each is begun a turn before anything branches on it. */
    struct sample next = pool_sample(wide, pool, 0);
    struct move next_move;
    mask next_valid = take_leap(formula, wide, &leap, next.d, dc_of(wide, guide, next), &next_move);
    for (size_t vector = 0, vectors = crowd->vectors; vector < vectors; vector++) {
        struct move move = next_move;
        mask valid = next_valid;
        next = pool_sample(wide, pool, vector + 1);
        next_valid = take_leap(formula, wide, &leap, next.d, dc_of(wide, guide, next), &next_move);
        struct sample sample = pool_sample(wide, pool, vector);
        mask ends = reaches_limit(sample, end, stage.limit);
        mask rebases = wants_rebase(wide, move);
        unsigned leaving =
            crowd->present[vector] & (m_bits(m_or(m_not(valid), m_or(ends, rebases))) | last);
        if (leaving) {
            unsigned falling = leaving & ~m_bits(valid);
            unsigned returning = leaving & ~falling & ~m_bits(ends);
            defer(wide, march, key_of(march->stage + 1, wide, segment->finer), sample,
                  pool_get(pool, FIELD_SLOT, vector), falling);
            if (returning)
                send_back(wide, march, vector, sample, move.z, end, returning);
            crowd_remove(crowd, vector, leaving);
        }
        pool_set_d(wide, pool, vector, move.d);
    }
    march->position++;
    crowd_tighten(wide, crowd);
}

INLINE void pass_wide_step(enum formula formula, struct march *march)
{
    const struct deep_guide *guide = march->tables.guide;
    const struct deep_point *point = march->tables.points + march->position;
    const uint32_t end = march->position + 1;
    const unsigned last = end == guide->stages[march->stage].end ? ALL_LANES : 0;
    struct crowd *crowd = &march->crowd;

    for (size_t vector = 0; vector < crowd->vectors; vector++) {
        struct sample sample = pool_sample(true, crowd->pool, vector);
        struct move move;
        mask escapes = take_wide_step(formula, point, sample.d, dc_of(true, guide, sample), &move);
        unsigned present = crowd->present[vector];
        unsigned ending =
            present & m_bits(m_or(escapes, reaches_limit(sample, end, guide->rule.limit)));
        unsigned returning = present & ~ending & (m_bits(wants_rebase(true, move)) | last);
        if (ending)
            record(march, pool_get(crowd->pool, FIELD_SLOT, vector),
                   r_select(escapes, sample.base + (scalar)end, r_splat(0)),
                   pair_to_point(true, move.z), ending);
        if (returning)
            send_back(true, march, vector, sample, move.z, end, returning);
        crowd_remove(crowd, vector, ending | returning);
        pool_set_d(true, crowd->pool, vector, move.d);
    }
    march->position = end;
    crowd_tighten(true, crowd);
}

/* Deals with a vector whose run has ended at point `end`. */
INLINE void end_run(struct march *march, struct deep_rule rule, size_t vector, struct move move,
                    uint32_t end, unsigned last)
{
    const struct deep_guide *guide = march->tables.guide;
    const struct deep_point *points = march->tables.points;
    struct pool *pool = march->crowd.pool;
    struct sample sample = pool_sample(false, pool, vector);
    mask over = overshoots(rule, pair_to_point(false, move.z), sample.base, end);
    mask departs = m_or(over, can_go_direct(guide, move));
    unsigned leaving =
        march->crowd.present[vector] & (m_bits(m_or(departs, wants_rebase(false, move))) | last);
    if (leaving) {
        real slot = pool_get(pool, FIELD_SLOT, vector);
        unsigned from_start = leaving & m_bits(over);
        unsigned from_end = leaving & m_bits(departs) & ~from_start;
        unsigned returning = leaving & ~m_bits(departs);
        if (from_start)
            pool_push(false, march->direct, sample_direct(guide, points, march->position, sample),
                      slot, from_start);
        sample.d = move.d;
        if (from_end)
            pool_push(false, march->direct, sample_direct(guide, points, end, sample), slot,
                      from_end);
        if (returning)
            send_back(false, march, vector, sample, move.z, end, returning);
        crowd_remove(&march->crowd, vector, leaving);
    }
    pool_set_d(false, pool, vector, move.d);
}

INLINE void pass_run(enum formula formula, struct march *march)
{
    const struct deep_guide *guide = march->tables.guide;
    const struct deep_point *points = march->tables.points;
    const struct deep_rule rule = guide->rule;
    const uint32_t start = march->position, stage_end = guide->stages[march->stage].end;
    const uint32_t end = run_end(guide, points, start, stage_end);
    const unsigned last = end == stage_end ? ALL_LANES : 0;

    for (size_t vector = 0; vector < march->crowd.vectors; vector += WAYS) {
        struct pair d[WAYS], dc[WAYS];
#pragma GCC unroll WAYS
        for (size_t way = 0; way < WAYS; way++) {
            struct sample sample = pool_sample(false, march->crowd.pool, vector + way);
            d[way] = sample.d;
            dc[way] = dc_of(false, guide, sample);
        }
        for (const struct deep_point *point = points + start; point < points + end; point++) {
#pragma GCC unroll WAYS
            for (size_t way = 0; way < WAYS; way++)
                d[way] = perturb(formula, false, reference_at(false, point), d[way], dc[way]);
        }
        struct pair at = reference_at(false, points + end);
#pragma GCC unroll WAYS
        for (size_t way = 0; way < WAYS; way++)
            end_run(march, rule, vector + way, move_to(false, at, d[way]), end, last);
    }
    march->position = end;
    crowd_tighten(false, &march->crowd);
}

/* With no reference, the position is the number of steps that the crowd has taken. */
INLINE void pass_direct(enum formula formula, struct march *march)
{
    const struct deep_rule rule = march->rule;
    const uint32_t start = march->position, end = start + rule.run;
    struct crowd *crowd = &march->crowd;
    struct pool *pool = crowd->pool;

    for (size_t first = 0; first < crowd->vectors; first += WAYS) {
        struct point z[WAYS], c[WAYS];
#pragma GCC unroll WAYS
        for (size_t way = 0; way < WAYS; way++) {
            struct sample sample = pool_sample(false, pool, first + way);
            z[way] = pair_to_point(false, sample.d);
            c[way] = sample.dc;
        }
        for (uint32_t step = start; step < end; step++) {
#pragma GCC unroll WAYS
            for (size_t way = 0; way < WAYS; way++)
                z[way] = formula_step(formula, z[way], c[way]);
        }
#pragma GCC unroll WAYS
        for (size_t way = 0; way < WAYS; way++) {
            size_t vector = first + way;
            struct sample sample = pool_sample(false, pool, vector);
            unsigned over =
                crowd->present[vector] & m_bits(overshoots(rule, z[way], sample.base, end));
            if (over) {
                sample.base += (scalar)start;
                pool_push(false, march->rebased, sample, pool_get(pool, FIELD_SLOT, vector), over);
            }
            unsigned cycled = cycled_lanes(march, arrive_direct(rule, &sample, z[way], end));
            crowd_remove(crowd, vector, over | (cycled & crowd->present[vector]));
            pool_set_d(false, pool, vector, sample.d);
            pool_set(pool, FIELD_MARK, vector, sample.mark);
        }
    }
    march->position = end;
    crowd_tighten(false, crowd);
}

INLINE void pass_replay(enum formula formula, struct march *march)
{
    const struct deep_rule rule = march->rule;
    struct pool *pool = march->rebased;
    for (size_t vector = 0; vector * LANES < pool->size; vector++) {
        struct point z;
        real count = replay(formula, rule, pool_sample(false, pool, vector), &z);
        record(march, pool_get(pool, FIELD_SLOT, vector), count, z, pool_lanes(pool, vector));
    }
    pool->size = 0;
}
