/* A comparison: the samples whose counts differ between two settings. Both renders are streamed
 * and read in step, so neither is ever held whole. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "render/measure/difference.h"
#include "render/measure/map.h"
#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/request/member.h"
#include "server/request/parameters.h"
#include "server/runs/part.h"

struct side {
    struct request request;
    struct plan *plan;
    struct run_part part;
    uint32_t *row;
    struct run_record record;
};

struct comparison {
    struct side a, b;
    struct difference difference;
    struct map *map; /* if one is wanted */
};

static enum status plan_side(struct work *work, const json_t *body, const char *name,
                             struct side *side, struct error *err)
{
    size_t engine;
    TRY(request_set_member(&side->request, body, "request", err));
    TRY(request_set_member(&side->request, body, name, err));
    TRY(manager_find_engine(work->service->manager, side->request.engine, &engine, err));
    side->request.encoder = &iterations_encoder;
    if (side->request.view.iterations > encoder_most_iterations(&iterations_encoder))
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "a comparison has 32 bits for a count, so iterations must be at most 2^32");
    side->request.stream = true;
    side->request.view.timed = true;
    return request_plan(&side->request, work->limits, &side->plan, err);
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

static enum status start_side(struct work *work, struct side *side, size_t row_bytes,
                              struct error *err)
{
    struct job_params job = request_job_params(&side->request, side->plan, NULL);
    TRY(part_start(&side->part, work, &job, KIND_RENDER, &side->request, err));
    side->row = malloc(row_bytes);
    return side->row ? STATUS_OK : fail_memory(err);
}

static enum status compare_rows(struct work *work, struct comparison *comparison, struct error *err)
{
    struct side *a = &comparison->a, *b = &comparison->b;
    struct difference *difference = &comparison->difference;
    struct map *map = comparison->map;
    size_t row_bytes = difference_row_bytes(difference);
    size_t map_bytes = map ? map_memory(map) : 0;
    TRY(work_reserve(work, 2 * row_bytes + map_bytes, "a comparison this wide", err));
    TRY(start_side(work, a, row_bytes, err));
    TRY(start_side(work, b, row_bytes, err));
    while (difference->rows < difference->crop.height) {
        TRY(part_read(&a->part, a->row, row_bytes, err));
        TRY(part_read(&b->part, b->row, row_bytes, err));
        difference_add_row(difference, a->row, b->row, map ? map_row(map) : NULL);
        struct chunk png = {0};
        if (map)
            TRY(map_add_row(map, &png, err));
        TRY(work_write(work, png.data, png.size, err));
    }
    TRY(part_end(&a->part, &a->record, err));
    return part_end(&b->part, &b->record, err);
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

static enum status read_comparison(struct work *work, void *state, const json_t *parameters,
                                   struct error *err)
{
    enum { AS_JSON, AS_PNG };
    static const char *const formats[] = {"json", "png", NULL};
    static const char *const keys[] = {"request", "a", "b", "format", "id", NULL};
    struct comparison *comparison = state;
    unsigned format = AS_JSON;
    request_init(&comparison->a.request);
    request_init(&comparison->b.request);
    TRY(check_outer_keys(parameters, keys, err));
    TRY(parameter_choice(parameters, "format", formats, &format, err));
    TRY(plan_side(work, parameters, "a", &comparison->a, err));
    TRY(plan_side(work, parameters, "b", &comparison->b, err));
    TRY(work_describe_group(work, &comparison->a.request, err));
    TRY(check_pair(&comparison->a, &comparison->b, err));

    const struct view *view = &comparison->a.plan->view;
    comparison->difference = (struct difference){.crop = view->crop, .side = view->samples};
    return format == AS_PNG ? map_create(view->crop.width, view->crop.height, &comparison->map, err)
                            : STATUS_OK;
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct comparison *comparison = state;
    if (comparison->map)
        work_begin_output(work, png_encoder.media_type, false);
    TRY(compare_rows(work, comparison, err));
    if (!comparison->map)
        return work_answer_json(work, comparison_json(comparison), err);
    work_add_fact(work, "Differing", "%" PRIu64, comparison->difference.samples);
    return STATUS_OK;
}

static void side_free(struct side *side)
{
    part_free(&side->part);
    free(side->row);
    plan_release(side->plan);
    request_free(&side->request);
}

static void clear(void *state)
{
    struct comparison *comparison = state;
    side_free(&comparison->a);
    side_free(&comparison->b);
    map_destroy(comparison->map);
}

const struct run_kind compare_kind = {
    .name = "compare",
    .advice = "lower the size, samples or iterations",
    .state_size = sizeof(struct comparison),
    .read = read_comparison,
    .perform = perform,
    .clear = clear,
};
