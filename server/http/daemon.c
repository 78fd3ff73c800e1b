#include "server/http/daemon.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/errands.h"
#include "server/http/metrics.h"
#include "server/http/state.h"
#include "server/http/tiles.h"
#include "server/log.h"

enum {
    SWEEP_MS = 100,
    LAST_WORDS_MS = 1000,    /* after the grace period, for the answers that say so */
    HEADER_BYTES = 20 << 10, /* of a connection's memory, beside the URL */
};

bool daemon_watch(struct daemon *daemon, struct watch *watch, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watch};
    return epoll_ctl(daemon->epoll_fd, EPOLL_CTL_ADD, watch->fd, &event) == 0;
}

void daemon_unwatch(struct daemon *daemon, struct watch *watch)
{
    epoll_ctl(daemon->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
}

static void take_signal(struct daemon *daemon, struct watch *watch)
{
    struct signalfd_siginfo signal;
    if (read(watch->fd, &signal, sizeof signal) != sizeof signal)
        return;
    /* A second signal means now. */
    double seconds = daemon->draining ? 0 : daemon->options->grace_seconds;
    daemon->abandon_at = MIN(daemon->abandon_at, now_ms() + seconds * 1e3);
    daemon->draining = true;
    log_message("info", "stopping: %u requests have %g s to finish", daemon->accepted, seconds);
}

static void deliver_wakeups(struct daemon *daemon, struct watch *watch)
{
    (void)watch;
    wakeups_deliver(&daemon->wakeups);
}

/* The library's own epoll thread stalls when exactly 128 sockets are ready, and never notices that
 * a suspended client has left. */
static struct MHD_Daemon *start_library(struct daemon *daemon)
{
    const struct options *options = daemon->options;
    size_t connection_bytes = ((size_t)options->max_url_kb << 10) + HEADER_BYTES;
    struct MHD_OptionItem items[] = {
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)exchange_open, daemon},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_complete, daemon},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)clients_notify, daemon},
        {MHD_OPTION_CONNECTION_LIMIT, daemon->client_limit, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)ceil(options->idle_seconds), NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)connection_bytes, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_NO_LISTEN_SOCKET, 0,
                            NULL, NULL, exchange_advance, daemon, MHD_OPTION_ARRAY, items,
                            MHD_OPTION_END);
}

static enum status start(struct daemon *daemon, const sigset_t *stop_signals, struct error *err)
{
    TRY(listener_open(daemon, err));
    daemon->errands = errands_create();
    daemon->tiles = tiles_create(daemon->service, &daemon->wakeups);
    daemon->metrics = metrics_create();
    if (!daemon->errands || !daemon->tiles || !daemon->metrics)
        return fail_memory(err);

    daemon->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    daemon->signals.fd = signalfd(-1, stop_signals, SFD_CLOEXEC | SFD_NONBLOCK);
    daemon->woken.fd = daemon->wakeups.fd;
    daemon->mhd = start_library(daemon);
    if (daemon->mhd)
        daemon->sockets.fd = MHD_get_daemon_info(daemon->mhd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

    struct watch *watches[] = {&daemon->listener, &daemon->signals, &daemon->woken,
                               &daemon->sockets};
    for (size_t i = 0; i < COUNT_OF(watches); i++)
        if (!daemon_watch(daemon, watches[i], EPOLLIN))
            return fail(err, STATUS_FAILED, NULL, "cannot start the server: %s", strerror(errno));
    return STATUS_OK;
}

enum status daemon_create(const struct service *service, const char *token,
                          const sigset_t *stop_signals, struct daemon **out, struct error *err)
{
    struct daemon *daemon = malloc(sizeof *daemon);
    if (!daemon)
        return fail_memory(err);
    *daemon = (struct daemon){
        .service = service,
        .options = service->options,
        .token = token,
        .epoll_fd = -1,
        .listener = {-1, clients_accept},
        .signals = {-1, take_signal},
        .woken = {-1, deliver_wakeups},
        .sockets = {-1, NULL},
        .client_limit = clients_limit(service->options),
        .abandon_at = INFINITY,
    };
    wakeups_init(&daemon->wakeups);
    enum status status = start(daemon, stop_signals, err);
    if (status == STATUS_OK)
        *out = daemon;
    else
        daemon_destroy(daemon);
    return status;
}

const char *daemon_url(const struct daemon *daemon)
{
    return daemon->url;
}

static int wait_ms(struct daemon *daemon)
{
    bool sweeping = daemon->client_count || daemon->closing_count || daemon->draining;
    MHD_UNSIGNED_LONG_LONG ms;
    if (MHD_get_timeout(daemon->mhd, &ms) == MHD_YES)
        return (int)MIN(ms, SWEEP_MS);
    return sweeping ? SWEEP_MS : -1;
}

static void turn(struct daemon *daemon)
{
    struct epoll_event events[64];
    int count = epoll_wait(daemon->epoll_fd, events, COUNT_OF(events), wait_ms(daemon));
    /* Accepting comes last, because the library may then free clients that have events here. */
    bool knocking = false;
    for (int i = 0; i < count; i++) {
        struct watch *watch = events[i].data.ptr;
        if (watch == &daemon->listener)
            knocking = true;
        else if (watch->ready)
            watch->ready(daemon, watch);
    }
    MHD_run(daemon->mhd);
    if (knocking)
        daemon->listener.ready(daemon, &daemon->listener);
}

static void abandon_all(struct daemon *daemon)
{
    for (struct client *client = LIST_FIRST(&daemon->clients); client;
         client = LIST_NEXT(client, link))
        if (client->exchange)
            exchange_abandon(client->exchange);
}

void daemon_run(struct daemon *daemon)
{
    for (double sweep_at = 0; !daemon->draining || daemon->accepted;) {
        turn(daemon);
        double now = now_ms();
        if (now < sweep_at)
            continue;
        sweep_at = now + SWEEP_MS / 2.0;
        clients_sweep(daemon, now);
        if (now >= daemon->abandon_at)
            abandon_all(daemon);
        if (now >= daemon->abandon_at + LAST_WORDS_MS)
            return;
    }
}

void daemon_destroy(struct daemon *daemon)
{
    /* The library aborts if it is stopped with a connection suspended. */
    abandon_all(daemon);
    errands_destroy(daemon->errands);
    wakeups_deliver(&daemon->wakeups);
    if (daemon->mhd)
        MHD_stop_daemon(daemon->mhd);
    clients_sweep(daemon, INFINITY);

    tiles_destroy(daemon->tiles);
    metrics_destroy(daemon->metrics);
    wakeups_destroy(&daemon->wakeups);
    close(daemon->listener.fd);
    close(daemon->signals.fd);
    close(daemon->epoll_fd);
    free(daemon);
}
