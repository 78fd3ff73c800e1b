/* render/deep/bla.h: the bilinear approximation of a reference. Its steps are joined into segments,
 * and those into longer ones, level by level, until one segment is the whole reference, or all
 * that axis.h allows. */
#pragma once
#include "render/deep/axis.h"
#include "render/deep/reference.h"

enum { SMALLNESS_GRADES = 256 };

struct bla {
    bool complete;
    /* From fine to coarse, with `first`, `end` and `plain` set. The first is the points. */
    struct deep_level levels[DEEP_MAX_LEVELS / 2];
    uint32_t level_count;

    /* The rest is its own. */
    const struct deep_view *view;
    struct deep_points points;
    struct array *segments;
    double error;                       /* the relative error allowed in taking steps as linear */
    double ratio;                       /* the most that a series may have */
    uint32_t smaller[SMALLNESS_GRADES]; /* how many points are of each grade or a greater one */
    bool graded, near_axis;
    struct axis axis;
    uint32_t ratio_of_points; /* how many to a segment of the first level, about */
    uint32_t next;            /* position in the last of the levels */
    uint32_t first;           /* segment of the level under way */
    uint32_t filled;          /* segments that have more than their start, end and finer */
    unsigned threshold;       /* the grade of point at which its segments end */
};

/* The reference has ended. Its view, the table of points and the table to which segments are
 * appended are borrowed. Holds nothing that needs freeing. */
void bla_init(struct bla *bla, const struct reference *reference, struct deep_points points,
              struct array *segments);

/* Works for a fraction of a millisecond. After a failure it may be called again. */
MUST_USE enum status bla_advance(struct bla *bla, struct error *err);

/* Finds out whether a periodic critical reference belongs to a minibrot whose periods are single
 * steps. If so it fills *minibrot, all but the limit and tolerance of its loop. */
void bla_find_minibrot(const struct bla *bla, struct deep_minibrot *minibrot);
