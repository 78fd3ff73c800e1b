#include "tests/support/descent.h"

#include <string.h>

#include "render/util.h"
#include "tests/support/oracle.h"

enum { SIDE = 16, CANDIDATES = 8, HALVINGS_PER_STEP = 3 };

void descent_init(struct descent *descent, const struct view *start)
{
    *descent = (struct descent){*start, strdup(start->re), strdup(start->im), strdup(start->span)};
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

static long halvings_of(const char *span)
{
    MPFR_DECL_INIT(value, 53);
    mpfr_set_str(value, span, 10, MPFR_RNDN);
    return -mpfr_get_exp(value);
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
    for (long depth; (depth = halvings_of(view->span)) < halvings;) {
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
        long bits = MAX(0, depth) + 64;
        replace(&descent->re, &view->re, decimal_sum(view->re, right, view->span, bits));
        replace(&descent->im, &view->im, decimal_sum(view->im, up, view->span, bits));
        replace(&descent->span, &view->span,
                decimal_sum("0", 1.0 / (1 << HALVINGS_PER_STEP), view->span, 24));
    }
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
