/* kernels/deep_program_terms.h: what each operation of kernels/terms.h computes, on every engine.
 * A program may be long, so every result is normalised. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_program_tables.h"
#include "kernels/deep_step.h"
#include "kernels/operations.h"
#include "kernels/terms.h"
#endif

struct program_tables {
    const frame_t *frame; /* places samples against the reference */
    GLOBAL const struct program_params *params;
    GLOBAL const struct program_row *rows;
    GLOBAL const struct table_number *numbers;
    GLOBAL const struct program_segment *segments;
    GLOBAL const uint32_t *anchor_rows; /* where each anchor's reference begins */
};

/* What a routine starts from. */
struct sample_terms {
    struct number terms[SAMPLE_TERMS];
};

INLINE struct number number_at(unsigned traits, GLOBAL const struct table_number *number)
{
    return n_from_table(traits, number->value, number->exponent);
}

INLINE struct number term_add(unsigned traits, struct number a, struct number b)
{
    return n_normalise(traits, n_add(traits, a, b));
}

INLINE struct number term_subtract(unsigned traits, struct number a, struct number b)
{
    return term_add(traits, a, n_negate(b));
}

INLINE struct number term_fma(unsigned traits, struct number a, struct number b, struct number c)
{
    return n_normalise(traits, n_fma(traits, a, b, c));
}

INLINE struct pair term_complex_fma(unsigned traits, struct number a_x, struct number a_y,
                                    struct number b_x, struct number b_y, struct number c_x,
                                    struct number c_y)
{
    struct matrix a = {a_x, n_negate(a_y), a_y, a_x};
    return pair_normalise(traits, matrix_fma(traits, a, pair_make(b_x, b_y), pair_make(c_x, c_y)));
}

/* b, negated if a has a minus sign. */
INLINE struct number term_signed(unsigned traits, struct number a, struct number b)
{
    (void)traits;
    return n_make(real_times_sign(b.mantissa, a.mantissa), b.exponent);
}

/* The larger of a and b - a: what lies below b / 2 is mirrored there. */
INLINE struct number term_reflect(unsigned traits, struct number a, struct number b)
{
    return n_larger(traits, a, term_subtract(traits, b, a));
}

INLINE struct delta delta_of_terms(unsigned traits, struct number x, struct number y,
                                   struct number x_by_x, struct number y_by_x, struct number x_by_y,
                                   struct number y_by_y)
{
    struct delta delta = {pair_make(x, y), pair_zero(traits), pair_zero(traits)};
    if (traits & DERIVATIVE) {
        delta.by_x = pair_make(x_by_x, y_by_x);
        delta.by_y = pair_make(x_by_y, y_by_y);
    }
    return delta;
}
