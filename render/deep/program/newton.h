/* render/deep/program/newton.h: a step of Newton's method in the plane, in MPFR. */
#pragma once
#include "render/deep/program/evaluator.h"

/* A function's value at a point, and then at that point moved by a small h along each axis. */
enum { NEWTON_VALUES = 3 };

/* Sets *out to the point at which value k is wanted. h is 2^-depth. */
void newton_point(struct precise *out, const struct precise *point, unsigned k, long depth);

/* For a holomorphic function, sets the last value from the other two. */
void newton_turn(struct precise values[NEWTON_VALUES], long bits);

/* Sets *step to what the point must lose to make the function 0, with so many bits. The later
 * values are overwritten. False if the derivative is singular. */
bool newton_step(struct precise *step, struct precise values[NEWTON_VALUES], long depth, long bits);

/* Subtracts `times` steps from the point, which gains the precision for it. */
void newton_take(struct precise *point, const struct precise *step, unsigned times, long bits);

struct ext precise_size(const struct precise *point);
