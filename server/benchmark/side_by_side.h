/* server/benchmark/side_by_side.h: two answers of the `standard` benchmark, as one table. */
#pragma once
#include <jansson.h>
#include <stdio.h>

#include "render/error.h"

struct result {
    const char *name; /* of its file */
    const json_t *answer;
};

/* STATUS_INVALID: they cannot be compared, and nothing is printed.
 * STATUS_FAILED: the table shows checksums that differ, and should not. */
MUST_USE enum status side_by_side(FILE *out, const struct result results[2], struct error *err);
