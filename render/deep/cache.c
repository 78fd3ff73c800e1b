#include "render/deep/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

struct cache_entry {
    /* Under the cache's lock. */
    TAILQ_ENTRY(cache_entry) link;
    unsigned users;
    size_t bytes;

    bool shared;
    uint64_t serial;
    pthread_mutex_t builder; /* held while the reference is worked on */
    atomic_bool complete;
    _Atomic double progress;
    struct reference reference;
};

static struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(, cache_entry) entries; /* the last to be released comes first */
    size_t bytes;
    uint64_t serial;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER, .entries = TAILQ_HEAD_INITIALIZER(cache.entries)};

static size_t megabytes(size_t count)
{
    return count << 20;
}

/* Keeps the most recent idle entries that fit. Call it with the lock held: it unlocks, so that
 * nobody waits while large tables are freed. */
static void trim_and_unlock(unsigned entries, size_t bytes)
{
    TAILQ_HEAD(, cache_entry) dropped = TAILQ_HEAD_INITIALIZER(dropped);
    struct cache_entry *next = NULL;
    for (struct cache_entry *entry = TAILQ_FIRST(&cache.entries); entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->users)
            continue;
        /* One that was never begun would push out one that was. */
        if (entry->shared && entry->bytes > 0 && entries > 0 && entry->bytes <= bytes) {
            entries--;
            bytes -= entry->bytes;
            continue;
        }
        cache.bytes -= entry->bytes;
        TAILQ_REMOVE(&cache.entries, entry, link);
        TAILQ_INSERT_HEAD(&dropped, entry, link);
    }
    pthread_mutex_unlock(&cache.lock);
    for (struct cache_entry *entry = TAILQ_FIRST(&dropped); entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        reference_clear(&entry->reference);
        pthread_mutex_destroy(&entry->builder);
        free(entry);
    }
}

static struct cache_entry *find_or_add(struct site *site, bool shared)
{
    struct cache_entry *entry = shared ? TAILQ_FIRST(&cache.entries) : NULL;
    while (entry && !(entry->shared && site_equal(&entry->reference.site, site)))
        entry = TAILQ_NEXT(entry, link);
    struct cache_entry *added = entry ? NULL : calloc(1, sizeof *added);
    if (!added) {
        site_clear(site);
        return entry;
    }
    added->shared = shared;
    added->serial = ++cache.serial;
    pthread_mutex_init(&added->builder, NULL);
    reference_init(&added->reference, site);
    TAILQ_INSERT_HEAD(&cache.entries, added, link);
    return added;
}

struct cache_entry *cache_acquire(struct site *site, bool shared)
{
    pthread_mutex_lock(&cache.lock);
    struct cache_entry *entry = find_or_add(site, shared);
    if (entry)
        entry->users++;
    pthread_mutex_unlock(&cache.lock);
    return entry;
}

void cache_release(struct cache_entry *entry)
{
    pthread_mutex_lock(&cache.lock);
    entry->users--;
    TAILQ_REMOVE(&cache.entries, entry, link);
    TAILQ_INSERT_HEAD(&cache.entries, entry, link);
    trim_and_unlock(CACHE_IDLE_ENTRIES, megabytes(CACHE_IDLE_MB));
}

void cache_drop_idle(void)
{
    pthread_mutex_lock(&cache.lock);
    trim_and_unlock(0, 0);
}

/* Records how large the entry has grown. Returns whether all references are within their limit. */
static bool account(struct cache_entry *entry)
{
    size_t bytes = tables_bytes(&entry->reference.tables);
    pthread_mutex_lock(&cache.lock);
    cache.bytes += bytes - entry->bytes;
    entry->bytes = bytes;
    bool fits = cache.bytes <= megabytes(CACHE_TOTAL_MB);
    pthread_mutex_unlock(&cache.lock);
    return fits;
}

static enum status build(struct cache_entry *entry, double end_ms, struct error *err)
{
    struct reference *reference = &entry->reference;
    while (!reference->complete) {
        enum status status = reference_advance(reference, err);
        bool fits = account(entry);
        TRY(status);
        entry->progress = MAX(entry->progress, reference_progress(reference));
        if (reference->complete)
            break;
        if (!fits)
            return fail(err, STATUS_BUSY, NULL,
                        "the reference orbits of deep views already take %d MB: try again later",
                        CACHE_TOTAL_MB);
        if (now_ms() >= end_ms)
            return STATUS_AGAIN;
    }
    entry->complete = true;
    return STATUS_OK;
}

enum status cache_prepare(struct cache_entry *entry, uint32_t budget_us, double *progress,
                          struct error *err)
{
    enum status status = entry->complete ? STATUS_OK : STATUS_WAIT;
    if (status == STATUS_WAIT && pthread_mutex_trylock(&entry->builder) == 0) {
        status = build(entry, now_ms() + budget_us / 1e3, err);
        pthread_mutex_unlock(&entry->builder);
    }
    *progress = entry->progress;
    return status;
}

const struct reference *cache_reference(const struct cache_entry *entry)
{
    return entry->complete ? &entry->reference : NULL;
}

uint64_t cache_serial(const struct cache_entry *entry)
{
    return entry->serial;
}
