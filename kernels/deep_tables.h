/* kernels/deep_tables.h: a reference orbit as deep kernels read it, laid out alike in C and OpenCL
 * C. docs/deep-zoom.md explains the method.
 *
 * A double with an exponent beside it stands for value * 2^exponent. The exponent is 0 unless the
 * number is beyond 2^-960 or 2^960, where the double stays at that bound. So code that has no use
 * for such numbers reads the double alone, and sees something negligible or something huge. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

enum {
    DEEP_MAX_STAGES = 64,
    DEEP_TERMS = 3,
    DEEP_RUN = 8,          /* steps from one test to the next, where that is safe */
    DEEP_SEGMENT_COST = 8, /* in plain steps */
    DEEP_WIDE_COST = 32,
    DEEP_STATE_REALS = 9,            /* that a device keeps of a sample between launches */
    DEEP_ZERO_EXPONENT = -(1 << 29), /* so that 0 never swamps what is added to it */
};

/* One Z of a reference orbit. */
struct deep_point {
    double x, y;
    int32_t x_exponent, y_exponent;
    float gap; /* radius^2 - |Z|^2, which rounding Z would lose */
    int32_t gap_exponent;
};

/* The steps from point `start` to point `end`, taken as one. The first is exact: it gives
 * w = f(Z + d) - f(Z). With t = risk * w, if |t| < bound then none of them escapes, and they end at
 *     d = w (terms[0] + terms[1] t + terms[2] t^2 + ...) + B dc,
 * where the first part's y is multiplied by `mirror`. */
struct deep_segment {
    double terms[DEEP_TERMS + 1][2]; /* complex */
    double b[4];                     /* row by row */
    double risk;
    float bound;
    float mirror; /* 1 or -1 */
    float bend;   /* bounds the terms, for whoever builds on it; kernels have no need of it */
    int32_t terms_exponent, b_exponent, risk_exponent;
    uint32_t start, end;
    uint32_t finer; /* the position in the next stage that has the same start */
};

/* One way through an orbit. Its positions are segments or, in an orbit's last stage, points. */
struct deep_stage {
    uint32_t first, end; /* positions */
    uint32_t plain;      /* 1 if they are points */
    uint32_t restart;    /* the stage in which a rebased sample goes on */
    uint32_t limit;      /* of counts; 0 where passing a segment proves that there is no escape */
};

/* How to iterate z^2 + c with no reference. */
struct deep_rule {
    double radius2;
    double tolerance; /* the relative distance at which a return is a cycle */
    uint32_t limit;
    uint32_t run; /* DEEP_RUN, or 1 where an orbit that has escaped might come back */
};

/* Near a minibrot u = A z makes each whole period one step of u^2 + k. */
struct deep_minibrot {
    struct deep_rule rule;
    double k[2];     /* at the reference */
    double slope[2]; /* of k against a sample's offset */
    double back[2];  /* 1 / A */
    int32_t back_exponent;
    uint32_t period; /* 0 if there is no such minibrot */
};

struct deep_guide {
    struct deep_rule rule;
    struct deep_minibrot minibrot;
    double c_re, c_im;   /* the reference's c, rounded */
    double narrow_above; /* from this |d|, f64's own exponent is enough */
    double direct_above; /* from this |d|, f64 needs no reference */
    int32_t exponent;    /* of the unit in which offsets from the reference are given */
    uint32_t wide;       /* 1 if samples start with extended exponents */
    uint32_t origin;     /* the point at which the critical orbit starts */
    /* Each orbit's from coarse to fine: that of a Julia set's centre, then the critical one. */
    struct deep_stage stages[DEEP_MAX_STAGES];
};
