/* render/deep/program/segments.h: joins the steps of a program's reference into segments, and those
 * into longer ones, as the steps come. */
#pragma once
#include "kernels/cpu/deep_program.h"
#include "render/deep/array.h"
#include "render/deep/extended.h"

enum { DIP_GRADES = 24 };

/* The steps from row `start` to row `end`. While |d| is below the radius they take it to
 * a d + b dc. */
struct linear_run {
    struct ext_matrix a, b;
    struct ext radius;
    uint32_t start, end;
};

struct joiner {
    /* Borrowed. Segments are appended, and named in the rows where they start. */
    struct array *rows, *segments;
    struct ext reach;        /* no dc is larger */
    struct ext least_radius; /* of a segment that is worth keeping */

    /* The rest is its own, and starts zeroed. */
    uint32_t depth, grade, ends[DIP_GRADES];
    struct ranked_run {
        struct linear_run run;
        uint32_t rank; /* of the boundary before it; those of low rank are joined first */
    } parts[SEGMENT_MAX_NESTING];
};

/* Takes the next step, whose row is in the table and at this distance from an anchor. */
MUST_USE enum status joiner_add(struct joiner *joiner, struct linear_run step, struct ext distance,
                                struct error *err);

/* Ends a reference. Another may follow. */
MUST_USE enum status joiner_finish(struct joiner *joiner, struct error *err);

struct table_number table_number_of(struct ext value);
