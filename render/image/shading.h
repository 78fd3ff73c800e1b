/* render/image/shading.h: the part of a plan that decides colours. */
#pragma once
#include "render/plan.h"

/* The view's palette_period, or its scale's own if that is auto. */
double shading_period(const struct view *view);

/* Sets the shader, the palette, the shading and the channels that they read, from the plan's view
 * and formula. Says whether the shader reads the last z of unescaped samples. */
MUST_USE enum status shading_init(struct plan *plan, bool *needs_last_z, struct error *err);
