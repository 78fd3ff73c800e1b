/* kernels/operations.h: what each operation of kernels/program.h computes, on every engine.
 * A boolean is the real 0 or 1. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/elementary.h"
#include "kernels/sampler.h"
#include "kernels/shading.h"
#endif

INLINE struct point point_of(real x, real y)
{
    struct point point = {x, y};
    return point;
}

INLINE real real_copy(real a)
{
    return a;
}

INLINE real real_negate(real a)
{
    return -a;
}

INLINE real real_abs(real a)
{
    return r_abs(a);
}

INLINE real real_floor(real a)
{
    return r_floor(a);
}

INLINE real real_sqrt(real a)
{
    return r_sqrt(a);
}

INLINE real real_sin(real a)
{
    return cos_sin(a).odd;
}

INLINE real real_cos(real a)
{
    return cos_sin(a).even;
}

INLINE real real_add(real a, real b)
{
    return a + b;
}

INLINE real real_subtract(real a, real b)
{
    return a - b;
}

INLINE real real_multiply(real a, real b)
{
    return a * b;
}

/* a, negated if b is negative: the chain rule for abs(b). */
INLINE real real_times_sign(real a, real b)
{
    return r_from_bits(r_bits(a) ^ r_bits(b) ^ r_bits(r_abs(b)));
}

INLINE real real_divide(real a, real b)
{
    return r_divide(a, b);
}

/* NaN if either is, and b if they are equal. Processors' own instructions differ on both. */
INLINE real real_min(real a, real b)
{
    return r_select(m_or(r_lt(a, b), m_not(r_eq(a, a))), a, b);
}

INLINE real real_max(real a, real b)
{
    return r_select(m_or(r_lt(b, a), m_not(r_eq(a, a))), a, b);
}

INLINE real real_less(real a, real b)
{
    return r_select(r_lt(a, b), r_splat(1), r_splat(0));
}

INLINE real real_less_equal(real a, real b)
{
    return r_select(r_le(a, b), r_splat(1), r_splat(0));
}

INLINE real real_equal(real a, real b)
{
    return r_select(r_eq(a, b), r_splat(1), r_splat(0));
}

INLINE real real_select(real condition, real a, real b)
{
    return r_select(r_eq(condition, r_splat(0)), b, a);
}

/* To the range 0 to 1. A NaN gives 0. */
INLINE real real_clamp(real a)
{
    return r_select(r_lt(r_splat(0), a), at_most(a, 1), r_splat(0));
}

/* How much of one primary a pure hue lacks. sixths is 5 for red, 3 for green and 1 for blue. */
INLINE real real_hue_lack(real hue, real sixths)
{
    real k = r_fma(hue, r_splat(6), sixths);
    k = r_select(r_lt(k, r_splat(6)), k, k - (scalar)6);
    return real_clamp((scalar)2 - r_abs(k - (scalar)2));
}

/* The red, green or blue at `place` cycles along the palette, for a `shift` of 0, 8 or 16. */
INLINE real palette_component(GLOBAL const uint32_t *colours, real place, real shift)
{
    real entry = real_clamp(place - r_floor(place)) * (scalar)PALETTE_SIZE;
    word colour = w_lookup(colours, w_truncate(at_most(entry, PALETTE_SIZE - 1)));
    return r_from_int(colour >> w_truncate(shift) & 255) * (scalar)0x1.010102p-8F;
}

INLINE struct point complex_square(struct point a)
{
    return point_of(r_fma(a.x, a.x, -a.y * a.y), (a.x + a.x) * a.y);
}

INLINE struct point complex_square_add(struct point a, struct point b)
{
    return formula_step(FOLD_NONE, a, b);
}

/* a^3 is these times the parts of a. */
INLINE struct point cube_factors(struct point a)
{
    real xx = a.x * a.x;
    real yy = a.y * a.y;
    return point_of(r_fma(r_splat(-3), yy, xx), r_fma(r_splat(3), xx, -yy));
}

INLINE struct point complex_cube(struct point a)
{
    struct point factors = cube_factors(a);
    return point_of(a.x * factors.x, a.y * factors.y);
}

INLINE struct point complex_cube_add(struct point a, struct point b)
{
    struct point factors = cube_factors(a);
    return point_of(r_fma(a.x, factors.x, b.x), r_fma(a.y, factors.y, b.y));
}

INLINE struct point complex_multiply(struct point a, struct point b)
{
    return point_of(r_fma(a.x, b.x, -a.y * b.y), r_fma(a.x, b.y, a.y * b.x));
}

INLINE struct point complex_multiply_add(struct point a, struct point b, struct point c)
{
    return point_of(r_fma(a.x, b.x, r_fma(-a.y, b.y, c.x)), r_fma(a.x, b.y, r_fma(a.y, b.x, c.y)));
}

/* The derivatives of a^2 + b and of a^3 + b. */
INLINE struct point complex_square_chain(struct point a, struct point da, struct point db)
{
    return complex_multiply_add(point_of(a.x + a.x, a.y + a.y), da, db);
}

