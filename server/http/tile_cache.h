/* server/http/tile_cache.h: the tiles that were used most lately. It belongs to the event loop's
 * thread, so a hit takes no lock. */
#pragma once
#include "server/http/exchange/reply.h"

struct tile_cache;

struct cached_tile {
    struct run_output *output;
    struct kept_reply reply;
};

struct tile_counts {
    uint64_t hits, misses, shared; /* the last joined a render that had begun */
    uint64_t entries, bytes;
};

/* NULL if memory ran out. */
struct tile_cache *tile_cache_create(uint64_t limit_bytes);

/* Destroying NULL does nothing. */
void tile_cache_destroy(struct tile_cache *cache);

/* Counts a hit. The tile is good until the next one is added. NULL if there is none. */
struct cached_tile *tile_cache_find(struct tile_cache *cache, const char *key);

/* Retains the output and takes it out of the memory budget, unless the key is there already. False
 * if there is no room for it. */
bool tile_cache_add(struct tile_cache *cache, const char *key, struct run_output *output);

/* The caller counts misses and shared renders. */
struct tile_counts *tile_cache_counts(struct tile_cache *cache);
