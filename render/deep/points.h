/* render/deep/points.h: the points of an orbit or of a view's references, as they are added.
 * kernels/deep_points.h says how they are compressed, and reads them. */
#pragma once
#include "kernels/deep_points.h"
#include "render/deep/array.h"

struct points {
    struct deep_points table; /* for reading, until the next change */
    uint32_t count;
    struct array kept, blocks;

    /* The rest is its own. */
    bool compresses;
    struct deep_point last; /* as it is read back */
};

/* `formula` has all but its two tables set. Without `compresses`, `kept` holds every point. */
void points_init(struct points *points, struct deep_points formula, bool compresses);
void points_clear(struct points *points);
size_t points_bytes(const struct points *points);

/* Fails as array_append() does, and the points are then as they were. */
MUST_USE enum status points_append(struct points *points, const struct deep_point *point,
                                   struct error *err);

/* Makes them the first `count`, at least 1, of those in the two arrays, which the caller may have
 * added to. */
void points_set_count(struct points *points, uint32_t count);
