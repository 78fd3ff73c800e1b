/* render/deep/reference.h: builds all that deep kernels read for a site, a little at a time. */
#pragma once
#include "render/deep/stages.h"

struct reference {
    struct site site;
    bool complete;
    struct deep_guide guide; /* once complete */
    struct tables tables;

    /* The rest is its own. */
    struct orbit centre; /* only for a Julia set away from its critical point */
    struct orbit critical;
    struct orbit *current;
    struct stages stages; /* of the current orbit, once that has ended */
    uint32_t stage_count; /* in the guide so far */
};

/* Takes over the site. The reference must stay where it is until reference_clear(). */
void reference_init(struct reference *reference, const struct site *site);
void reference_clear(struct reference *reference);

/* Works for about a millisecond at most. After a failure it may be called again.
 * STATUS_TOO_LARGE: the orbits pass TABLES_MAX_POINTS. */
MUST_USE enum status reference_advance(struct reference *reference, struct error *err);

/* A guess, from 0 to 1, which may fall as well as rise. */
double reference_progress(const struct reference *reference);
