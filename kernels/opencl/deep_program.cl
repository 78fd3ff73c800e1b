/* kernels/opencl/deep_program.cl: deep zoom of a program, one sample to a work-item. Needs TRAITS,
 * and STEP_COST, which is about how many plain steps a move beside the reference is worth. */

#define ALL_REALS (PROGRAM_STATE_REALS + PROGRAM_DERIVATIVE_REALS)
#define SAVED_REALS (TRAITS & DERIVATIVE ? ALL_REALS : PROGRAM_STATE_REALS)

/* Without the derivative, what is kept between launches stops short of that. It is in planes, so
 * that a warp reads consecutive addresses. */
union saved_reals {
    struct walker walker;
    real reals[ALL_REALS];
};

INLINE void save(struct walker walker, __global real *state, uint size)
{
    union saved_reals kept = {walker};
#pragma unroll
    for (uint i = 0; i < SAVED_REALS; i++)
        state[i * size] = kept.reals[i];
}

INLINE struct walker resume(__global const real *state, uint size)
{
    union saved_reals kept;
#pragma unroll
    for (uint i = 0; i < ALL_REALS; i++)
        kept.reals[i] = i < SAVED_REALS ? state[i * size] : 0;
    return kept.walker;
}

ITERATE_KERNEL(ITERATE_ARGUMENTS, __global const struct program_params *restrict params,
               __global const struct program_row *restrict rows,
               __global const struct table_number *restrict numbers,
               __global const struct program_segment *restrict segments,
               __global const uint *restrict anchor_rows)
{
    const struct launch launch = THIS_LAUNCH;
    uint index = launch_sample(&launch, 0, 1);
    if (index == NO_SAMPLE)
        return;
    const frame_t placement = *launch.frame;
    struct group group = {{&placement, params, rows, numbers, segments, anchor_rows}};
    const struct walker *walker = &group.walker;
    __global real *saved = (__global real *)launch.state + index;
    if (launch.first)
        walk_begin(TRAITS, &group, launch_point(&placement, &launch, index));
    else
        group.walker = resume(saved, launch.size);

    /* A warp comes together again between the loops. */
    long budget = launch.steps;
    for (; !walker->done && !is_direct(group.tables, walker->row) && budget > 0;
         budget -= STEP_COST)
        walk_beside_reference(TRAITS, &group);
    for (; !walker->done && budget > 0; budget--)
        walk_directly(TRAITS & ~EXTENDED, &group);

    if (walker->done) {
        store_result(&launch, index, group.result);
    } else {
        save(group.walker, saved, launch.size);
        leave_unfinished(&launch, index);
    }
}
