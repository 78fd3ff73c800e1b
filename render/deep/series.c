#include "render/deep/series.h"

/* Rewrites the terms for a t that is `factor` times smaller. */
static void rescale(double complex to[DEEP_TERMS], const double complex from[DEEP_TERMS],
                    double complex factor)
{
    double complex power = factor;
    for (int k = 0; k < DEEP_TERMS; k++, power *= factor)
        to[k] = from[k] * power;
}

static bool mirrors(struct ext_matrix m)
{
    return m.entries[0] * m.entries[3] < m.entries[1] * m.entries[2];
}

/* A series of inverse radius a is bounded, term by term, by w / (1 - a w). Put that into
 * w / (1 - b w), and it gives w / (1 - (a + b) w). So inverse radii add up. */
struct series series_compose(const struct series *inner, struct ext_matrix between,
                             const struct series *outer)
{
    struct ext outer_inverse = ext_mul(outer->inverse_radius, matrix_size(between));
    struct series whole = {.inverse_radius = ext_add(inner->inverse_radius, outer_inverse)};
    double inner_share = ext_to_double(ext_div(inner->inverse_radius, whole.inverse_radius));
    double outer_share = ext_to_double(ext_div(outer_inverse, whole.inverse_radius));
    whole.ratio = inner->ratio * inner_share + outer->ratio * outer_share;

    const double *m = between.entries;
    double length = sqrt(m[0] * m[0] + m[2] * m[2]);
    double complex i[DEEP_TERMS], o[DEEP_TERMS];
    rescale(i, inner->terms, inner_share);
    rescale(o, outer->terms, __builtin_complex(m[0], m[2]) * (outer_share / length));
    if (mirrors(between))
        for (int k = 0; k < DEEP_TERMS; k++)
            o[k] = conj(o[k]);

    _Static_assert(DEEP_TERMS == 3, "each term has its line");
    whole.terms[0] = i[0] + o[0];
    whole.terms[1] = i[1] + 2 * o[0] * i[0] + o[1];
    whole.terms[2] = i[2] + o[0] * (2 * i[1] + i[0] * i[0]) + 3 * o[1] * i[0] + o[2];
    return whole;
}

void series_to_table(const struct series *series, struct ext_matrix a, struct deep_segment *segment)
{
    double m[4];
    matrix_to_table(a, m, &segment->terms_exponent);
    double complex terms[DEEP_TERMS + 1] = {__builtin_complex(m[0], -m[1])};
    for (int k = 0; k < DEEP_TERMS; k++)
        terms[k + 1] = terms[0] * series->terms[k];
    memcpy(segment->terms, terms, sizeof terms);
    segment->mirror = mirrors(a) ? -1 : 1;
    segment->inverse_radius = ext_to_table(series->inverse_radius, &segment->radius_exponent);
    segment->ratio = (float)series->ratio;
}

void series_from_table(const struct deep_segment *segment, struct series *series,
                       struct ext_matrix *a)
{
    double complex terms[DEEP_TERMS + 1];
    memcpy(terms, segment->terms, sizeof terms);
    double x = creal(terms[0]), y = cimag(terms[0]), mirror = segment->mirror;
    *a = matrix_from_table((double[]){x, -y, mirror * y, mirror * x}, segment->terms_exponent);

    /* C's complex division differs between hosts, and x^2 + y^2 might overflow. */
    double scale = 1 / (fabs(x) + fabs(y));
    x *= scale;
    y *= scale;
    double complex inverse = __builtin_complex(x, -y) * (scale / (x * x + y * y));
    for (int k = 1; k <= DEEP_TERMS; k++)
        terms[k] *= inverse;
    rescale(series->terms, terms + 1, segment->bound);
    series->inverse_radius =
        ext_make(segment->inverse_radius / segment->bound, segment->radius_exponent);
    series->ratio = (double)segment->ratio * segment->bound;
}
