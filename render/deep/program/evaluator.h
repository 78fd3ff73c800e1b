/* render/deep/program/evaluator.h: a deep form's terms in MPFR. */
#pragma once
#include "render/deep/extended.h"
#include "render/formula/deep/form.h"
#include "render/memory.h"

/* A point of the plane in MPFR. */
struct precise {
    mpfr_t re, im;
};

/* The first makes it 0, and precise_clear() frees it. The copy takes the source's precision. */
void precise_init(struct precise *point);
void precise_copy(struct precise *to, const struct precise *from);
void precise_clear(struct precise *point);

/* Adds x + iy, with at least so many bits. */
void precise_move(struct precise *point, struct ext x, struct ext y, long bits);

/* Sets apart[] to a - b. */
void precise_apart(struct ext apart[2], const struct precise *a, const struct precise *b);

/* How many of a step's terms to compute. Each includes those before it. */
enum extent {
    EXTENT_NEXT,
    EXTENT_DERIVATIVES,
    EXTENT_ALL, /* all that samples read */
    EXTENT_COUNT,
};

struct evaluator {
    const struct deep_form *form;
    mpfr_t *values; /* of each term that does not vary */
    long bits;      /* of those that must be precise */
    struct order {
        term *terms;
        size_t ends[EXTENT_COUNT];
    } orders[1 + FORM_MAX_STEPS];

    /* The rest is its own. */
    bool *precise;
    mpfr_t scratch[2];
    struct reservation reservation;
};

/* Borrows the form. The derivatives have few bits, unless they cancel or `all_precise` is set.
 * The evaluator comes zeroed, and the caller clears it even after a failure. */
MUST_USE enum status evaluator_init(struct evaluator *evaluator, const struct deep_form *form,
                                    bool all_precise, struct error *err);
void evaluator_clear(struct evaluator *evaluator);

/* Sets aside the memory for precisions up to this one. */
MUST_USE enum status evaluator_reserve(struct evaluator *evaluator, long bits, struct error *err);

/* Loses every value but the constants, unless the precision stays. */
void evaluator_set_bits(struct evaluator *evaluator, long bits);

/* Sets the pair of inputs that starts at this term. */
void evaluator_set(struct evaluator *evaluator, term inputs, const struct precise *point);

void evaluator_run(struct evaluator *evaluator, unsigned step, enum extent extent);

/* These read what the last run computed. */
void evaluator_get(const struct evaluator *evaluator, struct terms terms, struct precise *out);
struct ext_matrix evaluator_matrix(const struct evaluator *evaluator,
                                   const struct terms columns[2]);

static inline struct ext evaluator_value(const struct evaluator *evaluator, term value)
{
    return ext_from_mpfr(evaluator->values[value]);
}

/* About how many products of limbs a run of the step takes. */
long evaluator_cost(const struct evaluator *evaluator, unsigned step);
