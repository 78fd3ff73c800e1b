/* A request, as JSON or as a query string, through to its plan and the text of its PNG. */
#include "render/encoder/encoder.h"
#include "server/locations/locations.h"
#include "server/request/query.h"
#include "server/request/request.h"
#include "server/request/values.h"
#include "tests/fuzz/fuzz.h"

/* The PNG's text for an object of fields, or NULL if they are refused. */
static char *png_text_of(const json_t *object)
{
    struct request request;
    struct plan *plan = NULL;
    struct error err;
    char *text = NULL;
    request_init(&request);
    if (accepted(request_set_json(&request, object, NULL, &err), &err) &&
        accepted(request_plan(&request, NULL, &plan, &err), &err)) {
        json_t *resolved = request_resolved_json(&request, plan);
        text = request_png_text(plan);
        REQUIRE(resolved && text);
        json_decref(resolved);
    }
    plan_release(plan);
    request_free(&request);
    return text;
}

/* A PNG's text must ask for the same picture again. */
static void check_round_trip(const char *text)
{
    struct encoder_params params = {.width = 1, .height = 1, .text = text};
    struct strip strip = {.rows = (uint32_t[16]){0}, .height = 1};
    void *png;
    struct error err;
    REQUIRE(png_encoder.ops->create(&params, &png, &err) == STATUS_OK);
    REQUIRE(encoder_run(&png_encoder, png, &strip, &err) == STATUS_OK);
    json_t *location;
    REQUIRE(location_read(strip.out.data, strip.out.size, &(struct location_options){0}, &location,
                          &err) == STATUS_OK);
    encoder_strip_free(&png_encoder, &strip);
    png_encoder.ops->destroy(png);
    char *again = png_text_of(json_object_get(location, "request"));
    REQUIRE(again && !strcmp(text, again));
    free(again);
    json_decref(location);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = input_text(data, size);
    json_t *object;
    struct error err;
    enum status status = *input == '?' ? query_parse(input + 1, &object, &err)
                                       : parse_json_object((const char *)data, size, &object, &err);
    if (accepted(status, &err)) {
        char *text = png_text_of(object);
        if (text)
            check_round_trip(text);
        free(text);
        json_decref(object);
    }
    free(input);
    return 0;
}
