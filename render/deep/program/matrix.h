/* render/deep/program/matrix.h: what extended numbers need where a matrix may be any real one, and
 * not only a complex number or its mirror image. */
#pragma once
#include "render/deep/extended.h"

static inline void ext_to_mpfr(mpfr_t out, struct ext a)
{
    mpfr_set_d(out, a.mantissa, MPFR_RNDN);
    mpfr_mul_2si(out, out, a.exponent, MPFR_RNDN);
}

static inline struct ext ext_abs(struct ext a)
{
    return (struct ext){fabs(a.mantissa), a.exponent};
}

static inline struct ext ext_max(struct ext a, struct ext b)
{
    return ext_less(a, b) ? b : a;
}

static inline struct ext vector_size(const struct ext v[2])
{
    return matrix_size(matrix_of_complex(v[0], v[1]));
}

/* Row by row. */
static inline struct ext_matrix matrix_of_entries(const struct ext entries[4])
{
    struct ext_matrix m = MATRIX_ZERO;
    struct ext greatest = entries[0];
    for (int i = 1; i < 4; i++)
        if (entries[i].mantissa != 0)
            greatest = (struct ext){1, common_exponent(greatest, entries[i])};
    m.exponent = greatest.exponent;
    for (int i = 0; i < 4; i++)
        m.entries[i] = shifted(entries[i].mantissa, entries[i].exponent - m.exponent);
    return m;
}

static inline struct ext_matrix matrix_scale(struct ext_matrix m, struct ext factor)
{
    for (int i = 0; i < 4; i++)
        m.entries[i] *= factor.mantissa;
    m.exponent += factor.exponent;
    return matrix_tidy(m);
}

static inline struct ext matrix_determinant(struct ext_matrix m)
{
    const double *e = m.entries;
    return ext_make(e[0] * e[3] - e[1] * e[2], 2 * m.exponent);
}

/* Its determinant is not 0. */
static inline struct ext_matrix matrix_inverse(struct ext_matrix m)
{
    const double *e = m.entries;
    struct ext_matrix adjugate = {{e[3], -e[1], -e[2], e[0]}, m.exponent};
    return matrix_scale(adjugate, ext_div(ext_of(1), matrix_determinant(m)));
}

/* The vectors may be one. */
static inline void matrix_apply(struct ext out[2], struct ext_matrix m, const struct ext v[2])
{
    struct ext_matrix product = matrix_mul(m, matrix_of_complex(v[0], v[1]));
    out[0] = ext_make(product.entries[0], product.exponent);
    out[1] = ext_make(product.entries[2], product.exponent);
}

/* The most and the least that it stretches a vector by: its singular values. */

static inline struct ext matrix_most(struct ext_matrix m)
{
    const double *e = m.entries;
    double turn[2] = {e[0] + e[3], e[2] - e[1]}, mirror[2] = {e[0] - e[3], e[2] + e[1]};
    double sum = sqrt(turn[0] * turn[0] + turn[1] * turn[1]) +
                 sqrt(mirror[0] * mirror[0] + mirror[1] * mirror[1]);
    return ext_make(sum / 2, m.exponent);
}

static inline struct ext matrix_least(struct ext_matrix m)
{
    struct ext most = matrix_most(m);
    return most.mantissa == 0 ? most : ext_div(ext_abs(matrix_determinant(m)), most);
}
