#include "server/locations/locations.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/container.h"
#include "server/locations/entries.h"
#include "server/locations/formats.h"
#include "server/request/values.h"

const char *const colors_names[] = {"default", "file", "only", NULL};

static bool skip(const char **at, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    if ((size_t)(end - *at) < length || memcmp(*at, prefix, length))
        return false;
    *at += length;
    return true;
}

/* A copy with a NUL at its end and \n at each line's. Ctrl-Z ends a file from DOS, and locations
 * that were pasted from a web page are indented with no-break spaces. */
static char *plain_text(const char *at, size_t size, bool maybe_pasted)
{
    const char *end = at + size;
    char *text = malloc(size + 1), *out = text;
    if (!text)
        return NULL;
    skip(&at, end, "\xef\xbb\xbf"); /* a byte order mark */
    while (at < end && *at != '\x1a') {
        if (skip(&at, end, "\r\n") || skip(&at, end, "\r"))
            *out++ = '\n';
        else
            *out++ = maybe_pasted && skip(&at, end, "\xc2\xa0") ? ' ' : *at++;
    }
    *out = 0;
    return text;
}

static void keep_only_palette(struct reading *reading)
{
    json_t *palette = json_incref(json_object_get(reading->request, "palette"));
    if (!palette && !refused(reading))
        refuse(reading, 0, "the file holds no palette");
    json_object_clear(reading->request);
    json_array_clear(reading->warnings);
    if (palette)
        set_member(reading, reading->request, "palette", palette);
}

static void drop_overridden(struct reading *reading)
{
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)reading->options.overrides, name, value)
    {
        json_object_del(reading->request, name);
    }
}

/* `container` is the format of the file that the text came out of, or NULL. */
static void read_text(struct reading *reading, char *text, const char *container)
{
    static const char stripped[] =
        "the file has no line ends: curl -d strips them, so use --data-binary @FILE";
    const struct location_format *format = NULL;
    for (size_t i = 0; location_formats[i] && !format; i++)
        if (location_formats[i]->recognises(text))
            format = location_formats[i];

    bool one_line = !container && !strchr(text, '\n');
    if (one_line && format && format->comment && strchr(text, format->comment)) {
        refuse(reading, 0, stripped); /* the comment would hide the rest */
        return;
    }
    if (format) {
        set_member(reading, reading->answer, "format",
                   json_string(container ? container : format->name));
        format->read(reading, text);
    } else if (container) {
        refuse(reading, 0, "the picture's text holds no location");
    } else {
        refuse(reading, 0,
               "this is no location file: expected .kfr, .f3.toml, .par, .xpf, a place from "
               "DeepDrill or "
               "rust-fractal, a request in JSON or a picture from Fractile; or a palette, as .map, "
               ".ugr or .kfp");
    }
    if (one_line && (!format || format->needs_lines) && reading->refusal.status == STATUS_INVALID)
        fail(&reading->refusal, STATUS_INVALID, NULL, "%.400s (%s)", reading->refusal.detail,
             stripped);
    if (reading->options.entry && !refused(reading) && !json_object_get(reading->answer, "entry"))
        fail(&reading->refusal, STATUS_INVALID, "entry",
             "this file holds one location, so leave `entry` out");
    warn_of_untaken(reading);
    if (reading->options.colors == COLORS_ONLY)
        keep_only_palette(reading);
    drop_overridden(reading);
}

/* Sets *out even if the file is refused, to what was read until then. */
static enum status read_bytes(const char *bytes, size_t size, const char *container,
                              const struct location_options *options, json_t **out,
                              struct error *err)
{
    if (!size)
        return fail(err, STATUS_INVALID, NULL, "the file is empty");
    if (size > MAX_TEXT_SIZE)
        return fail(err, STATUS_TOO_LARGE, NULL, "a location file has at most %d MiB",
                    MAX_TEXT_SIZE >> 20);
    if (memchr(bytes, 0, size))
        return fail(err, STATUS_INVALID, NULL,
                    "this is no location file: it is neither a PNG, a JPEG, a WebP nor plain text. "
                    "If it was "
                    "saved as UTF-16, save it as UTF-8");

    char *text = plain_text(bytes, size, !container);
    json_t *answer = json_pack("{s:n, s:{}, s:[]}", "format", "request", "warnings");
    struct reading reading = {
        .options = *options,
        .answer = answer,
        .request = json_object_get(answer, "request"),
        .warnings = json_object_get(answer, "warnings"),
    };
    if (text && answer)
        read_text(&reading, text, container);
    else
        out_of_memory(&reading);
    reading_free(&reading);
    free(text);

    *out = answer;
    if (refused(&reading))
        *err = reading.refusal;
    return reading.refusal.status;
}

static enum status read_stream(FILE *file, const struct location_options *options, json_t **out,
                               struct error *err)
{
    struct location_text text;
    json_t *answer = NULL;
    enum status status = container_open(file, &text, err);
    if (status == STATUS_OK)
        status = read_bytes(text.bytes, text.size, text.container, options, &answer, err);
    free(text.bytes);
    if (status == STATUS_OK)
        *out = answer;
    else
        json_decref(answer);
    return status;
}

enum status location_read(const void *bytes, size_t size, const struct location_options *options,
                          json_t **out, struct error *err)
{
    FILE *file = fmemopen((void *)(size ? bytes : ""), size, "rb");
    if (!file)
        return fail_memory(err);
    enum status status = read_stream(file, options, out, err);
    fclose(file);
    return status;
}

size_t location_memory(size_t size)
{
    enum { COPIES = 3 }; /* as read, as plain text, and cut into settings */
    return COPIES * MIN(size, MAX_TEXT_SIZE);
}

bool location_is_palette(const json_t *location)
{
    const char *format = json_string_value(json_object_get(location, "format"));
    return names_hold((const char *[]){"map", "ugr", "kfp", NULL}, format);
}

json_t *location_choices(const void *bytes, size_t size, const struct error *refusal)
{
    json_t *answer = NULL;
    struct error ignored;
    read_bytes(bytes, size, NULL, &(struct location_options){0}, &answer, &ignored);
    char reason[sizeof refusal->detail];
    snprintf(reason, sizeof reason, "%.*s", (int)length_before_entries(refusal->detail),
             refusal->detail);
    json_t *entries = json_object_get(answer, "entries");
    json_t *choices =
        entries ? json_pack("{sO so}", "entries", entries, "reason", json_text(reason)) : NULL;
    json_decref(answer);
    return choices;
}

enum status location_load(const char *path, const struct location_options *options, json_t **out,
                          struct error *err)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "rbe") : stdin;
    if (!file)
        return fail(err, STATUS_INVALID, NULL, "cannot open %s: %s", path, strerror(errno));
    enum status status = read_stream(file, options, out, err);
    if (status != STATUS_OK && ferror(file))
        fail(err, STATUS_INVALID, NULL, "cannot read %s: %s", path, strerror(errno));
    if (file != stdin)
        fclose(file);
    return status;
}
