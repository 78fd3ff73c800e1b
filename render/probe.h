/* render/probe.h: settles what a plan cannot know without a look at its picture: the limit for
 * iterations=auto, and the quantiles for palette_scale=histogram. It iterates a few samples that
 * are spread over the uncropped picture, always on the pool's kernels, so its answer depends on the
 * view alone. */
#pragma once
#include "render/engine.h"

struct probe;

/* For a plan that is `provisional`. The engine outlives *out. With `reuse` the answer may be one
 * that was found lately for the same samples. */
MUST_USE enum status probe_create(struct plan *plan, struct engine *cpu, bool reuse,
                                  struct probe **out, struct error *err);

/* Works for about budget_us, and sets *progress to that of the preparation that it waits for.
 * STATUS_OK: the caller owns a reference to *settled, which may be the plan itself. STATUS_AGAIN
 * and STATUS_WAIT are as in a method's prepare(). */
MUST_USE enum status probe_advance(struct probe *probe, uint32_t budget_us, double *progress,
                                   struct plan **settled, struct error *err);

/* Destroying NULL does nothing. */
void probe_destroy(struct probe *probe);
