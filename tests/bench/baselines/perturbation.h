/* tests/bench/baselines/perturbation.h: deep zoom as it is usually written. One sample at a time
 * follows a reference orbit in f64, rebases, and skips nothing. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/variant.h"

/* A square picture of the Mandelbrot set. */
struct perturbed_picture {
    double (*orbit)[2]; /* of its centre, from 0, to the escape or the limit */
    uint32_t orbit_steps;
    uint32_t side, limit;
    double spacing, radius2;
};

struct perturbation {
    /* Returns the sum of the counts, an unescaped sample counting as the limit. */
    uint64_t (*render)(const struct perturbed_picture *picture);
};

DECLARE_VARIANTS(struct perturbation, perturbation, f64);
