#include "server/pyramids/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/files.h"
#include "server/runs/folder.h"

enum { SLOTS_PER_TILE = 2 };

static enum status read_at(int fd, void *data, size_t size, uint64_t offset, struct error *err)
{
    errno = EIO; /* if the file is too short */
    return pread(fd, data, size, (off_t)offset) == (ssize_t)size ? STATUS_OK : fail_to_store(err);
}

size_t spool_memory(uint32_t most_tiles)
{
    return (size_t)most_tiles * SLOTS_PER_TILE * sizeof(uint32_t);
}

static int open_in(const char *folder, const char *name, char path[PATH_MAX])
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX
               ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)
               : -1;
}

enum status spool_open(struct spool *spool, const char *folder, uint32_t most_tiles,
                       struct error *err)
{
    *spool = (struct spool){.open = true, .data = -1};
    if ((spool->index = open_in(folder, "index", spool->path)) < 0 ||
        (spool->data = open_in(folder, "tiles", spool->path)) < 0)
        return fail_to_store(err);
    spool->slot_count = (size_t)most_tiles * SLOTS_PER_TILE;
    spool->slots = calloc(spool->slot_count, sizeof *spool->slots);
    return spool->slots ? STATUS_OK : fail_memory(err);
}

void spool_close(struct spool *spool)
{
    if (spool->open && spool->index >= 0)
        close(spool->index);
    if (spool->open && spool->data >= 0)
        close(spool->data);
    free(spool->slots);
    free(spool->buffer);
    *spool = (struct spool){0};
}

enum status spool_tile(const struct spool *spool, uint32_t number, struct spooled_tile *out,
                       struct error *err)
{
    return read_at(spool->index, out, sizeof *out, (uint64_t)number * sizeof *out, err);
}

enum status spool_read(struct spool *spool, const struct spooled_tile *tile, const void **data,
                       struct error *err)
{
    if (tile->size > spool->buffer_size) {
        void *buffer = realloc(spool->buffer, tile->size);
        if (!buffer)
            return fail_memory(err);
        spool->buffer = buffer;
        spool->buffer_size = tile->size;
    }
    *data = spool->buffer;
    return read_at(spool->data, spool->buffer, tile->size, SPOOL_HEAD_BYTES + tile->offset, err);
}

/* Completes the next tile's entry from its hash and size, and finds its slot. */
static enum status place(const struct spool *spool, struct spooled_tile *tile, size_t *slot,
                         struct error *err)
{
    tile->offset = spool->bytes;
    tile->original = spool->count;
    for (*slot = tile->hash.low64 % spool->slot_count; spool->slots[*slot];
         *slot = (*slot + 1) % spool->slot_count) {
        struct spooled_tile other;
        TRY(spool_tile(spool, spool->slots[*slot] - 1, &other, err));
        if (XXH128_isEqual(other.hash, tile->hash)) {
            *tile = other;
            break;
        }
    }
    return STATUS_OK;
}

static void count(struct spool *spool, const struct spooled_tile *tile, size_t slot)
{
    if (tile->original != spool->count++)
        return;
    spool->slots[slot] = spool->count;
    spool->originals++;
    spool->bytes += tile->size;
}

bool spool_recover(struct spool *spool)
{
    struct error ignored;
    struct spooled_tile found;
    if (spool->count == spool->slot_count / SLOTS_PER_TILE ||
        spool_tile(spool, spool->count, &found, &ignored) != STATUS_OK)
        return false;
    struct spooled_tile tile = found;
    size_t slot;
    if (place(spool, &tile, &slot, &ignored) != STATUS_OK || tile.offset != found.offset ||
        tile.size != found.size || tile.original != found.original)
        return false;
    const void *data = NULL;
    if (tile.original == spool->count &&
        (spool_read(spool, &tile, &data, &ignored) != STATUS_OK ||
         !XXH128_isEqual(XXH3_128bits(data, tile.size), tile.hash)))
        return false;
    count(spool, &tile, slot);
    return true;
}

enum status spool_trim(struct spool *spool, struct error *err)
{
    return ftruncate(spool->index, (off_t)(spool->count * sizeof(struct spooled_tile))) ||
                   ftruncate(spool->data, (off_t)(SPOOL_HEAD_BYTES + spool->bytes))
               ? fail_to_store(err)
               : STATUS_OK;
}

enum status spool_add(struct spool *spool, const void *data, size_t size, struct error *err)
{
    struct spooled_tile tile = {XXH3_128bits(data, size), .size = (uint32_t)size};
    size_t slot;
    TRY(place(spool, &tile, &slot, err));
    if ((tile.original == spool->count &&
         !write_at(spool->data, data, size, SPOOL_HEAD_BYTES + tile.offset)) ||
        !write_at(spool->index, &tile, sizeof tile, (uint64_t)spool->count * sizeof tile))
        return fail_to_store(err);
    count(spool, &tile, slot);
    return STATUS_OK;
}
