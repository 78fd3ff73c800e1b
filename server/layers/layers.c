#include "server/layers/layers.h"

#include <errno.h>
#include <string.h>

#include "render/util.h"
#include "server/layers/source.h"
#include "server/request/fields.h"
#include "server/request/parameters.h"

enum { MAX_FILE_MB = 16, MAX_NAME = 64 };

static const char *const own_names[] = {"minzoom", "maxzoom", "title", NULL};

enum status layer_request(const struct layer *layer, struct request *request, struct error *err)
{
    request->encoder = layer->encoder;
    return request_set_json(request, layer->fields, own_names, err);
}

struct zoom_range layer_described_zooms(const struct layer *layer)
{
    return (struct zoom_range){layer->zooms.min, MIN(layer->zooms.max, DESCRIBED_MAX_ZOOM)};
}

const struct encoder *layer_image_encoder(const struct layer *layer)
{
    return tile_format_is_image(layer->encoder) ? layer->encoder : &png_encoder;
}

const struct layer *layers_find(const struct layers *layers, const char *name)
{
    for (size_t i = 0; i < layers->count; i++)
        if (strcmp(layers->of[i].name, name) == 0)
            return &layers->of[i];
    return NULL;
}

static enum status check_shape(const struct layer *layer, struct error *err)
{
    static const char *const of_pictures[] = {"width", "height", "crop", "id"};
    const char *name = layer->name;
    if (strlen(name) > MAX_NAME || name[strspn(name, NAME_CHARACTERS)] || !name[strspn(name, ".")])
        return fail(err, STATUS_INVALID, NULL,
                    "a name must be 1 to %d letters, digits or any of ._~-, and not dots alone",
                    MAX_NAME);
    if (!json_is_object(layer->fields))
        return fail(err, STATUS_INVALID, NULL,
                    "a layer must be an object with a name, as in {\"ship\": {\"formula\": "
                    "\"burning_ship\"}}");
    for (size_t i = 0; i < COUNT_OF(of_pictures); i++) {
        const json_t *value = json_object_get(layer->fields, of_pictures[i]);
        if (value && !json_is_null(value))
            return fail(err, STATUS_INVALID, of_pictures[i],
                        "%s belongs to one picture, not to a layer's tiles: leave it out",
                        of_pictures[i]);
    }
    return STATUS_OK;
}

static enum status read_own_fields(struct layer *layer, struct error *err)
{
    const json_t *title = json_object_get(layer->fields, "title");
    if (title && !json_is_null(title) && !json_is_string(title))
        return fail(err, STATUS_INVALID, "title", "title must be text, in quotes");
    layer->title = json_string_length(title) ? json_string_value(title) : layer->name;

    uint64_t min = 0, max = DESCRIBED_MAX_ZOOM;
    TRY(parameter_integer(layer->fields, "maxzoom", 0, VIEW_MAX_ZOOM, &max, err));
    TRY(parameter_integer(layer->fields, "minzoom", 0, MIN(max, DESCRIBED_MAX_ZOOM), &min, err));
    layer->zooms = (struct zoom_range){min, max};
    return STATUS_OK;
}

/* The deepest zoom has faults of its own, such as a depth past the server's limit. */
static enum status try_tiles(const struct layer *layer, struct request *request,
                             const struct limits *limits, struct error *err)
{
    TRY(request_set_root_tile(request, NULL, err));
    const uint32_t zooms[] = {layer->zooms.min, layer->zooms.max};
    for (size_t i = 0; i < COUNT_OF(zooms); i++) {
        struct plan *plan;
        request->view.tile_z = zooms[i];
        TRY(request_plan(request, limits, &plan, err));
        plan_release(plan);
    }
    return STATUS_OK;
}

static enum status read_layer(struct layer *layer, struct request *request,
                              const struct options *options, const struct manager *manager,
                              struct error *err)
{
    size_t engine;
    TRY(check_shape(layer, err));
    TRY(read_own_fields(layer, err));
    TRY(request_set_json(request, layer->fields, own_names, err));
    TRY(manager_find_engine(manager, request->engine, &engine, err));
    TRY(try_tiles(layer, request, &options->limits, err));
    layer->encoder = request->encoder;
    json_object_del(layer->fields, "format");
    return STATUS_OK;
}

