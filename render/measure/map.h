/* render/measure/map.h: a PNG made a row at a time, on the caller's thread. */
#pragma once
#include <stdint.h>

#include "render/chunk.h"
#include "render/error.h"

struct map;

/* STATUS_TOO_LARGE: it has more pixels than anyone could look through. */
MUST_USE enum status map_create(uint32_t width, uint32_t height, struct map **out,
                                struct error *err);

/* Destroying NULL does nothing. */
void map_destroy(struct map *map);

/* What it holds while it is made, for the caller to reserve. */
size_t map_memory(const struct map *map);

/* Room for the next row, in opaque RGBA. Fill it, then add it. *out is the next piece of the file,
 * often empty, and is borrowed until the next call. */
uint32_t *map_row(struct map *map);
MUST_USE enum status map_add_row(struct map *map, struct chunk *out, struct error *err);
