/* Connections: their number, their deadlines and their end. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/metrics.h"
#include "server/http/state.h"
#include "server/log.h"

enum {
    MAX_CLOSING = 128,
    OTHER_FILES = 128, /* the history, drivers, the log and the like */
    CLOSING_MS = 5000,
    ACCEPTS_PER_TURN = 64,
    LAST_BYTES_MS = 50, /* for reading what a peer sent before it closed */
};

unsigned clients_limit(const struct options *options)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    rlim_t room = files.rlim_cur - MIN(files.rlim_cur / 2, MAX_CLOSING + OTHER_FILES);
    if (room >= options->max_connections)
        return options->max_connections;
    log_message("warning", "the limit on open files allows only %u connections", (unsigned)room);
    return (unsigned)room;
}

static void finish_closing(struct daemon *daemon, struct client *client)
{
    daemon_unwatch(daemon, &client->watch);
    close(client->watch.fd);
    LIST_REMOVE(client, link);
    daemon->closing_count--;
    free(client);
}

static void discard_input(struct daemon *daemon, struct watch *watch)
{
    static char unwanted[1 << 16];
    ssize_t size = recv(watch->fd, unwanted, sizeof unwanted, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        finish_closing(daemon, (struct client *)watch);
}

/* Takes fd. Closing a socket with input unread resets it, and the peer then loses our refusal. So
 * we read on for a while. */
static void close_gently(struct daemon *daemon, int fd)
{
    struct client *client = daemon->closing_count < MAX_CLOSING ? malloc(sizeof *client) : NULL;
    if (!client) {
        close(fd);
        return;
    }
    *client = (struct client){.watch = {fd, discard_input}, .deadline = now_ms() + CLOSING_MS};
    LIST_INSERT_HEAD(&daemon->closing, client, link);
    daemon->closing_count++;
    shutdown(fd, SHUT_WR);
    if (!daemon_watch(daemon, &client->watch, EPOLLIN))
        finish_closing(daemon, client);
}

static void refuse(struct daemon *daemon, int fd)
{
    struct error err;
    fail(&err, STATUS_BUSY, NULL, "this server allows %u connections, and has as many: try again",
         daemon->client_limit);
    char *body = problem_text(MHD_HTTP_SERVICE_UNAVAILABLE, &err);
    if (body)
        dprintf(fd,
                "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
                "Content-Type: application/problem+json\r\nContent-Length: %zu\r\n\r\n%s",
                strlen(body), body);
    free(body);
    metrics_count_refused_connection(daemon->metrics);
    close_gently(daemon, fd);
}

void clients_accept(struct daemon *daemon, struct watch *listener)
{
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        struct sockaddr_storage storage;
        struct sockaddr *address = (struct sockaddr *)&storage;
        socklen_t size = sizeof storage;
        int fd = accept4(listener->fd, address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return;
        if (daemon->client_count < daemon->client_limit)
            MHD_add_connection(daemon->mhd, fd, address, size); /* takes fd, even on failure */
        else
            refuse(daemon, fd);
    }
}

static void notice_departure(struct daemon *daemon, struct watch *watch)
{
    (void)daemon;
    struct client *client = (struct client *)watch;
    client->left = true;
    if (client->deadline < INFINITY)
        client->deadline = now_ms() + LAST_BYTES_MS;
    if (client->exchange && client->exchange->suspended)
        exchange_abandon(client->exchange);
}

void client_expect_request(struct daemon *daemon, struct client *client)
{
    double ms = client->left ? LAST_BYTES_MS : daemon->options->idle_seconds * 1e3;
    client->deadline = now_ms() + ms;
}

static struct client *open_client(struct daemon *daemon, struct MHD_Connection *connection)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    client->watch = (struct watch){fd, notice_departure};
    if (!daemon_watch(daemon, &client->watch, EPOLLRDHUP | EPOLLONESHOT)) {
        free(client);
        return NULL;
    }
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_storage), client->address, sizeof client->address, NULL, 0,
        NI_NUMERICHOST);
    client->unread = true;
    client_expect_request(daemon, client);
    LIST_INSERT_HEAD(&daemon->clients, client, link);
    daemon->client_count++;
    return client;
}

static void close_client(struct daemon *daemon, struct client *client)
{
    if (client->exchange)
        exchange_close(client->exchange, false);
    daemon_unwatch(daemon, &client->watch);
    if (client->unread && !client->left) {
        int fd = fcntl(client->watch.fd, F_DUPFD_CLOEXEC, 0);
        if (fd >= 0)
            close_gently(daemon, fd);
    }
    LIST_REMOVE(client, link);
    daemon->client_count--;
    free(client);
}

void clients_notify(void *daemon, struct MHD_Connection *connection, void **client,
                    enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = open_client(daemon, connection);
    else if (*client)
        close_client(daemon, *client);
}

void clients_sweep(struct daemon *daemon, double now)
{
    /* The library has an idle timeout too, but a byte now and then defeats it. It closes the
     * connection when it sees the shutdown. */
    for (struct client *client = LIST_FIRST(&daemon->clients); client;
         client = LIST_NEXT(client, link))
        if (client->deadline < now)
            shutdown(client->watch.fd, SHUT_RDWR);

    for (struct client *client = LIST_FIRST(&daemon->closing), *next; client; client = next) {
        next = LIST_NEXT(client, link);
        if (client->deadline < now)
            finish_closing(daemon, client);
    }
}
