/* server/request/tile.h: a request for one XYZ tile. */
#pragma once
#include "server/request/request.h"

/* All text, as it came. */
struct tile_address {
    const char *z, *x, *y;
    const char *scale;  /* NULL: 1 */
    const char *format; /* NULL: the request's */
};

/* Splits "z/x/y[@2x].format" in place, so *out points into path. STATUS_NOT_FOUND: another shape.
 */
MUST_USE enum status tile_path_parse(char *path, struct tile_address *out, struct error *err);

/* Fails for a format that tiles do not have, and names those that they do. */
enum status fail_tile_format(struct error *err);

/* Makes the request one for that tile. It borrows x and y. */
MUST_USE enum status request_set_tile(struct request *request, const struct tile_address *address,
                                      struct error *err);

struct tile_key {
    char *text;       /* the same for requests that may share a render; the caller frees it */
    size_t etag_size; /* the start of the text, which alone decides the bytes */
};

MUST_USE enum status tile_key_make(const struct request *request, struct tile_key *out,
                                   struct error *err);

enum { ETAG_SIZE = 40 };

/* With its quotes. It is the same on every engine and replica. */
void tile_etag(const struct tile_key *key, const struct encoder *encoder, char out[ETAG_SIZE]);
