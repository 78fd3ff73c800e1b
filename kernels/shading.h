/* kernels/shading.h: what shaders need of a plan, laid out alike in C and OpenCL C. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

enum {
    PALETTE_BITS = 10,
    PALETTE_SIZE = 1 << PALETTE_BITS,
    PALETTE_INTERIOR = PALETTE_SIZE, /* the entry for unescaped samples */
    QUANTILES = 256,
    WHITE = (1 << 14) - 1, /* in linear light */
    FINE_STEPS = 1024,
};

/* Red, green and blue in linear light, each multiplied by alpha, and then alpha. All run from 0 to
 * WHITE. For an 8-bit picture a shader gives whole numbers, whose sums are exact. */
#ifdef __OPENCL_VERSION__
typedef float4 light;
#define PART_OF(value, index) (value).s##index
#else
typedef float light __attribute__((vector_size(16)));
#define PART_OF(value, index) (value)[index]
#endif

/* X(NAME, function of kernels/resolve.h, the type of a pixel) */
#define EACH_RESOLVE(X)                   \
    X(SRGB_8, resolve_srgb_8, uint32_t)   \
    X(SRGB_16, resolve_srgb_16, uint64_t) \
    X(LIGHT, resolve_light, light)

#define AS_RESOLVE(name, function, type) RESOLVE_##name,
enum resolve { EACH_RESOLVE(AS_RESOLVE) RESOLVE_COUNT };

/* What runs through the palette. */
enum palette_scale {
    PALETTE_LINEAR,
    PALETTE_SQRT,
    PALETTE_LOG,
    PALETTE_DISTANCE,
    PALETTE_HISTOGRAM
};

struct shading {
    /* How a sample finds its place in the palette. A full cycle is 2^32 phase units. */
    uint32_t scale;
    uint32_t phase_offset;
    uint32_t phase_per_count;
    float cycles_per_unit;     /* of the scale */
    float cycles_per_doubling; /* of the smooth count */
    float log_log_radius2;     /* log2(log2(radius^2)) */
    float degree_scale;        /* 1 / log2(the degree of the formula) */
    uint32_t first_count;      /* from which the quantiles are measured: its low bits */
    float rough_first_count;

    uint32_t fine;         /* 1 for a 16-bit picture, whose colours are not rounded to 8 */
    uint32_t own_interior; /* 1 if a colour program colours unescaped samples too */

    float outline;          /* 1 / its width in pixels, or 0 */
    float relief;           /* its strength, or 0 */
    float light_x, light_y; /* the direction that the light comes from */
};

struct palette {
    light lights[PALETTE_SIZE + 1];
    uint32_t colours[PALETTE_SIZE + 1]; /* sRGB: their bytes in memory are R, G, B and A */
    uint32_t quantiles[QUANTILES + 1];  /* of the smooth counts, as the bits of an f32 */
};

/* sRGB and linear light, by table. */
struct gamma {
    uint32_t to_linear[256];
    uint32_t to_fine_linear[FINE_STEPS + 2]; /* in 256ths */
    uint32_t to_fine_srgb[WHITE + 2];        /* of 65535, in 16ths */
    unsigned char to_srgb[WHITE + 1];
};
