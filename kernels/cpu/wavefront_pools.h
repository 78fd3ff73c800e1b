/* kernels/cpu/wavefront_pools.h: the wavefront's live and ending stages, on packed samples. */
#pragma once
#include "kernels/cpu/wavefront_lanes.h"

/* The ending stage: each sample escapes or reaches the limit within one leap. */
INLINE void run_ending(enum formula formula, struct wavefront *w)
{
    struct lanes group[ENDING_VECTORS];
    word index[ENDING_VECTORS];
    int size = w->ending.size;
    size -= pop(&w->ending, group, index, ENDING_VECTORS);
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
            tested_step(formula, &group[v], radius2);
    }

    uint32_t at[ENDING_VECTORS * LANES], count[ENDING_VECTORS * LANES];
    float x[ENDING_VECTORS * LANES], y[ENDING_VECTORS * LANES];
    EACH (v, ENDING_VECTORS) {
        /* A Julia sample may start outside the radius, but by now each has taken a step. */
        mask unescaped = point_within(group[v].good, radius2);
        size_t lane = (size_t)v * LANES;
        w_store_counts(at + lane, index[v]);
        w_store_counts(count + lane, w_select(unescaped, w_splat(0), group[v].count));
        r_store_floats(x + lane, group[v].good.x);
        r_store_floats(y + lane, group[v].good.y);
    }
    const struct block block = w->block;
    for (int i = 0; i < size; i++)
        block.count[at[i]] = count[i];
    for (int i = 0; block.x && i < size; i++) {
        block.x[at[i]] = x[i];
        block.y[at[i]] = y[i];
    }
}

/* Tests cost in proportion to run / leap, and repeats in proportion to leap. Multiples of 12 see
 * the commonest periods at once. */
INLINE uint32_t leap_for(uint32_t run)
{
    return run < 48 ? 8 : run < 144 ? 12 : run < 576 ? 24 : run < 1536 ? 48 : 96;
}

/* Brent's method: compare with an earlier z, which is renewed whenever the count doubles. */
INLINE mask find_cycles(struct lanes *lanes, struct point *earlier, real tolerance, uint32_t steps)
{
    mask cycled = m_and(lanes->alive, has_returned(lanes->z, *earlier, tolerance));
    word before = lanes->count - steps;
    *earlier = point_select(w_lt(before, before ^ lanes->count), lanes->z, *earlier);
    lanes->alive = m_and(lanes->alive, m_not(cycled));
    return cycled;
}

/* The live stage: runs a group until at most `enough` of it are alive. Returns the steps taken. */
INLINE uint32_t run_live(enum formula formula, struct wavefront *w, int vectors, int enough)
{
    const frame_t *frame = &w->frame;
    struct lanes group[LIVE_VECTORS];
    struct point earlier[LIVE_VECTORS];
    word index[LIVE_VECTORS];
    mask unresolved[LIVE_VECTORS];
    int first = pop(&w->live, group, index, vectors);
    EACH (v, vectors) {
        int at = first + v * LANES;
        earlier[v] = (struct point){r_load(w->live.earlier_x + at), r_load(w->live.earlier_y + at)};
        unresolved[v] = group[v].alive;
    }

    bool careful = must_test_every_step(frame, group, vectors);
    int alive = count_alive(group, vectors);
    uint32_t run = 0;
    do {
        uint32_t steps = careful ? 1 : leap_for(run + w->last_run / 2);
        /* Samples that came here together also reach the limit together: land on it. */
        uint32_t left = frame->limit - (uint32_t)group[0].count[0];
        if (left > 0 && left < steps && m_bits(group[0].alive) & 1)
            steps = left;
        leap(formula, group, vectors, steps);
        run += steps;
        w->steps += (uint64_t)steps * alive;

        word room = w_splat((scalar_word)((scalar_int)frame->limit - (scalar_int)steps + 1));
        EACH (v, vectors) {
            group[v].alive = m_and(group[v].alive, w_lt(group[v].count, room));
            test_leap(&group[v], r_splat(frame->radius2), steps);
        }
        if (steps == left)
            EACH (v, vectors)
                group[v].alive = m_and(group[v].alive, w_lt(group[v].count, w_splat(frame->limit)));
        if (frame->shortcuts)
            EACH (v, vectors) {
                mask cycled =
                    find_cycles(&group[v], &earlier[v], r_splat(frame->cycle_tolerance), steps);
                unresolved[v] = m_and(unresolved[v], m_not(cycled));
            }
        alive = count_alive(group, vectors);
    } while (alive > enough && run < SLICE_STEPS);

    /* A cycling sample already has the 0 that its patch stored. */
    EACH (v, vectors) {
        push(&w->live, &group[v], index[v], group[v].alive, &earlier[v]);
        push(&w->ending, &group[v], index[v], m_and(unresolved[v], m_not(group[v].alive)), NULL);
    }
    w->last_run = run;
    return run;
}
