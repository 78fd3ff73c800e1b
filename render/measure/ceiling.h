/* render/measure/ceiling.h: an engine's step ceiling, which is its rate on the bare step z^2 + c,
 * with no test, no memory and no transfer. */
#pragma once
#include "render/engine.h"

/* Measures it in the plan's number type, in about a quarter of a second, after waiting for a
 * device's programs. The engine should be idle.
 * STATUS_UNSUPPORTED: it cannot do the plan's arithmetic. */
MUST_USE enum status step_ceiling(struct engine *engine, const struct plan *plan,
                                  double *steps_per_ms, struct error *err);
