#include "server/benchmark/benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"

json_t *json_figure(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.4g", value);
    return isfinite(value) ? json_real(strtod(text, NULL)) : json_null();
}

enum status benchmark_tell(struct benchmark *benchmark, const char *event, json_t *details,
                           struct error *err)
{
    if (benchmark->format != AS_NDJSON) {
        json_decref(details);
        return STATUS_OK;
    }
    json_t *object = json_pack("{ss}", "event", event);
    bool whole = json_object_update_new(object, details) == 0;
    char *line = whole ? json_to_line(json_incref(object)) : NULL;
    json_decref(object);
    return work_write_text(benchmark->work, line, err);
}

enum status benchmark_begin(struct benchmark *benchmark, size_t rows, size_t measured,
                            struct error *err)
{
    benchmark->runs_total = measured * (1 + benchmark->repeats);
    benchmark->begun = true;
    work_progress(benchmark->work, 0, 0);
    return benchmark_tell(
        benchmark, "start",
        json_pack("{ss sI}", "kind", benchmark->type->name, "total", (json_int_t)rows), err);
}

enum status benchmark_count_run(struct benchmark *benchmark, struct error *err)
{
    TRY(work_check(benchmark->work, err));
    double progress = (double)++benchmark->runs_done / (double)benchmark->runs_total;
    work_progress(benchmark->work, progress, 0);
    return benchmark_tell(benchmark, "progress",
                          json_pack("{so}", "progress", json_figure(progress)), err);
}

enum status benchmark_add_row(struct benchmark *benchmark, json_t *row, struct error *err)
{
    if (json_array_append_new(benchmark->rows, row))
        return fail_memory(err);
    return benchmark_tell(benchmark, "row", json_pack("{sO}", "row", row), err);
}

enum status benchmark_set(struct benchmark *benchmark, const char *name, json_t *value,
                          struct error *err)
{
    return json_object_set_new(benchmark->answer, name, value) ? fail_memory(err) : STATUS_OK;
}

enum status benchmark_warn(struct benchmark *benchmark, const char *warning, const char *fact,
                           struct error *err)
{
    work_add_fact(benchmark->work, "Warning", "%s", fact);
    return json_array_append_new(benchmark->warnings, json_text(warning)) ? fail_memory(err)
                                                                          : STATUS_OK;
}

enum status benchmark_excuse(struct benchmark *benchmark, const char *device, enum status status,
                             struct error *err)
{
    if (benchmark->engines[0] || (status != STATUS_UNSUPPORTED && status != STATUS_FAILED))
        return status;
    char warning[sizeof err->detail + 64], fact[64];
    snprintf(warning, sizeof warning, "%s was left out: %s", device, err->detail);
    snprintf(fact, sizeof fact, "device_left_out; name=\"%s\"", device);
    benchmark->runs_done = roundup(benchmark->runs_done + 1, 1 + benchmark->repeats);
    return benchmark_warn(benchmark, warning, fact, err);
}
