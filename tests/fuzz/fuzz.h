/* tests/fuzz/fuzz.h: what the fuzz targets share. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* assert(), but in a Release build too. */
#define REQUIRE(condition)                                                          \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

/* The input up to its first NUL. The caller frees it. */
static inline char *input_text(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    return text;
}

/* Whether it succeeded. A refusal must blame the input, and say why. */
static inline bool accepted(enum status status, const struct error *err)
{
    REQUIRE(status == STATUS_OK || status == STATUS_INVALID || status == STATUS_TOO_LARGE ||
            status == STATUS_NOT_FOUND);
    REQUIRE(status == STATUS_OK || (err->status == status && err->detail[0]));
    return status == STATUS_OK;
}
