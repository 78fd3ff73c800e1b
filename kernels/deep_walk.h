/* kernels/deep_walk.h: takes one sample at a time through the state machine. In C, where a real is
 * a vector, every lane holds that sample. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_machine.h"
#endif

struct group {
    struct point offset;
    struct place place;
    struct sample sample;
};

INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, struct place to,
                       struct sample sample)
{
    (void)traits;
    if (lanes) {
        group->place = to;
        group->sample = sample;
    }
}

INLINE void group_drop(struct group *group, unsigned lanes)
{
    if (lanes) {
        group->place.mode = MODE_DONE;
        group->sample.base = w_splat(0);
    }
}

INLINE struct point group_offsets(const struct group *group, unsigned lanes)
{
    (void)lanes;
    return group->offset;
}

INLINE void stay(struct group *group, struct delta delta, deep_count position)
{
    group->sample.delta = delta;
    group->place.position = position;
}

INLINE void walk_segment(unsigned traits, struct tables tables, struct group *group)
{
    uint32_t position = group->place.position;
    struct interval over = interval_at(tables, group->place, tables.segments[position].end);
    struct segment segment = segment_at(traits, tables, position);
    struct move move;
    mask valid = take_segment(traits, &segment, group->sample.delta,
                              dc_of(traits, tables, group->sample), &move);
    if (!after_segment(traits, tables, group, ALL_LANES, over, group->sample, move, valid))
        stay(group, move.delta, position + 1);
}

INLINE void walk_extended_step(unsigned traits, struct tables tables, struct group *group)
{
    struct interval over = interval_at(tables, group->place, group->place.position + 1);
    struct move move;
    mask escapes = take_extended_step(traits, tables, over.position, group->sample, &move);
    if (!after_extended_step(traits, tables, group, ALL_LANES, over, group->sample, move, escapes))
        stay(group, move.delta, over.end);
}

INLINE void walk_run(unsigned traits, struct tables tables, struct group *group)
{
    struct interval over = run_at(tables, group->place);
    struct delta delta = group->sample.delta;
    struct pair dc = dc_of(ORDINARY, tables, group->sample);
    struct number unit = unit_of(ORDINARY, tables);
    struct deep_point point = points_at(points_of(tables), over.position);
    for (uint32_t index = over.position; index < over.end; index++) {
        delta = perturb(traits, pair_of_point(ORDINARY, point), delta, dc, unit);
        point = points_next(points_of(tables), index + 1, point);
    }
    struct move move = move_to(ORDINARY, pair_of_point(ORDINARY, point), delta);
    if (!after_run(traits, tables, group, ALL_LANES, over, tables.params->loop, group->sample,
                   move))
        stay(group, delta, over.end);
}

INLINE void walk_direct_run(unsigned traits, struct tables tables, struct deep_loop loop,
                            struct group *group)
{
    struct sample sample = group->sample;
    struct delta delta = direct_step(traits, loop, sample.delta, sample.dc);
    if (loop.run == DEEP_RUN) {
#ifdef __OPENCL_VERSION__
#pragma unroll
#endif
        for (int step = 1; step < DEEP_RUN; step++)
            delta = direct_step(traits, loop, delta, sample.dc);
    }
    if (!after_direct_run(traits, tables, group, ALL_LANES, group->place, loop, sample, delta,
                          &group->sample.checkpoint))
        stay(group, delta, group->place.position + loop.run);
}

INLINE bool at_points(struct tables tables, const struct group *group)
{
    return tables.params->levels[group->place.level].plain;
}

/* Walks until the sample is done, or has taken about `budget` steps. Each mode has a loop of its
 * own, in the order in which samples pass through them, so a warp comes together again at the start
 * of each. */
INLINE void walk(unsigned traits, struct tables tables, struct group *group, int64_t budget)
{
    const struct place *at = &group->place;
    while (at->mode != MODE_DONE && budget > 0) {
        for (; at->mode == MODE_EXTENDED && budget > 0; budget -= DEEP_EXTENDED_COST) {
            if (before_extended(traits, tables, group, ALL_LANES, *at, group->sample))
                continue;
            if (at_points(tables, group))
                walk_extended_step(traits | EXTENDED, tables, group);
            else
                walk_segment(traits | EXTENDED, tables, group);
        }
        /* Goes round again only for a Julia set's sample, on leaving the centre's orbit. */
        while (at->mode == MODE_PERTURBED && budget > 0) {
            for (; at->mode == MODE_PERTURBED && budget > 0 && !at_points(tables, group);
                 budget -= DEEP_SEGMENT_COST)
                walk_segment(traits, tables, group);
            for (; at->mode == MODE_PERTURBED && budget > 0 && at_points(tables, group);
                 budget -= DEEP_RUN)
                walk_run(traits, tables, group);
        }
        struct deep_loop loop = loop_at(tables, *at);
        for (; at->mode == MODE_DIRECT && budget > 0; budget -= loop.run)
            walk_direct_run(traits, tables, loop, group);
        if (at->mode == MODE_REPLAY)
            after_replay(traits, tables, group, ALL_LANES, *at,
                         replay(traits, loop, group->sample));
    }
}
