#include "server/video/row_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <xxhash.h>

#include "render/files.h"
#include "server/runs/folder.h"

static off_t offset_of(const struct row_file *file, uint32_t row)
{
    return (off_t)(row * (file->row_bytes + sizeof(uint64_t)));
}

static bool read_row(const struct row_file *file, uint32_t row, void *out)
{
    uint64_t checksum;
    struct iovec parts[] = {{out, file->row_bytes}, {&checksum, sizeof checksum}};
    return preadv(file->fd, parts, 2, offset_of(file, row)) == offset_of(file, 1) &&
           checksum == XXH3_64bits_withSeed(out, file->row_bytes, row);
}

enum status row_file_open(struct row_file *file, const char *path, size_t row_bytes,
                          struct error *err)
{
    void *row = malloc(row_bytes);
    if (!row)
        return fail_memory(err);
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    if (fd >= 0)
        for (*file = (struct row_file){row_bytes, fd, 0}; read_row(file, file->rows, row);)
            file->rows++;
    enum status status =
        fd < 0 || ftruncate(fd, offset_of(file, file->rows)) ? fail_to_store(err) : STATUS_OK;
    free(row);
    if (status != STATUS_OK)
        row_file_close(file);
    return status;
}

void row_file_close(struct row_file *file)
{
    if (file->row_bytes)
        close(file->fd);
    *file = (struct row_file){0};
}

enum status row_file_append(struct row_file *file, const void *rows, size_t size, struct error *err)
{
    for (const char *row = rows, *end = row + size; row < end; row += file->row_bytes) {
        uint64_t checksum = XXH3_64bits_withSeed(row, file->row_bytes, file->rows);
        if (!write_all(file->fd, row, file->row_bytes) ||
            !write_all(file->fd, &checksum, sizeof checksum))
            return fail_to_store(err);
        file->rows++;
    }
    return STATUS_OK;
}

enum status row_file_read(const struct row_file *file, uint32_t row, void *out, struct error *err)
{
    return read_row(file, row, out) ? STATUS_OK
                                    : fail(err, STATUS_FAILED, NULL,
                                           "a file of the video was damaged while it was in use");
}
