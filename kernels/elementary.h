/* kernels/elementary.h: exponentials, logarithms and angles, built from operations that IEEE 754
 * rounds exactly, since no two maths libraries agree to the bit.
 *
 * Engines differ in the sign and payload of a NaN. Wherever a NaN's bits are read here, the result
 * is a NaN whatever they are. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/dialect.h"
#endif

#define LAST_UNIT BY_PRECISION(0x1p23F, 0x1p52) /* from here up, the last place is worth 1 */
#define SMALLEST_NORMAL BY_PRECISION(0x1p-126F, 0x1p-1022)

#define ROOT_2 BY_PRECISION(0x1.6a09e6p0F, 0x1.6a09e667f3bcdp0)
#define LOG2_E BY_PRECISION(0x1.715476p0F, 0x1.71547652b82fep0)
#define TWO_OVER_PI BY_PRECISION(0x1.45f306p-1F, 0x1.45f306dc9c883p-1)
/* Each further part is what rounding left out of those before it. */
#define LN_2 BY_PRECISION(0x1.62e43p-1F, 0x1.62e42fefa39efp-1)
#define LN_2_LOW BY_PRECISION(-0x1.05c61p-29F, 0x1.abc9e3b39803fp-56)
#define HALF_PI BY_PRECISION(0x1.921fb6p0F, 0x1.921fb54442d18p0)
#define HALF_PI_LOW BY_PRECISION(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54)
#define HALF_PI_LOWEST BY_PRECISION(-0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110)

/* cos and sin, or cosh and sinh. */
struct even_odd {
    real even, odd;
};

INLINE real nearest_whole(real x)
{
    return r_floor(x + (scalar)0.5F);
}

/* A NaN stays one. */
INLINE real at_most(real x, scalar bound)
{
    return r_select(r_lt(r_splat(bound), x), r_splat(bound), x);
}

INLINE real at_least(real x, scalar bound)
{
    return r_select(r_lt(x, r_splat(bound)), r_splat(bound), x);
}

/* k is whole, and 2^k is a normal number. */
INLINE real power_of_two(real k)
{
    return r_from_bits(r_bits(k + (LAST_UNIT + EXPONENT_BIAS)) << MANTISSA_BITS);
}

/* x 2^k in two steps, so that k may be up to twice the range of exponents. */
INLINE real times_power_of_two(real x, real k)
{
    real first = r_floor(k * (scalar)0.5F);
    return x * power_of_two(first) * power_of_two(k - first);
}

/* The exponent of x, which has no sign. */
INLINE real exponent_of(real x)
{
    word biased = r_bits(x) >> MANTISSA_BITS;
    return r_from_bits(biased | r_bits(r_splat(LAST_UNIT))) - (LAST_UNIT + EXPONENT_BIAS);
}

/* A word's top bits as a fraction, from 0 up to 1. */
INLINE real fraction_of(word bits)
{
    return r_from_bits(bits >> (REAL_BITS - MANTISSA_BITS) | r_bits(r_splat(1))) - ONE;
}

/* coefficients[0] + coefficients[stride] x + ..., to `terms` terms. */
INLINE real series(CONSTANT scalar *coefficients, int stride, int terms, real x)
{
    real sum = r_splat(coefficients[stride * (terms - 1)]);
    for (int i = terms - 2; i >= 0; i--)
        sum = r_fma(sum, x, r_splat(coefficients[stride * i]));
    return sum;
}

#define INVERSE(whole) (ONE / (scalar)(whole))

/* From 1/2!. */
static CONSTANT scalar inverse_factorials[] = {INVERSE(2),
                                               INVERSE(6),
                                               INVERSE(24),
                                               INVERSE(120),
                                               INVERSE(720),
                                               INVERSE(5040),
                                               INVERSE(40320),
                                               INVERSE(362880),
                                               INVERSE(3628800),
                                               INVERSE(39916800),
                                               INVERSE(479001600),
                                               INVERSE(6227020800),
                                               INVERSE(87178291200),
                                               INVERSE(1307674368000),
                                               INVERSE(20922789888000),
                                               INVERSE(355687428096000)};

