#include "server/request/tile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "server/request/fields.h"
#include "server/request/parameters.h"

enum status tile_path_parse(char *path, struct tile_address *out, struct error *err)
{
    struct tile_address address = {0};
    address.z = strsep(&path, "/");
    address.x = strsep(&path, "/");
    char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot || strchr(path, '/'))
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "a tile's path is /v1/tiles/{z}/{x}/{y}.png, with @2x before the dot for "
                    "512 pixels");
    *dot = 0;
    address.format = dot + 1;
    address.y = strsep(&path, "@");
    if (path) {
        char *x = strchr(path, 'x');
        if (x && !x[1])
            *x = 0;
        address.scale = path;
    }
    *out = address;
    return STATUS_OK;
}

const char *tile_scale_suffix(unsigned scale)
{
    static const char *const suffixes[TILE_MAX_SCALE] = {"", "@2x", "@3x", "@4x"};
    return suffixes[scale - 1];
}

enum status zoom_range_read(const json_t *parameters, struct zoom_range *range, struct error *err)
{
    uint64_t min = range->min, max = range->max;
    TRY(parameter_integer(parameters, "minzoom", range->min, range->max, &min, err));
    TRY(parameter_integer(parameters, "maxzoom", range->min, range->max, &max, err));
    if (min > max)
        return fail(err, STATUS_INVALID, "minzoom", "minzoom must not be more than maxzoom");
    *range = (struct zoom_range){min, max};
    return STATUS_OK;
}

static enum status check_side(const struct request *request, const char *name, uint32_t given,
                              uint32_t side, struct error *err)
{
    if (request_has(request, name) && given != side)
        return fail(err, STATUS_INVALID, name,
                    "a tile is %d pixels square, or a multiple, as with scale=2: leave %s out",
                    TILE_SIDE, name);
    return STATUS_OK;
}

bool tile_format_is_image(const struct encoder *encoder)
{
    return strncmp(encoder->media_type, "image/", strlen("image/")) == 0;
}

enum status fail_tile_format(struct error *err)
{
    return fail(err, STATUS_INVALID, "format", "a tile's format is %s", encoder_list(true).text);
}

enum status request_set_tile(struct request *request, const struct tile_address *address,
                             struct error *err)
{
    struct view *view = &request->view;
    uint64_t z, scale = 1;
    /* Past the deepest zoom it is too large, which is for the plan to say. */
    if (parse_integer(address->z, "z", 0, UINT32_MAX, &z, err) != STATUS_OK)
        return fail(err, STATUS_INVALID, "z",
                    "z must be a whole number from 0 to %d, not \"%.40s\"", VIEW_MAX_ZOOM,
                    address->z);
    if (address->scale)
        TRY(parse_integer(address->scale, "scale", 1, TILE_MAX_SCALE, &scale, err));
    uint32_t side = TILE_SIDE * scale;
    TRY(check_side(request, "width", view->width, side, err));
    TRY(check_side(request, "height", view->height, side, err));

    if (address->format) {
        bool given = request_has(request, "format");
        const struct encoder *earlier = request->encoder;
        if (request_set(request, "format", address->format, err) != STATUS_OK)
            return fail_tile_format(err);
        if (given && earlier != request->encoder)
            return fail(err, STATUS_INVALID, "format", "format differs from the path's ending");
    }
    if (!request->encoder->tiles)
        return fail_tile_format(err);

    view->tile_z = (uint32_t)z;
    view->tile_x = address->x;
    view->tile_y = address->y;
    view->width = view->height = side >> address->halvings;
    request->stream = false;
    return STATUS_OK;
}

enum status request_set_root_tile(struct request *request, const json_t *parameters,
                                  struct error *err)
{
    char scale[SCALAR_TEXT_SIZE];
    struct tile_address root = {.z = "0", .x = "0", .y = "0"};
    TRY(parameter_text(parameters, "scale", scale, &root.scale, err));
    return request_set_tile(request, &root, err);
}

struct key_text {
    char *data;
    size_t size;
    bool failed;
};

/* With its length, so that no value can pose as two. text is NULL if memory ran out. */
static void put(struct key_text *key, const char *name, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    char *data = text ? realloc(key->data, key->size + strlen(name) + length + 32) : NULL;
    key->failed |= !data;
    if (!data)
        return;
    key->data = data;
    key->size += sprintf(data + key->size, "%s=%zu:%s", name, length, text);
}

/* Defaults are left out, so that a new field changes no ETag. */
static void put_fields(struct key_text *key, const struct request *request, bool of_bytes)
{
    for (const struct field *field = fields; field->name; field++) {
        if (!request->given[field - fields] ||
            of_bytes != !!(field->flags & (FIELD_DECIDES | FIELD_ENCODES)) ||
            field_is_default(field, request))
            continue;
        char buffer[SCALAR_TEXT_SIZE];
        json_t *value = field_json(field, request);
        put(key, field->name, scalar_text(value, buffer));
        json_decref(value);
    }
}

enum status tile_key_make(const struct request *request, bool of_layer, struct tile_key *out,
                          struct error *err)
{
    const struct view *view = &request->view;
    struct key_text key = {0};
    char level[64];
    snprintf(level, sizeof level, "%d/%u/%u/x", RENDER_VERSION, view->width, view->tile_z);
    put(&key, level, view->tile_x);
    put(&key, "y", view->tile_y);
    put_fields(&key, request, true);
    if (view->precision == PRECISION_AUTO && view->default_precision != PRECISION_AUTO)
        put(&key, "default_precision", precision_names[view->default_precision]);
    size_t etag_size = key.size;

    /* A forced engine must do the work itself, and a JSON real may be refused where its text is
     * not. */
    put_fields(&key, request, false);
    if (field_from_json_real(request))
        put(&key, "real", "");
    if (of_layer)
        put(&key, "layer", "");
    if (key.failed) {
        free(key.data);
        return fail_memory(err);
    }
    *out = (struct tile_key){key.data, etag_size};
    return STATUS_OK;
}

void tile_etag(const struct tile_key *key, const struct encoder *encoder, char out[ETAG_SIZE])
{
    XXH128_hash_t hash = XXH3_128bits(key->text, key->etag_size);
    snprintf(out, ETAG_SIZE, "%s\"%016" PRIx64 "%016" PRIx64 "\"", encoder->bytes_vary ? "W/" : "",
             hash.high64, hash.low64);
}
