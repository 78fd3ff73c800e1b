/* render/deep/stages.h: joins an orbit's steps into segments, and those into longer ones, until one
 * segment is the whole orbit. */
#pragma once
#include "render/deep/orbit.h"

enum { DEPTH_LEVELS = 256 };

struct stages {
    bool complete;
    /* From fine to coarse, with `first`, `end` and `plain` set. The first is the orbit's points. */
    struct deep_stage list[DEEP_MAX_STAGES / 2];
    uint32_t count;

    /* The rest is its own. */
    const struct site *site;
    double error;                  /* the relative error allowed in taking steps as linear */
    double bend;                   /* the most that a series may have */
    uint32_t deeper[DEPTH_LEVELS]; /* how many points are at each depth or a greater one */
    bool surveyed;
    uint32_t next;      /* position in the last stage of the list */
    uint32_t first;     /* segment of the stage under way */
    unsigned threshold; /* the depth of point at which its segments end */
};

/* The orbit is finished. Holds nothing that needs freeing. */
void stages_init(struct stages *stages, const struct site *site, const struct orbit *orbit);

/* Works for a fraction of a millisecond. After a failure it may be called again. */
MUST_USE enum status stages_advance(struct stages *stages, struct tables *tables,
                                    struct error *err);

/* Finds out whether a periodic critical orbit belongs to a minibrot whose periods are single
 * steps. If so it fills *minibrot, all but the limit and tolerance of its rule. */
void stages_find_minibrot(const struct stages *stages, const struct tables *tables,
                          struct deep_minibrot *minibrot);
