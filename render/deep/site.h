/* render/deep/site.h: where a plan's reference orbit starts, and all else that decides its tables.
 */
#pragma once
#include "render/deep/wide.h"
#include "render/plan.h"

struct site {
    enum formula formula;
    bool julia, shortcuts;
    uint32_t limit;
    double escape_radius;
    mpfr_t c_re, c_im;
    mpfr_t z_re, z_im;   /* the first Z: 0, unless it is a Julia set's centre */
    struct wide spacing; /* between samples */
    struct wide reach;   /* no sample is further from the reference */
};

/* Also fills *placement, which gives each sample's offset from the reference in units of
 * 2^site_exponent(). site_clear() frees what the site holds. */
void site_init(struct site *site, const struct plan *plan, struct frame_f64 *placement);
void site_clear(struct site *site);

bool site_equal(const struct site *a, const struct site *b);

int32_t site_exponent(const struct site *site);

/* Tiles whose samples are about 2^exponent apart share the reference at the middle of a square this
 * many tiles across. */
unsigned site_tiles(long exponent);

/* How many samples the reach is, which is how much an error in a difference is magnified. */
double site_samples(const struct site *site);
