/* kernels/deep_quadratic.h: all that a deep sample needs to know of the formula, which is
 * fold(z)^2 + c. render/deep/quadratic.h has what the tables need. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_number.h"
#endif

/* Whether every derivative is a complex number, which is half a matrix. */
INLINE bool is_analytic(unsigned traits)
{
    return (traits & ALL_FOLDS) == FOLD_NONE;
}

/* f(z) + c. */
INLINE struct point plain_step(unsigned traits, struct point z, struct point c)
{
    return formula_step(traits & ALL_FOLDS, z, c);
}

/* f(Z + d) - f(Z) + dc, where Z is `at`. */
INLINE struct pair difference_step(unsigned traits, struct pair at, struct pair d, struct pair dc)
{
    struct pair twice = pair_add(traits, at, at);
    struct pair sum = pair_add(traits, twice, d);
    struct number x = n_fma(traits, sum.x, d.x, n_fma(traits, n_negate(sum.y), d.y, dc.x));
    if (is_analytic(traits))
        return pair_make(x, n_fma(traits, sum.x, d.y, n_fma(traits, sum.y, d.x, dc.y)));
    if (traits & FOLD_CONJUGATE)
        return pair_make(
            x, n_fma(traits, n_negate(sum.x), d.y, n_fma(traits, n_negate(sum.y), d.x, dc.y)));

    /* For p >= 0, |p + s| - p is the larger of s and -2p - s, in which nothing cancels. */
    struct number twice_p = n_mul(twice.x, twice.y);
    real sign = r_select(r_lt(twice_p.mantissa, r_splat(0)), r_splat(-1), r_splat(1));
    struct number s = n_scale(n_fma(traits, sum.x, d.y, n_mul(sum.y, d.x)), sign);
    struct number folded = n_negate(n_add(traits, n_abs(twice_p), s));
    return pair_make(x, n_add(traits, n_larger(traits, s, folded), dc.y));
}

/* The derivative of f, from 2z. */
INLINE struct matrix jacobian_of_twice(unsigned traits, struct pair twice)
{
    struct matrix m = matrix_of_pair(twice, r_splat(traits & FOLD_CONJUGATE ? -1 : 1));
    if (traits & FOLD_ABS) {
        word signs = r_bits(twice.x.mantissa) ^ r_bits(twice.y.mantissa);
        word flip = signs >> (REAL_BITS - 1) << (REAL_BITS - 1);
        m.yx.mantissa = r_from_bits(r_bits(m.yx.mantissa) ^ flip);
        m.yy.mantissa = r_from_bits(r_bits(m.yy.mantissa) ^ flip);
    }
    return m;
}

/* The derivative of f at z, which is ordinary. */
INLINE struct matrix plain_jacobian(unsigned traits, struct pair z)
{
    return jacobian_of_twice(traits, pair_add(ORDINARY, z, z));
}

/* That at Z + d. The difference step has 2Z + d already. */
INLINE struct matrix difference_jacobian(unsigned traits, struct pair at, struct pair d)
{
    struct pair sum = pair_add(traits, pair_add(traits, at, at), d);
    return jacobian_of_twice(traits, pair_add(traits, sum, d));
}
