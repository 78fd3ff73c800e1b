/* render/deep/program/critical.h: finds a step's critical points, where its derivative is 0. */
#pragma once
#include "render/deep/program/evaluator.h"

/* Moves z to a critical point of the step at c, to within 2^-depth, and says whether it found one.
 * If not, z is left anywhere. The evaluator is all precise, and its values are lost. */
MUST_USE enum status critical_point_find(struct evaluator *evaluator, unsigned step,
                                         const struct precise *c, long depth, struct precise *z,
                                         bool *found, struct error *err);
