/* render/measure/map.h: a PNG made in memory, a row at a time, on the caller's thread. */
#pragma once
#include <stdint.h>

#include "render/chunk.h"
#include "render/error.h"

struct map;

/* STATUS_TOO_LARGE: the file might not fit in memory. */
MUST_USE enum status map_create(uint32_t width, uint32_t height, struct map **out,
                                struct error *err);

/* Destroying NULL does nothing. */
void map_destroy(struct map *map);

/* Room for the next row, in opaque RGBA. Fill it, then add it. */
uint32_t *map_row(struct map *map);
MUST_USE enum status map_add_row(struct map *map, struct error *err);

/* Once every row has been added. The caller frees out->data. */
MUST_USE enum status map_finish(struct map *map, struct chunk *out, struct error *err);
