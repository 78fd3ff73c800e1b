/* tests/support/descent.h: seeded deep views, found by zooming in along the boundary. */
#pragma once
#include "tests/support/harness.h"

/* A view whose strings it owns. */
struct descent {
    struct view view;
    char *re, *im, *span;
    char julia_re[32], julia_im[32];
};

/* Starts from a view with re, im and span. descent_clear() frees it. */
void descent_init(struct descent *descent, const struct view *start);
void descent_clear(struct descent *descent);

/* Zooms in until the span is below 2^-halvings, each time on a sample that is slow to escape, and
 * keeps the limit well above most counts. */
void descend(struct descent *descent, struct engine *engine, uint64_t *seed, long halvings);

/* Descends so far into the formula's set or, with `julia`, into the Julia set of a point near it.
 */
void descent_init_random(struct descent *descent, const char *formula, bool julia,
                         struct engine *engine, uint64_t *seed, long halvings);

/* Centres the view on the last minibrot of this period before -2, which all three formulas have,
 * and makes it `sizes` times as wide as that. */
void descent_init_minibrot(struct descent *descent, const struct view *start, uint32_t period,
                           double sizes);

/* Moves the centre by these fractions of the span, then multiplies the span. */
void descent_move(struct descent *descent, double right, double up, double factor);

/* The least n for which the span is at least 2^-(n + 1). */
long halvings_of(const char *span);

/* A decimal text that the caller frees, with free(): base + factor * step, to the given bits. */
char *decimal_sum(const char *base, double factor, const char *step, long bits);

struct verdict {
    unsigned stable, wrong;
};

/* Adds to *verdict how `tries` random samples of the view's counts compare with the oracle. */
void judge_counts(struct verdict *verdict, const struct view *view, const uint32_t *counts,
                  uint64_t *seed, unsigned tries);

/* The same for the z, smooth count, distance and slope of the escaped ones among such samples, as
 * the engine renders them. Each must be within 1% of the oracle's. */
void judge_measures(struct verdict *verdict, const struct view *view, struct engine *engine,
                    uint64_t *seed, unsigned tries);
