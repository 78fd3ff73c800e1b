/* /v1/tiles.json */
#include "server/http/routes/tilejson.h"

#include <string.h>

#include "render/memstream.h"
#include "server/http/exchange/forwarded.h"
#include "server/http/exchange/reply.h"
#include "server/http/exchange/wait.h"
#include "server/http/routes.h"
#include "server/http/routes/tiles.h"
#include "server/request/values.h"

const char *const tilejson_parameters[] = {"scale", "minzoom", "maxzoom", NULL};

/* tileSize is the size on the screen, at which a larger scale gives sharper tiles. */
enum status reply_tilejson(struct exchange *exchange, const char *name, json_t *url,
                           struct zoom_range zooms, struct error *err)
{
    const struct request *request = &exchange->request;
    if (zoom_range_read(exchange->query, &zooms, err) != STATUS_OK) {
        json_decref(url);
        return err->status;
    }
    return reply_json(exchange,
                      json_pack("{ss ss ss s[o] si si si si ss}", "tilejson", "3.0.0", "name", name,
                                "scheme", "xyz", "tiles", url, "minzoom", zooms.min, "maxzoom",
                                zooms.max, "tileSize", TILE_SIDE, "scale",
                                request->view.width / TILE_SIDE, "format",
                                request->encoder->ending),
                      err);
}

/* The query as it came, less the zooms and `id`, which can name only one run. */
static void write_tile_query(FILE *out, const char *target)
{
    static const char *const left_out[] = {"id", "minzoom", "maxzoom", NULL};
    char separator = '?';
    for (const char *pair = strchrnul(target, '?'); *pair; pair += strcspn(pair, "&")) {
        char name[3 * sizeof "minzoom"];
        pair++;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(pair, "=&"), pair);
        MHD_http_unescape(name);
        if (names_hold(left_out, name))
            continue;
        fprintf(out, "%c%.*s", separator, (int)strcspn(pair, "&"), pair);
        separator = '&';
    }
}

/* NULL if memory ran out. */
static json_t *tile_url(const struct exchange *exchange)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    fprintf(out, "%s/v1/tiles/{z}/{x}/{y}.%s", exchange_base_url(exchange).text,
            exchange->request.encoder->ending);
    write_tile_query(out, exchange->target);
    char *text = memstream_close(&memory, true);
    json_t *url = text ? json_text(text) : NULL;
    free(text);
    return url;
}

static enum status answer_tilejson(struct exchange *exchange, struct error *err)
{
    TRY(exchange_plan(exchange, answer_tilejson, err));
    TRY(check_plannable(exchange, err));
    return reply_tilejson(exchange, "Fractile", tile_url(exchange),
                          (struct zoom_range){0, DESCRIBED_MAX_ZOOM}, err);
}

enum status route_tilejson(struct exchange *exchange, struct error *err)
{
    struct tile_address root = {.z = "0", .x = "0", .y = "0"};
    TRY(read_tile(exchange, root, tilejson_parameters, err));
    exchange->request.id = NULL;
    TRY(check_guest(exchange, err));
    return answer_tilejson(exchange, err);
}
