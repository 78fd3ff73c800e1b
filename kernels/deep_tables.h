/* kernels/deep_tables.h: a view's references as deep kernels read them, laid out alike in C and
 * OpenCL C. docs/deep-zoom.md explains the method.
 *
 * A real with an exponent beside it stands for value * 2^exponent. The exponent is 0 unless the
 * number is beyond 2^-960 or 2^960 (2^-120 or 2^120 in f32), where the real stays at that bound. So
 * code that has no use for such numbers reads the real alone, and sees something negligible or
 * something huge. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

/* Tables are built in f64, and rounded for the f32 kernels. */
#if REAL_BITS == 32
typedef float deep_real;
typedef uint32_t deep_count;
#else
typedef double deep_real;
typedef uint64_t deep_count;
#endif

enum {
    DEEP_MAX_LEVELS = 64,
    DEEP_TERMS = 3,
    DEEP_RUN = 8,          /* steps from one test to the next, where that is safe */
    DEEP_SEGMENT_COST = 8, /* in plain steps */
    DEEP_EXTENDED_COST = 32,
    DEEP_ZERO_EXPONENT = -(1 << 29), /* so that 0 never swamps what is added to it */
    /* The reals that a device keeps of a sample between launches, and those that it adds for the
     * derivative. */
    DEEP_STATE_REALS = 12,
    DEEP_DERIVATIVE_REALS = 8,
};

/* One Z of a reference orbit. */
#define DEEP_POINT_FIELDS(T)                                       \
    T x, y;                                                        \
    int32_t x_exponent, y_exponent;                                \
    float gap; /* radius^2 - |Z|^2, which rounding Z would lose */ \
    int32_t gap_exponent;

struct deep_point {
    DEEP_POINT_FIELDS(deep_real)
};

/* A bilinear approximation: the steps from point `start` to point `end`, taken as one. The first is
 * exact: it gives w = f(Z + d) - f(Z). With t = w / radius, if |t| < bound then none of them
 * escapes, and they end at
 *     d = w (terms[0] + terms[1] t + terms[2] t^2 + ...) + B dc,
 * where the first part's y is multiplied by `mirror`. */
#define DEEP_SEGMENT_FIELDS(T)                                     \
    T terms[DEEP_TERMS + 1][2]; /* complex */                      \
    T b[4];                     /* row by row */                   \
    T inverse_radius;                                              \
    float bound;                                                   \
    float mirror; /* 1 or -1 */                                    \
    float ratio;  /* bounds the terms, for whoever builds on it */ \
    int32_t terms_exponent, b_exponent, radius_exponent;           \
    uint32_t start, end;                                           \
    uint32_t finer; /* the position in the next level that has the same start */

struct deep_segment {
    DEEP_SEGMENT_FIELDS(deep_real)
};

/* One way through a reference. Its positions are segments or, in the finest level, points. */
struct deep_level {
    uint32_t first, end; /* positions */
    uint32_t plain;      /* 1 if they are points */
    uint32_t rebase;     /* the level in which a rebased sample goes on */
    uint32_t settles;    /* 1 where a sample that passes all its segments can never escape */
};

/* How to iterate with no reference. */
#define DEEP_LOOP_FIELDS(T, COUNT)                                        \
    T radius2;                                                            \
    T tolerance; /* the relative distance at which a return is a cycle */ \
    T unit;      /* what each step adds to the derivative */              \
    COUNT limit;                                                          \
    uint32_t run; /* DEEP_RUN, or 1 where an orbit that has escaped might come back */

struct deep_loop {
    DEEP_LOOP_FIELDS(deep_real, deep_count)
};

/* Near a minibrot u = A z makes each whole period one step of u^2 + k. */
#define DEEP_MINIBROT_FIELDS(T, LOOP)                \
    LOOP loop;                                       \
    T k[2];     /* at the reference */               \
    T slope[2]; /* of k against a sample's offset */ \
    T back[2];  /* 1 / A */                          \
    int32_t back_exponent;                           \
    uint32_t period; /* 0 if there is no such minibrot */

struct deep_minibrot {
    DEEP_MINIBROT_FIELDS(deep_real, struct deep_loop)
};

/* The levels are each reference's from coarse to fine: those of a Julia set's centre, then the
 * critical ones. */
#define DEEP_PARAMS_FIELDS(T, LOOP, MINIBROT)                                         \
    LOOP loop;                                                                        \
    MINIBROT minibrot;                                                                \
    T c_re, c_im;     /* the reference's c, rounded */                                \
    T extended_below; /* from this |d|, a real's own exponent is enough */            \
    T direct_above;   /* from this |d|, a sample needs no reference */                \
    int32_t exponent; /* of the unit in which offsets from the reference are given */ \
    uint32_t origin;  /* the point at which the critical orbit starts */              \
    uint32_t starts_extended, julia, near_axis, shortcuts; /* each 0 or 1 */          \
    uint32_t level_count;                                                             \
    struct deep_level levels[DEEP_MAX_LEVELS];

struct deep_params {
    DEEP_PARAMS_FIELDS(deep_real, struct deep_loop, struct deep_minibrot)
};
