/* kernels/cpu/deep_pass.h: each pass takes a whole batch from one position to the next. The state
 * machine sends those who cannot come along to other places, each of which has a pool. */
#pragma once
#include "kernels/cpu/deep_pool.h"
#include "kernels/deep_machine.h"

/* A level in one mode is a phase. No sample goes back to an earlier phase, so they are worked
 * through in order. A waiting sample's key counts the positions before its own, in every phase. */
enum { PHASES = 2 * DEEP_MAX_LEVELS };
#define NO_KEY ((scalar_int)BY_PRECISION(INT32_MAX, INT64_MAX))

/* A chunk on its way through the state machine. */
struct sweep {
    struct tables tables;
    struct place place; /* of the batch */
    struct batch batch;

    struct pool *again;  /* rebased for this phase's next sweep, or overshot for the replay */
    struct pool *later;  /* for other phases, with keys */
    struct pool *direct; /* those that need no reference */
    scalar_int least_key, greatest_key; /* in `later` */
    scalar_int first_keys[PHASES + 1];  /* of each phase, and of the one after the last */

    /* By slot: the samples as they ended. Bases start as 0, and dc is the offset. */
    struct pool *ended;
};

/* One vector of a pool. */
struct group {
    struct sweep *sweep;
    const struct pool *pool;
    size_t vector;
};

static inline void number_phases(struct sweep *sweep)
{
    const struct deep_params *params = sweep->tables.params;
    for (uint32_t phase = 0; phase < 2 * params->level_count; phase++) {
        struct deep_level level = params->levels[phase / 2];
        sweep->first_keys[phase + 1] =
            sweep->first_keys[phase] + (scalar_int)(level.end - level.first) + 1;
    }
}

INLINE uint32_t phase_of(struct place place)
{
    return 2 * place.level + place.mode;
}

INLINE scalar_int key_of(const struct sweep *sweep, struct place place)
{
    uint32_t first = sweep->tables.params->levels[place.level].first;
    return sweep->first_keys[phase_of(place)] + (scalar_int)(place.position - first);
}

static inline struct place place_of_key(const struct sweep *sweep, scalar_int key)
{
    uint32_t phase = 0;
    while (sweep->first_keys[phase + 1] <= key)
        phase++;
    uint32_t first = sweep->tables.params->levels[phase / 2].first;
    return (struct place){.mode = phase % 2,
                          .level = phase / 2,
                          .position = first + (uint32_t)(key - sweep->first_keys[phase])};
}

/* The next samples that are pushed to `later` have this key. */
INLINE struct pool *later_with_key(struct sweep *sweep, scalar_int key)
{
    sweep->least_key = key < sweep->least_key ? key : sweep->least_key;
    sweep->greatest_key = key > sweep->greatest_key ? key : sweep->greatest_key;
    r_store(sweep->later->fields[FIELD_KEY] + sweep->later->size, (real)w_splat(key));
    return sweep->later;
}

INLINE struct pool *pool_for(struct sweep *sweep, struct place to)
{
    if (to.mode == MODE_DIRECT)
        return sweep->direct;
    /* gcc would make two comparisons into one wide load, which stalls behind the narrow stores. */
    bool same_phase = ((to.mode ^ sweep->place.mode) | (to.level ^ sweep->place.level)) == 0;
    if (to.mode == MODE_REPLAY || same_phase)
        return sweep->again;
    return later_with_key(sweep, key_of(sweep, to));
}

INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, struct place to,
                       struct sample sample)
{
    if (!lanes)
        return;
    real slot = pool_get(group->pool, FIELD_SLOT, group->vector);
    if (to.mode == MODE_DONE)
        pool_scatter(traits, group->sweep->ended, sample, slot, lanes);
    else
        pool_push(traits, pool_for(group->sweep, to), sample, slot, lanes);
}

INLINE void group_drop(struct group *group, unsigned lanes)
{
    (void)group;
    (void)lanes;
}

INLINE struct point group_offsets(const struct group *group, unsigned lanes)
{
    const scalar *slots = group->pool->fields[FIELD_SLOT] + group->vector * LANES;
    scalar x[LANES] = {0}, y[LANES] = {0};
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        x[lane] = group->sweep->ended->fields[FIELD(dc.x)][(int32_t)slots[lane]];
        y[lane] = group->sweep->ended->fields[FIELD(dc.y)][(int32_t)slots[lane]];
    }
    return (struct point){r_load(x), r_load(y)};
}

/* Gives a vector of the batch its delta, once the machine has said which lanes have left. */
INLINE void settle(unsigned traits, struct sweep *sweep, struct pool *pool, size_t vector,
                   unsigned left, struct delta delta)
{
    if (left)
        batch_remove(&sweep->batch, vector, left);
    pool_set_delta(traits, pool, vector, delta);
}

/* This one leaves the batch where it is. */
INLINE void pass_before_extended(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    struct batch *batch = &sweep->batch;
    for (struct group group = {sweep, batch->pool, 0}; group.vector < batch->vectors;
         group.vector++) {
        struct sample sample = pool_sample(traits, group.pool, group.vector);
        batch_remove(batch, group.vector,
                     before_extended(traits, tables, &group, batch->present[group.vector],
                                     sweep->place, sample));
    }
}

