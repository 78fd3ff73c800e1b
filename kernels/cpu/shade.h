/* kernels/cpu/shade.h: from a block's counts to its pixels. */
#pragma once
#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"
#include "kernels/frame.h"

struct shade_kernel {
    /* The counts' sum, with `limit` for each 0. */
    uint64_t (*total)(const struct block *block, uint32_t limit);

    /* colours is laid out like block->count. */
    void (*colour)(const struct shading *shading, const uint32_t *palette,
                   const struct block *block, uint32_t *colours);

    /* Averages `side` rows of colours, `stride` apart, into one row of `width` pixels. */
    void (*average)(const struct gamma *gamma, const uint32_t *colours, size_t stride,
                    uint32_t side, uint32_t width, uint32_t *pixels);
};

DECLARE_VARIANTS(struct shade_kernel, shade_kernel, f32);
