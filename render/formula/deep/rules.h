/* render/formula/deep/rules.h: what is derived from terms, rule by rule. Each function adds terms
 * to the graph. A "step" is a pair of terms computed from Z and C. */
#pragma once
#include "render/formula/deep/graph.h"

/* How much the value changes for these changes of two pairs of inputs, to first order. */
struct change {
    term inputs; /* the first of a pair */
    struct terms by;
};
struct terms derivative_of(struct graph *graph, struct terms value, struct change first,
                           struct change second);

/* f(Z + d, C + dc) - f(Z, C), in a form in which f(Z, C) does not cancel. */
struct terms difference_of(struct graph *graph, struct terms step);

/* The same less its linear part. */
struct terms remainder_of(struct graph *graph, struct terms step);

struct growth {
    double degree; /* no power of the pair of inputs is higher */
    double lowest; /* and none is lower */
    /* Whether the linear parts of its terms may cancel, as in z^3 - z at a critical point. */
    bool cancels;
};
struct growth growth_of(const struct graph *graph, struct terms step, term inputs);
