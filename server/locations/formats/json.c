/* A request in JSON: typed by hand, out of one of our PNGs, or inside a run's record. */
#include <string.h>

#include "server/locations/formats.h"
#include "server/locations/reading.h"
#include "server/request/request.h"

static bool recognises(const char *text)
{
    text += strspn(text, SPACES);
    if (*text != '{')
        return !strncmp(text, "//", 2); /* so that the parser names the fault */
    /* Fractint's files may open with a comment in braces, and then have an entry. */
    return text[1 + strspn(text + 1, SPACES)] == '"' || !strchr(text + 1, '{');
}

/* PRECISION_AUTO if the fields are at fault, which is for our caller to find. */
static enum precision automatic_precision(const json_t *fields)
{
    struct request request;
    struct plan *plan = NULL;
    struct error err;
    request_init(&request);
    bool planned = request_set_json(&request, fields, (const char *[]){"precision", NULL}, &err) ==
                       STATUS_OK &&
                   request_plan(&request, NULL, &plan, &err) == STATUS_OK;
    enum precision precision = planned ? plan->view.precision : PRECISION_AUTO;
    plan_release(plan);
    request_free(&request);
    return precision;
}

/* We save the precision that was used. Unless it was forced, it must not stick to a place that is
 * then drawn larger or deeper. */
static void unpin_precision(json_t *fields)
{
    const char *saved = json_string_value(json_object_get(fields, "precision"));
    if (saved && !strcmp(saved, precision_names[automatic_precision(fields)]))
        json_object_del(fields, "precision");
}

static void read_json(struct reading *reading, char *text)
{
    json_t *object = read_json_object(reading, text);
    if (!object)
        return;
    const json_t *version = json_object_get(object, "render_version");
    if (version && json_number_value(version) != RENDER_VERSION)
        add_warning(reading, "saved by render_version %.0f, and this is %d: pixels may differ",
                    json_number_value(version), RENDER_VERSION);
    bool saved_by_us = json_object_del(object, "render_version") == 0;

    json_t *inner = json_object_get(object, "request");
    if (json_object_update(reading->request, json_is_object(inner) ? inner : object))
        out_of_memory(reading);
    else if (saved_by_us)
        unpin_precision(reading->request);
    json_decref(object);
}

const struct location_format json_format = {
    .name = "json", .recognises = recognises, .read = read_json};
