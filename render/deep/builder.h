/* render/deep/builder.h: the tables of a quadratic formula. */
#pragma once
#include "render/deep/tables.h"

/* As kernels/deep_tables.h lays them out, in the view's precision. */
struct table_contents {
    const void *params, *points, *blocks, *segments;
    size_t params_bytes, points_bytes, blocks_bytes, segments_bytes;
};

extern const struct builder quadratic_builder;
