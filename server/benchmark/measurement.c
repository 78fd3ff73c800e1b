#include "server/benchmark/measurement.h"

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

size_t measurement_row_bytes(const struct request *request)
{
    struct difference difference = no_difference(request);
    return difference_row_bytes(&difference);
}

size_t measurement_picture_bytes(const struct request *request)
{
    return measurement_row_bytes(request) * no_difference(request).crop.height;
}

enum status measurement_check(struct benchmark *benchmark, json_t **resolved, struct error *err)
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

static enum status check_picture(struct measurement *measurement, struct run_part *part,
                                 struct error *err)
{
    if (measurement->sets_reference)
        return part_read(part, measurement->reference,
                         measurement_picture_bytes(&measurement->request), err);
    struct difference *difference = &measurement->difference;
    size_t row_bytes = difference_row_bytes(difference);
    uint32_t *row = malloc(row_bytes);
    enum status status = row ? STATUS_OK : fail_memory(err);
    while (status == STATUS_OK && difference->rows < difference->crop.height) {
        const void *right = measurement->reference + difference->rows * row_bytes;
        status = part_read(part, row, row_bytes, err);
        if (status == STATUS_OK)
            difference_add_row(difference, right, row, NULL);
    }
    free(row);
    return status;
}

enum purpose { TO_CHECK, TO_WARM, TO_TIME };

/* Each run has a plan of its own, as a request would, so that it pays for its reference orbit. */
static enum status run_once(struct measurement *measurement, enum purpose purpose,
                            struct error *err)
{
    struct benchmark *benchmark = measurement->benchmark;
    struct request *request = &measurement->request;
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
        status = check_picture(measurement, &part, err);
    if (status == STATUS_OK)
        status = part_end(&part, &measurement->last, err);
    if (status == STATUS_OK) {
        snprintf(measurement->last_id, sizeof measurement->last_id, "%s", measurement->last.id);
        measurement->compile_ms += measurement->last.report.timing.compile;
    }
    part_free(&part);
    plan_release(plan);
    return status;
}

static bool ran_on_gpu(const struct measurement *measurement)
{
    const struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(measurement->benchmark->manager, i)); i++)
        if (engine->kind == ENGINE_GPU &&
            (strcmp(measurement->last.report.engine, engine->id) == 0 ||
             strcmp(measurement->last.report.engine, "all") == 0))
            return true;
    return false;
}

enum status measurement_run(struct measurement *measurement, struct error *err)
{
    struct benchmark *benchmark = measurement->benchmark;
    measurement->difference = no_difference(&measurement->request);
    TRY(run_once(measurement, measurement->reference ? TO_CHECK : TO_WARM, err));
    if (ran_on_gpu(measurement))
        for (double warm_ms = now_ms() + GPU_WARMING_MS - measurement->last.report.timing.compute;
             now_ms() < warm_ms;)
            TRY(run_once(measurement, TO_WARM, err));
    TRY(benchmark_count_run(benchmark, err));

    double compute_ms[BENCHMARK_MAX_REPEATS], transfer_ms[BENCHMARK_MAX_REPEATS];
    for (unsigned i = 0; i < benchmark->repeats; i++) {
        TRY(run_once(measurement, TO_TIME, err));
        compute_ms[i] = measurement->last.report.timing.compute;
        transfer_ms[i] = measurement->last.report.timing.transfer;
        TRY(benchmark_count_run(benchmark, err));
    }
    measurement->compute = summarise(compute_ms, benchmark->repeats);
    measurement->transfer = summarise(transfer_ms, benchmark->repeats);
    return STATUS_OK;
}

json_t *measurement_row(const struct measurement *measurement, double base_ms)
{
    const struct job_report *report = &measurement->last.report;
    struct summary compute = measurement->compute;
    const struct member members[] = {
        {"engine", json_text(measurement->request.engine)},
        {"ran_on", json_text(report->engine)},
        {"device", json_text(report->device)},
        {"threads", json_integer(report->threads)},
        {"width", json_integer(measurement->difference.crop.width)},
        {"height", json_integer(measurement->difference.crop.height)},
        {"precision", json_string(precision_names[measurement->last.precision])},
        {"compute_ms", json_figure(compute.median)},
        {"min_ms", json_figure(compute.min)},
        {"max_ms", json_figure(compute.max)},
        {"spread", json_figure(compute.spread)},
        {"transfer_ms", json_figure(measurement->transfer.median)},
        {"compile_ms", json_figure(measurement->compile_ms)},
        {"speedup", json_figure(base_ms / compute.median)},
        {"differing", json_integer((json_int_t)measurement->difference.pixels)},
        {"run", json_text(measurement->last_id)},
        {"steps_per_second", json_figure((double)report->iterations_total * 1e3 / compute.median)},
        {"checksum", json_hash(report->checksum)},
        {"request_hash", json_hash(measurement->last.request_hash)},
    };
    json_t *row = json_members(members, COUNT_OF(members));
    if (!measurement->reference)
        json_object_del(row, "differing");
    return row;
}
