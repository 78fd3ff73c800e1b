/* server/video/map.h: a zoom's exponential map, on its way from the engines to the frames.
 *
 * Each level is rendered in strips, one ahead of the frames that read it. A stored run passes each
 * strip through a file in its folder, so that no row is rendered twice. */
#pragma once
#include "render/video/frames.h"
#include "server/runs/part.h"

struct zoom_map;

/* For the frames from `first` on. It borrows the rest; the request has the last frame's plan. */
MUST_USE enum status zoom_map_create(struct work *work, const struct request *request,
                                     const struct zoom *zoom, uint32_t first, struct zoom_map **out,
                                     struct error *err);

/* Destroying NULL does nothing. */
void zoom_map_destroy(struct zoom_map *map);

/* Waits until `frames` has the rows that this frame needs. Frames come in order. */
MUST_USE enum status zoom_map_fill(struct zoom_map *map, struct frames *frames, uint32_t frame,
                                   struct error *err);

/* Removes the files that only earlier frames need. */
void zoom_map_forget(struct zoom_map *map, uint32_t frame);
