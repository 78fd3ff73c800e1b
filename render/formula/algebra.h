/* render/formula/algebra.h: what a formula is, as mathematics. */
#pragma once
#include "kernels/frame.h"
#include "render/formula/ir.h"

/* The built-in formula that `next` equals in exact arithmetic, or FORMULA_PROGRAM. */
enum formula algebra_identify(const struct ir *ir, struct number next);

/* The power of |z| with which `next` grows, or NaN if it is no power. */
double algebra_degree(const struct ir *ir, struct number next);
