/* kernels/cpu/wavefront_patch.h: the wavefront's first stage, on neighbours in place. */
#pragma once
#include "kernels/cpu/wavefront_interior.h"

/* For any sampler, and for a list. */
SELDOM void place_patch(const struct wavefront *w, struct point *samples)
{
    for (uint32_t v = 0, row = w->row; v < PATCH_VECTORS; v++, row++)
        samples[v] =
            block_row_points(&w->frame, &w->block, w->column, row < w->block.height ? row : 0);
}

INLINE void load_patch(const struct wavefront *w, struct lanes *group)
{
    const frame_t *frame = &w->frame;
    const struct block *block = &w->block;
    mask inside = first_lanes((int)(block->width - w->column));
    struct point samples[PATCH_VECTORS];
    if (frame->sampler == SAMPLER_GRID && !block->columns) {
        real column = r_iota() + (scalar)(block->column + w->column);
        real row = r_splat((scalar)(block->row + w->row));
        EACH (v, PATCH_VECTORS)
            samples[v] = point_at_offset(frame, grid_offset(frame, column, row + (scalar)v));
    } else {
        struct point placed[PATCH_VECTORS];
        place_patch(w, placed);
        EACH (v, PATCH_VECTORS)
            samples[v] = placed[v];
    }
    EACH (v, PATCH_VECTORS) {
        bool in_block = w->row + v < block->height;
        struct point sample = samples[v];
        struct point julia = {r_splat(frame->julia_re), r_splat(frame->julia_im)};
        group[v].c = frame->julia ? julia : sample;
        group[v].now = group[v].good = iterate_first(frame, sample);
        group[v].count = w_splat(0);
        group[v].alive = in_block ? inside : first_lanes(0);
    }
}

/* Neighbours escape at much the same step. So a patch begins with one leap to just short of where
 * the last one lost its first sample, and takes that back if it was too far. */
INLINE uint32_t take_head_start(unsigned folds, const struct wavefront *w, struct lanes *group)
{
    uint32_t steps = w->all_survived - w->all_survived / 16;
    leap(folds, &w->frame, group, PATCH_VECTORS, steps);
    mask lost = first_lanes(0);
    EACH (v, PATCH_VECTORS)
        lost = m_or(lost, m_and(group[v].alive,
                                m_not(point_within(group[v].now.z, r_splat(w->frame.radius2)))));
    if (m_any(lost)) {
        EACH (v, PATCH_VECTORS)
            group[v].now = group[v].good;
        return 0;
    }
    EACH (v, PATCH_VECTORS) {
        group[v].good = group[v].now;
        group[v].count = w_splat(steps);
    }
    return steps;
}

INLINE void store_patch(unsigned folds, struct wavefront *w, const struct lanes *group,
                        const mask *escaped)
{
    const struct block block = w->block;
    uint32_t rows = block.height - w->row;
    size_t at = (size_t)w->row * block.out.stride + w->column;
    struct result results[PATCH_VECTORS]; /* before any store, so that they share their constants */
    EACH (v, PATCH_VECTORS) {
        word count = w_select(escaped[v], group[v].count, w_splat(0));
        results[v] = iterate_result(folds, &w->frame, count, group[v].good);
    }
    EACH (v, PATCH_VECTORS) {
        if ((uint32_t)v >= rows)
            break;
        planes_store(&block.out, GIVEN, at, results[v]);
        at += block.out.stride;
    }
    w->column += LANES;
    if (w->column >= block.width) {
        w->column = 0;
        w->row += PATCH_VECTORS;
    }
}

INLINE void push_patch(unsigned folds, struct wavefront *w, const struct lanes *group)
{
    EACH (v, PATCH_VECTORS) {
        scalar_word first = (w->row + v) * w->block.out.stride + w->column;
        push(folds, &w->live, &group[v], w_truncate(r_iota()) + first, group[v].alive);
    }
}

/* The patch stage. Returns the steps taken. */
INLINE uint32_t run_patch(unsigned folds, struct wavefront *w)
{
    const frame_t *frame = &w->frame;
    real radius2 = r_splat(frame->radius2);
    struct lanes group[PATCH_VECTORS];
    mask escaped[PATCH_VECTORS], leapt[PATCH_VECTORS];
    load_patch(w, group);
    /* The test is wasted beside a patch that has just escaped whole, as the cycles are found
     * anyway. */
    uint32_t tried = 0;
    if (has_attractors(folds, frame) && !w->all_escaped) {
        EACH (v, PATCH_VECTORS)
            group[v].alive = m_and(group[v].alive, m_not(in_main_bulbs(group[v].c)));
        tried = w->cycle.period * PROOF_PERIODS;
        if (__builtin_expect(tried, 0) && !drop_attracted(&w->cycle, group, PATCH_VECTORS))
            w->cycle.period = 0;
    }
    EACH (v, PATCH_VECTORS)
        escaped[v] = group[v].alive;

    const int all = count_alive(group, PATCH_VECTORS);
    const uint32_t most = frame->limit < PATCH_STEPS ? frame->limit : PATCH_STEPS;
    bool careful = must_test_every_step(frame, group, PATCH_VECTORS);
    uint32_t run = careful || !all ? 0 : take_head_start(folds, w, group);
    uint32_t all_survived = run;
    int alive = all;
    for (int step = 0; step < PATCH_TESTED_STEPS && alive && run < most; step++) {
        EACH (v, PATCH_VECTORS)
            tested_step(folds, &w->frame, &group[v], radius2);
        alive = count_alive(group, PATCH_VECTORS);
        run++;
        all_survived += alive == all;
    }
    w->all_escaped = all && !alive;

    if (alive) {
        EACH (v, PATCH_VECTORS)
            leapt[v] = group[v].alive;
        while (!careful && alive > all / 3 && run + PATCH_LEAP <= most) {
            leap(folds, &w->frame, group, PATCH_VECTORS, PATCH_LEAP);
            EACH (v, PATCH_VECTORS)
                test_leap(folds, &group[v], radius2, PATCH_LEAP);
            alive = count_alive(group, PATCH_VECTORS);
            run += PATCH_LEAP;
            all_survived += alive == all ? PATCH_LEAP : 0;
        }
        if (alive && run < frame->limit)
            push_patch(folds, w, group);
        EACH (v, PATCH_VECTORS) {
            escaped[v] = m_and(escaped[v], m_not(group[v].alive));
            group[v].alive = m_and(leapt[v], m_not(group[v].alive));
            group[v].now = group[v].good;
        }
#pragma GCC unroll 1
        for (int step = alive < all ? PATCH_LEAP : 0; step > 0; step--)
            EACH (v, PATCH_VECTORS)
                tested_step(folds, &w->frame, &group[v], radius2);
    }
    store_patch(folds, w, group, escaped);
    w->all_survived = all_survived;
    w->steps += (uint64_t)run * all;
    w->steps += (uint64_t)tried * LANES * PATCH_VECTORS;
    return tried + run + PATCH_LEAP;
}