static CONSTANT scalar inverse_odds[] = {INVERSE(3),  INVERSE(5),  INVERSE(7),  INVERSE(9),
                                         INVERSE(11), INVERSE(13), INVERSE(15), INVERSE(17),
                                         INVERSE(19), INVERSE(21)};

/* For |r| up to pi/4: cosh and sinh of r if square is r^2, cos and sin if it is -r^2. */
INLINE struct even_odd small_pair(real r, real square)
{
    real even = series(inverse_factorials, 2, BY_PRECISION(5, 8), square);
    real odd = series(inverse_factorials + 1, 2, BY_PRECISION(4, 8), square);
    struct even_odd pair = {r_fma(square, even, r_splat(1)), r_fma(r * square, odd, r)};
    return pair;
}

/* For |t| up to 1/5: atanh t - t if square is t^2, atan t - t if it is -t^2. */
INLINE real small_arc_excess(real t, real square)
{
    return t * square * series(inverse_odds, 1, BY_PRECISION(4, 10), square);
}

/* For |r| up to half of ln 2. */
INLINE real small_exp(real r)
{
    return r_fma(r * r, series(inverse_factorials, 1, BY_PRECISION(6, 12), r), r) + ONE;
}

/* x - k ln 2 */
INLINE real less_doublings(real x, real k)
{
    return r_fma(-k, r_splat(LN_2_LOW), r_fma(-k, r_splat(LN_2), x));
}

/* e^x has overflowed by here, and e^-x has underflowed to 0. */
#define EXP_RANGE BY_PRECISION(105.0F, 750.0)

INLINE real real_exp(real x)
{
    x = at_least(at_most(x, EXP_RANGE), -EXP_RANGE);
    real k = nearest_whole(x * LOG2_E);
    return times_power_of_two(small_exp(less_doublings(x, k)), k);
}

/* By the addition formulas, from k ln 2 and the rest, which stays accurate near 0. */
INLINE struct even_odd cosh_sinh(real x)
{
    real size = at_most(r_abs(x), EXP_RANGE);
    real k = nearest_whole(size * LOG2_E);
    real r = less_doublings(size, k);
    struct even_odd rest = small_pair(r, r * r);
    real low_k = at_most(k, 40); /* beyond it, 2^-k is lost beside 2^k */
    real up = power_of_two(low_k - ONE);
    real down = power_of_two(-low_k - ONE);
    real scale = power_of_two(k - low_k);
    real odd = r_fma(up - down, rest.even, (up + down) * rest.odd) * scale;
    struct even_odd pair = {r_fma(up + down, rest.even, (up - down) * rest.odd) * scale,
                            r_select(r_lt(x, r_splat(0)), -odd, odd)};
    return pair;
}

/* The number 2^doublings (1 + excess), with 1 + excess between the roots of 1/2 and 2. */
struct factored {
    real doublings, excess;
};

/* doublings is infinite or NaN where the logarithm is. */
INLINE struct factored factor(real x)
{
    mask tiny = r_lt(x, r_splat(SMALLEST_NORMAL));
    real normal = r_select(tiny, x * LAST_UNIT, x);
    real excess = fraction_of(r_bits(normal) << (REAL_BITS - MANTISSA_BITS));
    real k = exponent_of(normal) - r_select(tiny, r_splat(MANTISSA_BITS), r_splat(0));
    mask high = r_lt(r_splat(ROOT_2 - ONE), excess);
    k = r_select(high, k + ONE, k);
    k = r_select(r_lt(x, R_INFINITY), k, x);
    k = r_select(r_le(x, r_splat(0)), r_select(r_eq(x, r_splat(0)), -R_INFINITY, R_NAN), k);
    struct factored factored = {k, r_select(high, (excess - ONE) * (scalar)0.5F, excess)};
    return factored;
}

