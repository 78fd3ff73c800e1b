/* server/pyramids/archives.h: the forms in which a finished pyramid is delivered. */
#pragma once
#include "server/pyramids/order.h"
#include "server/pyramids/spool.h"
#include "server/request/tile.h"
#include "server/runs/work.h"

/* Every tile of some zooms. */
struct tileset {
    struct spool spool;
    uint32_t first_id, count; /* the spool's tile 0 has the first id */
    struct zoom_range zooms;
    const struct encoder *encoder;
    json_t *metadata; /* an object of strings, with MBTiles' names */
};

/* Each makes the work's output from a full spool, which it may use up. */
MUST_USE enum status write_pmtiles(struct work *work, struct tileset *tiles, struct error *err);
MUST_USE enum status write_mbtiles(struct work *work, struct tileset *tiles, struct error *err);

/* What write_pmtiles() takes for so many tiles. */
size_t pmtiles_memory(uint32_t tiles);

/* Writes z/x/y files in a folder that exists. The output is the page that shows them. */
MUST_USE enum status write_tile_folder(struct work *work, struct tileset *tiles, const char *path,
                                       struct error *err);
