/* server/request/tile.h: a request for one XYZ tile. */
#pragma once
#include "server/request/request.h"

enum {
    TILE_MAX_SCALE = 4,
    DESCRIBED_MAX_ZOOM = 30, /* TileJSON allows no more, and the other descriptions keep to that */
};

/* The text is as it came. */
struct tile_address {
    const char *z, *x, *y;
    const char *scale;  /* NULL: 1 */
    const char *format; /* NULL: the request's */
    unsigned halvings;  /* of the side, for a level above tile 0/0/0 */
};

/* Splits "z/x/y[@2x].format" in place, so *out points into path. STATUS_NOT_FOUND: another shape.
 */
MUST_USE enum status tile_path_parse(char *path, struct tile_address *out, struct error *err);

/* For a path: "@2x", or nothing for a scale of 1. */
const char *tile_scale_suffix(unsigned scale);

struct zoom_range {
    uint32_t min, max;
};

/* Narrows the range to the parameters `minzoom` and `maxzoom`, which must lie within it. */
MUST_USE enum status zoom_range_read(const json_t *parameters, struct zoom_range *range,
                                     struct error *err);

bool tile_format_is_image(const struct encoder *encoder);

/* Fails for a format that tiles do not have, and names those that they do. */
enum status fail_tile_format(struct error *err);

/* Makes the request one for that tile. It borrows x and y. */
MUST_USE enum status request_set_tile(struct request *request, const struct tile_address *address,
                                      struct error *err);

/* The same for tile 0/0/0, at the parameter `scale`. */
MUST_USE enum status request_set_root_tile(struct request *request, const json_t *parameters,
                                           struct error *err);

struct tile_key {
    char *text;       /* the same for requests that may share a render; the caller frees it */
    size_t etag_size; /* the start of the text, which alone decides the bytes */
};

/* A layer's tile has other headers than the same picture from /v1/tiles, and so another key. */
MUST_USE enum status tile_key_make(const struct request *request, bool of_layer,
                                   struct tile_key *out, struct error *err);

enum { ETAG_SIZE = 40 };

/* With its quotes. It is the same on every engine and replica. */
void tile_etag(const struct tile_key *key, const struct encoder *encoder, char out[ETAG_SIZE]);
