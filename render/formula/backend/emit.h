/* render/formula/backend/emit.h: from the IR to OpenCL C, of which no character comes from the
 * user. */
#pragma once
#include "render/formula/ir/ir.h"

enum purpose {
    PURPOSE_FORMULA, /* from an orbit's state to the next */
    PURPOSE_START,   /* the first state */
    PURPOSE_COLOUR,
    PURPOSE_TRACE, /* a formula that gives each `let` as well */
};

/* The function that the purpose's kernel calls, valid in either precision. The caller frees it;
 * NULL if memory ran out. `parts` is the set that the results of a state are. */
char *emit_opencl(const struct ir_slice *slice, enum purpose purpose, unsigned parts);
