/* render/formula/formula.h: the step from one z to the next, and what can be done with it. A
 * built-in formula is a program like any other. docs/formulas.md describes the language. */
#pragma once
#include <stdbool.h>

#include "render/view.h"

struct iteration;
struct program;

/* Read-only once made. */
struct step_formula {
    struct program *program;  /* the step, with its IR */
    struct program *start;    /* NULL if an orbit starts at 0 or, in a Julia set, at its sample */
    struct program *stop;     /* or NULL */
    struct iteration *counts; /* the three, compiled to give a count and z */
    bool julia;

    bool grows_as_power; /* far from 0, the next z is about a power of z above 1 */
    double degree;       /* that power, or else 2 */
    bool holomorphic;    /* z has a complex derivative by the sample */
    bool needs_start;    /* from its first z, no orbit depends on its sample */

    /* Whether it is fold(z)^2 + c in exact arithmetic, with no start or stop, which has tuned
     * kernels and a deep form. It then computes to the bit what the built-in formula of that name
     * does. */
    bool quadratic;
    unsigned folds; /* of kernels/frame.h */
    const char *name;

    bool shared; /* it was asked for by that name, and lasts as long as the process */
};

/* Quick. It reads the view's formula, start and stop, and whether it has a Julia point. The caller
 * owns *out until formula_release().
 * STATUS_INVALID, STATUS_TOO_LARGE: err has the field, line and column. */
MUST_USE enum status formula_create(const struct view *view, struct step_formula **out,
                                    struct error *err);

/* Releasing NULL does nothing. */
void formula_release(struct step_formula *formula);

/* Compiles it to give these channels, as iteration_create() does. */
MUST_USE enum status formula_iteration(const struct step_formula *formula, unsigned channels,
                                       unsigned real_bits, struct iteration **out,
                                       struct error *err);

/* The channels that the smooth count needs beside z, at this escape radius. */
unsigned formula_smooth_channels(const struct step_formula *formula, double radius);
