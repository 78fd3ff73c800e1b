/* kernels/opencl/direct.cl: the built-in formulas in f32 and f64. Needs FOLDS, DERIVATIVE and
 * SAMPLES_PER_ITEM.
 *
 * A work-item runs its samples side by side in bursts of steps with no test, and remembers for each
 * the last z that was still inside. Only when all have left does it replay their last bursts with
 * tests. A warp thus stays together, where a replay at each escape would hold up its other lanes.
 */

/* A compiler may put the derivatives off to the end of a burst, and hold every z until then. */
#define BURST (DERIVATIVE ? 4 : 16)
#define EACH(k, count) _Pragma("unroll") for (uint k = 0; k < (count); k++)

struct orbit {
    struct point c;
    struct iterate now;   /* has not escaped */
    struct point earlier; /* a former z */
    uint step;            /* the number of z */
    uint count;           /* COUNT_UNFINISHED until it is known */
};

/* The state is planes of reals, so that a warp reads consecutive addresses. */
INLINE void load_orbit(__global const real *state, uint size, struct orbit *orbit)
{
    orbit->earlier.x = state[0];
    orbit->earlier.y = state[size];
#define LOAD(number, member) orbit->now.member = state[(2 + number) * size];
    EACH_PART(FOLDS, LOAD)
}

INLINE void save_orbit(__global real *state, uint size, const struct orbit *orbit)
{
    state[0] = orbit->earlier.x;
    state[size] = orbit->earlier.y;
#define SAVE(number, member) state[(2 + number) * size] = orbit->now.member;
    EACH_PART(FOLDS, SAVE)
}

INLINE struct orbit begin_orbit(const frame_t *frame, struct point sample)
{
    struct orbit orbit;
    orbit.c.x = frame->julia ? frame->julia_re : sample.x;
    orbit.c.y = frame->julia ? frame->julia_im : sample.y;
    orbit.now = iterate_first(frame, sample);
    orbit.earlier = orbit.now.z;
    orbit.step = 0;
    bool inside = FOLDS == FOLD_NONE && frame->shortcuts && !frame->julia && in_main_bulbs(sample);
    orbit.count = inside ? 0 : COUNT_UNFINISHED;
    return orbit;
}

/* Takes whole bursts from `step` towards `end`, for as long as some orbit stays inside. An orbit
 * that has no part in this runs on as NaN. Like one that has escaped it fails every test, so the
 * loop needs no flags. */
INLINE void run_bursts(const frame_t *frame, struct orbit *orbits, uint step, uint end)
{
    struct iterate ahead[SAMPLES_PER_ITEM];
    bool some = false;
    EACH (k, SAMPLES_PER_ITEM) {
        bool runs =
            orbits[k].count == COUNT_UNFINISHED && point_within(orbits[k].c, frame->safe_c2);
        ahead[k] = orbits[k].now;
        ahead[k].z.x = runs ? ahead[k].z.x : NAN;
        some |= runs;
    }
    while (some && end - step >= BURST) {
        EACH (i, BURST)
            EACH (k, SAMPLES_PER_ITEM)
                ahead[k] = iterate_next(FOLDS, frame, ahead[k], orbits[k].c);
        bool doubled = (step ^ (step + BURST)) > step;
        step += BURST;

        some = false;
        EACH (k, SAMPLES_PER_ITEM) {
            bool inside = point_within(ahead[k].z, frame->radius2);
            orbits[k].now = iterate_select(FOLDS, inside, ahead[k], orbits[k].now);
            orbits[k].step = inside ? step : orbits[k].step;
            some |= inside;
        }
        if (!frame->shortcuts)
            continue;
        /* Brent's method: compare with the z at the last power of two. */
        EACH (k, SAMPLES_PER_ITEM) {
            bool cycled = has_returned(ahead[k].z, orbits[k].earlier, frame->cycle_tolerance);
            orbits[k].count = cycled ? 0 : orbits[k].count;
            ahead[k].z.x = cycled ? NAN : ahead[k].z.x;
        }
        if (doubled)
            EACH (k, SAMPLES_PER_ITEM)
                orbits[k].earlier = orbits[k].now.z;
    }
}

/* The burst that escaped, the steps that fill no burst, or an orbit that might come back. */
INLINE void run_tested(const frame_t *frame, struct orbit *orbit, uint end)
{
    bool inside = true;
    while (inside && orbit->step < end) {
        orbit->now = iterate_next(FOLDS, frame, orbit->now, orbit->c);
        orbit->step++;
        inside = point_within(orbit->now.z, frame->radius2);
    }
    if (!inside)
        orbit->count = orbit->step;
    else if (end == frame->limit)
        orbit->count = 0;
}

ITERATE_KERNEL(ITERATE_ARGUMENTS)
{
    const struct launch launch = THIS_LAUNCH;
    uint indices[SAMPLES_PER_ITEM];
    EACH (k, SAMPLES_PER_ITEM)
        indices[k] = launch_sample(&launch, k, SAMPLES_PER_ITEM);
    if (indices[0] == NO_SAMPLE)
        return;

    const frame_t frame = *launch.frame;
    __global real *kept = launch.state;
    struct orbit orbits[SAMPLES_PER_ITEM];
    EACH (k, SAMPLES_PER_ITEM) {
        bool absent = indices[k] == NO_SAMPLE;
        orbits[k] = begin_orbit(&frame, launch_point(&frame, &launch, absent ? 0 : indices[k]));
        if (absent) {
            orbits[k].count = 0;
        } else if (!launch.first) {
            load_orbit(kept + indices[k], launch.size, &orbits[k]);
            orbits[k].step = launch.taken;
        }
    }

    uint end = launch.taken + min(launch.steps, frame.limit - launch.taken);
    run_bursts(&frame, orbits, launch.taken, end);

    EACH (k, SAMPLES_PER_ITEM) {
        if (indices[k] == NO_SAMPLE)
            continue;
        if (orbits[k].count == COUNT_UNFINISHED)
            run_tested(&frame, &orbits[k], end);
        if (orbits[k].count == COUNT_UNFINISHED) {
            save_orbit(kept + indices[k], launch.size, &orbits[k]);
            leave_unfinished(&launch, indices[k]);
        } else {
            store_result(&launch, indices[k],
                         iterate_result(FOLDS, &frame, orbits[k].count, orbits[k].now));
        }
    }
}
