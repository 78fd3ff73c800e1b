/* render/formula/deep/translate.h: from the IR to terms. */
#pragma once
#include "render/error.h"
#include "render/formula/deep/graph.h"
#include "render/formula/ir/ir.h"

/* Adds the slice's two results at step n to the graph, with the pairs of terms that start at `z`
 * and `c` for its inputs. STATUS_INVALID: it is no polynomial with folds, and err says why. */
MUST_USE enum status translate(const struct ir_slice *slice, unsigned n, term z, term c,
                               struct graph *graph, struct terms *out, struct error *err);
