/* render/formula/evaluate.h: one step of a formula, without an engine. */
#pragma once
#include "render/formula/formula.h"

/* The next z, in f64. NaN if the formula reads anything else. */
double _Complex formula_evaluate(const struct step_formula *formula, double _Complex z,
                                 double _Complex c, double n);