INLINE void pass_segment(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    const uint32_t position = sweep->place.position;
    const struct interval over = interval_at(tables, sweep->place, tables.segments[position].end);
    const struct segment segment = segment_at(traits, tables, position);
    struct pool *pool = sweep->batch.pool;

    /* A segment is one long chain, so each is begun a turn before anything branches on it. */
    struct move move = {0}, next;
    mask valid = {0};
    for (size_t vector = 0, vectors = sweep->batch.vectors; vector <= vectors; vector++) {
        struct sample sample = pool_sample(traits, pool, vector);
        mask next_valid =
            take_segment(traits, &segment, sample.delta, dc_of(traits, tables, sample), &next);
        if (vector > 0) {
            struct group group = {sweep, pool, vector - 1};
            unsigned left =
                after_segment(traits, tables, &group, sweep->batch.present[group.vector], over,
                              pool_sample(traits, pool, group.vector), move, valid);
            settle(traits, sweep, pool, group.vector, left, move.delta);
        }
        move = next;
        valid = next_valid;
    }
    sweep->place.position++;
}

INLINE void pass_extended_step(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    const struct interval over = interval_at(tables, sweep->place, sweep->place.position + 1);
    struct pool *pool = sweep->batch.pool;

    for (size_t vector = 0; vector < sweep->batch.vectors; vector++) {
        struct group group = {sweep, pool, vector};
        struct sample sample = pool_sample(traits, pool, vector);
        struct move move;
        mask escapes = take_extended_step(traits, tables, over.position, sample, &move);
        unsigned left = after_extended_step(traits, tables, &group, sweep->batch.present[vector],
                                            over, sample, move, escapes);
        settle(traits, sweep, pool, vector, left, move.delta);
    }
    sweep->place.position = over.end;
}

#define EACH_WAY(way) _Pragma("GCC unroll WAYS") for (size_t way = 0; way < WAYS; way++)

/* The points of a run, which are written to `room` if the table leaves some out. */
INLINE const struct deep_point *points_in(struct tables tables, struct interval over,
                                          struct deep_point room[DEEP_RUN + 1])
{
    if (points_are_whole(over.end))
        return tables.points + over.position;
    room[0] = points_at(points_of(tables), over.position);
    for (uint32_t step = 1; step <= over.end - over.position; step++)
        room[step] = points_next(points_of(tables), over.position + step, room[step - 1]);
    return room;
}

INLINE void pass_run(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    const struct deep_loop loop = tables.params->loop;
    const struct interval over = run_at(tables, sweep->place);
    const struct number unit = unit_of(ORDINARY, tables);
    const uint32_t steps = over.end - over.position;
    struct deep_point room[DEEP_RUN + 1];
    const struct deep_point *points = points_in(tables, over, room);
    struct pool *pool = sweep->batch.pool;

    for (size_t first = 0; first < sweep->batch.vectors; first += WAYS) {
        struct delta delta[WAYS];
        struct pair dc[WAYS];
        EACH_WAY (way) {
            struct sample sample = pool_sample(traits, pool, first + way);
            delta[way] = sample.delta;
            dc[way] = dc_of(ORDINARY, tables, sample);
        }
        for (uint32_t step = 0; step < steps; step++) {
            struct pair at = pair_of_point(ORDINARY, points[step]);
            EACH_WAY (way)
                delta[way] = perturb(traits, at, delta[way], dc[way], unit);
        }
        struct pair at = pair_of_point(ORDINARY, points[steps]);
        EACH_WAY (way) {
            struct group group = {sweep, pool, first + way};
            unsigned left = after_run(traits, tables, &group, sweep->batch.present[group.vector],
                                      over, loop, pool_sample(traits, pool, group.vector),
                                      move_to(ORDINARY, at, delta[way]));
            settle(traits, sweep, pool, group.vector, left, delta[way]);
        }
    }
    sweep->place.position = over.end;
}

INLINE void pass_direct_run(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    const struct place at = sweep->place;
    const struct deep_loop loop = loop_at(tables, at);
    struct pool *pool = sweep->batch.pool;

    for (size_t first = 0; first < sweep->batch.vectors; first += WAYS) {
        struct delta delta[WAYS];
        struct point c[WAYS];
        EACH_WAY (way) {
            struct sample sample = pool_sample(traits, pool, first + way);
            delta[way] = sample.delta;
            c[way] = sample.dc;
        }
        for (uint32_t step = 0; step < loop.run; step++)
            EACH_WAY (way)
                delta[way] = direct_step(traits, loop, delta[way], c[way]);
        EACH_WAY (way) {
            struct group group = {sweep, pool, first + way};
            real checkpoint;
            unsigned left = after_direct_run(
                traits, tables, &group, sweep->batch.present[group.vector], at, loop,
                pool_sample(traits, pool, group.vector), delta[way], &checkpoint);
            batch_remove(&sweep->batch, group.vector, left);
            pool_set_delta(traits, pool, group.vector, delta[way]);
            pool_set(pool, FIELD(checkpoint), group.vector, checkpoint);
        }
    }
    sweep->place.position += loop.run;
}

INLINE void pass_replay(unsigned traits, struct sweep *sweep)
{
    const struct tables tables = sweep->tables;
    const struct deep_loop loop = loop_at(tables, sweep->place);
    struct pool *pool = sweep->again;
    for (struct group group = {sweep, pool, 0}; group.vector * LANES < pool->size; group.vector++)
        after_replay(traits, tables, &group, pool_lanes(pool, group.vector), sweep->place,
                     replay(traits, loop, pool_sample(traits, pool, group.vector)));
    pool->size = 0;
}
