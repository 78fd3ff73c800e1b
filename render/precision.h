/* render/precision.h: which arithmetic a picture needs, and its frame in that arithmetic. */
#pragma once
#include "render/plan.h"

/* The cheapest precision that tells the samples apart. A coarser one is exhausted. */
enum precision precision_resolving(const struct geometry *geometry, bool builtin_julia);

/* The cheapest precision that keeps the accuracy promise. */
enum precision precision_needed(const struct geometry *geometry, bool builtin_julia);

/* Fills plan->f32 and plan->f64 from its resolved view, geometry and formula. */
void frames_init(struct plan *plan, bool shortcuts);
