#include "render/memory.h"

#include <stdatomic.h>
#include <stdint.h>

#include "render/util.h"

static atomic_size_t limit = SIZE_MAX, reserved;
static bool (*_Atomic reclaimer)(size_t bytes);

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
    bool (*reclaim)(size_t) = reclaimer;
    for (size_t lacking; (lacking = take(to - from));)
        if (!reclaim || !reclaim(lacking))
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

void memory_set_reclaimer(bool (*reclaim)(size_t bytes))
{
    reclaimer = reclaim;
}
