/* What follows /v1/tiles/ in a URL, through to the tile's key and plan. */
#include "server/request/query.h"
#include "server/request/tile.h"
#include "tests/fuzz/fuzz.h"

static void plan_tile(const struct request *request)
{
    struct tile_key key;
    struct plan *plan;
    struct error err;
    if (!accepted(tile_key_make(request, false, &key, &err), &err))
        return;
    free(key.text);
    if (!accepted(request_plan(request, NULL, &plan, &err), &err))
        return;

    const struct geometry *geometry = &plan->geometry;
    REQUIRE(geometry->tile && plan->view.width == plan->view.height);
    for (int axis = 0; axis < 2; axis++) {
        mpz_srcptr index = axis ? geometry->tile_y : geometry->tile_x;
        REQUIRE(mpz_sgn(index) == 0 ||
                (mpz_sgn(index) > 0 && mpz_sizeinbase(index, 2) <= geometry->tile_z));
    }
    plan_release(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = input_text(data, size), *query = input;
    char *path = strsep(&query, "?");
    struct request request;
    struct tile_address address;
    struct error err;
    json_t *fields = NULL;
    request_init(&request);
    if (accepted(tile_path_parse(path, &address, &err), &err) &&
        accepted(query_parse(query ? query : "", &fields, &err), &err) &&
        accepted(request_set_json(&request, fields, NULL, &err), &err) &&
        accepted(request_set_tile(&request, &address, &err), &err))
        plan_tile(&request);
    json_decref(fields);
    request_free(&request);
    free(input);
    return 0;
}
