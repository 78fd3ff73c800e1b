#include "render/deep/series.h"

/* Rewrites the terms for a t that is `factor` times smaller. */
static void rescale(double complex to[DEEP_TERMS], const double complex from[DEEP_TERMS],
                    double complex factor)
{
    double complex power = factor;
    for (int k = 0; k < DEEP_TERMS; k++, power *= factor)
        to[k] = from[k] * power;
}

/* Risks are summed, as w / (1 - risk w) shows when it is put into itself. */
struct series series_compose(const struct series *inner, struct wide_matrix between,
                             const struct series *outer)
{
    struct wide outer_risk = wide_mul(outer->risk, matrix_size(between));
    struct series whole = {.risk = wide_add(inner->risk, outer_risk)};
    double inner_share = wide_to_double(wide_div(inner->risk, whole.risk));
    double outer_share = wide_to_double(wide_div(outer_risk, whole.risk));
    whole.bend = inner->bend * inner_share + outer->bend * outer_share;

    const double *m = between.entries;
    double length = sqrt(m[0] * m[0] + m[2] * m[2]);
    double complex i[DEEP_TERMS], o[DEEP_TERMS];
    rescale(i, inner->terms, inner_share);
    rescale(o, outer->terms, __builtin_complex(m[0], m[2]) * (outer_share / length));
    if (m[0] * m[3] < m[1] * m[2])
        for (int k = 0; k < DEEP_TERMS; k++)
            o[k] = conj(o[k]);

    _Static_assert(DEEP_TERMS == 3, "each term has its line");
    whole.terms[0] = i[0] + o[0];
    whole.terms[1] = i[1] + 2 * o[0] * i[0] + o[1];
    whole.terms[2] = i[2] + o[0] * (2 * i[1] + i[0] * i[0]) + 3 * o[1] * i[0] + o[2];
    return whole;
}
