/* server/http/daemon.h: the HTTP server. One thread drives libmicrohttpd from an epoll loop of our
 * own, which also sees clients leave. It never renders and never waits. */
#pragma once
#include <signal.h>

#include "server/service.h"

struct daemon;

/* Binds and listens. The service and the token, which may be NULL, outlive the daemon. Every thread
 * must have stop_signals blocked. */
MUST_USE enum status daemon_create(const struct service *service, const char *token,
                                   const sigset_t *stop_signals, struct daemon **out,
                                   struct error *err);

/* Such as http://127.0.0.1:8080. */
const char *daemon_url(const struct daemon *daemon);

/* Serves until a stop signal has come, and the accepted work has finished or been abandoned. */
void daemon_run(struct daemon *daemon);

void daemon_destroy(struct daemon *daemon);
