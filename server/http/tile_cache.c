#include "server/http/tile_cache.h"

#include <search.h>
#include <string.h>

struct cache_entry {
    const char *key; /* first, so that a pointer to a key can stand for an entry in a search */
    struct cached_tile tile;
    uint64_t bytes;
    TAILQ_ENTRY(cache_entry) link;
    char key_text[];
};

struct tile_cache {
    void *index;                       /* a tree of tsearch() */
    TAILQ_HEAD(, cache_entry) entries; /* the next to go is first */
    uint64_t limit_bytes;
    struct tile_counts counts;
};

enum { REPLY_BYTES = 3072 }; /* of a kept reply */

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void shrink_to(struct tile_cache *cache, uint64_t bytes)
{
    for (struct cache_entry *entry = TAILQ_FIRST(&cache->entries), *next;
         cache->counts.bytes > bytes; entry = next) {
        next = TAILQ_NEXT(entry, link);
        tdelete(entry, &cache->index, compare_keys);
        TAILQ_REMOVE(&cache->entries, entry, link);
        cache->counts.entries--;
        cache->counts.bytes -= entry->bytes;
        kept_reply_free(&entry->tile.reply);
        output_release(entry->tile.output);
        free(entry);
    }
}

bool tile_cache_add(struct tile_cache *cache, const char *key, struct run_output *output)
{
    size_t entry_size = sizeof(struct cache_entry) + strlen(key) + 1;
    uint64_t bytes = output->size + sizeof *output + entry_size + REPLY_BYTES;
    if (tfind(&key, &cache->index, compare_keys))
        return true;
    struct cache_entry *entry = bytes <= cache->limit_bytes ? malloc(entry_size) : NULL;
    if (!entry)
        return false;
    *entry = (struct cache_entry){entry->key_text, .tile.output = output, .bytes = bytes};
    stpcpy(entry->key_text, key);
    if (!tsearch(entry, &cache->index, compare_keys)) {
        free(entry);
        return false;
    }
    shrink_to(cache, cache->limit_bytes - bytes);
    output_leave_budget(output_retain(output));
    TAILQ_INSERT_TAIL(&cache->entries, entry, link);
    cache->counts.entries++;
    cache->counts.bytes += bytes;
    return true;
}

struct cached_tile *tile_cache_find(struct tile_cache *cache, const char *key)
{
    struct cache_entry **found = tfind(&key, &cache->index, compare_keys);
    if (!found)
        return NULL;
    struct cache_entry *entry = *found;
    TAILQ_REMOVE(&cache->entries, entry, link);
    TAILQ_INSERT_TAIL(&cache->entries, entry, link);
    cache->counts.hits++;
    return &entry->tile;
}

struct tile_cache *tile_cache_create(uint64_t limit_bytes)
{
    struct tile_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->limit_bytes = limit_bytes;
    TAILQ_INIT(&cache->entries);
    return cache;
}

void tile_cache_destroy(struct tile_cache *cache)
{
    if (cache)
        shrink_to(cache, 0);
    free(cache);
}

struct tile_counts *tile_cache_counts(struct tile_cache *cache)
{
    return &cache->counts;
}
