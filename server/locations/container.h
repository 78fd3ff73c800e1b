/* server/locations/container.h: a location's text, which may lie inside a picture. */
#pragma once
#include <stdio.h>

#include "render/error.h"

enum { MAX_TEXT_SIZE = 8 << 20 };

struct location_text {
    char *bytes;
    size_t size;           /* over MAX_TEXT_SIZE if there was more */
    const char *container; /* "png", "jpeg" or "webp"; NULL if the file is the text */
};

/* A picture may have any size. The caller frees out->bytes, even after a failure. */
MUST_USE enum status container_open(FILE *file, struct location_text *out, struct error *err);
