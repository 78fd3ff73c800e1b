/* kernels/frame.h: the numbers that kernels need of a plan, laid out alike in C and OpenCL C. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

/* What a quadratic formula does to z before it squares it and adds c. Kernels are specialised for
 * each. Without a fold the formula is complex differentiable. */
enum {
    FOLD_NONE = 0,
    FOLD_ABS = 1 << 0,       /* takes the absolute value of each part */
    FOLD_CONJUGATE = 1 << 1, /* negates the imaginary part */
};

/* X(NAME, function of kernels/sampler.h): the ways to place samples other than on the grid. */
#define OTHER_SAMPLERS(X) X(JITTER, jittered_offset) X(EXPONENTIAL, exponential_offset)

#define AS_SAMPLER(name, function) SAMPLER_##name,
enum sampler { SAMPLER_GRID, OTHER_SAMPLERS(AS_SAMPLER) };

enum { LIST_UNITS = 8 }; /* a list of samples gives columns and rows in eighths */

/* On the grid, sample (column, row) of the uncropped picture has the integer coordinates
 *     u = 2 column + 1 - columns,  v = rows - 2 row - 1
 * in half sample spacings from the centre, and lies at
 *     (re + re_low + u re_u + v re_v) + i (im + im_low + u im_u + v im_v). */
#define FRAME_FIELDS(T)                                                                           \
    T re, re_low, re_u, re_v;                                                                     \
    T im, im_low, im_u, im_v;                                                                     \
    T pixel; /* its side, in units of u and v */                                                  \
    /* An exponential map: its outer radius in those units, and how far in each row is from that. \
     */                                                                                           \
    T radius, first_halvings, halvings_per_row, turns_per_column;                                 \
    T julia_re, julia_im;                                                                         \
    T degree;          /* of the power as which z grows, or 0 */                                  \
    T radius2;         /* the escape radius, squared */                                           \
    T safe_c2;         /* up to this |c|^2 a built-in orbit that escapes never returns */         \
    T cycle_tolerance; /* an orbit that returns this near has cycled: 0 in strict math */         \
    int32_t columns, rows;                                                                        \
    uint32_t limit, limit_laps; /* as kernels/channels.h splits a count */                        \
    uint32_t folds;                                                                               \
    uint32_t julia, shortcuts;                                                                    \
    uint32_t sampler;

struct frame_f32 {
    FRAME_FIELDS(float)
};

#if !defined(__OPENCL_VERSION__) || REAL_BITS == 64
struct frame_f64 {
    FRAME_FIELDS(double)
};
#endif

#if REAL_BITS == 64
typedef struct frame_f64 frame_t;
#elif REAL_BITS == 32
typedef struct frame_f32 frame_t;
#endif
