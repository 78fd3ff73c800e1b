#include "server/http/connections/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/connections/connection.h"
#include "server/http/connections/linger.h"
#include "server/http/dispatch/metrics.h"
#include "server/http/exchange/problem.h"
#include "server/log.h"

enum {
    OTHER_FILES = 128, /* the history, drivers, the log and the like */
    ACCEPTS_PER_TURN = 64,
    HEADER_BYTES = 20 << 10,     /* of a connection's memory, beside the URL */
    UNBUDGETED_BYTES = 32 << 20, /* so that probes and cached tiles are answered when it is full */
};

size_t listener_connection_bytes(const struct options *options)
{
    return ((size_t)options->max_url_kb << 10) + HEADER_BYTES;
}

static unsigned connection_limit(const struct options *options)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    rlim_t room = files.rlim_cur - MIN(files.rlim_cur / 2, MAX_LINGERING + OTHER_FILES);
    if (room >= options->max_connections)
        return options->max_connections;
    log_message("warning", "the limit on open files allows only %u connections", (unsigned)room);
    return (unsigned)room;
}

static enum status reserve(struct listener *listener, unsigned connections, struct error *err)
{
    size_t bytes = connections * listener_connection_bytes(listener->http->options);
    if (reservation_set(&listener->memory, bytes - MIN(bytes, UNBUDGETED_BYTES), "a connection",
                        err) == STATUS_OK)
        return STATUS_OK;
    return fail(err, STATUS_BUSY, NULL,
                "this server has no memory for more than %u connections now: try again",
                connections - 1);
}

void listener_recount(struct listener *listener)
{
    struct error ignored;
    if (listener->memory.bytes)
        reserve(listener, connections_count(listener->http->connections), &ignored);
}

static void refuse(struct http *http, int fd, const struct error *why)
{
    char *body = problem_text(MHD_HTTP_SERVICE_UNAVAILABLE, why);
    if (body)
        dprintf(fd,
                "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
                "Content-Type: application/problem+json\r\nContent-Length: %zu\r\n\r\n%s",
                strlen(body), body);
    free(body);
    metrics_count_refused_connection(http->metrics);
    linger_close(&http->loop, fd);
}

static enum status admit(struct listener *listener, unsigned count, struct error *err)
{
    if (count > listener->limit)
        return fail(err, STATUS_BUSY, NULL,
                    "this server allows %u connections, and has as many: try again",
                    listener->limit);
    return reserve(listener, count, err);
}

/* libmicrohttpd 1.0 starts a connection only when it next runs, so we count them here till then. */
static void accept_some(uv_poll_t *knock, int status, int events)
{
    (void)status, (void)events;
    struct listener *listener = knock->data;
    struct http *http = listener->http;
    unsigned count = connections_count(http->connections);
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        struct sockaddr_storage storage;
        struct sockaddr *address = (struct sockaddr *)&storage;
        socklen_t size = sizeof storage;
        struct error err;
        int fd = accept4(listener->fd, address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return;
        if (admit(listener, count + 1, &err) == STATUS_OK) /* it takes fd, even on failure */
            count += MHD_add_connection(http->mhd, fd, address, size) == MHD_YES;
        else
            refuse(http, fd, &err);
    }
}

static bool listen_at(const struct addrinfo *address, int *fd)
{
    int on = 1;
    *fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return *fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           bind(*fd, address->ai_addr, address->ai_addrlen) == 0 && listen(*fd, SOMAXCONN) == 0;
}

static void name_url(const struct listener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[56] = "", port[8] = "";
    getsockname(listener->fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->http->url, sizeof listener->http->url,
             address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

enum status listener_open(struct listener *listener, struct http *http, struct error *err)
{
    const struct options *options = http->options;
    *listener = (struct listener){http, .fd = -1, .limit = connection_limit(options)};
    struct addrinfo *address;
    TRY(options_resolve(options, &address, err));
    bool listening = listen_at(address, &listener->fd) &&
                     uv_poll_init_socket(&http->loop, &listener->knock, listener->fd) == 0;
    if (!listening)
        fail(err, STATUS_FAILED, "port", "cannot listen on %s port %u: %s", options->bind,
             options->port, strerror(errno));
    freeaddrinfo(address);
    if (!listening)
        return err->status;
    name_url(listener);
    listener->knock.data = listener;
    uv_poll_start(&listener->knock, UV_READABLE, accept_some);
    return STATUS_OK;
}

void listener_close(struct listener *listener)
{
    close(listener->fd);
    reservation_release(&listener->memory);
}
