/* server/http/daemon.h: the HTTP server. One thread drives libmicrohttpd from libuv's event loop.
 * It never renders, and leaves the routes that block to pools. */
#pragma once
#include "server/service.h"

struct daemon;

/* Call it before any thread starts. It blocks SIGTERM, SIGINT and, with --layers, SIGHUP, which
 * then reach the daemon alone, whatever handlers a driver installs. */
void daemon_prepare_process(const struct options *options);

/* Binds and listens. The service and the token, which may be NULL, outlive the daemon. */
MUST_USE enum status daemon_create(const struct service *service, const char *token,
                                   struct daemon **out, struct error *err);

/* Such as http://127.0.0.1:8080. */
const char *daemon_url(const struct daemon *daemon);

/* Serves until a stop signal has come, and the accepted work has finished or been abandoned. */
void daemon_run(struct daemon *daemon);

void daemon_destroy(struct daemon *daemon);
