/* kernels/opencl/direct.cl: the built-in formulas in f32 and f64. Needs FOLDS and
 * SAMPLES_PER_ITEM.
 *
 * A work-item runs its samples side by side in bursts of steps with no test, and remembers for each
 * the last z that was still inside. Only when all have left does it replay their last bursts with
 * tests. A warp thus stays together, where a replay at each escape would hold up its other lanes.
 */

#define BURST 16
#define EACH(k, count) _Pragma("unroll") for (uint k = 0; k < (count); k++)

struct orbit {
    struct point c;
    struct point z;       /* has not escaped */
    struct point earlier; /* a former z */
    uint step;            /* the number of z */
    uint count;           /* COUNT_UNFINISHED until it is known */
};

/* The state is four planes of reals, so that a warp reads consecutive addresses. */
struct planes {
    __global real *first;
    uint size;
};

INLINE struct point load_point(struct planes planes, uint plane, uint index)
{
    struct point point = {planes.first[plane * planes.size + index],
                          planes.first[(plane + 1) * planes.size + index]};
    return point;
}

INLINE void store_point(struct planes planes, uint plane, uint index, struct point point)
{
    planes.first[plane * planes.size + index] = point.x;
    planes.first[(plane + 1) * planes.size + index] = point.y;
}

INLINE struct orbit begin_orbit(const frame_t *frame, struct point sample)
{
    struct orbit orbit;
    orbit.c.x = frame->julia ? frame->julia_re : sample.x;
    orbit.c.y = frame->julia ? frame->julia_im : sample.y;
    orbit.z.x = frame->julia ? sample.x : 0;
    orbit.z.y = frame->julia ? sample.y : 0;
    orbit.earlier = orbit.z;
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
    struct point ahead[SAMPLES_PER_ITEM];
    bool some = false;
    EACH (k, SAMPLES_PER_ITEM) {
        bool runs =
            orbits[k].count == COUNT_UNFINISHED && point_within(orbits[k].c, frame->safe_c2);
        ahead[k].x = runs ? orbits[k].z.x : NAN;
        ahead[k].y = orbits[k].z.y;
        some |= runs;
    }
    while (some && end - step >= BURST) {
        EACH (i, BURST)
            EACH (k, SAMPLES_PER_ITEM)
                ahead[k] = formula_step(FOLDS, ahead[k], orbits[k].c);
        bool doubled = (step ^ (step + BURST)) > step;
        step += BURST;

        some = false;
        EACH (k, SAMPLES_PER_ITEM) {
            bool inside = point_within(ahead[k], frame->radius2);
            orbits[k].z.x = inside ? ahead[k].x : orbits[k].z.x;
            orbits[k].z.y = inside ? ahead[k].y : orbits[k].z.y;
            orbits[k].step = inside ? step : orbits[k].step;
            some |= inside;
        }
        if (!frame->shortcuts)
            continue;
        /* Brent's method: compare with the z at the last power of two. */
        EACH (k, SAMPLES_PER_ITEM) {
            bool cycled = has_returned(ahead[k], orbits[k].earlier, frame->cycle_tolerance);
            orbits[k].count = cycled ? 0 : orbits[k].count;
            ahead[k].x = cycled ? NAN : ahead[k].x;
        }
        if (doubled)
            EACH (k, SAMPLES_PER_ITEM)
                orbits[k].earlier = orbits[k].z;
    }
}

/* The burst that escaped, the steps that fill no burst, or an orbit that might come back. */
INLINE void run_tested(const frame_t *frame, struct orbit *orbit, uint end)
{
    bool inside = true;
    while (inside && orbit->step < end) {
        orbit->z = formula_step(FOLDS, orbit->z, orbit->c);
        orbit->step++;
        inside = point_within(orbit->z, frame->radius2);
    }
    if (!inside)
        orbit->count = orbit->step;
    else if (end == frame->limit)
        orbit->count = 0;
}

ITERATE_KERNEL(ITERATE_ARGUMENTS)
{
    uint i = get_global_id(0), top = get_global_id(1) * SAMPLES_PER_ITEM;
    if (i >= launch.width || top >= launch.height)
        return;
    struct planes planes = {state, launch.width * launch.height};

    bool open[SAMPLES_PER_ITEM]; /* whether this launch owes the sample a result */
    bool some = false;
    EACH (k, SAMPLES_PER_ITEM) {
        open[k] = needs_launch(&launch, results, i, top + k);
        some |= open[k];
    }
    if (!some)
        return;

    struct orbit orbits[SAMPLES_PER_ITEM];
    EACH (k, SAMPLES_PER_ITEM) {
        uint index = (top + k) * launch.width + i;
        orbits[k] =
            begin_orbit(&frame, launch_point(&frame, &launch, list, i, open[k] ? top + k : top));
        if (!open[k]) {
            orbits[k].count = 0;
        } else if (!launch.first) {
            orbits[k].z = load_point(planes, 0, index);
            orbits[k].earlier = load_point(planes, 2, index);
            orbits[k].step = launch.taken;
        }
    }

    uint end = launch.taken + min(launch.steps, frame.limit - launch.taken);
    run_bursts(&frame, orbits, launch.taken, end);

    bool more = false;
    EACH (k, SAMPLES_PER_ITEM) {
        if (!open[k])
            continue;
        if (orbits[k].count == COUNT_UNFINISHED)
            run_tested(&frame, &orbits[k], end);
        uint index = (top + k) * launch.width + i;
        if (orbits[k].count == COUNT_UNFINISHED) {
            results[index] = COUNT_UNFINISHED;
            store_point(planes, 0, index, orbits[k].z);
            store_point(planes, 2, index, orbits[k].earlier);
            more = true;
        } else {
            store_result(&launch, results, index, result_of(orbits[k].count, orbits[k].z));
        }
    }
    if (more)
        atomic_or(unfinished, 1U);
}
