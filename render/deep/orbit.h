/* render/deep/orbit.h: one orbit in MPFR, for as long as samples can make use of it. */
#pragma once
#include "render/deep/site.h"
#include "render/deep/tables.h"

enum orbit_end {
    ORBIT_UNFINISHED,
    ORBIT_PERIODIC, /* some sample is at 0 here, so all can start again from the critical point */
    ORBIT_SETTLED,  /* it is falling into an attracting cycle */
    ORBIT_ESCAPED,
    ORBIT_AT_LIMIT,
};

struct orbit {
    enum orbit_end end;
    uint32_t first, length;   /* its points are first to first + length */
    struct wide_matrix slope; /* the derivative of the last Z, across the picture */
    double noise;             /* how much further than c an error in every step would move it */
    bool grazes; /* some Z is so near the escape radius that f64 cannot tell the side */

    /* The rest is its own. */
    const struct site *site;
    bool critical;
    struct wide spacing, reach;
    mpfr_t x, y, c_re, c_im, sum, difference; /* of one precision, which is quickest */
    struct wide nearest;                      /* its approach to 0 */
    struct wide pull;                         /* the size of the derivative since then */
    uint32_t age;                             /* steps since then */
};

/* Starts the orbit of the site's first Z, which must not be 0. orbit_clear() frees it. */
void orbit_init_centre(struct orbit *orbit, const struct site *site);

/* Starts the orbit of 0. `centre` is the finished orbit that samples come from, if there is one. */
void orbit_init_critical(struct orbit *orbit, const struct site *site, const struct orbit *centre);

/* Does nothing to a zeroed orbit. */
void orbit_clear(struct orbit *orbit);

/* Adds points to the tables for a fraction of a millisecond, or one if that takes longer. After a
 * failure it may be called again. */
MUST_USE enum status orbit_advance(struct orbit *orbit, struct tables *tables, struct error *err);

/* A guess, from 0 to 1. */
double orbit_progress(const struct orbit *orbit);
