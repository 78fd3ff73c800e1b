/* render/deep/builder.h: the tables of a quadratic formula. */
#pragma once
#include "render/deep/tables.h"

struct table_contents {
    const struct deep_params *params;
    const struct deep_point *points;
    const struct deep_segment *segments;
    size_t params_bytes, points_bytes, segments_bytes;
};

extern const struct builder quadratic_builder;
