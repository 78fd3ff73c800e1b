/* kernels/cpu/deep.h: deep zoom on the CPU. */
#pragma once
#include <stdbool.h>

#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"

enum { DEEP_STATE_BYTES = 1280 << 10 };

/* What a kernel reads, in its own precision: a frame that places samples against the reference, and
 * the tables of kernels/deep_tables.h. All of it is borrowed until the block is complete. */
struct deep_inputs {
    const void *frame, *params, *points, *segments, *blocks;
};

/* As in struct method. */
struct deep_kernel {
    void (*begin)(void *state, const struct deep_inputs *inputs, const struct block *block);
    bool (*advance)(void *state, uint64_t *steps);
};
DECLARE_VARIANTS(struct deep_kernel, deep_kernel, f32);
DECLARE_VARIANTS(struct deep_kernel, deep_kernel, f64);

/* As deep_trace(). */
struct deep_trace_kernel {
    size_t (*trace)(const struct deep_inputs *inputs, uint32_t column, uint32_t row, size_t most,
                    double (*z)[2]);
};
DECLARE_VARIANTS(struct deep_trace_kernel, deep_trace_kernel, f32);
DECLARE_VARIANTS(struct deep_trace_kernel, deep_trace_kernel, f64);
