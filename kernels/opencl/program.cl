/* kernels/opencl/program.cl: iterates with the user's program_start() and program_step(). Needs
 * PARTS, the set that they carry, READS_N and READS_PREVIOUS.
 * An orbit of a program may come back after it has escaped, so every step is tested. */

struct orbit {
    struct orbit_state now, before;
    struct point earlier, before_earlier; /* z and previous at the last power of two */
};

/* Between launches each real of an orbit has a plane, so that a warp reads consecutive addresses.
 */
INLINE __global real *move_real(bool save, real *value, __global real *kept, uint plane)
{
    if (save)
        *kept = *value;
    else
        *value = *kept;
    return kept + plane;
}

INLINE __global real *move_state(bool save, struct orbit_state *state, struct point *earlier,
                                 __global real *kept, uint plane)
{
#define MOVE(name, member)        \
    if (PARTS & 1 << PART_##name) \
        kept = move_real(save, &state->member, kept, plane);
    EACH_ORBIT_PART(MOVE)
#undef MOVE
    return move_real(save, &earlier->y, move_real(save, &earlier->x, kept, plane), plane);
}

INLINE void move_orbit(bool save, struct orbit *orbit, __global real *kept, uint plane)
{
    kept = move_state(save, &orbit->now, &orbit->earlier, kept, plane);
    if (READS_PREVIOUS)
        move_state(save, &orbit->before, &orbit->before_earlier, kept, plane);
}

ITERATE_KERNEL(ITERATE_ARGUMENTS)
{
    const struct launch launch = THIS_LAUNCH;
    uint index = launch_sample(&launch, 0, 1);
    if (index == NO_SAMPLE)
        return;
    const frame_t frame = *launch.frame;

    __global real *kept = (__global real *)launch.state + index;
    uint plane = launch.size;
    struct point point = launch_point(&frame, &launch, index);
    struct point c = start_c(&frame, point);
    struct orbit orbit = {0};
    if (launch.first) {
        orbit.now = program_start(start_z(&frame, point), c);
        orbit.earlier = orbit.now.z;
    } else {
        move_orbit(false, &orbit, kept, plane);
    }

    uint step = launch.taken;
    uint end = step + min(launch.steps, frame.limit - step);
    bool seek_cycles = frame.shortcuts && !READS_N;
    bool inside = true, cycled = false;
    while (inside && !cycled && step < end) {
        step++;
        struct orbit_state next = program_step(orbit.now, orbit.before, c, (real)step);
        orbit.before = orbit.now;
        orbit.now = next;
        inside = point_within(next.z, frame.radius2) && next.stops == 0;
        /* Brent's method. */
        cycled = seek_cycles && same_point(next.z, orbit.earlier) &&
                 (!READS_PREVIOUS || same_point(orbit.before.z, orbit.before_earlier));
        if ((step & (step - 1)) == 0) {
            orbit.earlier = next.z;
            orbit.before_earlier = orbit.before.z;
        }
    }

    if (!inside || cycled || step == frame.limit) {
        store_result(&launch, index,
                     orbit_result(&frame, PARTS, inside ? 0 : step, orbit.before, orbit.now));
        return;
    }
    leave_unfinished(&launch, index);
    move_orbit(true, &orbit, kept, plane);
}
