/* kernels/cpu/wavefront_interior.h: when the wavefront looks for attracting cycles. */
#pragma once
#include <sys/param.h>

#include "kernels/cpu/attractor.h"
#include "kernels/cpu/wavefront_lanes.h"

enum {
    SEARCH_AFTER = 200, /* steps of a live group, in which few of its samples have left */
    /* After a fruitless search, the live stage takes as many steps as that cost. Each further one
     * doubles this wait, at most so many times. */
    MAX_DOUBLINGS = 5,
};

INLINE bool has_attractors(unsigned folds, const frame_t *frame)
{
    return folds == FOLD_NONE && frame->shortcuts && !frame->julia;
}

/* The longer a group lasts, the less often it is searched. */
INLINE uint32_t steps_until_search(const struct wavefront *w)
{
    uint32_t run = w->flight.run;
    uint32_t wait = !run && w->flight.was_inside ? 1 : SEARCH_AFTER + run / 2;
    return MIN(MAX(w->search_debt, wait), SLICE_STEPS);
}

INLINE struct trial trial_of(const struct lanes *group)
{
    struct trial trial;
    EACH_TRIED (v) {
        trial.c[v] = group[v].c;
        trial.inside[v] = group[v].alive;
    }
    return trial;
}

/* Drops the samples that have a cycle like the guess, with a count of 0. Returns how many. */
INLINE int drop_attracted(struct cycle *guess, struct lanes *group, int vectors)
{
    int dropped = 0;
    EACH (pair, vectors / CYCLE_VECTORS) {
        struct lanes *first = group + pair * CYCLE_VECTORS;
        struct trial trial = trial_of(first);
        if (count_inside(&trial))
            try_cycle(&trial, guess);
        EACH_TRIED (v) {
            first[v].alive = m_and(first[v].alive, m_not(trial.inside[v]));
            first[v].count = w_select(trial.inside[v], w_splat(0), first[v].count);
        }
        dropped += count_inside(&trial);
    }
    return dropped;
}

/* The group in flight has lasted, so it may be inside. Its newest sample is nearest to the patches
 * to come, which will try the cycle that is found. Returns the cost. */
SELDOM uint32_t search_flight(struct wavefront *w)
{
    struct flight *flight = &w->flight;
    flight->has_lasted = false;
    int newest = flight->vectors - 1;
    while (!m_any(flight->lanes[newest].alive))
        newest--;
    const struct lanes *lanes = &flight->lanes[newest];
    int lane = 31 - __builtin_clz(m_bits(lanes->alive));
    uint32_t worthwhile = (w->frame.limit - (uint32_t)lanes->count[lane]) / PROOF_PERIODS;
    uint32_t longest = MIN(MIN(worthwhile, MAX_PERIOD), (uint32_t)lanes->count[lane] / 2);

    struct trial trial = trial_of(lanes - newest % CYCLE_VECTORS);
    struct cycle found = {0};
    uint32_t cost = ROUND_COST + find_cycle(&trial, lanes->c.x[lane], lanes->c.y[lane], longest,
                                            longest * PROOF_PERIODS, &found);
    w->search_debt = cost << MIN(w->fruitless, MAX_DOUBLINGS);
    w->fruitless++;
    if (!found.period)
        return cost;
    w->cycle = found;
    if (drop_attracted(&w->cycle, flight->lanes, flight->vectors) >= LANES)
        w->search_debt = w->fruitless = 0;
    return cost + found.period * PROOF_PERIODS;
}
