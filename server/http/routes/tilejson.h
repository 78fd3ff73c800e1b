/* server/http/routes/tilejson.h: TileJSON 3.0.0. */
#pragma once
#include "server/http/exchange/exchange.h"

/* What a description takes besides a request's fields, up to a NULL. */
extern const char *const tilejson_parameters[];

/* Describes tiles like exchange->request, at the zooms that the query chooses within `zooms`. Takes
 * the reference to `url`, their template, which is NULL if memory ran out. */
MUST_USE enum status reply_tilejson(struct exchange *exchange, const char *name, json_t *url,
                                    struct zoom_range zooms, struct error *err);
