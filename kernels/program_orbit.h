/* kernels/program_orbit.h: the state of a program's orbit, and the result that it ends in. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/operations.h"
#include "kernels/orbit_parts.h"
#include "kernels/result.h"
#endif

struct orbit_state {
    struct point z;
    /* The derivatives of z by the sample's real and imaginary part. A holomorphic formula carries
     * only the first, since the second is i times it. */
    struct point by_re, by_im;
    real low, high; /* the sides of the comparison in `stop` that decides: it holds if low < high */
    real stops;     /* what `stop` gave */
};

INLINE struct point derivative_along(struct point by_re, struct point by_im, struct point way)
{
    return point_of(r_fma(by_re.x, way.x, by_im.x * way.y), r_fma(by_re.y, way.x, by_im.y * way.y));
}

INLINE struct point state_gradient(const frame_t *frame, unsigned parts, struct orbit_state state)
{
    struct point by_im =
        parts & CARRIES_BY_IM ? state.by_im : point_of(-state.by_re.y, state.by_re.x);
    struct jacobian sample = sample_jacobian(frame);
    struct jacobian j = {derivative_along(state.by_re, by_im, sample.right),
                         derivative_along(state.by_re, by_im, sample.up)};
    return gradient_of(state.z, j);
}

INLINE struct point less_where(mask where, struct point a, struct point b)
{
    return point_of(r_select(where, a.x - b.x, a.x), r_select(where, a.y - b.y, a.y));
}

/* ln |z| says nothing of an orbit that converges, so its last step takes the place of z. The
 * gradient is that of ln |ln |z||, whose size is 1 over the distance. It is 0 after a step of 0. */
INLINE struct point stopped_gradient(const frame_t *frame, unsigned parts,
                                     struct orbit_state before, struct orbit_state now)
{
    struct point step = point_of(now.z.x - before.z.x, now.z.y - before.z.y);
    mask converges = r_lt(point_norm(step), r_splat(0.25F));
    now.z = less_where(converges, now.z, before.z);
    now.by_re = less_where(converges, now.by_re, before.by_re);
    now.by_im = less_where(converges, now.by_im, before.by_im);
    real norm = point_norm(now.z), logarithm = rough_log2(norm) * (LN_OF_2 / 2);
    real scale = real_times_sign(reciprocal(at_least(r_abs(logarithm), 0x1p-10F)), logarithm);
    struct point gradient = point_times(state_gradient(frame, parts, now), scale);
    mask known = r_lt(r_splat(0x1p-120F), norm);
    return point_of(r_select(known, gradient.x, r_splat(0)),
                    r_select(known, gradient.y, r_splat(0)));
}

/* Rises with a positive value, by about as much at each step of an orbit that converges, whether
 * the value is being squared or only multiplied. */
INLINE real convergence_scale(real value)
{
    real logarithm = rough_log2(value);
    real size = rough_log2(ONE + r_abs(logarithm));
    return r_select(r_lt(logarithm, r_splat(0)), -size, size);
}

INLINE mask sides_are_positive(struct orbit_state state)
{
    return m_and(r_le(r_splat(0), state.low), r_lt(r_splat(0), state.high));
}

/* Where in the last step the sides crossed, from -1 to 0. It is 0 for the first step. */
INLINE real stop_fraction(struct orbit_state before, struct orbit_state now)
{
    mask scaled = m_and(sides_are_positive(before), sides_are_positive(now));
    real to_go = r_select(scaled, convergence_scale(before.low) - convergence_scale(before.high),
                          before.low - before.high);
    real gone = r_select(scaled, convergence_scale(now.high) - convergence_scale(now.low),
                         now.high - now.low);
    return -real_clamp(gone * reciprocal(to_go + gone));
}

INLINE mask fits_f32(struct point a)
{
    return r_lt(r_abs(a.x) + r_abs(a.y), r_splat(0x1p127F));
}

/* `now` is the state at which the sample ended, and `before` the one a step earlier. A high power
 * can go from within the radius to beyond f32 in one step. ln |z| has then grown by the degree, so
 * the step before tells what z cannot. */
INLINE struct result orbit_result(const frame_t *frame, unsigned parts, word count,
                                  struct orbit_state before, struct orbit_state now)
{
    struct result result = result_of(count, now.z);
    real degree = r_splat(frame->degree), radius2 = r_splat(frame->radius2);
    real norm = point_norm(before.z);
    mask growing = m_and(r_lt(r_splat(1), degree), r_lt(r_splat(1.125F), norm));
    mask overflowed = m_and(growing, m_not(fits_f32(now.z)));
    if (m_any(overflowed)) {
        real short_by = rough_log2(rough_log2(radius2)) - rough_log2(rough_log2(norm));
        real fraction = r_fma(short_by, reciprocal(rough_log2(degree)), r_splat(-1));
        result.fraction = r_select(overflowed, at_least(fraction, -2), R_NAN);
    }
    if (parts & CARRIES_SIDES)
        result.fraction =
            r_select(point_within(now.z, radius2), stop_fraction(before, now), result.fraction);
    if (parts & CARRIES_BY_RE) {
        result.gradient = state_gradient(frame, parts, now);
        real growth = r_select(overflowed, LARGEST_LOG_NORM * reciprocal(rough_log2(norm)), degree);
        overflowed = m_or(overflowed, m_and(growing, m_not(fits_f32(result.gradient))));
        if (m_any(overflowed)) {
            struct point earlier = point_times(state_gradient(frame, parts, before), growth);
            result.gradient = point_of(r_select(overflowed, earlier.x, result.gradient.x),
                                       r_select(overflowed, earlier.y, result.gradient.y));
        }
        if (parts & CARRIES_SIDES) {
            mask stopped = point_within(now.z, radius2);
            struct point own = stopped_gradient(frame, parts, before, now);
            result.gradient = point_of(r_select(stopped, own.x, result.gradient.x),
                                       r_select(stopped, own.y, result.gradient.y));
        }
    }
    return result;
}
