/* kernels/cpu/deep.h: deep zoom on the CPU. */
#pragma once
#include <stdbool.h>

#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"
#include "kernels/deep_tables.h"
#include "kernels/frame.h"

enum { DEEP_STATE_BYTES = 1200 << 10 };

/* What a kernel reads. All of it is borrowed until the block is complete. */
struct deep_tables {
    const struct frame_f64 *frame; /* places samples against the reference */
    const struct deep_guide *guide;
    const struct deep_point *points;
    const struct deep_segment *segments;
};

struct deep_kernel {
    /* As in struct method. */
    void (*begin)(void *state, const struct deep_tables *tables, const struct block *block);
    bool (*advance)(void *state, uint64_t *steps);
    /* As deep_trace(). */
    size_t (*trace)(const struct deep_tables *tables, uint32_t column, uint32_t row, size_t most,
                    double (*z)[2]);
};

DECLARE_VARIANTS(struct deep_kernel, deep_kernel, f64);
