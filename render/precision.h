/* render/precision.h: which arithmetic a picture needs, and its frame in that arithmetic. */
#pragma once
#include "render/plan.h"

/* log2 of the finest sample spacing at which f64 keeps the accuracy promise. */
enum { FINEST_RIGHT_F64 = -40 };

/* Whether it tells the samples apart. One that does not is exhausted. */
bool precision_resolves(const struct plan *plan, enum precision precision);

/* The cheapest precision that keeps the accuracy promise, if the formula has it.
 * The plan needs its frames. */
MUST_USE enum status precision_needed(const struct plan *plan, enum precision *out,
                                      struct error *err);

/* The highest limit to which it can count. */
uint64_t precision_most_iterations(enum precision precision);

/* What auto takes in place of that, by the view's default precision and its math. */
enum precision precision_preferred(const struct plan *plan, enum precision needed);

/* Fills plan->f32 and plan->f64 from its resolved view, geometry and formula. */
void frames_init(struct plan *plan, bool shortcuts);

/* Changes their limit alone. */
void frames_set_limit(struct plan *plan, uint64_t limit);
