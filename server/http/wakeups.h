/* server/http/wakeups.h: how other threads get the HTTP thread to call a function. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

struct wakeups {
    int fd; /* an eventfd, readable while any is posted */
    pthread_mutex_t lock;
    TAILQ_HEAD(, wakeup) posted;
};

struct wakeup {
    struct wakeups *queue;
    void (*call)(void *context);
    void *context;
    bool posted;
    TAILQ_ENTRY(wakeup) link;
};

/* fd is -1 on failure. */
void wakeups_init(struct wakeups *wakeups);
void wakeups_destroy(struct wakeups *wakeups);

/* Makes the calls that have been posted. */
void wakeups_deliver(struct wakeups *wakeups);

/* From any thread, and fit to be a job's notify(). Posts that precede the call merge into one. */
void wakeup_post(void *wakeup);

/* On the HTTP thread, once nobody can post it again. It may then be freed. */
void wakeup_withdraw(struct wakeup *wakeup);
