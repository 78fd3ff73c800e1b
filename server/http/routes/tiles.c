/* /v1/tiles and /v1/tiles.json */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/http/state.h"
#include "server/http/tiles.h"
#include "server/request/fields.h"
#include "server/request/tile.h"
#include "server/request/values.h"

enum { TILE_MAX_AGE = 86400 };

struct tile_wait {
    struct tile_claim claim;
    struct tile_key key;
};

static void release_wait(void *pointer)
{
    struct tile_wait *wait = pointer;
    tile_claim_drop(&wait->claim);
    free(wait->key.text);
    free(wait);
}

/* Map clients add names of their own, so in a query those only earn a warning. */
static void drop_unknown_names(struct exchange *exchange, const char *const *others)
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
    const struct tile_wait *wait = exchange_state(exchange);
    const struct request *request = &exchange->request;
    tile_etag(&wait->key, request->encoder, etag);
    return request->view.math == MATH_STRICT && !request->id;
}

static void reply_validators(struct exchange *exchange, const char *etag)
{
    const struct options *options = exchange->daemon->options;
    bool open = !options->token_file || options->public_tiles;
    reply_header(exchange, "Cache-Control", "%s, max-age=%d", open ? "public" : "private",
                 TILE_MAX_AGE);
    reply_etag(exchange, etag);
}

static enum status reply_tile(struct exchange *exchange, const struct tile_result *tile, bool hit,
                              struct error *err)
{
    picture_reply_headers(exchange, &tile->facts);
    picture_reply_timing(exchange, hit ? &(struct job_timing){0} : &tile->facts.timing);
    reply_header(exchange, "Fractile-Cache", hit ? "hit" : "miss");
    char etag[ETAG_SIZE];
    if (find_etag(exchange, etag))
        reply_validators(exchange, etag);
    return reply_body(exchange, exchange->request.encoder->media_type, tile->body, err);
}

static enum status answer_cached(struct exchange *exchange, struct tile_result *tile,
                                 struct error *err)
{
    if (reply_again(exchange, &tile->hit))
        return STATUS_OK;
    TRY(reply_tile(exchange, tile, true, err));
    reply_keep(exchange, &tile->hit);
    return STATUS_OK;
}

static enum status answer_rendered(struct exchange *exchange, struct error *err)
{
    const struct tile_wait *wait = exchange_state(exchange);
    const struct tile_result *tile;
    TRY(tile_claim_result(&wait->claim, &tile, err));
    return reply_tile(exchange, tile, false, err);
}

static enum status check_plannable(struct exchange *exchange, struct error *err)
{
    struct plan *plan;
    TRY(request_plan(&exchange->request, exchange->limits, &plan, err));
    plan_release(plan);
    return STATUS_OK;
}

static enum status find_or_render(struct exchange *exchange, struct error *err)
{
    const struct request *request = &exchange->request;
    struct tile_wait *wait = exchange_state(exchange);
    struct tiles *tiles = exchange->daemon->tiles;
    struct tile_result *cached = tiles_find(tiles, wait->key.text);
    if (cached)
        return answer_cached(exchange, cached, err);
    TRY(exchange_plan_aside(exchange, find_or_render, err));

    /* The ETag follows from the request, so a client that has the tile costs no render. */
    char etag[ETAG_SIZE];
    if (find_etag(exchange, etag) && exchange_has_etag(exchange, etag)) {
        TRY(check_plannable(exchange, err));
        reply_validators(exchange, etag);
        return reply_not_modified(exchange, err);
    }

    TRY(exchange_admit(exchange, picture_bytes(request), err));
    wait->claim.wakeup = exchange_wakeup(exchange);
    TRY(tiles_claim(tiles, wait->key.text, request, exchange->limits, &wait->claim, err));
    return exchange_await(exchange, answer_rendered);
}

/* Labelled runs are the last to leave the history, and a name would reveal whether it is taken. */
static enum status check_guest(const struct exchange *exchange, struct error *err)
{
    const struct request *request = &exchange->request;
    const char *field = request->id ? "id" : request->label ? "label" : NULL;
    if (field && exchange->limits == &exchange->daemon->options->public_limits)
        return fail(err, STATUS_INVALID, field, "%s needs the server's token", field);
    return STATUS_OK;
}

