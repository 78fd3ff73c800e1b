/* render/deep/deep.h: the built-in formulas at any depth. docs/deep-zoom.md explains how. */
#pragma once
#include "render/method.h"

extern const struct method deep_method;

/* z after each of a sample's first steps, for a prepared deep plan. Stops after the step that
 * escapes, at the limit, or at `most`. Returns how many it wrote. It skips no step, so a sample
 * whose count is sensitive to the least error may end otherwise than in the picture. */
size_t deep_trace(const struct plan *plan, uint32_t column, uint32_t row, size_t most,
                  double (*z)[2]);
