/* server/pyramids/spool.h: a pyramid's finished tiles, in order, with equal ones stored once.
 *
 * It is two files that only grow: the tiles' bytes, and an index. Each tile has a hash, so whatever
 * was whole when the writing stopped is found again, and nothing needs to be synced. */
#pragma once
#include <limits.h>
#include <stdbool.h>

#include <xxhash.h>

#include "render/error.h"

enum { SPOOL_HEAD_BYTES = 16384 }; /* left free before the tiles, for an archive's header */

struct spooled_tile {
    XXH128_hash_t hash;
    uint64_t offset; /* after the head */
    uint32_t size;
    uint32_t original; /* the number of the first tile that has these bytes */
};

/* Starts as zeroes. */
struct spool {
    bool open;
    char path[PATH_MAX]; /* of `data` */
    int data, index;
    uint32_t count, originals;
    uint64_t bytes;

    uint32_t *slots; /* a hash table of 1 + each original's number */
    size_t slot_count;
    void *buffer;
    size_t buffer_size;
};

/* What a spool takes for up to so many tiles, besides a buffer for one. */
size_t spool_memory(uint32_t most_tiles);

/* Opens it empty. Close it even on failure. */
MUST_USE enum status spool_open(struct spool *spool, const char *folder, uint32_t most_tiles,
                                struct error *err);
void spool_close(struct spool *spool);

/* Before anything is added: takes back the next tile that an earlier spool left, if it is whole. */
bool spool_recover(struct spool *spool);

/* Drops what has not been taken back. */
MUST_USE enum status spool_trim(struct spool *spool, struct error *err);

MUST_USE enum status spool_add(struct spool *spool, const void *data, size_t size,
                               struct error *err);

MUST_USE enum status spool_tile(const struct spool *spool, uint32_t number,
                                struct spooled_tile *out, struct error *err);

/* The bytes are borrowed until the next call. */
MUST_USE enum status spool_read(struct spool *spool, const struct spooled_tile *tile,
                                const void **data, struct error *err);
