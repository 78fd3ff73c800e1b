#include "tests/support/descent.h"

#include <math.h>
#include <string.h>

#include "render/util.h"
#include "tests/support/oracle.h"
#include "tests/support/random_view.h"

enum { SIDE = 16, CANDIDATES = 8, HALVINGS_PER_STEP = 3 };

void descent_init(struct descent *descent, const struct view *start)
{
    *descent = (struct descent){.view = *start,
                                .re = strdup(start->re),
                                .im = strdup(start->im),
                                .span = strdup(start->span)};
    descent->view.re = descent->re;
    descent->view.im = descent->im;
    descent->view.span = descent->span;
}

void descent_clear(struct descent *descent)
{
    free(descent->re);
    free(descent->im);
    free(descent->span);
}

char *decimal_sum(const char *base, double factor, const char *step, long bits)
{
    mpfr_t sum, term;
    mpfr_inits2(bits, sum, term, NULL);
    mpfr_set_str(sum, base, 10, MPFR_RNDN);
    mpfr_set_str(term, step, 10, MPFR_RNDN);
    mpfr_mul_d(term, term, factor, MPFR_RNDN);
    mpfr_add(sum, sum, term, MPFR_RNDN);
    char *text = decimal_format(sum, (size_t)bits / 3);
    mpfr_clears(sum, term, NULL);
    return text;
}

static void replace(char **owned, const char **borrowed, char *text)
{
    free(*owned);
    *borrowed = *owned = text;
}

long halvings_of(const char *span)
{
    MPFR_DECL_INIT(value, 53);
    mpfr_set_str(value, span, 10, MPFR_RNDN);
    return -mpfr_get_exp(value);
}

void descent_move(struct descent *descent, double right, double up, double factor)
{
    struct view *view = &descent->view;
    long bits = MAX(0, halvings_of(view->span)) + 96;
    replace(&descent->re, &view->re, decimal_sum(view->re, right, view->span, bits));
    replace(&descent->im, &view->im, decimal_sum(view->im, up, view->span, bits));
    replace(&descent->span, &view->span, decimal_sum("0", factor, view->span, 96));
}

/* Newton's method on the real axis. The minibrot is about 15 / 4^period from -2, and its size is
 * about the inverse square of the derivative. */
void descent_init_minibrot(struct descent *descent, const struct view *start, uint32_t period,
                           double sizes)
{
    mpfr_t c, z, slope;
    mpfr_inits2(4 * period + 128, c, z, slope, NULL);
    mpfr_set_d(c, 14.8, MPFR_RNDN);
    mpfr_div_2ui(c, c, 2UL * period, MPFR_RNDN);
    mpfr_sub_ui(c, c, 2, MPFR_RNDN);
    for (int round = 0; round < 14; round++) {
        mpfr_set_zero(z, 1);
        mpfr_set_zero(slope, 1);
        for (uint32_t step = 0; step < period; step++) {
            mpfr_mul(slope, slope, z, MPFR_RNDN);
            mpfr_mul_2ui(slope, slope, 1, MPFR_RNDN);
            mpfr_add_ui(slope, slope, 1, MPFR_RNDN);
            mpfr_fma(z, z, z, c, MPFR_RNDN);
        }
        mpfr_div(z, z, slope, MPFR_RNDN);
        mpfr_sub(c, c, z, MPFR_RNDN);
    }
    mpfr_sqr(slope, slope, MPFR_RNDN);
    mpfr_d_div(slope, sizes, slope, MPFR_RNDN);
    *descent = (struct descent){.view = *start};
    replace(&descent->re, &descent->view.re, decimal_format(c, period * 4 / 3 + 40));
    replace(&descent->im, &descent->view.im, strdup("0"));
    replace(&descent->span, &descent->view.span, decimal_format(slope, 8));
    mpfr_clears(c, z, slope, NULL);
}

/* One of the slowest samples to escape, and the count of the quickest. */
static size_t pick_slow(const uint32_t *counts, uint64_t *seed, uint32_t *least)
{
    size_t slowest[CANDIDATES] = {0};
    *least = UINT32_MAX;
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        size_t *rival = &slowest[random_below(seed, CANDIDATES)];
        if (counts[i] > counts[*rival])
            *rival = i;
        if (counts[i])
            *least = MIN(*least, counts[i]);
    }
    size_t a = slowest[0], b = slowest[1];
    return counts[a] > counts[b] ? a : b;
}

