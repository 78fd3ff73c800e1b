/* render/formula/backend/native.h: a polynomial step as x86-64 machine code.
 *
 * The interpreter stores every value that it computes, which takes longer than an addition or a
 * product does, and no set of fused operations covers every polynomial. This keeps them in
 * registers. It gives the interpreter's bytes, and the interpreter runs whatever it leaves. */
#pragma once
#include "kernels/cpu/deep_program.h"
#include "kernels/cpu/routine.h"

/* NULL if the step, the instruction set or the system does not allow it. The memory is never both
 * writable and executable. The caller owns the code until native_free(), which takes NULL too. */
struct native_step *native_compile(const struct routine *step, enum isa isa, unsigned real_bits);

/* The same for the routines of a deep form. One that it cannot compile is NULL. */
struct native_terms *native_compile_terms(const struct term_routine *routines, size_t count,
                                          enum isa isa);

void native_free(void *native);
