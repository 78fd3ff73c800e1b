/* render/sensitivity.h: whether a view's orbits magnify rounding more than the step from one sample
 * to the next.
 *
 * Where c is the sample and is added at each step, both enter an orbit alike, and the spacing alone
 * says which precision will do. A Julia set's samples differ only at the start: wherever their
 * orbits draw together, the rounding of the Julia point and of each later step outgrows that
 * difference. A program may do anything. So a few samples of the uncropped view are tried. */
#pragma once
#include "render/plan.h"

/* Sets *sensitive if reals of this many bits might break the accuracy promise. The plan needs its
 * formula and frames, and a spacing that those reals resolve. It takes a few milliseconds at most,
 * and gives the same answer on every host. */
MUST_USE enum status sensitivity_probe(const struct plan *plan, unsigned real_bits, bool *sensitive,
                                       struct error *err);
