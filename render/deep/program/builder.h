/* render/deep/program/builder.h: the tables of a program: a reference for each anchor that samples
 * may come to, with its segments. */
#pragma once
#include "kernels/cpu/deep_program.h"
#include "render/deep/tables.h"

struct program_contents {
    struct program_params params;
    struct array rows, numbers, segments, anchor_rows;
    struct native_terms *native[ISA_COUNT];
};

extern const struct builder program_builder;

/* Whether differences may be too small for f64. */
bool needs_extended(const struct deep_view *view);
