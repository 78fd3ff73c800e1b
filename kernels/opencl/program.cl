/* kernels/opencl/program.cl: iterates with the user's program_step(). Needs READS_N.
 * An orbit of a program may come back after it has escaped, so every step is tested. */

ITERATE_KERNEL(ITERATE_ARGUMENTS)
{
    uint i = get_global_id(0), j = get_global_id(1);
    uint index = j * launch.width + i;
    if (!needs_launch(&launch, results, i, j))
        return;

    /* Four planes of reals, so that a warp reads consecutive addresses. */
    __global real *kept = (__global real *)state + index;
    uint plane = launch.width * launch.height;
    struct point point = launch_point(&frame, &launch, list, i, j);
    struct point c = start_c(&frame, point);
    struct point now = start_z(&frame, point), earlier = now;
    if (!launch.first) {
        now = point_of(kept[0], kept[plane]);
        earlier = point_of(kept[2 * plane], kept[3 * plane]);
    }

    uint step = launch.taken;
    uint end = step + min(launch.steps, frame.limit - step);
    bool seek_cycles = frame.shortcuts && !READS_N;
    bool inside = true, cycled = false;
    while (inside && !cycled && step < end) {
        step++;
        now = program_step(now, c, (real)step);
        inside = point_within(now, frame.radius2);
        /* Brent's method: compare with the z at the last power of two. */
        cycled = seek_cycles && same_point(now, earlier);
        if ((step & (step - 1)) == 0)
            earlier = now;
    }

    if (!inside || cycled || step == frame.limit) {
        store_result(&launch, results, index, result_of(inside ? 0 : step, now));
        return;
    }
    results[index] = COUNT_UNFINISHED;
    kept[0] = now.x;
    kept[plane] = now.y;
    kept[2 * plane] = earlier.x;
    kept[3 * plane] = earlier.y;
    atomic_or(unfinished, 1U);
}
