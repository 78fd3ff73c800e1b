/* kernels/cpu/ceiling.h: the step ceiling of one core: the bare step, with no test and no memory,
 * on enough independent vectors to keep every arithmetic unit busy. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/variant.h"

struct ceiling_kernel {
    /* Takes about this many steps, and returns a number that depends on them all. */
    double (*run)(uint64_t steps);
};

DECLARE_VARIANTS(struct ceiling_kernel, ceiling_kernel, f32);
DECLARE_VARIANTS(struct ceiling_kernel, ceiling_kernel, f64);
