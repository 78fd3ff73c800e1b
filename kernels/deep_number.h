/* kernels/deep_number.h: reals that may have an extended exponent, and their pairs and matrices.
 *
 * Without the trait EXTENDED a number is its mantissa, and the rest folds away, so each step is
 * written once for both. Results are left unnormalised, which is safe for the dozen operations of a
 * step. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_tables.h"
#include "kernels/step.h"
#endif

/* Deep code is specialised for its `traits`: these, and the formula's folds. They are constant. */
enum {
    ORDINARY = 0,
    EXTENDED = 1 << 8,   /* numbers have an extended exponent */
    DERIVATIVE = 1 << 9, /* samples carry their derivative */
    ALL_FOLDS = EXTENDED - 1,
};

struct number {
    real mantissa;
    real exponent; /* a whole number */
};

/* Adding this to a whole number leaves it, biased as an exponent, in the sum's low bits. */
#define EXPONENT_SHIFTER (WHOLE_FROM + EXPONENT_BIAS)
#define WHOLE_FROM BY_PRECISION(0x1p23F, 0x1p52)
#define GREATEST_EXPONENT BY_PRECISION(110, 1000) /* of a number that becomes a real */

INLINE real larger(real a, real b)
{
#if defined(KERNEL_AVX2) || defined(KERNEL_AVX512)
    return ON_REALS(max)(b, a); /* which is the same, even for a NaN */
#else
    return r_select(r_lt(a, b), b, a);
#endif
}

/* 0 where it would be subnormal. The exponent is at most EXPONENT_BIAS. */
INLINE real power_or_zero(real exponent)
{
    return r_from_bits(r_bits(larger(exponent, r_splat(-EXPONENT_BIAS)) + EXPONENT_SHIFTER)
                       << MANTISSA_BITS);
}

INLINE struct number n_make(real mantissa, real exponent)
{
    struct number number = {mantissa, exponent};
    return number;
}

INLINE struct number n_normalise(unsigned traits, struct number a)
{
    if (!(traits & EXTENDED))
        return a;
    word field = r_bits(a.mantissa) & r_bits(R_INFINITY);
    real mantissa = r_from_bits((r_bits(a.mantissa) ^ field) | r_bits(r_splat(1)));
    real shift =
        r_from_bits(field >> MANTISSA_BITS | r_bits(r_splat(WHOLE_FROM))) - EXPONENT_SHIFTER;
    real least = r_splat(DEEP_ZERO_EXPONENT);
    mask zero = w_eq(field, w_splat(0));
    return n_make(r_select(zero, r_splat(0), mantissa),
                  r_select(zero, least, larger(a.exponent + shift, least)));
}

INLINE struct number n_from_table(unsigned traits, scalar value, int32_t exponent)
{
    return n_normalise(traits,
                       n_make(r_splat(value), r_splat((scalar)(traits & EXTENDED ? exponent : 0))));
}

INLINE real n_to_real(unsigned traits, struct number a)
{
    return traits & EXTENDED
               ? a.mantissa * power_or_zero(-larger(-a.exponent, r_splat(-GREATEST_EXPONENT)))
               : a.mantissa;
}

INLINE struct number n_negate(struct number a)
{
    return n_make(-a.mantissa, a.exponent);
}

INLINE struct number n_abs(struct number a)
{
    return n_make(r_abs(a.mantissa), a.exponent);
}

INLINE struct number n_scale(struct number a, real factor)
{
    return n_make(a.mantissa * factor, a.exponent);
}

