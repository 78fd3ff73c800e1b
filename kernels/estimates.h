/* kernels/estimates.h: logarithms, reciprocals and roots that are good enough for colour. They only
 * multiply and add, so they give the same bits on a device whose own division does not. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/dialect.h"
#endif

#define LN_OF_2 ((scalar)0.69314718F)
#define ONE_BITS (w_splat(EXPONENT_BIAS) << MANTISSA_BITS)
#define MANTISSA_MASK ((w_splat(1) << MANTISSA_BITS) - 1)

/* log2 of a positive number, within 2e-4, and continuous across powers of two. No two libraries'
 * log2 agree to the bit. */
INLINE real rough_log2(real value)
{
    word bits = r_bits(value);
    real t = r_from_bits((bits & MANTISSA_MASK) | ONE_BITS) - ONE;
    real p = r_fma(t, r_splat(-0.0800109F), r_splat(0.3154676F));
    p = r_fma(t, p, r_splat(-0.6735287F));
    p = r_fma(t, p, r_splat(1.4380720F));
    return r_fma(t, p, r_from_int((bits >> MANTISSA_BITS) - EXPONENT_BIAS));
}

/* 2^-x, within 3e-7 of itself, for x from -100 to 100. */
INLINE real half_to_the(real x)
{
    real whole = r_floor(x + (scalar)0.5F), t = (whole - x) * LN_OF_2;
    real p = r_fma(t, r_splat(1.3888889e-3F), r_splat(8.3333333e-3F));
    p = r_fma(t, r_fma(t, p, r_splat(4.1666667e-2F)), r_splat(0.16666667F));
    p = r_fma(t, r_fma(t, r_fma(t, p, r_splat(0.5F)), r_splat(1)), r_splat(1));
    return p * r_from_bits(w_truncate((scalar)EXPONENT_BIAS - whole) << MANTISSA_BITS);
}

/* The power of two that takes a positive normal number to between 2 and 4. */
INLINE real inverse_power_of_two(real value)
{
    return r_from_bits(~r_bits(value) & r_bits(R_INFINITY));
}

/* These two take a positive number well inside the normal range, and are within 3e-7. The bits of a
 * number are nearly its logarithm, which gives a guess within an eighth. Each step of Newton's
 * method then squares the error. */
INLINE real reciprocal(real value)
{
    real guess = r_from_bits(ONE_BITS + ONE_BITS - r_bits(value));
    for (int step = 0; step < 3; step++)
        guess = r_fma(guess, r_fma(-value, guess, r_splat(1)), guess);
    return guess;
}

INLINE real inverse_root(real value)
{
    real guess = r_from_bits(ONE_BITS + (ONE_BITS >> 1) - (r_bits(value) >> 1));
    for (int step = 0; step < 3; step++)
        guess = r_fma(guess * (scalar)0.5F, r_fma(-value * guess, guess, r_splat(1)), guess);
    return guess;
}
