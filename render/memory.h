/* render/memory.h: the process's one memory budget. Whoever makes a large allocation reserves it
 * here first. Every function may be called from any thread; a reservation has one user at a time.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

#include "render/error.h"

/* A part of the budget. Zeroed, it holds nothing. */
struct reservation {
    size_t bytes;
};

/* Grows or shrinks the reservation to `bytes`. Shrinking never fails. `what` is the subject of the
 * message, such as "the picture".
 * STATUS_TOO_LARGE: it is more than the whole budget. STATUS_BUSY: others hold too much for now. */
MUST_USE enum status reservation_set(struct reservation *reservation, size_t bytes,
                                     const char *what, struct error *err);

void reservation_release(struct reservation *reservation);

/* Moves up to so many bytes to a new reservation. */
struct reservation reservation_split(struct reservation *reservation, size_t bytes);

/* There is no limit, which is SIZE_MAX, until one is set. */
void memory_set_limit(size_t bytes);
size_t memory_limit(void);
size_t memory_reserved(void);

/* A cache that gives way when a reservation lacks `bytes`. reclaim() says whether it freed any. It
 * runs on the thread that called reservation_set(), under that thread's locks. */
struct reclaimer {
    bool (*reclaim)(void *cache, size_t bytes);
    void *cache;
    LIST_ENTRY(reclaimer) link;
};

/* The reclaimer is borrowed until it is removed. */
void memory_add_reclaimer(struct reclaimer *reclaimer);
void memory_remove_reclaimer(struct reclaimer *reclaimer);
