/* render/formula/emit.h: from the IR to OpenCL C, of which no character comes from the user. */
#pragma once
#include "render/formula/ir.h"
#include "render/formula/program.h"

/* The function that the purpose's kernel calls, valid in either precision. The caller frees it;
 * NULL if memory ran out. */
char *emit_opencl(const struct ir_slice *slice, enum purpose purpose);
