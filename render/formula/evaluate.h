/* render/formula/evaluate.h: one step of a formula, without an engine. */
#pragma once
#include "render/formula/formula.h"

/* The next z, in f64. NaN if the formula reads anything else. */
double _Complex formula_evaluate(const struct step_formula *formula, double _Complex z,
                                 double _Complex c, double n);

/* Whether, at this c, the step multiplies each z within LINEAR_WITHIN of 0 by one factor, as
 * c*z*(1 - z) and c*sin(z) do. It tries a z at that distance in the given direction. */
bool formula_is_linear_at_zero(const struct step_formula *formula, double _Complex c,
                               double _Complex direction);
