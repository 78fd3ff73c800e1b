/* server/http/connections/listener.h: the listening socket, and how many connections it admits. */
#pragma once
#include "render/memory.h"
#include "server/http/state.h"

struct listener {
    struct http *http;
    int fd;
    uv_poll_t knock;
    unsigned limit;
    struct reservation memory;
};

/* What libmicrohttpd allocates for each connection. */
size_t listener_connection_bytes(const struct options *options);

/* Binds, listens and sets http->url. Close it even on failure, once the loop's handles are closed.
 */
MUST_USE enum status listener_open(struct listener *listener, struct http *http, struct error *err);
void listener_close(struct listener *listener);

/* Gives back the memory of connections that have closed. */
void listener_recount(struct listener *listener);
