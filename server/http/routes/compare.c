/* POST /v1/compare: the samples whose counts differ between two settings. Both renders are streamed
 * and read in step, so neither is ever held whole. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "render/measure/difference.h"
#include "render/measure/map.h"
#include "render/util.h"
#include "server/http/await.h"
#include "server/http/routes.h"
#include "server/request/member.h"
#include "server/request/values.h"

struct side {
    struct request request;
    struct plan *plan;
    struct awaited awaited;
    uint32_t *row;
    struct run_record record;
};

struct comparison {
    struct side a, b;
    struct difference difference;
    struct map *map; /* if one is wanted */
};

static enum status plan_side(struct exchange *exchange, const json_t *body, const char *name,
                             struct side *side, struct error *err)
{
    TRY(request_set_member(&side->request, body, "request", err));
    TRY(request_set_member(&side->request, body, name, err));
    side->request.encoder = &iterations_encoder;
    side->request.stream = true;
    return request_plan(&side->request, exchange_limits(exchange), &side->plan, err);
}

static enum status check_pair(const struct side *a, const struct side *b, struct error *err)
{
    const struct view *one = &a->plan->view, *other = &b->plan->view;
    if (one->crop.width != other->crop.width || one->crop.height != other->crop.height ||
        one->samples != other->samples)
        return fail(err, STATUS_INVALID, "b",
                    "a and b must be the same size, but a is %ux%u with samples=%u and b is %ux%u "
                    "with samples=%u",
                    one->crop.width, one->crop.height, one->samples, other->crop.width,
                    other->crop.height, other->samples);
    if (a->request.id && b->request.id && strcmp(a->request.id, b->request.id) == 0)
        return fail(err, STATUS_INVALID, "id",
                    "a comparison is two runs: give a and b an id each, or neither");
    return STATUS_OK;
}

static enum status start_side(struct exchange *exchange, struct side *side, size_t row_bytes,
                              struct error *err)
{
    struct job_params job =
        request_job_params(&side->request, side->plan, exchange_limits(exchange));
    TRY(await_start(exchange, RUN_RENDER, &side->request, &job, &side->awaited, err));
    side->row = malloc(row_bytes);
    return side->row ? STATUS_OK : fail_memory(err);
}

static enum status compare_rows(struct exchange *exchange, struct comparison *comparison,
                                struct error *err)
{
    struct side *a = &comparison->a, *b = &comparison->b;
    struct difference *difference = &comparison->difference;
    struct map *map = comparison->map;
    size_t row_bytes = difference_row_bytes(difference);
    TRY(start_side(exchange, a, row_bytes, err));
    TRY(start_side(exchange, b, row_bytes, err));
    while (difference->rows < difference->crop.height) {
        TRY(await_bytes(&a->awaited, a->row, row_bytes, err));
        TRY(await_bytes(&b->awaited, b->row, row_bytes, err));
        difference_add_row(difference, a->row, b->row, map ? map_row(map) : NULL);
        if (map)
            TRY(map_add_row(map, err));
    }
    TRY(await_end(&a->awaited, &a->record, err));
    return await_end(&b->awaited, &b->record, err);
}

static json_t *first_json(const struct difference *difference)
{
    json_t *first = json_array();
    for (size_t i = 0; i < MIN(difference->samples, DIFFERENCE_FIRST); i++) {
        const struct differing_sample *at = &difference->first[i];
        if (json_array_append_new(first,
                                  json_pack("{si si si si si si}", "px", at->px, "py", at->py, "sx",
                                            at->sx, "sy", at->sy, "a", at->a, "b", at->b))) {
            json_decref(first);
            return NULL;
        }
    }
    return first;
}

static json_t *comparison_json(const struct comparison *comparison)
{
    const struct difference *difference = &comparison->difference;
    const struct rect *bounds = &difference->bounds;
    json_int_t pixels = (json_int_t)difference->crop.width * difference->crop.height;
    const struct member members[] = {
        {"differing", json_integer((json_int_t)difference->samples)},
        {"total", json_integer(pixels * difference->side * difference->side)},
        {"differing_pixels", json_integer((json_int_t)difference->pixels)},
        {"total_pixels", json_integer(pixels)},
        {"bounds", bounds->width ? json_pack("{si si si si}", "x", bounds->x, "y", bounds->y,
                                             "width", bounds->width, "height", bounds->height)
                                 : json_null()},
        {"first", first_json(difference)},
        {"a", run_record_json(&comparison->a.record)},
        {"b", run_record_json(&comparison->b.record)},
    };
    return json_members(members, COUNT_OF(members));
}

static enum status answer(struct exchange *exchange, struct comparison *comparison,
                          struct error *err)
{
    enum { AS_JSON, AS_PNG };
    static const char *const formats[] = {"json", "png", NULL};
    json_t *body;
    unsigned format = AS_JSON;
    TRY(exchange_check_query(exchange, (const char *[]){"format", NULL}, err));
    TRY(exchange_json(exchange, &body, err));
    TRY(check_outer_keys(body, (const char *[]){"request", "a", "b", "format", NULL}, err));
    TRY(exchange_choice(exchange, "format", formats, &format, err));
    TRY(plan_side(exchange, body, "a", &comparison->a, err));
    TRY(plan_side(exchange, body, "b", &comparison->b, err));
    TRY(check_pair(&comparison->a, &comparison->b, err));

    const struct view *view = &comparison->a.plan->view;
    comparison->difference = (struct difference){.crop = view->crop, .side = view->samples};
    if (format == AS_PNG)
        TRY(map_create(view->crop.width, view->crop.height, &comparison->map, err));
    TRY(compare_rows(exchange, comparison, err));
    if (format == AS_JSON)
        return reply_json(exchange, comparison_json(comparison), err);

    struct chunk png;
    TRY(map_finish(comparison->map, &png, err));
    reply_header(exchange, "Fractile-Differing", "%" PRIu64, comparison->difference.samples);
    return reply_bytes(exchange, "image/png", png.data, png.size, err);
}

static void side_free(struct side *side)
{
    await_finish(&side->awaited);
    free(side->row);
    plan_release(side->plan);
    request_free(&side->request);
}

enum status route_compare(struct exchange *exchange, struct error *err)
{
    struct comparison comparison = {0};
    request_init(&comparison.a.request);
    request_init(&comparison.b.request);
    enum status status = answer(exchange, &comparison, err);
    side_free(&comparison.a);
    side_free(&comparison.b);
    map_destroy(comparison.map);
    return status;
}
