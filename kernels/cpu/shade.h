/* kernels/cpu/shade.h: from a block's results to its pixels. */
#pragma once
#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"
#include "kernels/frame.h"
#include "kernels/shading.h"

/* What a shader reads, and where it leaves each sample's colour, laid out like the block's planes.
 * One of `lights` and `pixels` is NULL. Where each sample is an opaque 8-bit pixel as it is, going
 * through linear light would change no byte, so it is spared. */
struct shade_call {
    const struct shading *shading;
    const struct palette *palette;
    const struct gamma *gamma;
    const struct block *block;
    light *lights;
    uint32_t *pixels;
};

struct shade_kernel {
    /* The counts' sum, with `limit` for each 0. */
    uint64_t (*total)(const struct block *block, uint64_t limit);

    /* Multiplies the gradients by sample_scale(). */
    void (*scale_gradients)(const struct frame_f32 *frame, const struct block *block);

    void (*palette)(const struct shade_call *call);

    /* Changes the lights that a shader has left. */
    void (*lighting)(const struct shade_call *call);

    /* Turns `side` rows of lights, `stride` apart, into one row of `width` pixels. */
    void (*resolve[RESOLVE_COUNT])(const struct gamma *gamma, const light *lights, size_t stride,
                                   uint32_t side, uint32_t width, void *pixels);
};

DECLARE_VARIANTS(struct shade_kernel, shade_kernel, f32);
