/* render/find/nucleus.h: Newton's method for a miniature set's nucleus. */
#pragma once
#include "render/find/shape.h"

struct nucleus {
    uint32_t period;
    struct precise c, origin;
    long depth; /* c is right to about 2^-this */
    struct cycle cycle;
    struct ext least_size; /* as shape_least_size() */
    bool is_bulb;          /* it grows on the set of a lower period, and has no cusp */
};

/* Both points start at 0. */
void nucleus_init(struct nucleus *nucleus);
void nucleus_swap(struct nucleus *a, struct nucleus *b);
void nucleus_clear(struct nucleus *nucleus);

/* Moves c to a nucleus of that period, or of one that divides it, and fills in the rest. *found is
 * false if it leads to none that the view shows. STATUS_TOO_LARGE: the set is too small. */
MUST_USE enum status nucleus_refine(struct finder *finder, struct nucleus *nucleus, bool *found,
                                    struct error *err);
