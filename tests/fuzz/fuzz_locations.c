/* Location files of every format. What another program's file gives must be a valid request. */
#include "render/util.h"
#include "server/locations/locations.h"
#include "server/request/request.h"
#include "tests/fuzz/fuzz.h"

static void read_with(const uint8_t *data, size_t size, struct location_options options)
{
    json_t *location;
    struct error err;
    if (!accepted(location_read(data, size, &options, &location, &err), &err))
        return;
    const char *format = json_string_value(json_object_get(location, "format"));
    REQUIRE(format);

    const json_t *fields = json_object_get(location, "request");
    struct request request;
    request_init(&request);
    bool valid = accepted(request_set_json(&request, fields, NULL, &err), &err);
    bool has_our_fields = !strcmp(format, "json") || !strcmp(format, "png") ||
                          !strcmp(format, "jpeg") || !strcmp(format, "webp") ||
                          memmem(data, size, "{\"", 2);
    if (location_is_palette(location)) {
        REQUIRE(valid && json_object_get(fields, "palette"));
    } else if (!has_our_fields) {
        REQUIRE(valid);
        static const char *const always[] = {"re", "im", "span_y", "iterations", "formula", "flip"};
        for (size_t i = 0; i < COUNT_OF(always); i++)
            REQUIRE(json_object_get(fields, always[i]));
    }
    request_free(&request);
    json_decref(location);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_with(data, size, (struct location_options){.colors = COLORS_FILE});
    if (memchr(data, '}', size))
        read_with(data, size, (struct location_options){.entry = "b"});
    return 0;
}
