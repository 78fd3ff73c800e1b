/* kernels/iterate.h: a point of a built-in formula's orbit, with its derivative if DERIVATIVE is 1.
 * `folds` must be a constant. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/result.h"
#endif

struct iterate {
    struct point z;
#if DERIVATIVE
    /* Without a fold the formula is complex differentiable, so only `right` is followed. */
    struct jacobian d;
#endif
};

#if DERIVATIVE

/* A Julia set's c does not move. A speck keeps the derivative of an attracted orbit from shrinking
 * into the denormals, which are slow on a CPU, and flushed on some devices. */
INLINE struct jacobian jacobian_of_c(const frame_t *frame)
{
    struct point speck = {r_splat(BY_PRECISION(0x1p-80F, 0x1p-400)),
                          r_splat(BY_PRECISION(0x1p-80F, 0x1p-400))};
    struct jacobian still = {speck, speck};
    return frame->julia ? still : sample_jacobian(frame);
}

/* How fold(z)^2 + c moves, if z moves by d and c by dc. */
INLINE struct point derivative_step(unsigned folds, struct point z, struct point d, struct point dc)
{
    struct point twice = {z.x + z.x, z.y + z.y}, by = twice;
    if (folds & FOLD_ABS) {
        word sign = (r_bits(z.x) ^ r_bits(z.y)) & r_bits(r_splat((scalar)-0.0F));
        by.x = r_from_bits(r_bits(by.x) ^ sign);
        by.y = r_from_bits(r_bits(by.y) ^ sign);
    } else if (folds & FOLD_CONJUGATE) {
        by.x = -by.x;
        by.y = -by.y;
    }
    struct point next = {r_fma(twice.x, d.x, r_fma(-twice.y, d.y, dc.x)),
                         r_fma(by.x, d.y, r_fma(by.y, d.x, dc.y))};
    return next;
}

/* The derivative by `up`, from that by `right`: they are in the ratio of the sample's own. */
INLINE struct point derivative_by_up(const frame_t *frame, struct point by_right)
{
    struct jacobian own = sample_jacobian(frame);
    struct jacobian turned = {own.up, {own.up.y, -own.up.x}};
    struct point ratio = gradient_of(own.right, turned);
    struct point by_up = {r_fma(by_right.x, ratio.x, -by_right.y * ratio.y),
                          r_fma(by_right.x, ratio.y, by_right.y * ratio.x)};
    return by_up;
}

#endif

INLINE struct iterate iterate_first(const frame_t *frame, struct point sample)
{
    struct point zero = {r_splat(0), r_splat(0)};
    struct iterate first;
    first.z = frame->julia ? sample : zero;
#if DERIVATIVE
    struct jacobian still = {zero, zero};
    first.d = frame->julia ? sample_jacobian(frame) : still;
#endif
    return first;
}

INLINE struct iterate iterate_next(unsigned folds, const frame_t *frame, struct iterate now,
                                   struct point c)
{
    (void)frame;
#if DERIVATIVE
    struct jacobian dc = jacobian_of_c(frame);
    now.d.right = derivative_step(folds, now.z, now.d.right, dc.right);
    if (folds != FOLD_NONE)
        now.d.up = derivative_step(folds, now.z, now.d.up, dc.up);
#endif
    now.z = formula_step(folds, now.z, c);
    return now;
}

INLINE struct point point_select(mask m, struct point a, struct point b)
{
    struct point chosen = {r_select(m, a.x, b.x), r_select(m, a.y, b.y)};
    return chosen;
}

INLINE struct iterate iterate_select(unsigned folds, mask m, struct iterate a, struct iterate b)
{
    (void)folds;
    b.z = point_select(m, a.z, b.z);
#if DERIVATIVE
    b.d.right = point_select(m, a.d.right, b.d.right);
    if (folds != FOLD_NONE)
        b.d.up = point_select(m, a.d.up, b.d.up);
#endif
    return b;
}

INLINE struct result iterate_result(unsigned folds, const frame_t *frame, word count,
                                    struct iterate last)
{
    (void)folds;
    (void)frame;
    struct result result = result_of(count, last.z);
#if DERIVATIVE
    if (folds == FOLD_NONE)
        last.d.up = derivative_by_up(frame, last.d.right);
    result.gradient = gradient_of(last.z, last.d);
#endif
    return result;
}

/* X(number, member) for each real of an iterate that is followed. */
#if DERIVATIVE
#define EACH_PART(folds, X)                                                       \
    X(0, z.x) X(1, z.y) X(2, d.right.x) X(3, d.right.y) if ((folds) != FOLD_NONE) \
    {                                                                             \
        X(4, d.up.x) X(5, d.up.y)                                                 \
    }
#else
#define EACH_PART(folds, X) X(0, z.x) X(1, z.y)
#endif
