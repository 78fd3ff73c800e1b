/* /v1/tiles */
#include "server/http/routes/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/http/dispatch/access.h"
#include "server/http/exchange/reply_run.h"
#include "server/http/exchange/wait.h"
#include "server/http/routes.h"
#include "server/http/tile_cache.h"
#include "server/request/fields.h"
#include "server/request/parameters.h"

enum {
    TILE_MAX_AGE = 86400,
    LAYER_MAX_AGE = 300,        /* the same URL shows another picture once its layer is changed */
    LARGE_TILE_BYTES = 2 << 20, /* a slow reader may hold it long after the cache has let it go */
};

void drop_unknown_names(struct exchange *exchange, const char *const *others)
{
    enum { MOST_WARNINGS = 8 };
    unsigned count = 0;
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(exchange->query, next, name, value)
    {
        if (field_find(name) || names_hold(others, name))
            continue;
        int plain = (int)strspn(name, NAME_CHARACTERS);
        if (count++ < MOST_WARNINGS)
            reply_header(exchange, "Fractile-Warning", "unknown_field; name=\"%.*s%s\"",
                         MIN(plain, 40), name, name[plain] ? "..." : "");
        json_object_del(exchange->query, name);
    }
}

/* False for a tile that clients must not keep. */
static bool find_etag(const struct exchange *exchange, char etag[ETAG_SIZE])
{
    const struct request *request = &exchange->request;
    tile_etag(&exchange->tile_key, request->encoder, etag);
    return request->view.math == MATH_STRICT && !request->id;
}

static void reply_validators(struct exchange *exchange, const char *etag)
{
    enum audience audience = exchange->route->audience;
    reply_header(exchange, "Cache-Control", "%s, max-age=%d",
                 access_is_open(exchange->http->options, audience) ? "public" : "private",
                 audience == AUDIENCE_LAYERS ? LAYER_MAX_AGE : TILE_MAX_AGE);
    reply_etag(exchange, etag);
}

static enum status reply_tile(struct exchange *exchange, struct run_output *tile, bool hit,
                              struct error *err)
{
    reply_facts(exchange, tile->facts);
    reply_timing(exchange, hit ? &(struct job_timing){0} : &tile->timing);
    reply_header(exchange, "Fractile-Cache", "%s", hit ? "hit" : tile->reused ? "samples" : "miss");
    char etag[ETAG_SIZE];
    if (find_etag(exchange, etag))
        reply_validators(exchange, etag);
    return reply_output(exchange, tile, err);
}

static enum status reserve_if_large(struct exchange *exchange, const struct run_output *tile,
                                    struct error *err)
{
    return tile->size > LARGE_TILE_BYTES ? exchange_reserve(exchange, tile->size, "the tile", err)
                                         : STATUS_OK;
}

static enum status answer_cached(struct exchange *exchange, struct cached_tile *tile,
                                 struct error *err)
{
    TRY(reserve_if_large(exchange, tile->output, err));
    if (reply_again(exchange, &tile->reply))
        return STATUS_OK;
    TRY(reply_tile(exchange, tile->output, true, err));
    reply_keep(exchange, &tile->reply);
    return STATUS_OK;
}

/* The render has served its purpose once it is cached, whatever becomes of this answer. */
static enum status answer_rendered(struct exchange *exchange, struct error *err)
{
    struct run_output *tile;
    TRY(run_collect(&exchange->watcher, &tile, err));
    if (!exchange->request.id &&
        tile_cache_add(exchange->http->tile_cache, exchange->tile_key.text, tile))
        TRY(reserve_if_large(exchange, tile, err));
    TRY(reply_tile(exchange, tile, false, err));
    run_leave(&exchange->watcher, NULL);
    return STATUS_OK;
}

enum status check_plannable(struct exchange *exchange, struct error *err)
{
    struct plan *plan;
    TRY(request_plan(&exchange->request, exchange->client.limits, &plan, err));
    plan_release(plan);
    return STATUS_OK;
}

/* A run that its client named is that client's alone, to watch and to cancel. */
static enum status render(struct exchange *exchange, struct error *err)
{
    struct runs *runs = exchange->service->runs;
    struct tile_counts *counts = tile_cache_counts(exchange->http->tile_cache);
    const char *key = exchange->request.id ? NULL : exchange->tile_key.text;
    TRY(exchange_admit(exchange, err));
    exchange->step = answer_rendered;
    if (key && run_join(runs, key, &exchange->watcher)) {
        counts->shared++;
        return answer_rendered(exchange, err);
    }
    TRY(run_submit_picture(runs, &exchange->request, key, &exchange->watcher, err));
    counts->misses++;
    return STATUS_WAIT;
}

