/* render/deep/program/bounds.h: how far a step is from linear, near the point at which an evaluator
 * last took it. */
#pragma once
#include "render/deep/program/evaluator.h"

struct step_bounds {
    struct ext remainder; /* the most that its linear part leaves out, while it crosses no fold */
    struct ext crossing;  /* the greatest share of its way to a fold that it may go */
};

/* Of one term. */
struct term_bounds {
    struct ext change, remainder;
};

/* For z and c that are within these distances. `scratch` has room for every term of the form,
 * and began zeroed. */
struct step_bounds bounds_of_step(const struct evaluator *evaluator, unsigned step, struct ext z,
                                  struct ext c, struct term_bounds *scratch);
