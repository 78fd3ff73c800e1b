/* render/formula/ir/arithmetic.h: builds arithmetic in the IR from the fewest operations. */
#pragma once
#include "kernels/frame.h"
#include "render/formula/ir/ir.h"

ref apply_1(struct ir *ir, enum operation operation, ref a);
ref apply_2(struct ir *ir, enum operation operation, ref a, ref b);
struct number apply_complex(struct ir *ir, enum operation operation, struct number a);

ref build_select(struct ir *ir, ref condition, ref a, ref b);

/* These take reals as well, whose imaginary part is ABSENT, and give a real from reals. */
struct number build_negation(struct ir *ir, struct number a);
struct number build_conjugate(struct ir *ir, struct number a);
struct number build_sum(struct ir *ir, struct number a, struct number b);
struct number build_difference(struct ir *ir, struct number a, struct number b);
struct number build_product(struct ir *ir, struct number a, struct number b);
struct number build_quotient(struct ir *ir, struct number a, struct number b);
struct number build_power(struct ir *ir, struct number base, struct number exponent, bool real);

/* fold(z)^2 + c: to the bit what kernels/step.h computes. */
struct number build_quadratic(struct ir *ir, unsigned folds);
