#include "server/http/reload.h"

#include "server/layers/layers.h"
#include "server/log.h"

static void read_file(uv_work_t *request)
{
    struct reload *reload = request->data;
    const struct http *http = reload->http;
    if (layers_load(http->options, http->service->manager, &reload->layers, &reload->error) !=
        STATUS_OK)
        reload->layers = NULL;
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* which planning fills */
}

static void take_layers(uv_work_t *request, int status)
{
    (void)status;
    struct reload *reload = request->data;
    struct http *http = reload->http;
    if (reload->layers) {
        layers_destroy(http->layers);
        http->layers = reload->layers;
        log_message("info", "reloaded %s: %zu layers", http->options->layers, http->layers->count);
    } else {
        log_message("error", "keeping the old layers: %s", reload->error.detail);
    }
    reload->running = false;
    if (reload->again)
        reload_layers(reload, http);
}

void reload_layers(struct reload *reload, struct http *http)
{
    if (reload->running) {
        reload->again = true; /* the file may have changed since it was read */
        return;
    }
    *reload = (struct reload){{.data = reload}, http, .running = true};
    uv_queue_work(&http->loop, &reload->request, read_file, take_layers);
}
