/* server/locations/locations.h: a saved place, ours or another program's, as a request. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include <jansson.h>

#include "render/error.h"
#include "server/locations/options.h"

struct request;

extern const char *const colors_names[]; /* indexed by enum colors, and ended by NULL */

/* Reads a whole file, knowing its format by its content. The caller owns *out:
 *
 *     {"format": "par", "request": {field: value...}, "warnings": [text...],
 *      "entry": name, "entries": [name...]}          the last two where a format has entries
 *
 * The request has still to be checked as any other is.
 * STATUS_INVALID: the file is foreign or damaged, or holds what we cannot draw.
 * STATUS_TOO_LARGE: past a limit of docs/locations.md. */
MUST_USE enum status location_read(const void *bytes, size_t size,
                                   const struct location_options *options, json_t **out,
                                   struct error *err);

/* About the memory that location_read() takes for a file of this size, for callers to reserve. */
size_t location_memory(size_t size);

/* Whether what location_read() gave is a palette, with no place. */
bool location_is_palette(const json_t *location);

/* For a client that offers a refused file's entries itself: {"entries": [name...], "reason": the
 * refusal's detail, without its list of them}. A new reference, or NULL if it has no entries. */
json_t *location_choices(const void *bytes, size_t size, const struct error *refusal);

/* As location_read(), from a path, or from standard input if that is "-". */
MUST_USE enum status location_load(const char *path, const struct location_options *options,
                                   json_t **out, struct error *err);

/* Whether a file's name ends as one does in which a view can be saved. */
bool location_can_save(const char *name);

/* The text of that file, for a request that has its plan. The caller frees it.
 * STATUS_INVALID: the format cannot hold the request's formula. */
MUST_USE enum status location_save(const char *name, const struct request *request, char **out,
                                   struct error *err);
