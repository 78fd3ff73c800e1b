/* kernels/deep_program_tables.h: a program's references as kernels read them, laid out alike in C
 * and OpenCL C. Exponents are as in kernels/deep_tables.h. docs/deep-zoom.md explains the method.
 */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_tables.h"
#endif

#define NO_SEGMENT 0xffffffffU

/* The reals that a device keeps of a sample between launches, without and with the derivative. */
enum { PROGRAM_STATE_REALS = 10, PROGRAM_DERIVATIVE_REALS = 8 };

struct table_number {
    double value;
    int32_t exponent, padding;
};

/* What becomes of the samples that get to a row, and do not end there. */
enum row_exit { EXIT_NONE, EXIT_REBASE, EXIT_DIRECT };

/* One Z of a reference, and the step from it. The first rows, one for each phase, have no Z: they
 * are the steps of samples that need no reference. */
struct program_row {
    struct deep_point point;
    struct table_number apart[2]; /* Z, less the nearest anchor */
    struct table_number quiet;    /* a sample within this of Z neither escapes nor rebases */
    uint32_t anchor, exit;
    uint32_t phase, steps;     /* the second counts from the reference's first row */
    uint32_t routine, numbers; /* the step, and the first of the numbers that it reads */
    uint32_t segment;          /* the longest that starts here */
    uint32_t padding;
};

/* A bilinear approximation. If |d| is below the radius, then the steps up to row `end` meet no
 * fold and no escape, and take d to A d + B dc. */
struct program_segment {
    double a[4], b[4]; /* row by row */
    struct table_number radius;
    int32_t a_exponent, b_exponent;
    uint32_t end;
    uint32_t finer; /* the next shorter that has the same start */
};

struct program_params {
    double c_re, c_im;    /* the reference's c, rounded */
    double direct_above;  /* from this |d|, a sample needs no reference */
    double held_within2;  /* but with |z|^2 below this, it rebases instead */
    double tolerance;     /* the relative distance at which a return is a cycle */
    int32_t exponent;     /* of the unit in which offsets from the reference are given */
    uint32_t period;      /* of the formula in n */
    uint32_t stride;      /* steps between looks for a cycle, with no reference; whole periods */
    uint32_t first_count; /* at row `period`, where samples begin: -1 if its step is the start */
};
