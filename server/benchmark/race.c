#include "server/benchmark/race.h"

#include <math.h>
#include <stdlib.h>

#include "render/measure/difference.h"
#include "render/util.h"
#include "server/request/values.h"
#include "server/runs/part.h"

enum {
    MAX_PICTURE_BYTES = 256 << 20, /* one core's picture is held, to compare the others with */
    GPU_WARMING_MS = 100,          /* an idle card runs at a fraction of its clock rate */
};

const char *const race_columns[] = {
    "engine",     "ran_on",     "device",    "threads", "width",  "height",
    "precision",  "compute_ms", "min_ms",    "max_ms",  "spread", "transfer_ms",
    "compile_ms", "speedup",    "differing", "run",     NULL,
};

/* One runner's turn. */
struct heat {
    struct benchmark *benchmark;
    struct request request; /* borrows its text from the benchmark's */
    char *reference;        /* one core's picture */
    bool sets_reference;

    struct difference difference;
    double compile_ms;
    double compute_ms[BENCHMARK_MAX_REPEATS], transfer_ms[BENCHMARK_MAX_REPEATS];
    struct run_record last; /* but for its borrowed text */
    char last_id[RUN_ID_SIZE];
};

static struct difference no_difference(const struct request *request)
{
    const struct view *view = &request->view;
    return (struct difference){
        .crop = view->crop.width ? view->crop : (struct rect){0, 0, view->width, view->height},
        .side = request->encoder->input == OUTPUT_COUNTS ? view->samples : 1,
    };
}

static size_t picture_bytes(const struct request *request)
{
    struct difference difference = no_difference(request);
    return difference_row_bytes(&difference) * difference.crop.height;
}

enum status race_check(struct benchmark *benchmark, struct error *err)
{
    const struct request *request = &benchmark->request;
    if (request->id)
        return fail(err, STATUS_INVALID, "id",
                    "a benchmark is many runs, so it takes no id: give it a label to find them by");
    struct plan *plan;
    TRY(request_plan(request, benchmark->work->limits, &plan, err));
    json_t *resolved = request_resolved_json(request, plan);
    bool exhausted = plan->precision_exhausted;
    plan_release(plan);
    TRY(benchmark_set(benchmark, "request", resolved, err));
    if (picture_bytes(request) > MAX_PICTURE_BYTES)
        return fail(err, STATUS_TOO_LARGE, "width",
                    "a benchmark's picture may hold %d MiB, which is 8192x8192 pixels: make it "
                    "smaller",
                    MAX_PICTURE_BYTES >> 20);
    size_t engine;
    for (const char *const *name = benchmark->engines; *name; name++)
        TRY(manager_find_engine(benchmark->manager, *name, &engine, err));
    return exhausted ? benchmark_warn(benchmark, "precision_exhausted", "precision_exhausted", err)
                     : STATUS_OK;
}

static enum status check_picture(struct heat *heat, struct run_part *part, struct error *err)
{
    if (heat->sets_reference)
        return part_read(part, heat->reference, picture_bytes(&heat->request), err);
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

static enum status run_heat(struct heat *heat, const struct runner *runner, struct error *err)
{
    struct benchmark *benchmark = heat->benchmark;
    TRY(run_once(heat, TO_CHECK, err));
    if (manager_engine(benchmark->manager, runner->device)->kind == ENGINE_GPU)
        for (double warm_ms = now_ms() + GPU_WARMING_MS - heat->last.report.timing.compute;
             now_ms() < warm_ms;)
            TRY(run_once(heat, TO_WARM, err));
    TRY(benchmark_count_run(benchmark, err));

    for (unsigned i = 0; i < benchmark->repeats; i++) {
        TRY(run_once(heat, TO_TIME, err));
        heat->compute_ms[i] = heat->last.report.timing.compute;
        heat->transfer_ms[i] = heat->last.report.timing.transfer;
        TRY(benchmark_count_run(benchmark, err));
    }
    return STATUS_OK;
}

static json_t *row_json(struct heat *heat, double one_core_ms)
{
    const struct job_report *report = &heat->last.report;
    struct summary compute = summarise(heat->compute_ms, heat->benchmark->repeats);
    struct summary transfer = summarise(heat->transfer_ms, heat->benchmark->repeats);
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
        {"transfer_ms", json_figure(transfer.median)},
        {"compile_ms", json_figure(heat->compile_ms)},
        {"speedup", json_figure(one_core_ms / compute.median)},
        {"differing", json_integer((json_int_t)heat->difference.pixels)},
        {"run", json_text(heat->last_id)},
    };
    return json_members(members, COUNT_OF(members));
}

static enum status measure(struct benchmark *benchmark, struct runners *runners, size_t index,
                           char *reference, struct error *err)
{
    struct runner *runner = &runners->each[index];
    struct heat heat = {
        .benchmark = benchmark,
        .request = benchmark->request,
        .reference = reference,
        .sets_reference = index == 0,
        .difference = no_difference(&benchmark->request),
    };
    heat.request.engine = runner->engine;
    heat.request.threads = runner->threads ?: heat.request.threads;
    enum status status = run_heat(&heat, runner, err);
    if (status != STATUS_OK) {
        runner->median_ms = NAN;
        return runner->device ? benchmark_excuse(benchmark, runner->engine, status, err) : status;
    }
    runner->median_ms = summarise(heat.compute_ms, benchmark->repeats).median;
    if (!runner->shown)
        return STATUS_OK;
    return benchmark_add_row(benchmark, row_json(&heat, runners->each[0].median_ms), err);
}

enum status race_run(struct benchmark *benchmark, struct runners *runners, struct error *err)
{
    struct difference shape = no_difference(&benchmark->request);
    size_t bytes = picture_bytes(&benchmark->request);
    TRY(work_reserve(benchmark->work, bytes + difference_row_bytes(&shape),
                     "the benchmark's picture", err));
    char *reference = malloc(bytes);
    enum status status = reference ? STATUS_OK : fail_memory(err);
    for (size_t i = 0; i < runners->count && status == STATUS_OK; i++) {
        if (isnan(runners->each[i].median_ms))
            benchmark->runs_done += 1 + benchmark->repeats;
        else
            status = measure(benchmark, runners, i, reference, err);
    }
    free(reference);
    return status;
}
