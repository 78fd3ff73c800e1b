/* A request in JSON: typed by hand, out of one of our PNGs, or inside a run's record. */
#include <string.h>

#include "render/view.h"
#include "server/locations/reading.h"

static bool recognises(const char *text)
{
    text += strspn(text, SPACES);
    return *text == '{' && strchr("\"}", text[1 + strspn(text + 1, SPACES)]);
}

static void read_json(struct reading *reading, char *text)
{
    json_t *object;
    if (parse_json_object(text, strlen(text), &object, &reading->refusal) != STATUS_OK)
        return;
    const json_t *version = json_object_get(object, "render_version");
    if (version && json_number_value(version) != RENDER_VERSION)
        add_warning(reading, "saved by render_version %.0f, and this is %d: pixels may differ",
                    json_number_value(version), RENDER_VERSION);
    json_object_del(object, "render_version");

    json_t *inner = json_object_get(object, "request");
    if (json_object_update(reading->request, json_is_object(inner) ? inner : object))
        out_of_memory(reading);
    json_decref(object);
}

const struct location_format json_format = {"json", 0, recognises, read_json};
