#include "server/benchmark/heat.h"

#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"
#include "server/runs/part.h"

enum { GPU_WARMING_MS = 100 }; /* an idle card runs at a fraction of its clock rate */

static struct difference no_difference(const struct request *request)
{
    const struct view *view = &request->view;
    return (struct difference){
        .crop = view->crop.width ? view->crop : (struct rect){0, 0, view->width, view->height},
        .side = request->encoder->input == OUTPUT_COUNTS ? view->samples : 1,
    };
}

size_t heat_row_bytes(const struct request *request)
{
    struct difference difference = no_difference(request);
    return difference_row_bytes(&difference);
}

size_t heat_picture_bytes(const struct request *request)
{
    return heat_row_bytes(request) * no_difference(request).crop.height;
}

enum status heat_check(struct benchmark *benchmark, json_t **resolved, struct error *err)
{
    const struct request *request = &benchmark->request;
    if (request->id)
        return fail(err, STATUS_INVALID, "id",
                    "a benchmark is many runs, so it takes no id: give it a label to find them by");
    struct plan *plan;
    TRY(request_plan(request, benchmark->work->limits, &plan, err));
    enum status status = STATUS_OK;
    if (plan->precision_exhausted)
        status = benchmark_warn(benchmark, "precision_exhausted", "precision_exhausted", err);
    if (status == STATUS_OK && !(*resolved = request_resolved_json(request, plan)))
        status = fail_memory(err);
    plan_release(plan);
    return status;
}

static enum status check_picture(struct heat *heat, struct run_part *part, struct error *err)
{
    if (heat->sets_reference)
        return part_read(part, heat->reference, heat_picture_bytes(&heat->request), err);
    struct difference *difference = &heat->difference;
    size_t row_bytes = difference_row_bytes(difference);
    uint32_t *row = malloc(row_bytes);
    enum status status = row ? STATUS_OK : fail_memory(err);
    while (status == STATUS_OK && difference->rows < difference->crop.height) {
        const void *right = heat->reference + difference->rows * row_bytes;
        status = part_read(part, row, row_bytes, err);
        if (status == STATUS_OK)
            difference_add_row(difference, right, row, NULL);
    }
    free(row);
    return status;
}

enum purpose { TO_CHECK, TO_WARM, TO_TIME };

/* Each run has a plan of its own, as a request would, so that it pays for its reference orbit. */
static enum status run_once(struct heat *heat, enum purpose purpose, struct error *err)
{
    struct benchmark *benchmark = heat->benchmark;
    struct request *request = &heat->request;
    request->warmup = purpose != TO_TIME;
    request->stream = purpose == TO_CHECK;
    if (request->encoder->input != OUTPUT_COUNTS)
        request->encoder = purpose == TO_CHECK ? &rgba_encoder : &json_encoder;
    struct plan *plan;
    TRY(request_plan(request, benchmark->work->limits, &plan, err));
    struct job_params job = request_job_params(request, plan, NULL);
    job.exclusive = purpose == TO_TIME;

    struct run_part part;
    enum status status = part_start(&part, benchmark->work, &job, KIND_BENCHMARK, request, err);
    if (status == STATUS_OK && purpose == TO_CHECK)
        status = check_picture(heat, &part, err);
    if (status == STATUS_OK)
        status = part_end(&part, &heat->last, err);
    if (status == STATUS_OK) {
        snprintf(heat->last_id, sizeof heat->last_id, "%s", heat->last.id);
        heat->compile_ms += heat->last.report.timing.compile;
    }
    part_free(&part);
    plan_release(plan);
    return status;
}

static bool ran_on_gpu(const struct heat *heat)
{
    const struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(heat->benchmark->manager, i)); i++)
        if (engine->kind == ENGINE_GPU && (strcmp(heat->last.report.engine, engine->id) == 0 ||
                                           strcmp(heat->last.report.engine, "all") == 0))
            return true;
    return false;
}

enum status heat_run(struct heat *heat, struct error *err)
{
    struct benchmark *benchmark = heat->benchmark;
    heat->difference = no_difference(&heat->request);
    TRY(run_once(heat, heat->reference ? TO_CHECK : TO_WARM, err));
    if (ran_on_gpu(heat))
        for (double warm_ms = now_ms() + GPU_WARMING_MS - heat->last.report.timing.compute;
             now_ms() < warm_ms;)
            TRY(run_once(heat, TO_WARM, err));
    TRY(benchmark_count_run(benchmark, err));

    double compute_ms[BENCHMARK_MAX_REPEATS], transfer_ms[BENCHMARK_MAX_REPEATS];
    for (unsigned i = 0; i < benchmark->repeats; i++) {
        TRY(run_once(heat, TO_TIME, err));
        compute_ms[i] = heat->last.report.timing.compute;
        transfer_ms[i] = heat->last.report.timing.transfer;
        TRY(benchmark_count_run(benchmark, err));
    }
    heat->compute = summarise(compute_ms, benchmark->repeats);
    heat->transfer = summarise(transfer_ms, benchmark->repeats);
    return STATUS_OK;
}

json_t *heat_row(const struct heat *heat, double base_ms)
{
    const struct job_report *report = &heat->last.report;
    struct summary compute = heat->compute;
    const struct member members[] = {
        {"engine", json_text(heat->request.engine)},
        {"ran_on", json_text(report->engine)},
        {"device", json_text(report->device)},
        {"threads", json_integer(report->threads)},
        {"width", json_integer(heat->difference.crop.width)},
        {"height", json_integer(heat->difference.crop.height)},
        {"precision", json_string(precision_names[heat->last.precision])},
        {"compute_ms", json_figure(compute.median)},
        {"min_ms", json_figure(compute.min)},
        {"max_ms", json_figure(compute.max)},
        {"spread", json_figure(compute.spread)},
        {"transfer_ms", json_figure(heat->transfer.median)},
        {"compile_ms", json_figure(heat->compile_ms)},
        {"speedup", json_figure(base_ms / compute.median)},
        {"differing", json_integer((json_int_t)heat->difference.pixels)},
        {"run", json_text(heat->last_id)},
        {"steps_per_second", json_figure((double)report->iterations_total * 1e3 / compute.median)},
        {"checksum", json_hash(report->checksum)},
        {"request_hash", json_hash(heat->last.request_hash)},
    };
    json_t *row = json_members(members, COUNT_OF(members));
    if (!heat->reference)
        json_object_del(row, "differing");
    return row;
}
