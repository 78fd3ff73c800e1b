#include "render/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "render/util.h"

static atomic_size_t limit = SIZE_MAX, reserved;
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
    return STATUS_OK;
}

enum status reservation_set(struct reservation *reservation, size_t bytes, const char *what,
                            struct error *err)
{
    if (bytes > reservation->bytes)
        TRY(grow(reservation->bytes, bytes, what, err));
    else
        reserved -= reservation->bytes - bytes;
    reservation->bytes = bytes;
    return STATUS_OK;
}

void reservation_release(struct reservation *reservation)
{
    reserved -= reservation->bytes;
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
