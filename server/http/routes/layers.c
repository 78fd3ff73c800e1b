/* /v1/layers and /v1/wmts */
#include "server/layers/layers.h"

#include <string.h>
#include <strings.h>

#include "render/util.h"
#include "server/http/exchange/forwarded.h"
#include "server/http/exchange/reply.h"
#include "server/http/routes.h"
#include "server/http/routes/tilejson.h"
#include "server/http/routes/tiles.h"
#include "server/layers/descriptions.h"
#include "server/request/fields.h"
#include "server/request/parameters.h"

#define XML "application/xml"

static enum status find_layer(const struct exchange *exchange, const char *name,
                              const struct layer **out, struct error *err)
{
    if (!(*out = layers_find(exchange->http->layers, name)))
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "there is no layer \"%.64s\": /v1/layers lists them", name);
    return STATUS_OK;
}

/* The operator chose the layer's work, so of the public limits a guest keeps that on time, and that
 * on samples for what exceeds a tile at @2x. */
static void limit_guest(struct exchange *exchange)
{
    const struct options *options = exchange->http->options;
    struct limits *limits = &exchange->layer_limits;
    uint64_t side = 2ULL * TILE_SIDE * (exchange->request.view.samples ?: VIEW_AUTO_SAMPLES);
    uint64_t samples = MAX(options->public_limits.samples, side * side);
    *limits = options->limits;
    limits->seconds = options->public_limits.seconds;
    if (options->public_limits.samples)
        limits->samples = MIN(samples, limits->samples ?: samples);
    exchange->client.limits = exchange->watcher.client.limits = limits;
}

/* A query may choose the format, and nothing else of the request. */
static enum status read_layer(struct exchange *exchange, const struct layer *layer,
                              const char *const *others, struct error *err)
{
    struct request *request = &exchange->request;
    char buffer[SCALAR_TEXT_SIZE];
    const char *name, *format = NULL;
    json_t *value;
    drop_unknown_names(exchange, others);
    json_object_foreach(exchange->query, name, value)
    {
        if (field_find(name) && strcmp(name, "format") != 0)
            return fail(err, STATUS_INVALID, name, "a layer's fields are fixed: leave %s out",
                        name);
    }
    request_init(request);
    TRY(layer_request(layer, request, err));
    TRY(parameter_text(exchange->query, "format", buffer, &format, err));
    if (format && request_set(request, "format", format, err) != STATUS_OK)
        return fail_tile_format(err);
    if (exchange->client.priority == PRIORITY_GUEST)
        limit_guest(exchange);
    return STATUS_OK;
}

static enum status serve_tile(struct exchange *exchange, const struct layer *layer, char *path,
                              struct error *err)
{
    static const char *const scale_alone[] = {"scale", NULL};
    char scale[SCALAR_TEXT_SIZE];
    struct tile_address address;
    if (tile_path_parse(path, &address, err) != STATUS_OK)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "a layer has /v1/layers/%s/{z}/{x}/{y}.png, /v1/layers/%s/tiles.json and "
                    "/v1/layers/%s.dzi",
                    layer->name, layer->name, layer->name);
    TRY(read_layer(exchange, layer, scale_alone, err));
    if (!address.scale)
        TRY(parameter_text(exchange->query, "scale", scale, &address.scale, err));
    TRY(request_set_tile(&exchange->request, &address, err));
    uint32_t z = exchange->request.view.tile_z;
    if (z < layer->zooms.min || z > layer->zooms.max)
        return fail(err, STATUS_NOT_FOUND, "z", "this layer has zooms %u to %u", layer->zooms.min,
                    layer->zooms.max);
    return answer_tile(exchange, err);
}

static json_t *tile_url(const struct base_url *base, const struct layer *layer, unsigned scale,
                        const struct encoder *encoder)
{
    return json_sprintf("%s/v1/layers/%s/{z}/{x}/{y}%s.%s", base->text, layer->name,
                        tile_scale_suffix(scale), encoder->ending);
}

static enum status serve_tilejson(struct exchange *exchange, const struct layer *layer,
                                  struct error *err)
{
    struct request *request = &exchange->request;
    struct base_url base = exchange_base_url(exchange);
    TRY(read_layer(exchange, layer, tilejson_parameters, err));
    TRY(request_set_root_tile(request, exchange->query, err));
    TRY(request_check_limits(request, exchange->client.limits, err));
    return reply_tilejson(exchange, layer->title,
                          tile_url(&base, layer, request->view.width / TILE_SIDE, request->encoder),
                          layer_described_zooms(layer), err);
}

