/* render/deep/extended.h: reals and 2x2 matrices with an extended exponent, for building tables.
 * They use only operations that IEEE 754 rounds exactly, so every host builds the same tables.
 *
 * The exponent stays 0 while the value is of ordinary size, which keeps the usual case quick. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/deep_tables.h"
#include "render/decimal.h"
#include "render/util.h"

enum {
    EXT_SLACK = 200,            /* a mantissa is 0, or within 2^-this and 2^this */
    EXT_NEGLIGIBLE = -(1 << 22) /* the exponent below which an orbit is at 0, for any view */
};

_Static_assert(GMP_NUMB_BITS == 64, "tables must not depend on the host");

struct ext {
    double mantissa;
    long exponent;
};

struct ext_matrix {
    double entries[4]; /* row by row */
    long exponent;
};

static inline double shifted(double value, long exponent)
{
    if (exponent == 0)
        return value;
    if (labs(exponent) > 1000)
        return ldexp(value, (int)MAX(-4000, MIN(exponent, 4000)));
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return value * power;
}

/* As ilogb(), without the call. The value is neither 0 nor subnormal. */
static inline long exponent_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (long)(bits >> 52 & 0x7ff) - 1023;
}

/* The exponent to write a number with. */
static inline long exponent_for(double mantissa, long exponent)
{
    if (fabs(mantissa) > 0x1p-200 && fabs(mantissa) < 0x1p200)
        return exponent;
    long whole = mantissa == 0 ? 0 : exponent + ilogb(mantissa);
    return labs(whole) < EXT_SLACK ? 0 : whole;
}

static inline struct ext ext_make(double mantissa, long exponent)
{
    long better = exponent_for(mantissa, exponent);
    return (struct ext){shifted(mantissa, exponent - better), better};
}

static inline struct ext ext_of(double value)
{
    return ext_make(value, 0);
}

/* Of a number below 2^exponent whose first 64 bits are `top`, the first of them 1. */
static inline struct ext ext_from_limb(mp_limb_t top, bool negative, long exponent)
{
    double mantissa = (double)(int64_t)(top >> 1) * (0x1p-63 - 0x1p-62 * negative);
    if (labs(exponent) < EXT_SLACK)
        return (struct ext){shifted(mantissa, exponent), 0};
    return exponent < EXT_NEGLIGIBLE ? ext_of(0) : ext_make(mantissa, exponent);
}

static inline struct ext ext_from_mpfr(const mpfr_t value)
{
    if (mpfr_zero_p(value))
        return ext_of(0);
    /* The top limb has bits enough, and mpfr_get_d() would cost as much as a multiplication. */
    const mp_limb_t *limbs = mpfr_custom_get_significand(value);
    return ext_from_limb(limbs[(mpfr_get_prec(value) - 1) / GMP_NUMB_BITS], mpfr_signbit(value),
                         mpfr_get_exp(value));
}

static inline double ext_to_double(struct ext a)
{
    return shifted(a.mantissa, a.exponent);
}

/* Rounded down. */
static inline long ext_log2(struct ext a)
{
    return a.mantissa == 0 ? EXT_NEGLIGIBLE : a.exponent + exponent_of(a.mantissa);
}

