/* server/request/query.h: a URL's query string. */
#pragma once
#include <jansson.h>

#include "render/error.h"

/* No less than the memory that query_parse() takes, for callers to reserve. */
size_t query_memory(const char *query);

/* Decodes what follows the `?` into an object of strings, of which the caller owns one reference.
 * A name without `=` is "true". A name given with different values is an empty array, for whoever
 * needs that name to refuse. */
MUST_USE enum status query_parse(const char *query, json_t **out, struct error *err);