static enum status serve_tile(struct exchange *exchange, const struct tile_address *address,
                              const char *const *others, struct error *err)
{
    struct request *request;
    drop_unknown_names(exchange, others);
    TRY(exchange_request(exchange, others, &request, err));
    TRY(request_set_tile(request, address, err));
    TRY(check_guest(exchange, err));
    TRY(request_check_limits(request, exchange->limits, err));

    struct tile_wait *wait = calloc(1, sizeof *wait);
    if (!wait)
        return fail_memory(err);
    exchange_keep(exchange, wait, release_wait);
    TRY(tile_key_make(request, &wait->key, err));
    return find_or_render(exchange, err);
}

enum status route_tile(struct exchange *exchange, struct error *err)
{
    struct tile_address address;
    TRY(tile_path_parse(exchange->tail, &address, err));
    return serve_tile(exchange, &address, NULL, err);
}

static enum status read_coordinate(struct exchange *exchange, const char *name, const char **out,
                                   struct error *err)
{
    TRY(exchange_parameter(exchange, name, out, err));
    if (!*out)
        return fail(err, STATUS_INVALID, name, "a tile needs z, x and y: give %s", name);
    /* Below this, a whole real comes out as plain digits. */
    const json_t *value = json_object_get(exchange->json, name);
    if (json_is_real(value) && json_real_value(value) >= 1e15)
        return fail(err, STATUS_INVALID, name,
                    "%s has more digits than a JSON number holds: quote it as a string", name);
    return STATUS_OK;
}

enum status route_tile_in_body(struct exchange *exchange, struct error *err)
{
    static const char *const others[] = {"z", "x", "y", "scale", NULL};
    struct tile_address address = {0};
    TRY(read_coordinate(exchange, "z", &address.z, err));
    TRY(read_coordinate(exchange, "x", &address.x, err));
    TRY(read_coordinate(exchange, "y", &address.y, err));
    TRY(exchange_parameter(exchange, "scale", &address.scale, err));
    return serve_tile(exchange, &address, others, err);
}

/* The caller frees it. NULL if memory ran out. */
static char *tile_url(const struct exchange *exchange)
{
    const struct daemon *daemon = exchange->daemon;
    const char *base = daemon->options->public_url, *scheme = "";
    const char *host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    if (!base && host && *host && !host[strspn(host, NAME_CHARACTERS ":[]")])
        scheme = "http://", base = host;
    base = base ?: daemon->url;

    char *url = NULL;
    if (asprintf(&url, "%s%.*s/v1/tiles/{z}/{x}/{y}.%s%s", scheme,
                 (int)strlen(base) - (base[strlen(base) - 1] == '/'), base,
                 exchange->request.encoder->ending, strchrnul(exchange->target, '?')) < 0)
        return NULL;
    return url;
}

static enum status answer_tilejson(struct exchange *exchange, struct error *err)
{
    TRY(exchange_plan_aside(exchange, answer_tilejson, err));
    TRY(check_plannable(exchange, err));

    char *url = tile_url(exchange);
    /* TileJSON allows no zoom above 30. */
    json_t *tilejson = url ? json_pack("{ss ss ss s[o] si si si}", "tilejson", "3.0.0", "name",
                                       "Fractile", "scheme", "xyz", "tiles", json_text(url),
                                       "minzoom", 0, "maxzoom", 30, "tileSize", TILE_SIDE)
                           : NULL;
    free(url);
    return reply_json(exchange, tilejson, err);
}

enum status route_tilejson(struct exchange *exchange, struct error *err)
{
    struct request *request;
    drop_unknown_names(exchange, NULL);
    TRY(exchange_request(exchange, NULL, &request, err));
    TRY(request_set_tile(request, &(struct tile_address){.z = "0", .x = "0", .y = "0"}, err));
    return answer_tilejson(exchange, err);
}
