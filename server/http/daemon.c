#include "server/http/daemon.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "render/util.h"
#include "server/http/connections/linger.h"
#include "server/http/connections/listener.h"
#include "server/http/dispatch/lifecycle.h"
#include "server/http/dispatch/metrics.h"
#include "server/http/dispatch/quota.h"
#include "server/http/exchange/wait.h"
#include "server/http/reload.h"
#include "server/http/tile_cache.h"
#include "server/layers/layers.h"
#include "server/log.h"

enum { LAST_WORDS_MS = 1000 }; /* after the grace period, for the answers that say so */

struct daemon {
    struct http http;
    struct listener listener;
    int signal_fd;
    uv_poll_t signals, sockets;
    uv_prepare_t turn;
    uv_idle_t unfinished; /* keeps the loop from sleeping */
    uv_timer_t grace;
    bool abandoning;
    struct reload reload;
};

static sigset_t own_signals(const struct options *options)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    if (options->layers)
        sigaddset(&signals, SIGHUP);
    return signals;
}

void daemon_prepare_process(const struct options *options)
{
    sigset_t signals = own_signals(options);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pools_prepare_process();
}

static void end_grace(uv_timer_t *grace)
{
    struct daemon *daemon = grace->loop->data;
    if (daemon->abandoning) {
        uv_stop(grace->loop);
        return;
    }
    daemon->abandoning = true;
    connections_abandon(daemon->http.connections, SERVER_STOPPING);
    uv_timer_start(grace, end_grace, LAST_WORDS_MS, 0);
}

static void take_signal(uv_poll_t *signals, int status, int events)
{
    (void)status, (void)events;
    struct daemon *daemon = signals->loop->data;
    struct http *http = &daemon->http;
    struct signalfd_siginfo signal;
    if (read(daemon->signal_fd, &signal, sizeof signal) != sizeof signal || daemon->abandoning)
        return;
    if (signal.ssi_signo == SIGHUP) {
        reload_layers(&daemon->reload, http);
        return;
    }
    /* A second signal means now. */
    double seconds = http->draining ? 0 : http->options->grace_seconds;
    http->draining = true;
    uv_timer_start(&daemon->grace, end_grace, (uint64_t)(seconds * 1e3), 0);
    log_message("info", "stopping: %u requests have %g s to finish", http->exchanges, seconds);
}

/* Both only make the loop go round, to its next turn. */
static void sockets_are_ready(uv_poll_t *sockets, int status, int events)
{
    (void)sockets, (void)status, (void)events;
}

static void work_is_unfinished(uv_idle_t *unfinished)
{
    (void)unfinished;
}

/* Just before the loop sleeps, so that the library sees whatever was accepted or resumed. */
static void take_turn(uv_prepare_t *turn)
{
    struct daemon *daemon = turn->loop->data;
    struct http *http = &daemon->http;
    MHD_run(http->mhd);
    listener_recount(&daemon->listener);
    MHD_UNSIGNED_LONG_LONG ms;
    if (MHD_get_timeout(http->mhd, &ms) == MHD_YES && ms == 0)
        uv_idle_start(&daemon->unfinished, work_is_unfinished);
    else
        uv_idle_stop(&daemon->unfinished);
    if (http->draining && !http->exchanges)
        uv_stop(turn->loop);
}

/* Without a thread of its own, which stalls when exactly 128 sockets are ready. */
static struct MHD_Daemon *start_library(struct daemon *daemon)
{
    struct http *http = &daemon->http;
    struct MHD_OptionItem items[] = {
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)lifecycle_connection, http},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)lifecycle_open, http},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)lifecycle_complete, http},
        {MHD_OPTION_CONNECTION_LIMIT, daemon->listener.limit, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)listener_connection_bytes(http->options),
         NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_NO_LISTEN_SOCKET, 0,
                            NULL, NULL, lifecycle_advance, http, MHD_OPTION_ARRAY, items,
                            MHD_OPTION_END);
}

static bool watch(uv_loop_t *loop, uv_poll_t *poll, int fd, uv_poll_cb ready)
{
    return uv_poll_init(loop, poll, fd) == 0 && uv_poll_start(poll, UV_READABLE, ready) == 0;
}

static enum status start(struct daemon *daemon, struct error *err)
{
    struct http *http = &daemon->http;
    uv_loop_t *loop = &http->loop;
    uv_prepare_init(loop, &daemon->turn);
    uv_idle_init(loop, &daemon->unfinished);
    uv_timer_init(loop, &daemon->grace);
    TRY(listener_open(&daemon->listener, http, err));
    TRY(layers_load(http->options, http->service->manager, &http->layers, err));
    if (http->options->public_cpu_seconds > 0 && !(http->quota = quota_create(http)))
        return fail_memory(err);
    http->connections = connections_create(http);
    http->pools = pools_create();
    http->tile_cache = tile_cache_create(http->options->cache_mb << 20);
    http->metrics = metrics_create();
    if (!http->connections || !http->pools || !http->tile_cache || !http->metrics)
        return fail_memory(err);

    sigset_t signals = own_signals(http->options);
    daemon->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    http->mhd = start_library(daemon);
    if (!http->mhd || !watch(loop, &daemon->signals, daemon->signal_fd, take_signal) ||
        !watch(loop, &daemon->sockets,
               MHD_get_daemon_info(http->mhd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
               sockets_are_ready))
        return fail(err, STATUS_FAILED, NULL, "cannot start the server: %s", strerror(errno));
    uv_prepare_start(&daemon->turn, take_turn);
    return STATUS_OK;
}

enum status daemon_create(const struct service *service, const char *token, struct daemon **out,
                          struct error *err)
{
    struct daemon *daemon = malloc(sizeof *daemon);
    if (!daemon)
        return fail_memory(err);
    *daemon = (struct daemon){
        .http = {.service = service, .options = service->options, .token = token}, .signal_fd = -1};
    int code = uv_loop_init(&daemon->http.loop);
    if (code) {
        free(daemon);
        return fail(err, STATUS_FAILED, NULL, "cannot start the server: %s", uv_strerror(code));
    }
    daemon->http.loop.data = daemon;
    enum status status = start(daemon, err);
    if (status == STATUS_OK)
        *out = daemon;
    else
        daemon_destroy(daemon);
    return status;
}

const char *daemon_url(const struct daemon *daemon)
{
    return daemon->http.url;
}

void daemon_run(struct daemon *daemon)
{
    struct http *http = &daemon->http;
    uv_run(&http->loop, UV_RUN_DEFAULT);

    /* The library aborts if it is stopped with a connection suspended. */
    uv_prepare_stop(&daemon->turn);
    uv_poll_stop(&daemon->listener.knock);
    uv_poll_stop(&daemon->sockets);
    connections_abandon(http->connections, SERVER_STOPPING);
    while (pools_busy(http->pools))
        uv_run(&http->loop, UV_RUN_ONCE);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void daemon_destroy(struct daemon *daemon)
{
    struct http *http = &daemon->http;
    if (http->mhd)
        MHD_stop_daemon(http->mhd);
    linger_stop();
    uv_run(&http->loop, UV_RUN_NOWAIT); /* which ends the closing of both */
    uv_walk(&http->loop, close_handle, NULL);
    uv_run(&http->loop, UV_RUN_DEFAULT);
    uv_loop_close(&http->loop);

    listener_close(&daemon->listener);
    close(daemon->signal_fd);
    free(http->connections);
    free(http->pools);
    free(http->quota);
    layers_destroy(http->layers);
    tile_cache_destroy(http->tile_cache);
    metrics_destroy(http->metrics);
    free(daemon);
}