INLINE struct number n_mul(struct number a, struct number b)
{
    return n_make(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

INLINE struct number n_add(unsigned traits, struct number a, struct number b)
{
    if (!(traits & EXTENDED))
        return n_make(a.mantissa + b.mantissa, r_splat(0));
    real exponent = larger(a.exponent, b.exponent);
    return n_make(r_fma(a.mantissa, power_or_zero(a.exponent - exponent),
                        b.mantissa * power_or_zero(b.exponent - exponent)),
                  exponent);
}

INLINE struct number n_fma(unsigned traits, struct number a, struct number b, struct number c)
{
    if (traits & EXTENDED)
        return n_add(traits, n_mul(a, b), c);
    return n_make(r_fma(a.mantissa, b.mantissa, c.mantissa), r_splat(0));
}

INLINE mask n_lt(unsigned traits, struct number a, struct number b)
{
    if (traits & EXTENDED)
        return r_lt(n_add(traits, a, n_negate(b)).mantissa, r_splat(0));
    return r_lt(a.mantissa, b.mantissa);
}

INLINE struct number n_larger(unsigned traits, struct number a, struct number b)
{
    mask less = n_lt(traits, a, b);
    return n_make(r_select(less, b.mantissa, a.mantissa), r_select(less, b.exponent, a.exponent));
}

struct pair {
    struct number x, y;
};

INLINE struct pair pair_make(struct number x, struct number y)
{
    struct pair pair = {x, y};
    return pair;
}

INLINE struct pair pair_zero(unsigned traits)
{
    return pair_make(n_from_table(traits, 0, 0), n_from_table(traits, 0, 0));
}

INLINE struct pair pair_from_point(struct point point, real exponent)
{
    return pair_make(n_make(point.x, exponent), n_make(point.y, exponent));
}

INLINE struct point pair_to_point(unsigned traits, struct pair pair)
{
    struct point point = {n_to_real(traits, pair.x), n_to_real(traits, pair.y)};
    return point;
}

INLINE struct pair pair_to_ordinary(unsigned traits, struct pair pair)
{
    return pair_from_point(pair_to_point(traits, pair), r_splat(0));
}

/* In f32 the parts of an extended pair or matrix share one exponent. Its samples take many of their
 * steps extended, and this way each costs half as much. */
INLINE bool shares_exponent(unsigned traits)
{
    return REAL_BITS == 32 && traits & EXTENDED;
}

INLINE struct number n_with_exponent(struct number a, real exponent)
{
    return n_make(a.mantissa * power_or_zero(a.exponent - exponent), exponent);
}

/* Makes a pair of numbers that have come by themselves fit for the functions below. */
INLINE struct pair pair_share(unsigned traits, struct pair pair)
{
    if (!shares_exponent(traits))
        return pair;
    real exponent = larger(pair.x.exponent, pair.y.exponent);
    return pair_make(n_with_exponent(pair.x, exponent), n_with_exponent(pair.y, exponent));
}

INLINE struct point mantissas_of(struct pair pair)
{
    return pair_to_point(ORDINARY, pair);
}

/* |x| + |y|, because a square could underflow. */
INLINE struct number pair_size(unsigned traits, struct pair pair)
{
    if (shares_exponent(traits))
        return n_make(r_abs(pair.x.mantissa) + r_abs(pair.y.mantissa), pair.x.exponent);
    return n_add(traits, n_abs(pair.x), n_abs(pair.y));
}

/* The power of two that takes a positive real to between 1 and 2. */
INLINE real normaliser_of(real size)
{
    return r_from_bits(r_bits(r_splat(1)) * 2 - (r_bits(size) & r_bits(R_INFINITY)));
}

INLINE struct pair pair_normalise(unsigned traits, struct pair pair)
{
    if (!shares_exponent(traits))
        return pair_make(n_normalise(traits, pair.x), n_normalise(traits, pair.y));
    struct number size = pair_size(traits, pair);
    real scale = normaliser_of(size.mantissa);
    struct point point = {pair.x.mantissa * scale, pair.y.mantissa * scale};
    return pair_from_point(point, n_normalise(traits, size).exponent);
}

INLINE struct pair pair_add(unsigned traits, struct pair a, struct pair b)
{
    if (shares_exponent(traits)) {
        a.y.exponent = a.x.exponent;
        b.y.exponent = b.x.exponent;
    }
    return pair_make(n_add(traits, a.x, b.x), n_add(traits, a.y, b.y));
}

INLINE struct pair pair_double(struct pair pair)
{
    return pair_make(n_scale(pair.x, r_splat(2)), n_scale(pair.y, r_splat(2)));
}

INLINE struct pair pair_scale(struct pair pair, struct number factor)
{
    return pair_make(n_mul(pair.x, factor), n_mul(pair.y, factor));
}

/* For ordinary pairs. */
INLINE struct pair pair_select(mask m, struct pair a, struct pair b)
{
    struct point point = {r_select(m, a.x.mantissa, b.x.mantissa),
                          r_select(m, a.y.mantissa, b.y.mantissa)};
    return pair_from_point(point, r_splat(0));
}

struct matrix {
    struct number xx, xy, yx, yy;
};

/* Multiplies by the pair as a complex number, and then y by `mirror`. */
INLINE struct matrix matrix_of_pair(struct pair pair, real mirror)
{
    struct matrix matrix = {pair.x, n_negate(pair.y), n_scale(pair.y, mirror),
                            n_scale(pair.x, mirror)};
    return matrix;
}

/* As pair_share(). */
INLINE struct matrix matrix_share(unsigned traits, struct matrix m)
{
    if (!shares_exponent(traits))
        return m;
    real exponent =
        larger(larger(m.xx.exponent, m.xy.exponent), larger(m.yx.exponent, m.yy.exponent));
    struct matrix shared = {n_with_exponent(m.xx, exponent), n_with_exponent(m.xy, exponent),
                            n_with_exponent(m.yx, exponent), n_with_exponent(m.yy, exponent)};
    return shared;
}

INLINE struct pair matrix_apply(unsigned traits, struct matrix m, struct pair v)
{
    unsigned parts = shares_exponent(traits) ? ORDINARY : traits;
    struct pair product = pair_make(n_fma(parts, m.xx, v.x, n_mul(m.xy, v.y)),
                                    n_fma(parts, m.yx, v.x, n_mul(m.yy, v.y)));
    return shares_exponent(traits)
               ? pair_from_point(mantissas_of(product), m.xx.exponent + v.x.exponent)
               : product;
}

INLINE struct pair matrix_fma(unsigned traits, struct matrix m, struct pair v, struct pair add)
{
    if (shares_exponent(traits))
        return pair_add(traits, matrix_apply(traits, m, v), add);
    return pair_make(n_fma(traits, m.xx, v.x, n_fma(traits, m.xy, v.y, add.x)),
                     n_fma(traits, m.yx, v.x, n_fma(traits, m.yy, v.y, add.y)));
}
