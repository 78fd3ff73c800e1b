/* tests/bench/baselines/loops.h: what the shallow kernels are measured against. The loops are the
 * ones that people write, for the Mandelbrot set, with the kernels' compiler and flags. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/variant.h"
#include "kernels/frame.h"

struct loops {
    /* Both fill frame->columns by frame->rows counts. The width is a multiple of 16. */
    void (*textbook)(const struct frame_f64 *frame, uint32_t *counts);
    void (*one_vector)(const struct frame_f64 *frame, uint32_t *counts);
};

DECLARE_VARIANTS(struct loops, loops, f32);
DECLARE_VARIANTS(struct loops, loops, f64);
