/* kernels/result.h: what a method gives for a sample, and a shader takes. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/channels.h"
#include "kernels/estimates.h"
#include "kernels/step.h"
#endif

struct result {
    word count; /* the step that escaped, or 0 */
    real laps;  /* that a long count has besides */
    /* At that step. An unescaped sample has its last z if the frame has no shortcuts, and anything
     * otherwise, as it has in the members below. */
    struct point z;
    /* What the smooth count adds to the count, where z cannot tell. NaN where it can. */
    real fraction;
    /* Of ln |z|, by a pixel to the right and a pixel up. Where z is beyond f32, it is scaled as if
     * log2 |z|^2 were LARGEST_LOG_NORM, which keeps the distance right. */
    struct point gradient;
};

#define LARGEST_LOG_NORM ((scalar)256)

INLINE struct result result_of(word count, struct point z)
{
    struct result result = {count, r_splat(0), z, R_NAN, {r_splat(0), r_splat(0)}};
    return result;
}

/* For a result whose count may be long, which only a word of 64 bits can hold. */
INLINE struct result split_laps(struct result result)
{
    word laps = w_select(w_lt(w_splat(MOST_SHORT_COUNT), result.count),
                         (result.count >> LAP_BITS) - 2, w_splat(0));
    result.count -= laps << LAP_BITS;
    result.laps = r_from_int(laps);
    return result;
}

/* The frame's limit, which may be long too. */
INLINE word long_limit(const frame_t *frame)
{
    return w_splat(frame->limit) + (w_splat(frame->limit_laps) << LAP_BITS);
}

/* The whole count, rounded to a real. */
INLINE real count_of(struct result result)
{
    return r_fma(result.laps, r_splat(LAP), r_from_int(result.count));
}

/* The whole count, less the bits that a word has no room for. */
INLINE word count_bits_of(struct result result)
{
    return result.count + (w_truncate(result.laps) << LAP_BITS);
}

/* How a point moves when its sample moves a pixel to the right, and a pixel up. */
struct jacobian {
    struct point right, up;
};

/* That of the sample itself. */
INLINE struct jacobian sample_jacobian(const frame_t *frame)
{
    struct jacobian j = {
        {r_splat(frame->re_u * frame->pixel), r_splat(frame->im_u * frame->pixel)},
        {r_splat(frame->re_v * frame->pixel), r_splat(frame->im_v * frame->pixel)}};
    return j;
}

/* z^T J / |z|^2. z is first scaled to about 1, since its norm may overflow. */
INLINE struct point gradient_of(struct point z, struct jacobian j)
{
    real scale = inverse_power_of_two(r_abs(z.x) + r_abs(z.y));
    struct point unit = {z.x * scale, z.y * scale};
    scale *= reciprocal(point_norm(unit));
    struct point gradient = {r_fma(unit.x, j.right.x, unit.y * j.right.y) * scale,
                             r_fma(unit.x, j.up.x, unit.y * j.up.y) * scale};
    return gradient;
}
