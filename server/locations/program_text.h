/* server/locations/program_text.h: another program's formula, written in our language
 * (docs/formulas.md). All text that these return lasts as long as the reading, and is never NULL.
 */
#pragma once
#include "server/locations/fold_step.h"
#include "server/locations/reading.h"

/* The two steps that come from a model of magnetism, and that several programs have. */
#define MAGNET_1 "((z^2 + c - 1)/(2*z + c - 2))^2"
#define MAGNET_2 \
    "((z^3 + 3*(c - 1)*z + (c - 1)*(c - 2))/(3*z^2 + 3*(c - 2)*z + (c - 1)*(c - 2) + 1))^2"

/* The shortest that gives the value back. */
const char *number_text(struct reading *reading, double value);

/* A constant that needs no brackets round it. */
const char *complex_text(struct reading *reading, double re, double im);

/* The pattern with $1 to $9 replaced by the arguments. */
const char *fill_pattern(struct reading *reading, const char *pattern,
                         const char *const *arguments);

/* A program being written: the values that it has named so far. */
struct draft {
    struct reading *reading;
    const char *lets[60]; /* the language has a few more, which a plane may need */
    size_t let_count;
};

/* A name for the value, so that it is written only once. */
const char *draft_name(struct draft *draft, const char *value);

/* fold(value)^power */
const char *draft_power(struct draft *draft, const char *value, unsigned folds, double power);

const char *draft_fold_step(struct draft *draft, struct fold_step step);

/* A hybrid takes each phase's step so many times, and after the last goes back to `loop_start`. */
struct phase {
    const char *step;
    double repeats;
};
const char *draft_hybrid(struct draft *draft, const struct phase *phases, size_t count,
                         size_t loop_start);

/* The whole program: the names, then the result. */
const char *draft_finish(const struct draft *draft, const char *result);

/* All but `step` may be NULL. */
struct programs {
    const char *step, *start, *stop;
    const char *plane;               /* the point that a sample stands for, as a function of c */
    const char *julia_re, *julia_im; /* checked numbers: then z starts at that point */
};

void place_programs(struct reading *reading, struct programs programs);

/* The simplest kind: fold(z)^power + c. */
void place_formula(struct reading *reading, unsigned folds, double power);