INLINE struct point complex_cube_chain(struct point a, struct point da, struct point db)
{
    real thrice_x = a.x * (scalar)3, thrice_y = a.y * (scalar)3;
    struct point rate = {r_fma(thrice_x, a.x, -thrice_y * a.y), (thrice_x + thrice_x) * a.y};
    return complex_multiply_add(rate, da, db);
}

INLINE struct point point_times(struct point a, real factor)
{
    return point_of(a.x * factor, a.y * factor);
}

INLINE mask point_is_zero(struct point a)
{
    return m_and(r_eq(a.x, r_splat(0)), r_eq(a.y, r_splat(0)));
}

/* The k for which a 2^-k is near 1 in size, so that its norm neither overflows nor underflows. */
INLINE real size_exponent(struct point a)
{
    real k = exponent_of(r_abs(a.x) + r_abs(a.y));
    return at_least(at_most(k, EXPONENT_BIAS - 1), 1 - EXPONENT_BIAS);
}

INLINE struct point complex_divide(struct point a, struct point b)
{
    real scale = power_of_two(-size_exponent(b));
    b = point_times(b, scale);
    struct point product = complex_multiply(a, point_of(b.x, -b.y));
    real norm = point_norm(b);
    return point_times(point_of(r_divide(product.x, norm), r_divide(product.y, norm)), scale);
}

INLINE real complex_norm(struct point a)
{
    return point_norm(a);
}

INLINE real complex_abs(struct point a)
{
    real k = size_exponent(a);
    return r_sqrt(point_norm(point_times(a, power_of_two(-k)))) * power_of_two(k);
}

INLINE real complex_arg(struct point a)
{
    return angle_of(a.x, a.y, power_of_two(-size_exponent(a)));
}

/* The larger part comes from a sum that cannot cancel, and the other from their product. */
INLINE struct point complex_sqrt(struct point a)
{
    real larger = r_sqrt(r_fma(complex_abs(a), r_splat(0.5F), r_abs(a.x) * (scalar)0.5F));
    real smaller = r_divide(r_abs(a.y), at_least(larger + larger, SMALLEST_NORMAL));
    mask left = r_lt(a.x, r_splat(0));
    real y = r_select(left, larger, smaller);
    return point_of(r_select(left, smaller, larger), r_select(r_lt(a.y, r_splat(0)), -y, y));
}

INLINE struct point complex_exp(struct point a)
{
    struct even_odd turn = cos_sin(a.y);
    return point_times(point_of(turn.even, turn.odd), real_exp(a.x));
}

/* Near 1 the rounded norm has lost the logarithm's digits, so its excess is computed afresh. */
INLINE struct point complex_log(struct point a)
{
    real angle = complex_arg(a);
    real k = size_exponent(a);
    a = point_times(a, power_of_two(-k));
    struct factored norm = factor(point_norm(a));
    real larger = real_max(r_abs(a.x), r_abs(a.y));
    real smaller = real_min(r_abs(a.x), r_abs(a.y));
    real excess = r_fma(smaller, smaller, r_fma(larger, larger, -power_of_two(norm.doublings)));
    norm.excess = r_select(r_lt(r_abs(norm.doublings), R_INFINITY),
                           excess * power_of_two(-norm.doublings), r_splat(0));
    norm.doublings += k + k;
    return point_of(factored_log(norm) * (scalar)0.5F, angle);
}

/* Orbits start at 0, which has no logarithm: 0^0 is 1, and 0^b is 0 where re(b) is positive. */
INLINE struct point complex_power(struct point a, struct point b)
{
    struct point power = complex_exp(complex_multiply(b, complex_log(a)));
    real of_zero = r_select(r_lt(r_splat(0), b.x), r_splat(0), R_NAN);
    of_zero = r_select(point_is_zero(b), r_splat(1), of_zero);
    return point_of(r_select(point_is_zero(a), of_zero, power.x),
                    r_select(point_is_zero(a), r_splat(0), power.y));
}

INLINE struct point complex_sin(struct point a)
{
    struct even_odd turn = cos_sin(a.x);
    struct even_odd growth = cosh_sinh(a.y);
    return point_of(turn.odd * growth.even, turn.even * growth.odd);
}

INLINE struct point complex_cos(struct point a)
{
    struct even_odd turn = cos_sin(a.x);
    struct even_odd growth = cosh_sinh(a.y);
    return point_of(turn.even * growth.even, -turn.odd * growth.odd);
}

/* An orbit's first z, and its c, for the sample at `point`. */
INLINE struct point start_z(const frame_t *frame, struct point point)
{
    return frame->julia ? point : point_of(r_splat(0), r_splat(0));
}

INLINE struct point start_c(const frame_t *frame, struct point point)
{
    return frame->julia ? point_of(r_splat(frame->julia_re), r_splat(frame->julia_im)) : point;
}

/* Bit for bit, since a program can tell 0 from -0 by dividing. */
INLINE mask same_point(struct point a, struct point b)
{
    return m_and(w_eq(r_bits(a.x), r_bits(b.x)), w_eq(r_bits(a.y), r_bits(b.y)));
}