/* log(1 + f) is 2 atanh(s) for s = f / (2 + f), and 2s is f - sf: the largest term is exact. */
INLINE real small_log(real f)
{
    real s = r_divide(f, f + (scalar)2);
    real excess = small_arc_excess(s, s * s);
    return f - r_fma(s, f, -(excess + excess));
}

/* Without the low part of ln 2 when infinite, since the two parts may differ in sign. */
INLINE real factored_log(struct factored x)
{
    real finite = r_select(r_lt(r_abs(x.doublings), R_INFINITY), x.doublings, r_splat(0));
    return r_fma(x.doublings, r_splat(LN_2), r_fma(finite, r_splat(LN_2_LOW), small_log(x.excess)));
}

INLINE real real_log(real x)
{
    return factored_log(factor(x));
}

/* In base 2, so that powers of two are exact. A negative base takes whole exponents. */
INLINE real real_power(real base, real exponent)
{
    struct factored size = factor(r_abs(base));
    real fraction = small_log(size.excess) * LOG2_E;
    real rough = exponent * (size.doublings + fraction);
    real bounded = at_least(at_most(rough, 2 * EXP_RANGE), -2 * EXP_RANGE);
    real k = nearest_whole(bounded);
    real rest = r_fma(exponent, fraction, r_fma(exponent, size.doublings, -k));
    rest = r_select(r_lt(r_abs(bounded), r_abs(rough)), r_splat(0), rest);
    real power = times_power_of_two(small_exp(rest * LN_2), k);
    mask trivial = m_or(r_eq(exponent, r_splat(0)), r_eq(r_abs(base), r_splat(1)));
    power = r_select(m_and(trivial, r_eq(base + exponent, base + exponent)), r_splat(1), power);

    real halved = exponent * (scalar)0.5F;
    real negative = r_select(r_eq(r_floor(halved), halved), power, -power);
    negative = r_select(r_eq(r_floor(exponent), exponent), negative, R_NAN);
    return r_select(r_lt(base, r_splat(0)), negative, power);
}

/* The angle `quarters` pi/2 + rest, with rest about pi/4 at most. Two bits of quarters count. */
struct angle {
    word quarters;
    real rest;
};

/* 1 / (2 pi) in binary, from the 32 places before the point. */
static CONSTANT uint32_t turns_per_radian[] = {
    0x00000000, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea,
    0xf7aef158, 0x6dc91b8e, 0x909374b8, 0x01924bba, 0x82746487, 0x3f877ac7, 0x2c4a69cf, 0xba208d7d,
    0x4baed121, 0x3a671c09, 0xad17df90, 0x4e64758e, 0x60d4ce7d, 0x272117e2, 0xef7e4a0e, 0xc7fe25ff,
    0xf7816603, 0xfbcbc462, 0xd6829b47, 0xdb4d9fb3, 0xc9f2c26d, 0xd3d18fd9, 0xa797fa8b, 0x5d49eeb1,
    0xfaf97c5e, 0xcf41ce7d, 0xe294a4ba, 0x9afed7ec};

/* A word of that table, from bit `first`. */
INLINE word turn_bits(word first)
{
    word entry = first >> 5;
    word shift = first & 31U;
    word bits = w_lookup(turns_per_radian, entry);
#if REAL_BITS == 64
    entry += 1U;
    bits = bits << 32 | w_lookup(turns_per_radian, entry);
#endif
    return bits << shift | w_lookup(turns_per_radian, entry + 1U) >> 1 >> (31U - shift);
}

/* Payne and Hanek's reduction. x is m 2^e with m whole, so the table's bits before the e-th give
 * whole turns, and the wrapping product of m and the next word is the fraction of a turn. */
