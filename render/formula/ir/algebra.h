/* render/formula/ir/algebra.h: what a formula is, as mathematics. */
#pragma once
#include "kernels/frame.h"
#include "render/formula/ir/ir.h"

/* Whether `next` is fold(z)^2 + c in exact arithmetic. */
bool algebra_is_quadratic(const struct ir *ir, struct number next, unsigned folds);

/* The power of |z| with which `next` grows, or NaN if it is no power. */
double algebra_degree(const struct ir *ir, struct number next);
