/* server/http/routes/viewer.c: the viewer's page at /, and its files below /viewer/. */
#include <inttypes.h>
#include <xxhash.h>

#include "render/embedded.h"
#include "render/image/palette.h"
#include "render/util.h"
#include "server/http/exchange/reply.h"
#include "server/http/routes.h"

/* From server/viewer/viewer.cmake. */
extern const struct embedded_file viewer_page[], viewer_libraries[];

enum { SWATCH_COLOURS = 16 };

static const char content_security_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

static const char *media_type(const char *name)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i].extension) == 0)
            return types[i].type;
    return "text/plain; charset=utf-8";
}

/* NULL if memory ran out. */
static json_t *palette_json(const char *name, struct error *err)
{
    struct palette palette;
    if (palette_fill(&palette, name, false, err) != STATUS_OK)
        return NULL;
    json_t *swatch = json_array();
    for (size_t i = 0; i < SWATCH_COLOURS; i++) {
        uint32_t colour = palette.colours[i * PALETTE_SIZE / SWATCH_COLOURS];
        json_array_append_new(swatch, json_sprintf("#%02x%02x%02x", colour & 255, colour >> 8 & 255,
                                                   colour >> 16 & 255));
    }
    return json_pack("{ss so}", "name", name, "colours", swatch);
}

/* What the page must know before it makes a call that might be refused. */
static enum status reply_config(struct exchange *exchange, struct error *err)
{
    const struct service *service = exchange->service;
    json_t *palettes = json_array();
    for (size_t i = 0; palette_name(i); i++)
        json_array_append_new(palettes, palette_json(palette_name(i), err));
    bool guest = exchange->client.priority == PRIORITY_GUEST;
    reply_header(exchange, "Cache-Control", "no-store");
    return reply_json(exchange,
                      json_pack("{so sb sb sb}", "palettes", palettes, "token",
                                service->options->token_file != NULL, "guest", guest, "history",
                                service->history != NULL),
                      err);
}

enum status route_viewer(struct exchange *exchange, struct error *err)
{
    const char *name = *exchange->tail ? exchange->tail : "index.html";
    if (strcmp(name, "config.json") == 0)
        return reply_config(exchange, err);
    const struct embedded_file *file =
        embedded_find(viewer_page, name) ?: embedded_find(viewer_libraries, name);
    if (!file)
        return fail(err, STATUS_NOT_FOUND, NULL, "the viewer has no such file; open / instead");

    size_t size = (size_t)(file->end - file->data);
    char etag[sizeof "\"0123456789abcdef\""];
    snprintf(etag, sizeof etag, "\"%016" PRIx64 "\"", (uint64_t)XXH3_64bits(file->data, size));
    reply_etag(exchange, etag);
    /* Names outlive releases, so a browser must ask each time whether its copy is current. */
    reply_header(exchange, "Cache-Control", "no-cache");
    reply_header(exchange, "Content-Security-Policy", "%s", content_security_policy);
    return reply_static(exchange, media_type(name), file->data, size, err);
}
