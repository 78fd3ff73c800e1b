/* render/deep/cache.h: one orbit, or one view's tables, for each key, however many want it. The
 * work done so far is kept in the entry, so whoever still wants it carries on where another left
 * off. Idle entries give way to the memory budget. Any thread may call these functions. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    CACHE_IDLE_ENTRIES = 256,
    CACHE_IDLE_MB = 512,
    CACHE_IDLE_SHARE = 4, /* idle entries also take at most one part in this of the budget */
};

/* The first member of whatever is cached. */
struct cache_entry {
    pthread_mutex_t worker; /* for its users to hold while they work on it */
    atomic_bool keep;       /* its users set this if it should outlive them */
    uint64_t serial;        /* never 0, and never the same for two entries */

    /* The rest is the cache's own. */
    const struct cache_kind *kind;
    TAILQ_ENTRY(cache_entry) link;
    unsigned users;
    bool shared;
};

struct cache_kind {
    /* Copies what it needs of the key. NULL if memory ran out. */
    struct cache_entry *(*create)(const void *key);
    void (*destroy)(struct cache_entry *entry);
    bool (*matches)(const struct cache_entry *entry, const void *key);
    /* Of an idle entry. 0 if it is not worth keeping. */
    size_t (*bytes)(const struct cache_entry *entry);
};

/* A shared entry may have other users, and outlive them; any other is new, and the caller's alone.
 * The caller gives it back with cache_release(). NULL if memory ran out. */
struct cache_entry *cache_acquire(const struct cache_kind *kind, const void *key, bool shared);
void cache_release(struct cache_entry *entry);

/* Acquires the most recent of the shared entries in use that `fits`, which runs under the cache's
 * lock. NULL if there is none. */
struct cache_entry *cache_find(const struct cache_kind *kind, const void *key,
                               bool (*fits)(const struct cache_entry *entry, const void *key));

/* Frees the entries that nobody uses. */
void cache_drop_idle(void);
