/* kernels/deep_number.h: reals that may have an extended exponent. REAL_BITS is 64.
 *
 * `wide` must be a constant. Where it is false a number is its mantissa, and the rest folds away,
 * so each step is written once for both. Results are left unnormalised, which is safe for the dozen
 * operations of a step. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_tables.h"
#include "kernels/dialect.h"
#endif

struct number {
    real mantissa;
    real exponent; /* a whole number */
};

/* Adding this to a whole number leaves it, biased as an exponent, in the sum's low bits. */
#define EXPONENT_SHIFTER (0x1p52 + 1023)
#define EXPONENT_FIELD 0x7ff0000000000000UL

INLINE real larger(real a, real b)
{
    return r_select(r_lt(a, b), b, a);
}

/* 0 below 2^-1022. The exponent is at most 1023. */
INLINE real power_of_two(real exponent)
{
    return r_from_bits(r_bits(larger(exponent, r_splat(-1023)) + EXPONENT_SHIFTER) << 52);
}

INLINE struct number n_make(real mantissa, real exponent)
{
    struct number number = {mantissa, exponent};
    return number;
}

INLINE struct number n_normalise(bool wide, struct number a)
{
    if (!wide)
        return a;
    word field = r_bits(a.mantissa) & EXPONENT_FIELD;
    real mantissa = r_from_bits((r_bits(a.mantissa) ^ field) | r_bits(r_splat(1)));
    real shift = r_from_bits(field >> 52 | r_bits(r_splat(0x1p52))) - EXPONENT_SHIFTER;
    real least = r_splat(DEEP_ZERO_EXPONENT);
    mask zero = w_eq(field, w_splat(0));
    return n_make(r_select(zero, r_splat(0), mantissa),
                  r_select(zero, least, larger(a.exponent + shift, least)));
}

INLINE struct number n_from_table(bool wide, scalar value, int32_t exponent)
{
    return n_normalise(wide, n_make(r_splat(value), r_splat(wide ? exponent : 0)));
}

INLINE real n_to_real(bool wide, struct number a)
{
    return wide ? a.mantissa * power_of_two(-larger(-a.exponent, r_splat(-1000))) : a.mantissa;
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

INLINE struct number n_add(bool wide, struct number a, struct number b)
{
    if (!wide)
        return n_make(a.mantissa + b.mantissa, r_splat(0));
    real exponent = larger(a.exponent, b.exponent);
    return n_make(r_fma(a.mantissa, power_of_two(a.exponent - exponent),
                        b.mantissa * power_of_two(b.exponent - exponent)),
                  exponent);
}

INLINE struct number n_fma(bool wide, struct number a, struct number b, struct number c)
{
    if (wide)
        return n_add(wide, n_mul(a, b), c);
    return n_make(r_fma(a.mantissa, b.mantissa, c.mantissa), r_splat(0));
}

INLINE mask n_lt(bool wide, struct number a, struct number b)
{
    if (wide)
        return r_lt(n_add(wide, a, n_negate(b)).mantissa, r_splat(0));
    return r_lt(a.mantissa, b.mantissa);
}

INLINE struct number n_larger(bool wide, struct number a, struct number b)
{
    mask less = n_lt(wide, a, b);
    return n_make(r_select(less, b.mantissa, a.mantissa), r_select(less, b.exponent, a.exponent));
}
