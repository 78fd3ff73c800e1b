/* render/video/zoom.h: the frames of a zoom, and the exponential maps that they are drawn from.
 *
 * A zoom moves every point straight out from the centre, so a picture whose rows are circles of
 * shrinking radius holds all of its frames. One such map would be far finer than a frame needs near
 * the centre, and its distances would be in the wrong pixels there. So there are several levels:
 * each is made for half the radius of the one before, and has half its columns. A pixel blends the
 * two levels on either side of its radius. */
#pragma once
#include "kernels/cpu/resample.h"
#include "render/plan.h"

enum { ZOOM_MAX_FRAMES = 10000000 };

struct zoom_params {
    const char *from_span; /* NULL: 3.5 */
    double seconds;        /* 0: one for each doubling */
    double fps;
};

struct zoom_level {
    double radius; /* pixels */
    uint32_t columns;
    double rows_per_halving;
    double least_depth, most_depth; /* the halvings in from level 0's radius at which it is used */
};

struct zoom {
    uint32_t frames;
    double first_log2; /* of a pixel's size in the first frame */
    double halvings;   /* from the first frame to the last, never negative */
    bool outward;      /* the view grows */
    size_t level_count;
    struct zoom_level levels[RESAMPLE_MAX_LEVELS];
};

/* Rows of a level's map, which are numbered in the order in which frames need them. */
struct row_range {
    int64_t first, end;
};

/* `last` is the plan of the last frame. */
MUST_USE enum status zoom_init(struct zoom *zoom, const struct plan *last,
                               const struct zoom_params *params, struct error *err);

/* Where a depth lies in a level's map during a frame. A row's middle is at its number. */
double zoom_row_at(const struct zoom *zoom, size_t level, uint32_t frame, double depth);

struct row_range zoom_rows_needed(const struct zoom *zoom, size_t level, uint32_t frame);

/* The rows to render next as one picture, when those before `done` are in hand. It leaves out what
 * no frame needs, and is empty at the end. Start from INT64_MIN. */
struct row_range zoom_next_strip(const struct zoom *zoom, size_t level, int64_t done);

/* The plan is cropped to leave out its first `skipped` rows. The caller owns *out. */
MUST_USE enum status zoom_plan_strip(const struct zoom *zoom, const struct plan *last, size_t level,
                                     struct row_range rows, uint32_t skipped, struct plan **out,
                                     struct error *err);