INLINE struct angle huge_angle(real x)
{
    word first = (r_bits(x) >> MANTISSA_BITS) - (EXPONENT_BIAS + MANTISSA_BITS - 32U);
    word unit = w_splat(1) << MANTISSA_BITS;
    word m = (r_bits(x) & (unit - 1U)) | unit;
    real half_m = r_from_bits(m - unit + r_bits(r_splat(LAST_UNIT / 2)));
    real carried = r_fma(half_m, fraction_of(turn_bits(first + REAL_BITS)), r_splat(LAST_UNIT));
    word turn = m * turn_bits(first) + ((r_bits(carried) - r_bits(r_splat(LAST_UNIT))) << 1);

    turn += w_splat(1) << (REAL_BITS - 3); /* an eighth, to round to the nearest quarter */
    real high = fraction_of(turn << 2) - (scalar)0.5F;
    real low = fraction_of(turn << (2 + MANTISSA_BITS)) * (HALF_PI / LAST_UNIT);
    struct angle angle = {turn >> (REAL_BITS - 2),
                          r_fma(high, r_splat(HALF_PI), r_fma(high, r_splat(HALF_PI_LOW), low))};
    return angle;
}

#define HUGE_ANGLE BY_PRECISION(0x1p16F, 0x1p40)

/* x has no sign. */
INLINE struct angle reduce_angle(real x)
{
    real k = nearest_whole(x * TWO_OVER_PI);
    real rest = r_fma(-k, r_splat(HALF_PI_LOW), r_fma(-k, r_splat(HALF_PI), x));
    struct angle angle = {r_bits(k + LAST_UNIT), r_fma(-k, r_splat(HALF_PI_LOWEST), rest)};
    mask huge = m_and(r_lt(r_splat(HUGE_ANGLE), x), r_lt(x, R_INFINITY));
    if (m_any(huge)) {
        struct angle exact = huge_angle(r_select(huge, x, r_splat(HUGE_ANGLE)));
        angle.quarters = w_select(huge, exact.quarters, angle.quarters);
        angle.rest = r_select(huge, exact.rest, angle.rest);
    }
    return angle;
}

INLINE struct even_odd cos_sin(real x)
{
    struct angle angle = reduce_angle(r_abs(x));
    struct even_odd rest = small_pair(angle.rest, -angle.rest * angle.rest);
    mask upright = w_eq(angle.quarters & 1U, w_splat(0));
    word cos_sign = (angle.quarters + 1U) >> 1 << (REAL_BITS - 1);
    word sin_sign = (angle.quarters >> 1 ^ r_bits(x) >> (REAL_BITS - 1)) << (REAL_BITS - 1);
    struct even_odd pair = {r_from_bits(r_bits(r_select(upright, rest.even, rest.odd)) ^ cos_sign),
                            r_from_bits(r_bits(r_select(upright, rest.odd, rest.even)) ^ sin_sign)};
    return pair;
}

/* The angle of (x, y), above -pi and up to pi, whatever the sign of a zero. It is 0 at the origin.
 * `scale` is a power of two that brings the point near 1 in size. */
INLINE real angle_of(real x, real y, real scale)
{
    mask steep = r_lt(r_abs(x), r_abs(y));
    real run = r_select(steep, r_abs(y), r_abs(x)) * scale;
    real rise = r_select(steep, r_abs(x), r_abs(y)) * scale;

    /* Measure from the nearest of three slopes: 0, 53/128 and 1. */
    mask low = r_le(rise, run * (scalar)0.2F);
    mask middle = r_le(rise, run * (scalar)0.67F);
    real slope = r_select(low, r_splat(0), r_select(middle, r_splat(0.4140625F), r_splat(1)));
    real base = r_select(middle, r_splat(BY_PRECISION(0.39257014F, 0.3925701350118286)),
                         r_splat(HALF_PI / 2));
    real t = r_divide(r_fma(-slope, run, rise), at_least(r_fma(slope, rise, run), SMALLEST_NORMAL));
    real angle = r_select(low, r_splat(0), base) + (t + small_arc_excess(t, -t * t));

    angle = r_select(steep, HALF_PI - (angle - HALF_PI_LOW), angle);
    angle = r_select(r_lt(x, r_splat(0)), 2 * HALF_PI - (angle - 2 * HALF_PI_LOW), angle);
    return r_select(r_lt(y, r_splat(0)), -angle, angle);
}