static enum status find_or_render(struct exchange *exchange, struct error *err)
{
    struct cached_tile *cached =
        tile_cache_find(exchange->http->tile_cache, exchange->tile_key.text);
    if (cached)
        return answer_cached(exchange, cached, err);
    TRY(exchange_plan(exchange, find_or_render, err));

    /* The ETag follows from the request, so a client that has the tile costs no render. */
    char etag[ETAG_SIZE];
    if (!find_etag(exchange, etag) || !exchange_has_etag(exchange, etag))
        return render(exchange, err);
    TRY(check_plannable(exchange, err));
    reply_validators(exchange, etag);
    return reply_not_modified(exchange, err);
}

/* Labelled runs are the last to leave the history, and a name would reveal whether it is taken. */
enum status check_guest(const struct exchange *exchange, struct error *err)
{
    const struct request *request = &exchange->request;
    const char *field = request->id ? "id" : request->label ? "label" : NULL;
    if (field && exchange->client.priority == PRIORITY_GUEST)
        return fail(err, STATUS_INVALID, field, "%s needs the server's token", field);
    return STATUS_OK;
}

enum status read_tile(struct exchange *exchange, struct tile_address address,
                      const char *const *others, struct error *err)
{
    json_t *parameters;
    char scale[SCALAR_TEXT_SIZE];
    drop_unknown_names(exchange, others);
    if (exchange_read_request(exchange, others, err) != STATUS_OK)
        return strcmp(err->field, "format") == 0 ? fail_tile_format(err) : err->status;
    TRY(exchange_parameters(exchange, &parameters, err));
    if (!address.scale)
        TRY(parameter_text(parameters, "scale", scale, &address.scale, err));
    return request_set_tile(&exchange->request, &address, err);
}

enum status answer_tile(struct exchange *exchange, struct error *err)
{
    bool of_layer = exchange->route->audience == AUDIENCE_LAYERS;
    TRY(request_check_limits(&exchange->request, exchange->client.limits, err));
    exchange->request.view.default_precision = exchange->client.limits->default_precision;
    TRY(tile_key_make(&exchange->request, of_layer, &exchange->tile_key, err));
    return find_or_render(exchange, err);
}

static enum status serve_tile(struct exchange *exchange, struct tile_address address,
                              const char *const *others, struct error *err)
{
    TRY(read_tile(exchange, address, others, err));
    TRY(check_guest(exchange, err));
    return answer_tile(exchange, err);
}

enum status route_tile(struct exchange *exchange, struct error *err)
{
    static const char *const scale_alone[] = {"scale", NULL};
    struct tile_address address;
    TRY(tile_path_parse(exchange->tail, &address, err));
    return serve_tile(exchange, address, scale_alone, err);
}

/* The request borrows the text, so a number becomes a string among the parameters. */
static enum status read_coordinate(json_t *parameters, const char *name, const char **out,
                                   struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    TRY(parameter_text(parameters, name, buffer, out, err));
    if (!*out)
        return fail(err, STATUS_INVALID, name, "a tile needs z, x and y: give %s", name);
    /* Below this, a whole real comes out as plain digits. */
    const json_t *value = json_object_get(parameters, name);
    if (json_is_real(value) && json_real_value(value) >= 1e15)
        return fail(err, STATUS_INVALID, name,
                    "%s has more digits than a JSON number holds: quote it as a string", name);
    if (json_object_set_new(parameters, name, json_string(*out)))
        return fail_memory(err);
    *out = json_string_value(json_object_get(parameters, name));
    return STATUS_OK;
}

enum status route_tile_in_body(struct exchange *exchange, struct error *err)
{
    static const char *const others[] = {"z", "x", "y", "scale", NULL};
    struct tile_address address = {0};
    json_t *parameters;
    TRY(exchange_parameters(exchange, &parameters, err));
    TRY(read_coordinate(parameters, "z", &address.z, err));
    TRY(read_coordinate(parameters, "x", &address.x, err));
    TRY(read_coordinate(parameters, "y", &address.y, err));
    return serve_tile(exchange, address, others, err);
}
