/* render/formula/deep/period.h: how a formula depends on n. */
#pragma once
#include "render/error.h"
#include "render/formula/ir/ir.h"

enum { MAX_PERIOD = 256 };

/* Finds the number of steps after which all that the slice takes from n repeats.
 * STATUS_INVALID: there is none, and err says why. */
MUST_USE enum status period_find(const struct ir_slice *slice, unsigned *period, struct error *err);

/* Whether a value is a constant, or depends on n alone. */
bool is_known_from_n(const struct value *value);

/* Sets each such value of the slice to what it is at step n. */
void evaluate_at_n(const struct ir_slice *slice, double n, double known[IR_MAX_VALUES]);
