/* render/formula/backend/schedule.h: from the IR to a routine for the CPU. */
#pragma once
#include "kernels/cpu/routine.h"
#include "render/formula/ir/ir.h"
#include "render/formula/syntax/lexer.h"

/* With `repeats` it is the step of a struct orbit_code.
 * *routine comes zeroed. The caller frees its arrays, even after a failure. */
MUST_USE enum status schedule(const struct ir_slice *slice, bool repeats, struct blame blame,
                              struct routine *routine);
