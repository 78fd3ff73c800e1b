/* server/http/state.h: what the parts of the HTTP server share. All that changes belongs to the
 * event loop's thread. */
#pragma once
#include <uv.h>

#include "server/service.h"

struct http {
    const struct service *service;
    const struct options *options;
    const char *token; /* or NULL */
    char url[80];

    uv_loop_t loop;
    struct MHD_Daemon *mhd;
    struct connections *connections;
    struct pools *pools;
    struct tile_cache *tile_cache;
    struct metrics *metrics;
    struct quota *quota;   /* NULL without --public-cpu-seconds */
    struct layers *layers; /* a reload replaces them, so no exchange keeps one while it waits */

    unsigned exchanges; /* whose headers have come, and that have not ended */
    bool draining;      /* a stop signal has come */
};
