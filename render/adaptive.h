/* render/adaptive.h: samples=auto, on any engine. */
#pragma once
#include "render/engine.h"

/* What starts, advances and finishes the tasks of a plan: the engine's own functions, or ones that
 * make each task of several of the engine's. Those cannot keep their samples. */
const struct engine_ops *task_ops(const struct engine *engine, const struct plan *plan,
                                  enum output output);

/* How much of an engine's task_samples a pixel takes. */
uint32_t task_samples_per_pixel(const struct plan *plan, enum output output);
