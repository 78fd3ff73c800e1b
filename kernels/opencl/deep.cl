/* kernels/opencl/deep.cl: deep zoom, one sample to a work-item. Needs FORMULA.
 *
 * Each kind of arithmetic has a loop of its own, in the order in which samples pass through them,
 * so a warp comes together again at the start of each. */

struct tables {
    __global const struct deep_guide *guide;
    __global const struct deep_point *points;
    __global const struct deep_segment *segments;
    bool shortcuts;
};

enum mode { MODE_MINIBROT, MODE_WIDE, MODE_NARROW, MODE_DIRECT, MODE_DONE };

struct walker {
    struct sample sample; /* once done, base is its count and d its z */
    uint mode, stage;
    uint position; /* with no reference, the steps taken */
    long budget;   /* steps left in this launch */
};

INLINE void finish(struct walker *walker, real count, struct point z)
{
    walker->sample.base = count;
    walker->sample.d = pair_from_point(z, 0);
    walker->mode = MODE_DONE;
}

INLINE void finish_unescaped(struct walker *walker)
{
    walker->sample.base = 0;
    walker->mode = MODE_DONE;
}

INLINE void narrow(struct tables tables, struct walker *walker)
{
    walker->sample = sample_narrow(tables.guide, walker->sample);
    walker->mode = MODE_NARROW;
}

INLINE void enter_stages(struct tables tables, struct walker *walker, struct sample sample)
{
    walker->sample = sample;
    walker->mode = MODE_WIDE;
    walker->position = tables.guide->stages[0].first;
    if (!tables.guide->wide)
        narrow(tables, walker);
}

INLINE void go_direct(struct tables tables, struct walker *walker, uint index)
{
    walker->sample = sample_direct(tables.guide, tables.points, index, walker->sample);
    walker->mode = MODE_DIRECT;
    walker->position = 0;
}

/* Makes a move that ends at point `index`, and at position `next` of the stage. */
INLINE void arrive(bool wide, struct tables tables, struct walker *walker, struct move move,
                   uint index, uint next)
{
    __global const struct deep_stage *stage = tables.guide->stages + walker->stage;
    walker->sample.d = move.d;
    walker->position = next;
    if (next != stage->end && !wants_rebase(wide, move))
        return;
    if (rebase(wide, tables.guide, &walker->sample, move.z, index) && tables.shortcuts)
        finish_unescaped(walker);
    walker->stage = stage->restart;
    walker->position = tables.guide->stages[walker->stage].first;
}

INLINE void walk_segment(bool wide, struct tables tables, struct walker *walker)
{
    __global const struct deep_segment *segment = tables.segments + walker->position;
    struct leap leap = leap_at(FORMULA, wide, tables.points, segment);
    struct pair dc = dc_of(wide, tables.guide, walker->sample);
    struct move move;
    if (!take_leap(FORMULA, wide, &leap, walker->sample.d, dc, &move)) {
        walker->stage++;
        walker->position = segment->finer;
    } else if (reaches_limit(walker->sample, segment->end,
                             tables.guide->stages[walker->stage].limit)) {
        finish_unescaped(walker);
    } else {
        arrive(wide, tables, walker, move, segment->end, walker->position + 1);
    }
}

INLINE void walk_wide_step(struct tables tables, struct walker *walker)
{
    uint end = walker->position + 1;
    struct move move;
    bool escapes = take_wide_step(FORMULA, tables.points + walker->position, walker->sample.d,
                                  dc_of(true, tables.guide, walker->sample), &move);
    if (escapes || reaches_limit(walker->sample, end, tables.guide->rule.limit))
        finish(walker, escapes ? walker->sample.base + end : 0, pair_to_point(true, move.z));
    else
        arrive(true, tables, walker, move, end, end);
}

INLINE void walk_run(struct tables tables, struct walker *walker)
{
    uint end = run_end(tables.guide, tables.points, walker->position,
                       tables.guide->stages[walker->stage].end);
    struct pair d = walker->sample.d, dc = dc_of(false, tables.guide, walker->sample);
    for (uint index = walker->position; index < end; index++)
        d = perturb(FORMULA, false, reference_at(false, tables.points + index), d, dc);
    struct move move = move_to(false, reference_at(false, tables.points + end), d);
    if (overshoots(tables.guide->rule, pair_to_point(false, move.z), walker->sample.base, end)) {
        go_direct(tables, walker, walker->position);
    } else if (can_go_direct(tables.guide, move)) {
        walker->sample.d = move.d;
        go_direct(tables, walker, end);
    } else {
        arrive(false, tables, walker, move, end, end);
    }
}

/* Iterates with no reference, until the sample is done or the budget is spent. */
INLINE void walk_direct(struct tables tables, struct deep_rule rule, struct walker *walker)
{
    bool over = false, cycled = false;
    for (; !over && !cycled && walker->budget > 0; walker->budget -= rule.run) {
        struct point z =
            formula_step(FORMULA, pair_to_point(false, walker->sample.d), walker->sample.dc);
        if (rule.run == DEEP_RUN) {
#pragma unroll
            for (uint step = 1; step < DEEP_RUN; step++)
                z = formula_step(FORMULA, z, walker->sample.dc);
        }
        over = overshoots(rule, z, walker->sample.base, walker->position + rule.run);
        if (!over) {
            walker->position += rule.run;
            cycled = arrive_direct(rule, &walker->sample, z, walker->position) && tables.shortcuts;
        }
    }
    if (cycled)
        finish_unescaped(walker);
    if (over) {
        struct point z;
        walker->sample.base += walker->position;
        real count = replay(FORMULA, rule, walker->sample, &z);
        finish(walker, count, z);
    }
}

