/* render/deep/settling.h: whether an orbit is falling into a cycle, and what follows for the
 * samples near it from how slowly it does so. */
#pragma once
#include "render/deep/extended.h"

/* Zeroed, it has seen no point. */
struct settling {
    double error_gain; /* how much further than c an error in every step would move the orbit */
    uint32_t age;      /* steps since it was nearest to a critical point */

    /* The rest is its own. */
    bool begun;
    struct ext nearest;
    struct ext multiplier; /* the size of the derivative since then */
};

/* Takes in a point at this distance from a critical point, whose step stretches by so much. Returns
 * whether the orbit has settled. */
bool settling_follow(struct settling *settling, struct ext distance, struct ext stretch);

/* The relative distance within which an orbit that returns cannot escape before the limit. */
double cycle_tolerance(double limit);
