/* render/video/frames.h: holds the rows of a zoom's maps that one frame needs, and draws it. */
#pragma once
#include "kernels/isa.h"
#include "render/video/zoom.h"

struct frames;

/* What frames_create() allocates, however long the zoom is. */
size_t frames_memory(const struct zoom *zoom, const struct view *view);

/* The zoom outlives *out. The view is the last frame's. */
MUST_USE enum status frames_create(const struct zoom *zoom, const struct view *view, enum isa isa,
                                   struct frames **out, struct error *err);

/* Destroying NULL does nothing. */
void frames_destroy(struct frames *frames);

/* Where a row of a level belongs. It takes the place of one that earlier frames needed. */
uint32_t *frames_row(struct frames *frames, size_t level, int64_t row);

/* Draws a frame whose rows are all in place, on up to `threads` threads. It is three planes of
 * frames_bytes() in all, as kernels/cpu/resample.h describes them, and lasts until the next call.
 */
const uint8_t *frames_draw(struct frames *frames, uint32_t frame, unsigned threads);
size_t frames_bytes(const struct view *view);
