/* kernels/opencl/deep.cl: deep zoom, one sample to a work-item. Needs TRAITS. */

/* What is kept between launches. Without the derivative, it stops short of that. */
struct saved {
    struct place place;
    struct sample sample;
};

#define SAVED_REALS (DEEP_STATE_REALS + (TRAITS & DERIVATIVE ? DEEP_DERIVATIVE_REALS : 0))

union saved_reals {
    struct saved saved;
    real reals[DEEP_STATE_REALS + DEEP_DERIVATIVE_REALS];
};

/* The state is in planes, so that a warp reads consecutive addresses. */
INLINE void save(const struct group *group, __global real *state, uint size)
{
    union saved_reals kept = {{group->place, group->sample}};
#pragma unroll
    for (uint i = 0; i < SAVED_REALS; i++)
        state[i * size] = kept.reals[i];
}

INLINE void resume(struct group *group, __global const real *state, uint size)
{
    union saved_reals kept;
#pragma unroll
    for (uint i = 0; i < DEEP_STATE_REALS + DEEP_DERIVATIVE_REALS; i++)
        kept.reals[i] = i < SAVED_REALS ? state[i * size] : 0;
    group->place = kept.saved.place;
    group->sample = kept.saved.sample;
}

ITERATE_KERNEL(ITERATE_ARGUMENTS, __global const struct deep_params *restrict params,
               __global const struct deep_point *restrict points,
               __global const struct deep_segment *restrict segments,
               __global const struct deep_block *restrict blocks)
{
    const struct launch launch = THIS_LAUNCH;
    uint index = launch_sample(&launch, 0, 1);
    if (index == NO_SAMPLE)
        return;
    const frame_t frame = *launch.frame;
    struct tables tables = {params, points, segments, blocks, TRAITS & ALL_FOLDS};
    __global real *saved = (__global real *)launch.state + index;

    struct group group = {launch_point(&frame, &launch, index)};
    if (launch.first)
        start_samples(TRAITS, tables, &group, ALL_LANES, group.offset);
    else
        resume(&group, saved, launch.size);
    walk(TRAITS, tables, &group, launch.steps);

    if (group.place.mode == MODE_DONE) {
        store_result(&launch, index, sample_result(TRAITS, &frame, group.sample));
    } else {
        leave_unfinished(&launch, index);
        save(&group, saved, launch.size);
    }
}
