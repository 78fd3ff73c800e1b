/* server/http/routes/tiles.h: what the routes of tiles, layers and their descriptions share. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Map clients add names of their own to a query. This removes those that are neither fields nor
 * among `others`, with a warning. */
void drop_unknown_names(struct exchange *exchange, const char *const *others);

/* Sets exchange->request to a tile of the fields in the query and the body. `others` has "scale",
 * which the address's beats. */
MUST_USE enum status read_tile(struct exchange *exchange, struct tile_address address,
                               const char *const *others, struct error *err);

/* Refuses the fields that need the token. */
MUST_USE enum status check_guest(const struct exchange *exchange, struct error *err);

/* Fails as rendering exchange->request would at its start. */
MUST_USE enum status check_plannable(struct exchange *exchange, struct error *err);

/* Answers with the tile that exchange->request is. */
route_handler answer_tile;
