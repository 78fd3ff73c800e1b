/* kernels/deep_points.h: reads the points of a reference, for every engine and for the builder.
 *
 * A long reference is compressed. Past its first DEEP_WHOLE_POINTS, a point is left out if a step
 * in f64 from the point before comes close enough to it, and that step then stands for it. The
 * first of each block is kept, so none is far from a kept one. Tables in f32 keep every point. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdbool.h>

#include "kernels/deep_tables.h"
#include "kernels/frame.h"
#define GLOBAL
#define count_ones __builtin_popcount
#define leading_zeros __builtin_clz
#else
#define count_ones popcount
#define leading_zeros clz
#endif

enum { DEEP_WHOLE_POINTS = 1 << 22, DEEP_BLOCK_POINTS = 32 };

struct deep_block {
    uint32_t first; /* where its first point is among the kept ones */
    uint32_t kept;  /* a bit for each of its points, from the lowest */
};

struct deep_points {
    GLOBAL const struct deep_point *kept;
    GLOBAL const struct deep_block *blocks; /* from point DEEP_WHOLE_POINTS on */
    deep_real c_re, c_im, radius2;
    unsigned folds;
};

static inline struct deep_point points_predict(struct deep_points points, struct deep_point before)
{
    deep_real product = 2 * before.x * before.y;
    if (points.folds & FOLD_ABS ? product < 0 : points.folds & FOLD_CONJUGATE)
        product = -product;
    deep_real x = before.x * before.x - before.y * before.y + points.c_re;
    deep_real y = product + points.c_im;
    struct deep_point point = {x, y, 0, 0, (float)(points.radius2 - (x * x + y * y)), 0};
    return point;
}

/* Whether this point and all before it are kept, each at its own index. */
static inline bool points_are_whole(uint32_t index)
{
    return sizeof(deep_real) == sizeof(float) || index < DEEP_WHOLE_POINTS;
}

/* The last point that is kept, up to this one. */
struct kept_point {
    uint32_t place; /* among the kept ones */
    uint32_t steps; /* from there */
};

static inline struct kept_point points_find(struct deep_points points, uint32_t index)
{
    struct deep_block block = points.blocks[(index - DEEP_WHOLE_POINTS) / DEEP_BLOCK_POINTS];
    uint32_t so_far = block.kept << (DEEP_BLOCK_POINTS - 1 - index % DEEP_BLOCK_POINTS);
    struct kept_point found = {block.first + (uint32_t)count_ones(so_far) - 1,
                               (uint32_t)leading_zeros(so_far)};
    return found;
}

static inline struct deep_point points_at(struct deep_points points, uint32_t index)
{
    if (points_are_whole(index))
        return points.kept[index];
    struct kept_point found = points_find(points, index);
    struct deep_point point = points.kept[found.place];
    for (uint32_t step = 0; step < found.steps; step++)
        point = points_predict(points, point);
    return point;
}

/* The same, and quicker, given the point before. */
static inline struct deep_point points_next(struct deep_points points, uint32_t index,
                                            struct deep_point before)
{
    if (points_are_whole(index))
        return points.kept[index];
    struct kept_point found = points_find(points, index);
    return found.steps ? points_predict(points, before) : points.kept[found.place];
}
