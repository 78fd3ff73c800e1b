/* render/formula/deep/form.h: a formula's deep form. It has the terms of each step for a reference
 * orbit, and those by which a sample follows that orbit. docs/deep-zoom.md explains them. */
#pragma once
#include <stdatomic.h>

#include <xxhash.h>

#include "render/formula/deep/period.h"
#include "render/formula/deep/routines.h"

struct step_formula;

enum {
    FORM_MAX_STEPS = MAX_TERM_ROUTINES / PATH_COUNT - 1,
    FORM_MAX_DEGREE = 1024,
    FORM_MAX_CHAIN_DEGREE = 1 << 20,
    START_STEP = 0, /* gives the first z, whatever came before */
};

struct step_form {
    struct terms next;
    /* The columns of the derivative of `next`, by the real part and by the imaginary part. */
    struct terms by_z[2], by_c[2];
    bool cancels; /* those must be as precise as Z, and the difference takes them as they are */
    bool derivative_reads_c; /* so its critical points may move with c */
    unsigned degree;         /* in z; at least 1 */
    /* Of z. From 1 the step leaves 0 at 0, and from 2 that is a critical point. */
    unsigned lowest_power;
    double degree_in_c;
    /* What becomes of the sample's first terms: d, and then its two derivatives. */
    struct terms paths[PATH_COUNT][RENEWED_TERMS / 2];
};

/* Read-only once made. */
struct deep_form {
    atomic_uint references;
    XXH128_hash_t key; /* equal for equal forms */
    unsigned degree;   /* no step has a higher power of z; at least 2 */
    /* A hybrid's step may take a critical point to one of the next step's, whatever c is, and then
     * their powers multiply. This is the highest power of such a chain, as far as it is followed.
     */
    unsigned chain_degree;
    bool has_start; /* other than 0 */

    /* Step n is steps[step_at[(n - 1) % period]]. That remainder is its phase. */
    unsigned period, step_count;
    uint8_t step_at[MAX_PERIOD];
    struct step_form steps[1 + FORM_MAX_STEPS];
    struct graph graph;

    /* Indexed by routine_index(). The terms are those that each takes from the reference. */
    struct term_routine routines[MAX_TERM_ROUTINES];
    struct row_terms row_terms[MAX_TERM_ROUTINES];
    char *opencl; /* defines program_step() */
};

/* Quick. The caller owns one reference to *out.
 * STATUS_INVALID: the formula has none, and the detail is a clause that says why. */
MUST_USE enum status form_create(const struct step_formula *formula, struct deep_form **out,
                                 struct error *err);

/* Any thread. The last release frees; both do nothing with NULL. */
struct deep_form *form_retain(struct deep_form *form);
void form_release(struct deep_form *form);
