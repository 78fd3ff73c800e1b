#include "render/deep/cache.h"

#include "render/memory.h"
#include "render/util.h"

TAILQ_HEAD(entries, cache_entry);

static struct {
    pthread_mutex_t lock;
    struct entries entries; /* the last to be released comes first */
    uint64_t serial;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER, .entries = TAILQ_HEAD_INITIALIZER(cache.entries)};

static void move_entry(struct cache_entry *entry, struct entries *to)
{
    TAILQ_REMOVE(&cache.entries, entry, link);
    TAILQ_INSERT_HEAD(to, entry, link);
}

/* Unlocks first, so that nobody waits while large tables are freed. */
static void unlock_and_destroy(struct entries *dropped)
{
    pthread_mutex_unlock(&cache.lock);
    for (struct cache_entry *entry = TAILQ_FIRST(dropped), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        pthread_mutex_destroy(&entry->worker);
        entry->kind->destroy(entry);
    }
}

/* Drops idle entries, the least recently used first, until they make up the bytes. */
static bool reclaim(void *unused, size_t bytes)
{
    (void)unused;
    struct entries dropped = TAILQ_HEAD_INITIALIZER(dropped);
    size_t freed = 0;
    pthread_mutex_lock(&cache.lock);
    for (struct cache_entry *entry = TAILQ_LAST(&cache.entries, entries), *next;
         entry && freed < bytes; entry = next) {
        next = TAILQ_PREV(entry, entries, link);
        if (entry->users == 0) {
            freed += entry->kind->bytes(entry);
            move_entry(entry, &dropped);
        }
    }
    unlock_and_destroy(&dropped);
    return freed > 0;
}

void cache_drop_idle(void)
{
    reclaim(NULL, SIZE_MAX);
}

static void join_budget(void)
{
    static struct reclaimer reclaimer = {.reclaim = reclaim};
    memory_add_reclaimer(&reclaimer);
}

static struct cache_entry *find(const struct cache_kind *kind, const void *key)
{
    struct cache_entry *entry = TAILQ_FIRST(&cache.entries);
    while (entry && !(entry->shared && entry->kind == kind && kind->matches(entry, key)))
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

static struct cache_entry *add(const struct cache_kind *kind, const void *key, bool shared)
{
    struct cache_entry *entry = kind->create(key);
    if (!entry)
        return NULL;
    *entry = (struct cache_entry){.worker = PTHREAD_MUTEX_INITIALIZER,
                                  .serial = ++cache.serial,
                                  .kind = kind,
                                  .shared = shared};
    TAILQ_INSERT_HEAD(&cache.entries, entry, link);
    return entry;
}

struct cache_entry *cache_acquire(const struct cache_kind *kind, const void *key, bool shared)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_budget);
    pthread_mutex_lock(&cache.lock);
    struct cache_entry *entry = (shared ? find(kind, key) : NULL) ?: add(kind, key, shared);
    if (entry)
        entry->users++;
    pthread_mutex_unlock(&cache.lock);
    return entry;
}

struct cache_entry *cache_find(const struct cache_kind *kind, const void *key,
                               bool (*fits)(const struct cache_entry *entry, const void *key))
{
    pthread_mutex_lock(&cache.lock);
    struct cache_entry *entry = TAILQ_FIRST(&cache.entries);
    while (entry && !(entry->users && entry->shared && entry->kind == kind && fits(entry, key)))
        entry = TAILQ_NEXT(entry, link);
    if (entry)
        entry->users++;
    pthread_mutex_unlock(&cache.lock);
    return entry;
}

/* Keeps the most recently used of the idle entries, as far as they fit. */
static void trim(struct entries *dropped)
{
    size_t room = MIN((size_t)CACHE_IDLE_MB << 20, memory_limit() / CACHE_IDLE_SHARE);
    unsigned kept = 0;
    for (struct cache_entry *entry = TAILQ_FIRST(&cache.entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->users)
            continue;
        size_t bytes = entry->shared && entry->keep ? entry->kind->bytes(entry) : 0;
        if (bytes > 0 && bytes <= room && kept < CACHE_IDLE_ENTRIES) {
            room -= bytes;
            kept++;
        } else {
            move_entry(entry, dropped);
        }
    }
}

void cache_release(struct cache_entry *entry)
{
    struct entries dropped = TAILQ_HEAD_INITIALIZER(dropped);
    pthread_mutex_lock(&cache.lock);
    entry->users--;
    move_entry(entry, &cache.entries);
    trim(&dropped);
    unlock_and_destroy(&dropped);
}
