/* render/deep/axis.h: lets the burning ship skip steps beside its real axis.
 *
 * There Y is no larger than d, so no radius keeps a sample from the fold at y = 0. But each step
 * gives y = |2xy| + Im c, which is below 0 only if Im c is, and only until the orbit has magnified
 * y well past Im c. So those few steps are each a segment of their own, which is exact. Other
 * segments take y to be 0 or more throughout. If it was not, it stays below 0 to their end, where
 * the kernel sees it. */
#pragma once
#include "render/deep/view.h"

enum { AXIS_MOST_FOLDS = 256 };

/* Zeroed, it has seen no point. */
struct axis {
    struct ext gain;                 /* the derivative of y by Im c */
    uint32_t folds[AXIS_MOST_FOLDS]; /* the points at which y may be below 0, in order */
    uint32_t fold_count;
};

/* Whether the view is one of the burning ship that is so near the axis. */
bool axis_is_near(const struct deep_view *view);

/* Takes in the points of a reference in order, but for its first and last. */
void axis_follow(struct axis *axis, uint32_t index, const struct deep_point *point);

bool axis_may_fold(const struct axis *axis, uint32_t index);
