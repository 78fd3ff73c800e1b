/* server/runs/watcher.h: whoever waits for a run: a connection, a command or another run. */
#pragma once
#include "render/manager/manager.h"
#include "server/options.h"

/* Who asks for a run. Zeroed, it has no limits and goes first. */
struct client {
    const struct limits *limits; /* or NULL */
    enum priority priority;
    uint64_t address; /* a hash, by which guests share the engines */
};

/* Set the first three members, and zero the rest. It has one user at a time. */
struct watcher {
    struct client client;
    /* Called when run_collect() or run_read() may have a new answer. It comes on any thread and
     * under locks, so it only signals. It is never called once run_leave() has returned. */
    void (*notify)(void *context);
    void *context;

    struct run *run;    /* or NULL */
    double deadline_ms; /* of its wait for a shared run, which nothing notifies; 0: none */
    struct chunk chunk; /* of a stream or a file, as run_read() last gave it */
    size_t chunks_read;
    LIST_ENTRY(watcher) link;
};
