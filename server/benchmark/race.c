#include "server/benchmark/race.h"

#include <math.h>
#include <stdlib.h>

#include "render/util.h"
#include "server/benchmark/measurement.h"

/* One core's picture is held, to compare the others with. */
enum { MAX_PICTURE_BYTES = 256 << 20 };

const char *const race_columns[] = {MEASUREMENT_COLUMNS, "differing", MEASUREMENT_LAST_COLUMNS,
                                    NULL};

enum status race_check(struct benchmark *benchmark, struct error *err)
{
    json_t *resolved;
    TRY(measurement_check(benchmark, &resolved, err));
    TRY(benchmark_set(benchmark, "request", resolved, err));
    if (measurement_picture_bytes(&benchmark->request) > MAX_PICTURE_BYTES)
        return fail(err, STATUS_TOO_LARGE, "width",
                    "a benchmark's picture may hold %d MiB, which is 8192x8192 pixels: make it "
                    "smaller",
                    MAX_PICTURE_BYTES >> 20);
    size_t engine;
    for (const char *const *name = benchmark->engines; *name; name++)
        TRY(manager_find_engine(benchmark->manager, *name, &engine, err));
    return STATUS_OK;
}

static enum status measure(struct benchmark *benchmark, struct runners *runners, size_t index,
                           char *reference, struct error *err)
{
    struct runner *runner = &runners->each[index];
    struct measurement measurement = {
        .benchmark = benchmark,
        .request = benchmark->request,
        .reference = reference,
        .sets_reference = index == 0,
    };
    measurement.request.engine = runner->engine;
    measurement.request.threads = runner->threads ?: measurement.request.threads;
    enum status status = measurement_run(&measurement, err);
    if (status != STATUS_OK) {
        runner->median_ms = NAN;
        return runner->device ? benchmark_excuse(benchmark, runner->engine, status, err) : status;
    }
    runner->median_ms = measurement.compute.median;
    if (!runner->shown)
        return STATUS_OK;
    return benchmark_add_row(benchmark, measurement_row(&measurement, runners->each[0].median_ms),
                             err);
}

enum status race_run(struct benchmark *benchmark, struct runners *runners, struct error *err)
{
    size_t bytes = measurement_picture_bytes(&benchmark->request);
    TRY(work_reserve(benchmark->work, bytes + measurement_row_bytes(&benchmark->request),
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
