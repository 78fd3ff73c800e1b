/* kernels/cpu/wavefront_pools.h: the wavefront's live and ending stages, on packed samples. */
#pragma once
#include "kernels/cpu/wavefront_interior.h"

/* The ending stage: each sample escapes or reaches the limit within one leap. */
INLINE void run_ending(unsigned folds, struct wavefront *w)
{
    struct lanes group[ENDING_VECTORS];
    word index[ENDING_VECTORS];
    int size = w->ending.size;
    pop(folds, &w->ending, group, index, ENDING_VECTORS);
    size -= w->ending.size;
    real radius2 = r_splat(w->frame.radius2);
    word limit = w_splat(w->frame.limit);
    for (;;) {
        mask any = first_lanes(0);
        EACH (v, ENDING_VECTORS) {
            group[v].alive = m_and(group[v].alive, w_lt(group[v].count, limit));
            any = m_or(any, group[v].alive);
        }
        if (!m_any(any))
            break;
        EACH (v, ENDING_VECTORS)
            tested_step(folds, &w->frame, &group[v], radius2);
    }

    const struct planes out = w->block.out;
    EACH (v, ENDING_VECTORS) {
        /* A Julia sample may start outside the radius, but by now each has taken a step. */
        mask unescaped = point_within(group[v].good.z, radius2);
        struct result result = iterate_result(
            folds, &w->frame, w_select(unescaped, w_splat(0), group[v].count), group[v].good);
        if (size >= (v + 1) * LANES)
            planes_scatter(&out, GIVEN, index[v], LANES, result);
        else
            planes_scatter(&out, GIVEN, index[v], size - v * LANES, result);
    }
}

/* Tests cost in proportion to run / leap, and repeats and the wait for a cycle in proportion to
 * leap. Multiples of 12 see the commonest periods at once. */
INLINE uint32_t leap_for(uint32_t run, bool shortcuts)
{
    if (run >= LONG_RUN)
        return shortcuts ? 96 : 192;
    return run < 48 ? 8 : run < 144 ? 12 : run < 576 ? 24 : 48;
}

/* With a real c, an attracted orbit nears the real axis, and y would repeat only after it had sunk
 * through the denormals, which are slow on Intel. So small a y no longer changes x. If x repeats
 * and y has shrunk, they will go on doing so. */
INLINE mask sinks_to_axis(const struct lanes *lanes, struct point earlier)
{
    mask real_cycle = m_and(r_eq(lanes->c.y, r_splat(0)), r_eq(lanes->now.z.x, earlier.x));
    return m_and(real_cycle, m_and(r_lt(r_abs(earlier.y), r_splat(0x1p-40F)),
                                   r_lt(r_abs(lanes->now.z.y) * 2, r_abs(earlier.y))));
}

/* Drops the samples that have come back to their earlier z, and marks them with a count of 0. Few
 * have, so x alone is tried first. */
INLINE void drop_cycles(struct lanes *group, const struct point *earlier, int vectors,
                        real tolerance)
{
    mask near = first_lanes(0);
    EACH (v, vectors)
        near = m_or(near,
                    m_and(group[v].alive, r_le(r_abs(group[v].now.z.x - earlier[v].x), tolerance)));
    if (!m_any(near))
        return;
    EACH (v, vectors) {
        mask cycled =
            m_and(group[v].alive, m_or(has_returned(group[v].now.z, earlier[v], tolerance),
                                       sinks_to_axis(&group[v], earlier[v])));
        group[v].alive = m_and(group[v].alive, m_not(cycled));
        group[v].count = w_select(cycled, w_splat(0), group[v].count);
    }
}

/* One leap and its tests. Returns the steps taken. */
INLINE uint32_t leap_live(unsigned folds, const frame_t *frame, struct lanes *group, int vectors,
                          uint32_t steps)
{
    /* Samples that came here together also reach the limit together: land on it. */
    uint32_t left = frame->limit - (uint32_t)group[0].count[0];
    if (left > 0 && left < steps && m_bits(group[0].alive) & 1)
        steps = left;
    leap(folds, frame, group, vectors, steps);

    word room = w_splat((scalar_word)((scalar_int)frame->limit - (scalar_int)steps + 1));
    EACH (v, vectors) {
        group[v].alive = m_and(group[v].alive, w_lt(group[v].count, room));
        test_leap(folds, &group[v], r_splat(frame->radius2), steps);
    }
    if (steps == left)
        EACH (v, vectors)
            group[v].alive = m_and(group[v].alive, w_lt(group[v].count, w_splat(frame->limit)));
    return steps;
}

/* Resumes the group that is in flight, or takes a new one off the pool. */
INLINE void take_off(unsigned folds, struct wavefront *w, struct lanes *group, int vectors)
{
    struct flight *flight = &w->flight;
    if (flight->vectors) {
        EACH (v, vectors)
            group[v] = flight->lanes[v];
        return;
    }
    pop(folds, &w->live, group, flight->index, vectors);
    EACH (v, vectors) {
        flight->earlier[v] = group[v].now.z;
        group[v].count = w_select(group[v].alive, group[v].count, w_splat(0));
    }
    flight->run = 0;
}

/* The live stage: runs a group for a slice, or until at most `enough` of it are alive. Returns the
 * steps taken. */
INLINE uint32_t run_live(unsigned folds, struct wavefront *w, int vectors, int enough)
{
    const frame_t *frame = &w->frame;
    struct flight *flight = &w->flight;
    const uint32_t expected = flight->run / 2;
    struct lanes group[WIDE_VECTORS];
    take_off(folds, w, group, vectors);

    bool careful = must_test_every_step(frame, group, vectors);
    int alive = count_alive(group, vectors);
    const uint32_t start = flight->run;
    const uint32_t slice = has_attractors(folds, frame) ? steps_until_search(w) : SLICE_STEPS;
    uint32_t run = start;
    do {
        uint32_t before = run;
        run += leap_live(folds, frame, group, vectors,
                         careful ? 1 : leap_for(run + expected, frame->shortcuts));
        w->steps += (uint64_t)(run - before) * alive;
        if (frame->shortcuts)
            drop_cycles(group, flight->earlier, vectors, r_splat(frame->cycle_tolerance));
        /* Brent's method: renewal at each power of two brings ever longer cycles into view. */
        if ((before ^ run) > (before | 31))
            EACH (v, vectors)
                flight->earlier[v] = group[v].now.z;
        alive = count_alive(group, vectors);
    } while (alive > enough && run - start < slice);

    w->search_debt -= MIN(w->search_debt, run - start);
    flight->run = run;
    flight->vectors = alive > enough ? vectors : 0;
    flight->has_lasted = alive > enough;
    if (flight->vectors) {
        EACH (v, vectors)
            flight->lanes[v] = group[v];
        return run - start;
    }
    int inside = 0;
    EACH (v, vectors) {
        /* A cycling sample already has the 0 that its patch stored. */
        mask resolved = w_eq(group[v].count, w_splat(0));
        /* One that left without escaping has leapt past the limit. */
        if (frame->shortcuts && !careful)
            resolved = m_or(resolved, point_within(group[v].now.z, r_splat(frame->radius2)));
        inside += __builtin_popcount(m_bits(m_and(resolved, m_not(group[v].alive))));
        push(folds, &w->live, &group[v], flight->index[v], group[v].alive);
        push(folds, &w->ending, &group[v], flight->index[v], m_not(m_or(group[v].alive, resolved)));
    }
    flight->was_inside = inside > vectors * LANES * 7 / 8;
    return run - start;
}