/* "level/x_y.format". A Deep Zoom image has every level, down to one pixel, whatever the minzoom.
 */
static enum status serve_dzi_tile(struct exchange *exchange, const struct layer *layer, char *path,
                                  struct error *err)
{
    struct tile_address address = {0};
    const char *level_text = strsep(&path, "/");
    address.x = strsep(&path, "_");
    address.y = strsep(&path, ".");
    address.format = path;
    unsigned last = DZI_ROOT_LEVEL + layer_described_zooms(layer).max;
    uint64_t level;
    if (!path || parse_integer(level_text, "level", 0, last, &level, err) != STATUS_OK)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "this image has /v1/layers/%s_files/{level}/{x}_{y}.png, at levels 0 to %u",
                    layer->name, last);
    char z[16];
    snprintf(z, sizeof z, "%u", (unsigned)MAX(level, DZI_ROOT_LEVEL) - DZI_ROOT_LEVEL);
    address.z = z;
    address.halvings = DZI_ROOT_LEVEL - MIN(level, DZI_ROOT_LEVEL);
    TRY(read_layer(exchange, layer, NULL, err));
    TRY(request_set_tile(&exchange->request, &address, err));
    return answer_tile(exchange, err);
}

static bool remove_ending(char *text, const char *ending)
{
    size_t length = strlen(text), ending_length = strlen(ending);
    bool found = length > ending_length && strcmp(text + length - ending_length, ending) == 0;
    if (found)
        text[length - ending_length] = 0;
    return found;
}

/* The number of slashes tells the paths apart, so a layer's name may have any ending. */
enum status route_layer(struct exchange *exchange, struct error *err)
{
    char *path = exchange->tail, *name = strsep(&path, "/"), none[] = "";
    const char *slash = path ? strchr(path, '/') : NULL;
    bool dzi = !path && remove_ending(name, ".dzi");
    bool dzi_tile = slash && !strchr(slash + 1, '/') && remove_ending(name, "_files");
    const struct layer *layer;
    TRY(find_layer(exchange, name, &layer, err));
    if (dzi)
        return reply_text(exchange, XML, dzi_text(layer), err);
    if (dzi_tile)
        return serve_dzi_tile(exchange, layer, path, err);
    if (path && strcmp(path, "tiles.json") == 0)
        return serve_tilejson(exchange, layer, err);
    return serve_tile(exchange, layer, path ?: none, err);
}

static json_t *layer_json(const struct layer *layer, const struct base_url *base)
{
    return json_pack("{ss ss si si ss so so so}", "name", layer->name, "title", layer->title,
                     "minzoom", layer->zooms.min, "maxzoom", layer->zooms.max, "format",
                     layer->encoder->name, "tiles", tile_url(base, layer, 1, layer->encoder),
                     "tilejson",
                     json_sprintf("%s/v1/layers/%s/tiles.json", base->text, layer->name), "dzi",
                     json_sprintf("%s/v1/layers/%s.dzi", base->text, layer->name));
}

enum status route_layers(struct exchange *exchange, struct error *err)
{
    const struct layers *layers = exchange->http->layers;
    struct base_url base = exchange_base_url(exchange);
    json_t *list = json_array();
    for (size_t i = 0; i < layers->count; i++) {
        if (json_array_append_new(list, layer_json(&layers->of[i], &base))) {
            json_decref(list);
            return fail_memory(err);
        }
    }
    return reply_json(
        exchange,
        json_pack("{so so}", "layers", list, "wmts", json_sprintf("%s/v1/wmts", base.text)), err);
}

/* Clients add the query of WMTS's other interface, whose names ignore letter case. */
enum status route_wmts(struct exchange *exchange, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(exchange->query, name, value)
    {
        if (strcasecmp(name, "request") == 0 &&
            strcasecmp(json_string_value(value) ?: "GetCapabilities", "GetCapabilities") != 0)
            return fail(err, STATUS_INVALID, name,
                        "this URL gives only the capabilities: each layer's ResourceURL there "
                        "gives its tiles");
    }
    return reply_text(exchange, XML,
                      wmts_text(exchange->http->layers, exchange_base_url(exchange).text), err);
}
