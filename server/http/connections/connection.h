/* server/http/connections/connection.h: the open connections: their deadlines, their waits, and
 * whether their clients are still there. */
#pragma once
#include <stdatomic.h>
#include <sys/queue.h>

#include <microhttpd.h>

#include "server/http/state.h"

enum abandonment { NOT_ABANDONED, CLIENT_LEFT, CLIENT_STALLED, SERVER_STOPPING };

enum connection_phase { CONNECTION_READING, CONNECTION_ANSWERING, CONNECTION_SENDING };

struct connection {
    struct http *http;
    struct MHD_Connection *mhd;
    int fd;
    struct in6_addr peer;
    char address[INET6_ADDRSTRLEN]; /* the same */
    struct exchange *exchange;      /* or NULL */
    enum abandonment abandoned;     /* once it is, nothing waits on its behalf */
    bool unread; /* it may be sending a request that we answered without reading */

    enum connection_phase phase;
    double deadline_ms; /* for the rest of a request, or for the client to take more of an answer */
    double request_ms;  /* when the last request was whole */
    uint64_t acknowledged; /* bytes, at the last look */
    double look_ms;        /* for the next */

    uv_poll_t hangup;
    bool half_closed;
    bool takes_interim; /* it speaks HTTP/1.1 */
    double probe_ms;
    uint64_t acknowledged_at_probe;

    bool suspended, pinned;
    double wake_ms;
    atomic_bool woken;
    LIST_ENTRY(connection) link, suspended_link;
};

/* NULL if memory ran out. The caller frees it, once the loop's handles are closed. */
struct connections *connections_create(struct http *http);

unsigned connections_count(const struct connections *connections);
void connections_abandon(struct connections *connections, enum abandonment why);

/* When libmicrohttpd starts and ends a connection. The first gives NULL if memory ran out. */
struct connection *connection_open(struct http *http, struct MHD_Connection *mhd);
void connection_close(struct connection *connection);

/* Starts the phase's clock. */
void connection_enter(struct connection *connection, enum connection_phase phase);

/* Sets it aside until it is woken or abandoned, or until wake_ms unless that is 0. It may also be
 * resumed for no reason. While it is pinned, only connection_resume() resumes it. */
void connection_suspend(struct connection *connection, double wake_ms);
void connection_resume(struct connection *connection);

/* From any thread, and fit to be a watcher's notify(). It takes a struct connection. */
void connection_wake(void *pointer);
