/* render/find/shape.h: a miniature set's size, angle and skew.
 *
 * Near the origin the first step is a power of some order m, g(z) + B c, and the rest of a period
 * is a matrix L. Scaled by |L|^(m / (m - 1)), a whole period is then one step of the same kind. */
#pragma once
#include "render/find/finder.h"

/* The derivatives of one period at the nucleus. */
struct cycle {
    struct ext_matrix by_c;        /* of where it ends, against the origin */
    struct ext_matrix origin_by_c; /* how the origin itself moves */
    struct ext_matrix later;       /* L: by z, of all its steps but the first */
};

struct shape {
    /* From an offset in the whole set's plane to the same offset in this one's. */
    struct ext_matrix frame;
    double radius; /* of the whole set, about its own nucleus */
};

/* The order m of the origin at this c. */
unsigned shape_order(struct finder *finder, const struct precise *c, const struct precise *origin);

/* All of the frame but its angle and B. False for the whole set itself, whose later steps, if it
 * has any, are at critical points too. */
bool shape_rough_frame(const struct cycle *cycle, unsigned order, struct ext_matrix *frame);

/* Roughly how wide the set is, the narrow way; at most 1. */
struct ext shape_least_size(const struct cycle *cycle, unsigned order);

struct shape shape_measure(struct finder *finder, const struct precise *c,
                           const struct precise *origin, const struct cycle *cycle);

/* The square root of how much it scales areas by. */
struct ext mean_stretch(struct ext_matrix m);

/* a is not negative, and 0 stays 0. The power is from -2 to 2. */
struct ext ext_power(struct ext a, double power);