void descend(struct descent *descent, struct engine *engine, uint64_t *seed, long halvings)
{
    struct view *view = &descent->view;
    while (halvings_of(view->span) < halvings) {
        struct view small = *view;
        small.width = small.height = SIDE;
        small.samples = 1;
        uint32_t *counts = render_view(engine, &small, OUTPUT_COUNTS), least = 0;
        size_t chosen = pick_slow(counts, seed, &least);
        free(counts);
        if (least != UINT32_MAX)
            view->iterations = MAX(view->iterations, least + least / 4 + 300);

        size_t column = chosen % SIDE, row = chosen / SIDE;
        double right = ((double)column + 0.5) / SIDE - 0.5, up = 0.5 - ((double)row + 0.5) / SIDE;
        descent_move(descent, right, up, 1.0 / (1 << HALVINGS_PER_STEP));
    }
}

void descent_init_random(struct descent *descent, const char *formula, bool julia,
                         struct engine *engine, uint64_t *seed, long halvings)
{
    struct view start = view_defaults;
    start.formula = formula;
    start.re = start.im = "0";
    start.span = "4";
    start.iterations = 300;
    descent_init(descent, &start);
    if (julia) {
        struct descent point;
        descent_init(&point, &start);
        descend(&point, engine, seed, 3 + random_below(seed, 12));
        descent->view.julia_re = number(descent->julia_re, strtod(point.re, NULL));
        descent->view.julia_im = number(descent->julia_im, strtod(point.im, NULL));
        descent->view.iterations = point.view.iterations;
        descent_clear(&point);
    }
    descend(descent, engine, seed, halvings);
}

void judge_counts(struct verdict *verdict, const struct view *view, const uint32_t *counts,
                  uint64_t *seed, unsigned tries)
{
    uint32_t columns = view->width * view->samples, rows = view->height * view->samples;
    for (unsigned i = 0; i < tries; i++) {
        uint32_t column = random_below(seed, columns), row = random_below(seed, rows);
        uint32_t ours = counts[(size_t)row * columns + column], exact = 0;
        /* A right count is right whether or not it is stable, which takes five times as long. */
        bool right = oracle_count(view, column, row) == ours;
        if (right || oracle_stable(view, column, row, &exact)) {
            verdict->stable++;
            verdict->wrong += !right;
        }
    }
}

struct measures {
    uint64_t count;
    double smooth;
    float z[2], distance, slope;
};

static bool measures_agree(struct measures ours, struct oracle_sample exact)
{
    const double tolerance = 0.01;
    const double far = 1e6; /* pixels, beyond which the oracle's difference is lost in rounding */
    double z_error = hypot(ours.z[0] - exact.z[0], ours.z[1] - exact.z[1]);
    if (ours.count != exact.count || !(fabs(ours.smooth - exact.smooth) < tolerance) ||
        !(z_error < tolerance * hypot(exact.z[0], exact.z[1])))
        return false;
    if (exact.distance > far)
        return ours.distance > far / 2;
    return fabs(ours.distance - exact.distance) < tolerance * exact.distance &&
           fabs(remainder(ours.slope - exact.slope, 2 * M_PI)) < tolerance;
}

void judge_measures(struct verdict *verdict, const struct view *view, struct engine *engine,
                    uint64_t *seed, unsigned tries)
{
    struct view measured = *view;
    measured.channels = "count,smooth,z,distance,slope";
    struct measures *all = (struct measures *)render_view(engine, &measured, OUTPUT_RECORDS);
    uint32_t columns = view->width * view->samples, rows = view->height * view->samples;
    for (unsigned i = 0; i < tries; i++) {
        uint32_t column = random_below(seed, columns), row = random_below(seed, rows), count = 0;
        struct oracle_sample exact = oracle_sample(view, column, row);
        bool right = measures_agree(all[(size_t)row * columns + column], exact);
        if (exact.count && (right || oracle_stable(view, column, row, &count))) {
            verdict->stable++;
            verdict->wrong += !right;
        }
    }
    free(all);
}
