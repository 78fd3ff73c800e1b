#include "server/http/connections/connection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/connections/acknowledged.h"
#include "server/http/connections/linger.h"

enum {
    SWEEP_MS = 50,
    LOOKS_PER_IDLE_TIME = 8,
    LAST_BYTES_MS = 250, /* for reading what a peer sent before it closed */
    PROMPT_MS = 100,     /* a client that closes so soon after its request may want the answer */
    PROBE_MS = 1000,
};

struct connections {
    LIST_HEAD(, connection) open, suspended;
    unsigned count;
    uv_async_t wake; /* one for all, since libuv looks at every such handle when any is sent */
    uv_timer_t sweep;
};

static double idle_ms(const struct connection *connection)
{
    return connection->http->options->idle_seconds * 1e3;
}

void connection_enter(struct connection *connection, enum connection_phase phase)
{
    double now = now_ms();
    bool silent = phase == CONNECTION_READING && connection->half_closed;
    connection->phase = phase;
    connection->deadline_ms = now + (silent ? LAST_BYTES_MS : idle_ms(connection));
    if (phase == CONNECTION_ANSWERING) {
        connection->request_ms = now;
        connection->probe_ms = now + PROBE_MS;
    }
}

void connection_suspend(struct connection *connection, double wake_ms)
{
    MHD_suspend_connection(connection->mhd);
    LIST_INSERT_HEAD(&connection->http->connections->suspended, connection, suspended_link);
    connection->suspended = true;
    connection->wake_ms = wake_ms;
}

void connection_resume(struct connection *connection)
{
    if (!connection->suspended)
        return;
    LIST_REMOVE(connection, suspended_link);
    connection->suspended = connection->pinned = false;
    connection->woken = false;
    connection->deadline_ms = now_ms() + idle_ms(connection);
    MHD_resume_connection(connection->mhd);
}

static void resume_unless_pinned(struct connection *connection)
{
    if (!connection->pinned)
        connection_resume(connection);
}

void connection_wake(void *pointer)
{
    struct connection *connection = pointer;
    connection->woken = true;
    uv_async_send(&connection->http->connections->wake);
}

static void resume_woken(uv_async_t *wake)
{
    struct connections *connections = wake->data;
    for (struct connection *connection = LIST_FIRST(&connections->suspended), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, suspended_link);
        if (connection->woken)
            resume_unless_pinned(connection);
    }
}

static void abandon(struct connection *connection, enum abandonment why)
{
    connection->abandoned = connection->abandoned ?: why;
    resume_unless_pinned(connection);
}

void connections_abandon(struct connections *connections, enum abandonment why)
{
    struct connection *connection;
    LIST_FOREACH(connection, &connections->open, link)
    abandon(connection, why);
}

/* A client that has closed only its writing side, as `nc -N` does, looks like one that has left,
 * until it is sent something: then the second resets the connection. An interim response serves for
 * that, as does a stream that flows. Where neither can be had, it is taken to have left. */
static void probe(struct connection *connection)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    uint64_t acknowledged = socket_acknowledged(connection->fd);
    bool there = acknowledged > connection->acknowledged_at_probe;
    if (connection->phase == CONNECTION_ANSWERING)
        there = connection->takes_interim && send(connection->fd, interim, strlen(interim),
                                                  MSG_NOSIGNAL) == (ssize_t)strlen(interim);
    connection->acknowledged_at_probe = acknowledged;
    connection->probe_ms = now_ms() + PROBE_MS;
    if (!there)
        abandon(connection, CLIENT_LEFT);
}

/* libmicrohttpd never notices that a suspended client has closed. */
static void notice_hangup(uv_poll_t *hangup, int status, int events)
{
    (void)events;
    struct connection *connection = hangup->data;
    if (status < 0 || connection->half_closed) {
        uv_poll_stop(hangup);
        abandon(connection, CLIENT_LEFT);
        return;
    }
    uv_poll_start(hangup, UV_PRIORITIZED, notice_hangup); /* which leaves errors, such as a reset */
    connection->half_closed = true;
    connection->acknowledged_at_probe = socket_acknowledged(connection->fd);
    if (connection->phase == CONNECTION_READING)
        connection_enter(connection, CONNECTION_READING);
    else if (connection->suspended && now_ms() > connection->request_ms + PROMPT_MS)
        probe(connection);
}

/* The library has an idle timeout too. But a byte now and then defeats it, and it cuts off a steady
 * reader while the kernel's buffer, of megabytes, drains. It closes the connection when it sees the
 * shutdown. */
static void check_deadline(struct connection *connection, double now)
{
    if (now >= MIN(connection->look_ms, connection->deadline_ms)) {
        uint64_t acknowledged = socket_acknowledged(connection->fd);
        if (acknowledged > connection->acknowledged)
            connection->deadline_ms = MAX(connection->deadline_ms, now + idle_ms(connection));
        connection->acknowledged = acknowledged;
        connection->look_ms = now + idle_ms(connection) / LOOKS_PER_IDLE_TIME;
    }
    if (now > connection->deadline_ms) {
        abandon(connection, CLIENT_STALLED);
        shutdown(connection->fd, SHUT_RDWR);
    }
}

static void sweep(uv_timer_t *timer)
{
    struct connections *connections = timer->data;
    struct connection *connection;
    double now = now_ms();
    LIST_FOREACH(connection, &connections->open, link)
    {
        if (!connection->suspended)
            check_deadline(connection, now);
        else if (connection->wake_ms && now >= connection->wake_ms)
            resume_unless_pinned(connection);
        else if (connection->half_closed && now >= connection->probe_ms)
            probe(connection);
    }
}

struct connection *connection_open(struct http *http, struct MHD_Connection *mhd)
{
    int fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || uv_poll_init_socket(&http->loop, &connection->hangup, fd)) {
        free(connection);
        return NULL;
    }
    connection->http = http;
    connection->mhd = mhd;
    connection->fd = fd;
    connection->unread = true;
    connection->hangup.data = connection;
    uv_poll_start(&connection->hangup, UV_DISCONNECT, notice_hangup);
    uv_ip_name(MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
               connection->address, sizeof connection->address);
    address_parse(connection->address, &connection->peer);
    connection_enter(connection, CONNECTION_READING);

    struct connections *connections = http->connections;
    LIST_INSERT_HEAD(&connections->open, connection, link);
    if (connections->count++ == 0)
        uv_timer_start(&connections->sweep, sweep, SWEEP_MS, SWEEP_MS);
    return connection;
}

static void free_owner(uv_handle_t *handle)
{
    free(handle->data);
}

void connection_close(struct connection *connection)
{
    struct connections *connections = connection->http->connections;
    uv_close((uv_handle_t *)&connection->hangup, free_owner);
    if (connection->unread && !connection->half_closed) {
        int fd = fcntl(connection->fd, F_DUPFD_CLOEXEC, 0);
        if (fd >= 0)
            linger_close(&connection->http->loop, fd);
    }
    LIST_REMOVE(connection, link);
    if (--connections->count == 0)
        uv_timer_stop(&connections->sweep);
}

struct connections *connections_create(struct http *http)
{
    struct connections *connections = calloc(1, sizeof *connections);
    if (!connections || uv_async_init(&http->loop, &connections->wake, resume_woken)) {
        free(connections);
        return NULL;
    }
    uv_timer_init(&http->loop, &connections->sweep);
    connections->wake.data = connections->sweep.data = connections;
    return connections;
}

unsigned connections_count(const struct connections *connections)
{
    return connections->count;
}
