/* kernels/cpu/block.h: the samples that a CPU kernel works on, and where it leaves their results.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "kernels/channels.h"

enum {
    BLOCK_MAX_SAMPLES = 16384, /* width * height */
    BLOCK_ALIGN = 16,          /* a multiple of every vector's lanes */
};

/* The results of a rectangle of samples. Sample (i, j) is element j * stride + i of each plane. */
struct planes {
    uint32_t *count;
    float *channels[CHANNEL_COUNT]; /* NULL where not wanted */
    uint32_t stride;
};

/* The whole count of an element. */
static inline uint64_t planes_count(const struct planes *planes, size_t at)
{
    const float *laps = planes->channels[CHANNEL_LAPS];
    return planes->count[at] + (laps ? (uint64_t)laps[at] << LAP_BITS : 0);
}

/* A sum of long counts can pass 64 bits. It then stays at the greatest value. */
static inline uint64_t add_counts(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

struct block {
    uint32_t column, row; /* of the first sample, in the uncropped picture */
    uint32_t width, height;
    /* If not NULL, the block is a list: these give each element's column and row instead, in
     * LIST_UNITS. Its width is then its stride. */
    const int32_t *columns, *rows;

    unsigned channels; /* the set that is wanted, which is known before the planes are */
    /* The stride is a multiple of BLOCK_ALIGN. A kernel may write anything to a row's padding. */
    struct planes out;
};
