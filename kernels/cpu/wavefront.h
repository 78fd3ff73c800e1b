/* kernels/cpu/wavefront.h: counts for a block of a built-in formula, in f32 or f64. */
#pragma once
#include <stdbool.h>

#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"

enum { WAVEFRONT_STATE_BYTES = 24576 }; /* aligned to 64 */

struct wavefront_kernel {
    /* frame is the struct frame_f32 or frame_f64 of the variant's precision. */
    void (*begin)(void *state, const void *frame, const struct block *block);

    /* Does a bounded amount of work, and adds its steps to *steps. True once the block is done. */
    bool (*advance)(void *state, uint64_t *steps);
};

DECLARE_VARIANTS(struct wavefront_kernel, wavefront_kernel, f32);
DECLARE_VARIANTS(struct wavefront_kernel, wavefront_kernel, f64);

/* These give the gradient too. */
DECLARE_VARIANTS(struct wavefront_kernel, derivative_wavefront_kernel, f32);
DECLARE_VARIANTS(struct wavefront_kernel, derivative_wavefront_kernel, f64);
