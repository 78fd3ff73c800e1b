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

/* 2Z + d, where Z is `at`. */
INLINE struct pair twice_plus(unsigned traits, struct pair at, struct pair d)
{
    return pair_add(traits, pair_double(pair_share(traits, at)), d);
}

/* Twice the product p = 2XY that the absolute value folds. */
INLINE struct number twice_folded(struct pair at)
{
    return n_scale(n_mul(at.x, at.y), r_splat(4));
}

/* sum d + dc, with the folds. Each part has its own exponent, if any. */
INLINE struct pair folded_product(unsigned traits, struct number twice_p, struct pair sum,
                                  struct pair d, struct pair dc)
{
    struct number x = n_fma(traits, sum.x, d.x, n_fma(traits, n_negate(sum.y), d.y, dc.x));
    if (is_analytic(traits))
        return pair_make(x, n_fma(traits, sum.x, d.y, n_fma(traits, sum.y, d.x, dc.y)));
    if (traits & FOLD_CONJUGATE)
        return pair_make(
            x, n_fma(traits, n_negate(sum.x), d.y, n_fma(traits, n_negate(sum.y), d.x, dc.y)));

    /* For p >= 0, |p + s| - p is the larger of s and -2p - s, in which nothing cancels. */
    real sign = r_select(r_lt(twice_p.mantissa, r_splat(0)), r_splat(-1), r_splat(1));
    struct number s = n_scale(n_fma(traits, sum.x, d.y, n_mul(sum.y, d.x)), sign);
    struct number folded = n_negate(n_add(traits, n_abs(twice_p), s));
    return pair_make(x, n_add(traits, n_larger(traits, s, folded), dc.y));
}

/* f(Z + d) - f(Z). A shared exponent is kept out of the product, which is then ordinary. Z's parts
 * keep their own exponents, since the fold matters however much smaller one is than the other. */
INLINE struct pair difference_of(unsigned traits, struct pair at, struct pair d)
{
    struct pair sum = twice_plus(traits, at, d);
    struct number twice_p = twice_folded(at);
    if (!shares_exponent(traits))
        return folded_product(traits, twice_p, sum, d, pair_zero(traits));
    real exponent = sum.x.exponent + d.x.exponent;
    twice_p.mantissa = n_to_real(EXTENDED, n_make(twice_p.mantissa, twice_p.exponent - exponent));
    struct pair product = folded_product(traits & ~EXTENDED, twice_p, sum, d, pair_zero(ORDINARY));
    return pair_from_point(mantissas_of(product), exponent);
}

/* f(Z + d) - f(Z) + dc. */
INLINE struct pair difference_step(unsigned traits, struct pair at, struct pair d, struct pair dc)
{
    if (shares_exponent(traits))
        return pair_add(traits, difference_of(traits, at, d), dc);
    return folded_product(traits, twice_folded(at), twice_plus(traits, at, d), d, dc);
}

/* The derivative of f, from 2z, and from a pair whose parts have the signs of z's. */
INLINE struct matrix jacobian_of_twice(unsigned traits, struct pair twice, struct pair signs)
{
    struct matrix m = matrix_of_pair(twice, r_splat(traits & FOLD_CONJUGATE ? -1 : 1));
    if (traits & FOLD_ABS) {
        word flip = (r_bits(signs.x.mantissa) ^ r_bits(signs.y.mantissa)) & w_splat(1)
                                                                                << (REAL_BITS - 1);
        m.yx.mantissa = r_from_bits(r_bits(m.yx.mantissa) ^ flip);
        m.yy.mantissa = r_from_bits(r_bits(m.yy.mantissa) ^ flip);
    }
    return m;
}

/* The derivative of f at z, which is ordinary. */
INLINE struct matrix plain_jacobian(unsigned traits, struct pair z)
{
    return jacobian_of_twice(traits, pair_add(ORDINARY, z, z), z);
}

/* That at Z + d. The difference step has 2Z + d already. Under a shared exponent the smaller part
 * may have become 0, and lost its sign. */
INLINE struct matrix difference_jacobian(unsigned traits, struct pair at, struct pair d)
{
    struct pair twice = pair_add(traits, twice_plus(traits, at, d), d);
    struct pair by_parts = pair_make(n_add(traits, at.x, d.x), n_add(traits, at.y, d.y));
    return jacobian_of_twice(traits, twice, shares_exponent(traits) ? by_parts : twice);
}
