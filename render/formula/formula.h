/* render/formula/formula.h: the step from one z to the next, and what can be done with it. A
 * built-in formula is a program like any other. docs/formulas.md describes the language. */
#pragma once
#include <stdbool.h>

#include "render/error.h"

struct program;

/* Read-only once made. */
struct step_formula {
    struct program *program; /* its IR, and its code for every engine */
    bool grows_as_power;     /* far from 0, the next z is about a power of z above 1 */
    double degree;           /* that power, or else 2 */

    /* Whether it is fold(z)^2 + c in exact arithmetic, which has tuned kernels and a deep form. It
     * then computes to the bit what the built-in formula of that name does. */
    bool quadratic;
    unsigned folds; /* of kernels/frame.h */
    const char *name;

    bool shared; /* it was asked for by that name, and lasts as long as the process */
};

/* Quick. The caller owns *out until formula_release(). STATUS_INVALID, STATUS_TOO_LARGE: err has
 * the line and column. */
MUST_USE enum status formula_create(const char *text, struct step_formula **out, struct error *err);

/* Releasing NULL does nothing. */
void formula_release(struct step_formula *formula);
