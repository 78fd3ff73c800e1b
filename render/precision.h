/* render/precision.h: which arithmetic a picture needs, and its frame in that arithmetic. */
#pragma once
#include "render/plan.h"

/* The cheapest precision that tells the samples apart. A coarser one is exhausted. */
enum precision precision_resolving(const struct plan *plan);

/* The cheapest precision that keeps the accuracy promise, or else the best that the formula has.
 * The plan needs its frames. */
MUST_USE enum status precision_needed(const struct plan *plan, enum precision *out,
                                      struct error *err);

/* Fills plan->f32 and plan->f64 from its resolved view, geometry and formula. */
void frames_init(struct plan *plan, bool shortcuts);
