/* kernels/cpu/block.h: a rectangle of samples, and where a CPU kernel leaves their results. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_MAX_SAMPLES = 16384, /* width * height */
    BLOCK_ALIGN = 16,          /* a multiple of every vector's lanes */
};

struct block {
    uint32_t column, row; /* of the first sample, in the uncropped picture */
    uint32_t width, height;
    /* Samples of the picture from one of the block's to the next, across and down. Above 1 only
     * in the probe that estimates a picture's work, whose results reach no picture. */
    uint32_t column_pitch, row_pitch;

    /* Sample (i, j) is element j * stride + i. stride is a multiple of BLOCK_ALIGN, and a kernel
     * may write anything to the padding of a row. */
    uint32_t stride;
    uint32_t *count;
    /* z at the step that escaped, or NULL if not wanted. An unescaped sample has its last z if the
     * frame has no shortcuts, and anything otherwise. */
    float *x, *y;
};
