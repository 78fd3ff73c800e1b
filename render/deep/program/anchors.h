/* render/deep/program/anchors.h: the points to which a program's samples rebase. Each has a
 * reference of its own, for the phase at which samples come to it.
 *
 * A sample's difference loses its precision only where the sample is much nearer a critical point
 * than the reference is. The start and 0 are anchors from the outset. Any other critical point
 * becomes one when a reference first comes near it. */
#pragma once
#include "render/deep/program/stepper.h"

enum {
    MOST_FOUND = 64,
    MAX_ANCHORS = 1 + MAX_PERIOD + MOST_FOUND,
};

/* Nearer than this to a critical point, a difference may lose bits that it needs. */
#define VERY_NEAR 0x1p-20

struct anchor {
    struct precise z;
    unsigned phase;
    bool wanted; /* some sample may rebase to it */
    bool checked;
};

struct anchors {
    /* 0 at each phase, then the start if it is not 0, and then those that were found. */
    struct anchor items[MAX_ANCHORS];
    unsigned count;

    /* The rest is its own. */
    const struct deep_form *form;
    struct precise c, trial;
    struct evaluator evaluator;
    long depth;
    unsigned searches, found;
};

struct nearest {
    unsigned anchor;
    struct ext apart[2], distance; /* of the point from it */
};

/* For orbits of this c whose samples are 2^-depth apart. Borrows the form. The anchors come zeroed,
 * and the caller clears them even after a failure. */
MUST_USE enum status anchors_init(struct anchors *anchors, const struct deep_form *form,
                                  const struct precise *c, long depth, struct error *err);
void anchors_clear(struct anchors *anchors);

/* Returns its index. */
unsigned anchors_add(struct anchors *anchors, const struct precise *z, unsigned phase);

struct nearest anchors_nearest(const struct anchors *anchors, const struct precise *z,
                               unsigned phase);

/* Adds the critical point that is within about `distance` of z, if there is a new one.
 * STATUS_INVALID: samples need it, and there is no room for it. */
MUST_USE enum status anchors_search(struct anchors *anchors, const struct precise *z,
                                    unsigned phase, struct ext distance, struct error *err);

/* For an anchor that samples come very near. STATUS_INVALID: the formula's terms cancel there
 * beyond the first order, which leaves differences no precision. */
MUST_USE enum status anchors_check(struct anchors *anchors, unsigned index, struct error *err);
