/* kernels/opencl/direct.cl: the built-in formulas in f32 and f64. Needs FORMULA and
 * SAMPLES_PER_ITEM.
 *
 * A work-item runs its samples side by side in bursts of steps with no test, and remembers for each
 * the last z that was still inside. Only when all have left does it replay their last bursts with
 * tests. A warp thus stays together, where a replay at each escape would hold up its other lanes.
 */

#define BURST 16
#define EACH_SAMPLE(k) _Pragma("unroll") for (uint k = 0; k < SAMPLES_PER_ITEM; k++)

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

INLINE struct orbit begin_orbit(const frame_t *frame, uint column, uint row)
{
    struct point sample = sample_point(frame, (real)column, (real)row);
    struct orbit orbit;
    orbit.c.x = frame->julia ? frame->julia_re : sample.x;
    orbit.c.y = frame->julia ? frame->julia_im : sample.y;
    orbit.z.x = frame->julia ? sample.x : 0;
    orbit.z.y = frame->julia ? sample.y : 0;
    orbit.earlier = orbit.z;
    orbit.step = 0;
    bool inside = FORMULA == FORMULA_MANDELBROT && frame->shortcuts && !frame->julia &&
                  in_main_bulbs(sample);
    orbit.count = inside ? 0 : COUNT_UNFINISHED;
    return orbit;
}

/* Takes whole bursts from `step` towards `end`, for as long as some orbit stays inside. */
INLINE void run_bursts(const frame_t *frame, struct orbit *orbits, uint step, uint end)
{
    struct point ahead[SAMPLES_PER_ITEM];
    bool running[SAMPLES_PER_ITEM];
    bool some = false;
    EACH_SAMPLE(k) {
        ahead[k] = orbits[k].z;
        running[k] =
            orbits[k].count == COUNT_UNFINISHED && point_norm(orbits[k].c) <= frame->safe_c2;
        some |= running[k];
    }
    while (some && end - step >= BURST) {
#pragma unroll
        for (uint i = 0; i < BURST; i++) {
            EACH_SAMPLE(k) {
                ahead[k] = formula_step(FORMULA, ahead[k], orbits[k].c);
            }
        }
        bool doubled = (step ^ (step + BURST)) > step;
        step += BURST;

        EACH_SAMPLE(k) {
            running[k] &= point_within(ahead[k], frame->radius2);
            orbits[k].z.x = running[k] ? ahead[k].x : orbits[k].z.x;
            orbits[k].z.y = running[k] ? ahead[k].y : orbits[k].z.y;
            orbits[k].step = running[k] ? step : orbits[k].step;
        }
        if (frame->shortcuts) {
            /* Brent's method: compare with the z at the last power of two. */
            EACH_SAMPLE(k) {
                bool cycled =
                    running[k] & has_returned(ahead[k], orbits[k].earlier, frame->cycle_tolerance);
                orbits[k].count = cycled ? 0 : orbits[k].count;
                running[k] &= !cycled;
                if (doubled)
                    orbits[k].earlier = orbits[k].z;
            }
        }
        some = false;
        EACH_SAMPLE(k) {
            some |= running[k];
        }
    }
}

/* The burst that escaped, the steps that fill no burst, or an orbit that might come back. */
INLINE void run_tested(const frame_t *frame, struct orbit *orbit, uint end)
{
    bool inside = true;
    while (inside && orbit->step < end) {
        orbit->z = formula_step(FORMULA, orbit->z, orbit->c);
        orbit->step++;
        inside = point_within(orbit->z, frame->radius2);
    }
    if (!inside)
        orbit->count = orbit->step;
    else if (end == frame->limit)
        orbit->count = 0;
}

ITERATE_KERNEL
{
    uint i = get_global_id(0), top = get_global_id(1) * SAMPLES_PER_ITEM;
    if (i >= launch.width || top >= launch.height)
        return;
    struct planes planes = {state, launch.width * launch.height};

    struct orbit orbits[SAMPLES_PER_ITEM];
    bool open[SAMPLES_PER_ITEM]; /* whether this launch owes the sample a result */
    EACH_SAMPLE(k) {
        uint index = (top + k) * launch.width + i;
        open[k] = top + k < launch.height && (launch.first || count[index] == COUNT_UNFINISHED);
        orbits[k] = begin_orbit(&frame, launch.column + i, launch.row + top + k);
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
    EACH_SAMPLE(k) {
        if (!open[k])
            continue;
        if (orbits[k].count == COUNT_UNFINISHED)
            run_tested(&frame, &orbits[k], end);
        uint index = (top + k) * launch.width + i;
        count[index] = orbits[k].count;
        if (orbits[k].count == COUNT_UNFINISHED) {
            store_point(planes, 0, index, orbits[k].z);
            store_point(planes, 2, index, orbits[k].earlier);
            more = true;
        } else {
            z[index] = (float2)((float)orbits[k].z.x, (float)orbits[k].z.y);
        }
    }
    if (more)
        atomic_or(unfinished, 1U);
}
