#include "render/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"

enum { UNTRIMMED_BYTES = 16 << 20, BYTES_PER_ARENA = 1 << 30 };

static atomic_size_t limit = SIZE_MAX, reserved;
/* The most that malloc may have kept of freed memory: all that has been given back since it was
 * last trimmed, and as much as was taken, since a block that grows may move. */
static atomic_size_t maybe_kept;
static LIST_HEAD(, reclaimer) reclaimers;
static pthread_rwlock_t reclaimers_lock = PTHREAD_RWLOCK_INITIALIZER;

static bool reclaim(size_t bytes)
{
    bool freed = false;
    pthread_rwlock_rdlock(&reclaimers_lock);
    for (struct reclaimer *at = LIST_FIRST(&reclaimers); at && !freed; at = LIST_NEXT(at, link))
        freed = at->reclaim(at->cache, bytes);
    pthread_rwlock_unlock(&reclaimers_lock);
    return freed;
}

/* Takes the bytes from the budget and returns 0, or returns how many it lacks. */
static size_t take(size_t bytes)
{
    size_t before = reserved;
    do {
        size_t room = limit - MIN(before, limit);
        if (bytes > room)
            return bytes - room;
    } while (!atomic_compare_exchange_weak(&reserved, &before, before + bytes));
    return 0;
}

/* SIZE_MAX if it cannot be told. */
static size_t resident_bytes(void)
{
    char text[128];
    FILE *file = fopen("/proc/self/statm", "re");
    const char *pages = file && fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    if (file)
        fclose(file);
    return pages ? strtoull(pages, NULL, 10) * sysconf(_SC_PAGESIZE) : SIZE_MAX;
}

/* Freed memory is quicker to use again than fresh pages, so it stays while the limit has room. */
static void trim_if_crowded(void)
{
    size_t held = reserved, room = limit - MIN(held, limit), kept = maybe_kept;
    if (kept < UNTRIMMED_BYTES || kept - UNTRIMMED_BYTES < room ||
        !atomic_compare_exchange_strong(&maybe_kept, &kept, 0))
        return;
    size_t resident = resident_bytes();
    if (resident < room)
        maybe_kept += resident;
    else
        malloc_trim(0);
}

static void give_back(size_t bytes)
{
    reserved -= bytes;
    maybe_kept += bytes;
}

static enum status grow(size_t from, size_t to, const char *what, struct error *err)
{
    if (to > limit)
        return fail(err, STATUS_TOO_LARGE, NULL,
                    "%s needs more memory than this server's limit of %zu MB (--max-memory-mb)",
                    what, limit >> 20);
    for (size_t lacking; (lacking = take(to - from));)
        if (!reclaim(lacking))
            return fail(err, STATUS_BUSY, NULL,
                        "other work holds the memory that %s needs: try again shortly", what);
    trim_if_crowded();
    maybe_kept += to - from;
    return STATUS_OK;
}

enum status reservation_set(struct reservation *reservation, size_t bytes, const char *what,
                            struct error *err)
{
    if (bytes > reservation->bytes)
        TRY(grow(reservation->bytes, bytes, what, err));
    else
        give_back(reservation->bytes - bytes);
    reservation->bytes = bytes;
    return STATUS_OK;
}

void reservation_release(struct reservation *reservation)
{
    give_back(reservation->bytes);
    reservation->bytes = 0;
}

struct reservation reservation_split(struct reservation *reservation, size_t bytes)
{
    struct reservation part = {MIN(bytes, reservation->bytes)};
    reservation->bytes -= part.bytes;
    return part;
}

void memory_set_limit(size_t bytes)
{
    limit = bytes;
    /* malloc_trim() cannot shorten any arena but the first, so each other may keep up to 64 MB. */
    if (bytes != SIZE_MAX)
        mallopt(M_ARENA_MAX, (int)(1 + bytes / BYTES_PER_ARENA));
}

size_t memory_limit(void)
{
    return limit;
}

size_t memory_reserved(void)
{
    return reserved;
}

void memory_add_reclaimer(struct reclaimer *reclaimer)
{
    pthread_rwlock_wrlock(&reclaimers_lock);
    LIST_INSERT_HEAD(&reclaimers, reclaimer, link);
    pthread_rwlock_unlock(&reclaimers_lock);
}

void memory_remove_reclaimer(struct reclaimer *reclaimer)
{
    pthread_rwlock_wrlock(&reclaimers_lock);
    LIST_REMOVE(reclaimer, link);
    pthread_rwlock_unlock(&reclaimers_lock);
}
