/* server/video/row_file.h: a strip's rows in a file. Each has a checksum, so after a crash the file
 * itself says how many are whole. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "render/error.h"

/* Zeroed, there is none. */
struct row_file {
    size_t row_bytes;
    int fd;
    uint32_t rows;
};

/* Makes the file, or keeps those of its first rows that are whole. */
MUST_USE enum status row_file_open(struct row_file *file, const char *path, size_t row_bytes,
                                   struct error *err);
void row_file_close(struct row_file *file);

/* `size` is that of some whole rows. */
MUST_USE enum status row_file_append(struct row_file *file, const void *rows, size_t size,
                                     struct error *err);
MUST_USE enum status row_file_read(const struct row_file *file, uint32_t row, void *out,
                                   struct error *err);
