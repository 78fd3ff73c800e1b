/* kernels/cpu/wavefront_slices.h: the wavefront, with the derivative if DERIVATIVE is 1.
 *
 * The step is bound by latency, and a test costs as much as the step. So several vectors run side
 * by side, in leaps of many steps with one test at the end. A sample found escaped goes back to its
 * last good z, and repeats that leap with a test at each step. It passes through up to three
 * stages:
 *
 *     patch    Neighbours run in place, straight from the grid, while a third are alive.
 *     live     The survivors are packed into full vectors, which are topped up as samples leave.
 *     ending   Those that left are packed again, to repeat their last leap.
 *
 * A group that lasts is searched for an attracting cycle, which then clears the patches beside it.
 * Every other sample takes the steps of the plain loop, so grouping never changes a count. */
#pragma once
#include "kernels/cpu/wavefront_patch.h"
#include "kernels/cpu/wavefront_pools.h"

/* How many vectors the live stage should run now, or 0 if it should wait for more samples. */
INLINE int live_vectors(const struct wavefront *w, bool patches_left)
{
    if (w->flight.vectors)
        return w->flight.vectors;
    int live = w->live.size;
    int full = w->flight.run < LONG_RUN ? BRISK_VECTORS : WIDE_VECTORS;
    if (patches_left || !live)
        return live >= full * LANES ? full : 0;
    return live > BRISK_VECTORS * LANES  ? full
           : live > TAIL_VECTORS * LANES ? BRISK_VECTORS
                                         : TAIL_VECTORS;
}

/* Later stages go first, which keeps the pools within a group or two, and in the first cache. */
INLINE bool run_slice(unsigned folds, struct wavefront *w)
{
    for (uint32_t work = 0; work < SLICE_STEPS;) {
        bool patches_left = w->row < w->block.height;
        int vectors = live_vectors(w, patches_left);
        int enough = patches_left ? vectors * LANES * 2 / 3 : TAIL_VECTORS * LANES;
        if (w->ending.size >= ENDING_VECTORS * LANES || (!patches_left && !vectors)) {
            if (!w->ending.size)
                return true;
            run_ending(folds, w);
        } else if (!vectors) {
            work += run_patch(folds, w);
        } else if (has_attractors(folds, &w->frame) && w->flight.has_lasted && !w->search_debt) {
            work += search_flight(w);
        } else if (vectors == TAIL_VECTORS) {
            work += run_live(folds, w, TAIL_VECTORS, 0);
        } else if (BRISK_VECTORS < WIDE_VECTORS && vectors == BRISK_VECTORS) {
            work += run_live(folds, w, BRISK_VECTORS, enough);
        } else {
            work += run_live(folds, w, WIDE_VECTORS, enough);
        }
    }
    return false;
}

static void begin(void *state, const void *frame, const struct block *block)
{
    struct wavefront *w = state;
    *w = (struct wavefront){.frame = *(const frame_t *)frame, .block = *block};
}

static bool advance(void *state, uint64_t *steps)
{
    struct wavefront *w = state;
    w->steps = 0;
    bool done = w->frame.folds == FOLD_NONE  ? run_slice(FOLD_NONE, w)
                : w->frame.folds == FOLD_ABS ? run_slice(FOLD_ABS, w)
                                             : run_slice(FOLD_CONJUGATE, w);
    *steps += w->steps;
    return done;
}
