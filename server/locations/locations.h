/* server/locations/locations.h: a saved place, ours or another program's, as a request. */
#pragma once
#include <stddef.h>

#include <jansson.h>

#include "render/error.h"

/* Reads a whole file, knowing its format by its content. `entry` picks one of a file's many, and
 * NULL the first. The caller owns *out:
 *
 *     {"format": "par", "request": {field: value...}, "warnings": [text...],
 *      "entry": name, "entries": [name...]}          the last two where a format has entries
 *
 * The request has still to be checked as any other is.
 * STATUS_INVALID: the file is foreign or damaged, or holds what we cannot draw.
 * STATUS_TOO_LARGE: past a limit of docs/locations.md. */
MUST_USE enum status location_read(const void *bytes, size_t size, const char *entry, json_t **out,
                                   struct error *err);

/* The `entries` of a file, even of one that is refused. A new reference, or NULL. */
json_t *location_entries(const void *bytes, size_t size);

/* As location_read(), from a path, or from standard input if that is "-". Of a PNG of any size it
 * reads only the start. */
MUST_USE enum status location_load(const char *path, const char *entry, json_t **out,
                                   struct error *err);