/* From 1, in the order of the file; 0 if there is none. */
static size_t member_number(json_t *object, const char *wanted)
{
    size_t number = 0;
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        number++;
        if (strcmp(name, wanted) == 0)
            return number;
    }
    return 0;
}

static enum status fail_in_layer(const struct layers *layers, const char *path, const char *text,
                                 struct error *err)
{
    const struct layer *layer = &layers->of[layers->count];
    struct error cause = *err;
    size_t field = member_number(layer->fields, strcmp(cause.field, "z") ? cause.field : "maxzoom");
    char place[64] = "";
    if (cause.line)
        snprintf(place, sizeof place, " (at %u:%u of the program)", cause.line, cause.column);
    return fail(err, cause.status == STATUS_FAILED ? STATUS_FAILED : STATUS_INVALID, "layers",
                "%s, line %u: layer \"%.*s\": %s%s", path,
                json_member_line(text, layers->count + 1, field), MAX_NAME, layer->name,
                cause.detail, place);
}

static enum status read_layers(struct layers *layers, const char *text,
                               const struct options *options, const struct manager *manager,
                               struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(layers->document, name, value)
    {
        struct layer *layer = &layers->of[layers->count];
        struct request request;
        *layer = (struct layer){.name = name, .fields = value};
        request_init(&request);
        enum status status = read_layer(layer, &request, options, manager, err);
        request_free(&request);
        if (status != STATUS_OK)
            return fail_in_layer(layers, options->layers, text, err);
        layers->count++;
    }
    return STATUS_OK;
}

/* A map goes deeper than a double, so a coordinate means the digits that were written. */
static enum status parse_exactly(const char *text, size_t size, json_t **out, struct error *err)
{
    json_t *rounded;
    TRY(parse_json_object(text, size, &rounded, err));
    json_decref(rounded);
    char *quoted = json_quote_reals(text);
    enum status status =
        quoted ? parse_json_object(quoted, strlen(quoted), out, err) : fail_memory(err);
    free(quoted);
    return status;
}

/* The caller frees *text, even on failure. */
static enum status read_document(const char *path, char **text, json_t **out, struct error *err)
{
    enum { MOST = MAX_FILE_MB << 20 };
    if (!(*text = malloc(MOST + 1)))
        return fail_memory(err);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(*text, 1, MOST + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return fail(err, STATUS_INVALID, "layers", "cannot read %s: %s", path, strerror(error));
    if (size > MOST)
        return fail(err, STATUS_TOO_LARGE, "layers", "%s may have at most %d MB", path,
                    MAX_FILE_MB);
    (*text)[size] = 0;
    struct error cause;
    if (parse_exactly(*text, size, out, &cause) == STATUS_OK)
        return STATUS_OK;
    return fail(err, cause.status, "layers", "%s, line %u: %s", path, MAX(cause.line, 1),
                cause.detail);
}

static enum status load(const struct options *options, const struct manager *manager, char **text,
                        struct layers **out, struct error *err)
{
    json_t *document = NULL;
    if (options->layers)
        TRY(read_document(options->layers, text, &document, err));
    *out = calloc(1, sizeof **out + json_object_size(document) * sizeof(struct layer));
    if (!*out) {
        json_decref(document);
        return fail_memory(err);
    }
    (*out)->document = document;
    return read_layers(*out, *text, options, manager, err);
}

enum status layers_load(const struct options *options, const struct manager *manager,
                        struct layers **out, struct error *err)
{
    char *text = NULL;
    struct layers *layers = NULL;
    enum status status = load(options, manager, &text, &layers, err);
    free(text);
    if (status == STATUS_OK)
        *out = layers;
    else
        layers_destroy(layers);
    return status;
}

void layers_destroy(struct layers *layers)
{
    if (layers)
        json_decref(layers->document);
    free(layers);
}