INLINE void walk_minibrot(struct tables tables, struct sample begun, struct walker *walker)
{
    __global const struct deep_minibrot *minibrot = &tables.guide->minibrot;
    walk_direct(tables, minibrot->rule, walker);
    if (walker->mode != MODE_DONE || walker->sample.base == 0)
        return;
    struct sample sample = minibrot_leave(minibrot, begun, walker->sample.base,
                                          pair_to_point(false, walker->sample.d));
    if (reaches_limit(sample, 0, tables.guide->rule.limit))
        finish_unescaped(walker);
    else
        enter_stages(tables, walker, sample);
}

INLINE void walk(struct tables tables, struct sample begun, struct walker *walker)
{
    __global const struct deep_stage *stages = tables.guide->stages;
    if (FORMULA == FORMULA_MANDELBROT && walker->mode == MODE_MINIBROT)
        walk_minibrot(tables, begun, walker);
    for (; walker->mode == MODE_WIDE && walker->budget > 0; walker->budget -= DEEP_WIDE_COST) {
        if (can_narrow(tables.guide, walker->sample))
            narrow(tables, walker);
        else if (stages[walker->stage].plain)
            walk_wide_step(tables, walker);
        else
            walk_segment(true, tables, walker);
    }
    /* Goes round again only for a Julia set's sample, on leaving the centre's orbit. */
    while (walker->mode == MODE_NARROW && walker->budget > 0) {
        for (; walker->mode == MODE_NARROW && walker->budget > 0 && !stages[walker->stage].plain;
             walker->budget -= DEEP_SEGMENT_COST)
            walk_segment(false, tables, walker);
        for (; walker->mode == MODE_NARROW && walker->budget > 0 && stages[walker->stage].plain;
             walker->budget -= DEEP_RUN)
            walk_run(tables, walker);
    }
    if (walker->mode == MODE_DIRECT)
        walk_direct(tables, tables.guide->rule, walker);
}

INLINE struct walker begin_walk(struct tables tables, struct sample begun)
{
    struct walker walker = {begun, MODE_MINIBROT, 0, 0, 0};
    if (tables.guide->minibrot.period) {
        walker.sample = minibrot_enter(&tables.guide->minibrot, begun);
        if (in_main_bulbs(walker.sample.dc))
            finish_unescaped(&walker);
    } else {
        enter_stages(tables, &walker, begun);
    }
    return walker;
}

/* The state is DEEP_STATE_REALS planes, so that a warp reads consecutive addresses. */
INLINE void save_walk(struct walker walker, __global real *state, uint size)
{
    state[0 * size] = walker.sample.d.x.mantissa;
    state[1 * size] = walker.sample.d.x.exponent;
    state[2 * size] = walker.sample.d.y.mantissa;
    state[3 * size] = walker.sample.d.y.exponent;
    state[4 * size] = walker.sample.dc.x;
    state[5 * size] = walker.sample.dc.y;
    state[6 * size] = walker.sample.base;
    state[7 * size] = walker.sample.mark;
    state[8 * size] =
        (real)((ulong)walker.mode << 40 | (ulong)walker.stage << 32 | walker.position);
}

INLINE struct walker resume_walk(__global const real *state, uint size)
{
    ulong place = (ulong)state[8 * size];
    struct walker walker = {
        {{{state[0 * size], state[1 * size]}, {state[2 * size], state[3 * size]}},
         {state[4 * size], state[5 * size]},
         state[6 * size],
         state[7 * size]},
        (uint)(place >> 40),
        (uint)(place >> 32) & 255,
        (uint)place,
        0};
    return walker;
}

ITERATE_KERNEL(ITERATE_ARGUMENTS, __global const frame_t *restrict placed,
               __global const struct deep_guide *restrict guide,
               __global const struct deep_point *restrict points,
               __global const struct deep_segment *restrict segments)
{
    uint i = get_global_id(0), j = get_global_id(1);
    uint index = j * launch.width + i, size = launch.width * launch.height;
    if (!needs_launch(&launch, results, i, j))
        return;
    const frame_t placement = *placed;
    struct tables tables = {guide, points, segments, frame.shortcuts};
    __global real *saved = (__global real *)state + index;

    struct sample begun =
        sample_begin(&placement, tables.guide, launch_point(&placement, &launch, list, i, j));
    struct walker walker = launch.first ? begin_walk(tables, begun) : resume_walk(saved, size);
    walker.budget = launch.steps;
    walk(tables, begun, &walker);

    if (walker.mode == MODE_DONE) {
        store_result(&launch, results, index,
                     result_of((word)walker.sample.base, pair_to_point(false, walker.sample.d)));
    } else {
        results[index] = COUNT_UNFINISHED;
        save_walk(walker, saved, size);
        atomic_or(unfinished, 1U);
    }
}