static inline struct ext ext_mul(struct ext a, struct ext b)
{
    return ext_make(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

static inline struct ext ext_div(struct ext a, struct ext b)
{
    return ext_make(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

static inline struct ext ext_scale(struct ext a, double factor)
{
    return ext_make(a.mantissa * factor, a.exponent);
}

/* The exponent at which two numbers can be added. */
static inline long common_exponent(struct ext a, struct ext b)
{
    return a.mantissa == 0   ? b.exponent
           : b.mantissa == 0 ? a.exponent
                             : MAX(a.exponent, b.exponent);
}

static inline struct ext ext_add(struct ext a, struct ext b)
{
    long exponent = common_exponent(a, b);
    return ext_make(shifted(a.mantissa, a.exponent - exponent) +
                        shifted(b.mantissa, b.exponent - exponent),
                    exponent);
}

static inline bool ext_less(struct ext a, struct ext b)
{
    long exponent = common_exponent(a, b);
    return shifted(a.mantissa, a.exponent - exponent) < shifted(b.mantissa, b.exponent - exponent);
}

static inline struct ext ext_min(struct ext a, struct ext b)
{
    return ext_less(b, a) ? b : a;
}

static inline double largest_entry(const double m[4])
{
    return MAX(MAX(fabs(m[0]), fabs(m[1])), MAX(fabs(m[2]), fabs(m[3])));
}

static inline struct ext_matrix matrix_with_exponent(struct ext_matrix m, long exponent)
{
    if (exponent != m.exponent)
        for (int i = 0; i < 4; i++)
            m.entries[i] = shifted(m.entries[i], m.exponent - exponent);
    m.exponent = exponent;
    return m;
}

static inline struct ext_matrix matrix_tidy(struct ext_matrix m)
{
    return matrix_with_exponent(m, exponent_for(largest_entry(m.entries), m.exponent));
}

#define MATRIX_ZERO ((struct ext_matrix){{0, 0, 0, 0}, 0})
#define MATRIX_ONE ((struct ext_matrix){{1, 0, 0, 1}, 0})

/* Multiplies by x + iy. */
static inline struct ext_matrix matrix_of_complex(struct ext x, struct ext y)
{
    long exponent = common_exponent(x, y);
    double re = shifted(x.mantissa, x.exponent - exponent);
    double im = shifted(y.mantissa, y.exponent - exponent);
    return (struct ext_matrix){{re, -im, im, re}, exponent};
}

static inline struct ext_matrix matrix_mul(struct ext_matrix left, struct ext_matrix right)
{
    const double *l = left.entries, *r = right.entries;
    return matrix_tidy((struct ext_matrix){{l[0] * r[0] + l[1] * r[2], l[0] * r[1] + l[1] * r[3],
                                            l[2] * r[0] + l[3] * r[2], l[2] * r[1] + l[3] * r[3]},
                                           left.exponent + right.exponent});
}

static inline struct ext_matrix matrix_add(struct ext_matrix a, struct ext_matrix b)
{
    if (a.exponent != b.exponent) {
        long exponent = common_exponent((struct ext){largest_entry(a.entries), a.exponent},
                                        (struct ext){largest_entry(b.entries), b.exponent});
        a = matrix_with_exponent(a, exponent);
        b = matrix_with_exponent(b, exponent);
    }
    for (int i = 0; i < 4; i++)
        a.entries[i] += b.entries[i];
    return matrix_tidy(a);
}

/* How much it stretches: exact for a complex number, and at least 0.7 of the most for any. */
static inline struct ext matrix_size(struct ext_matrix m)
{
    const double *e = m.entries;
    return ext_make(sqrt((e[0] * e[0] + e[1] * e[1] + e[2] * e[2] + e[3] * e[3]) / 2), m.exponent);
}

/* The exponent that kernels/deep_tables.h wants beside a number. */
static inline int32_t table_exponent(struct ext a)
{
    enum { BOUND = 960 };
    long whole = a.exponent == 0 ? 0 : ext_log2(a);
    return (int32_t)(whole > BOUND ? whole - BOUND : whole < -BOUND ? whole + BOUND : 0);
}

static inline double ext_to_table(struct ext a, int32_t *exponent)
{
    *exponent = table_exponent(a);
    return shifted(a.mantissa, a.exponent - *exponent);
}

static inline void matrix_to_table(struct ext_matrix m, double entries[4], int32_t *exponent)
{
    *exponent = table_exponent((struct ext){largest_entry(m.entries), m.exponent});
    for (int i = 0; i < 4; i++)
        entries[i] = shifted(m.entries[i], m.exponent - *exponent);
}

static inline struct ext_matrix matrix_from_table(const double entries[4], int32_t exponent)
{
    return matrix_tidy(
        (struct ext_matrix){{entries[0], entries[1], entries[2], entries[3]}, exponent});
}

/* Multiplies by the point's Z. */
static inline struct ext_matrix point_matrix(const struct deep_point *point)
{
    return matrix_of_complex(ext_make(point->x, point->x_exponent),
                             ext_make(point->y, point->y_exponent));
}

static inline struct ext point_size(const struct deep_point *point)
{
    return matrix_size(point_matrix(point));
}
