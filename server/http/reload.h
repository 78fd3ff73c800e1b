/* server/http/reload.h: reading --layers again, off the event loop, since that plans each layer. */
#pragma once
#include "server/http/state.h"

/* Starts as zeroes. */
struct reload {
    uv_work_t request;
    struct http *http;
    bool running, again;
    struct layers *layers;
    struct error error;
};

/* Replaces http->layers once the file has been read, unless it has a mistake. It logs which. */
void reload_layers(struct reload *reload, struct http *http);
