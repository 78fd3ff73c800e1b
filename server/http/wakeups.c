#include "server/http/wakeups.h"

#include <sys/eventfd.h>
#include <unistd.h>

void wakeups_init(struct wakeups *wakeups)
{
    wakeups->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&wakeups->lock, NULL);
    TAILQ_INIT(&wakeups->posted);
}

void wakeups_destroy(struct wakeups *wakeups)
{
    close(wakeups->fd);
    pthread_mutex_destroy(&wakeups->lock);
}

void wakeup_post(void *wakeup_pointer)
{
    struct wakeup *wakeup = wakeup_pointer;
    struct wakeups *queue = wakeup->queue;
    pthread_mutex_lock(&queue->lock);
    bool first = TAILQ_EMPTY(&queue->posted);
    if (!wakeup->posted)
        TAILQ_INSERT_TAIL(&queue->posted, wakeup, link);
    wakeup->posted = true;
    pthread_mutex_unlock(&queue->lock);
    if (first)
        eventfd_write(queue->fd, 1);
}

static void unlink_locked(struct wakeup *wakeup)
{
    TAILQ_REMOVE(&wakeup->queue->posted, wakeup, link);
    wakeup->posted = false;
}

void wakeup_withdraw(struct wakeup *wakeup)
{
    pthread_mutex_lock(&wakeup->queue->lock);
    if (wakeup->posted)
        unlink_locked(wakeup);
    pthread_mutex_unlock(&wakeup->queue->lock);
}

void wakeups_deliver(struct wakeups *wakeups)
{
    eventfd_t ignored;
    eventfd_read(wakeups->fd, &ignored);
    /* One at a time, because a call may withdraw and free any other. */
    for (;;) {
        pthread_mutex_lock(&wakeups->lock);
        struct wakeup *wakeup = TAILQ_FIRST(&wakeups->posted);
        if (wakeup)
            unlink_locked(wakeup);
        pthread_mutex_unlock(&wakeups->lock);
        if (!wakeup)
            return;
        wakeup->call(wakeup->context);
    }
}
