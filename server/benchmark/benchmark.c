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
    if (!benchmark->live) {
        json_decref(details);
        return STATUS_OK;
    }
    json_t *object = json_pack("{ss}", "event", event);
    bool whole = json_object_update_new(object, details) == 0;
    char *line = whole ? json_to_text(json_incref(object)) : NULL;
    json_decref(object);
    if (!line)
        return fail_memory(err);
    size_t length = strlen(line);
    line[length] = '\n';
    enum status status =
        reply_part(benchmark->exchange, "application/x-ndjson", line, length + 1, err);
    free(line);
    return status;
}

enum status benchmark_begin(struct benchmark *benchmark, size_t rows, size_t measured,
                            struct error *err)
{
    double seconds = exchange_limits(benchmark->exchange)->seconds;
    benchmark->deadline_ms = seconds > 0 ? now_ms() + seconds * 1e3 : 0;
    benchmark->runs_total = measured * (1 + benchmark->repeats);
    benchmark->begun = true;
    return benchmark_tell(benchmark, "start",
                          json_pack("{ss sI}", "kind", benchmark->kind, "total", (json_int_t)rows),
                          err);
}

enum status benchmark_count_run(struct benchmark *benchmark, struct error *err)
{
    if (exchange_abandoned(benchmark->exchange))
        return fail(err, STATUS_CANCELLED, NULL, "the benchmark was abandoned");
    if (benchmark->deadline_ms > 0 && now_ms() > benchmark->deadline_ms)
        return fail(err, STATUS_TIMEOUT, NULL, "the benchmark passed the time limit");
    double progress = (double)++benchmark->runs_done / (double)benchmark->runs_total;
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

enum status benchmark_excuse(struct benchmark *benchmark, const char *device, enum status status,
                             struct error *err)
{
    if (benchmark->engines[0] || (status != STATUS_UNSUPPORTED && status != STATUS_FAILED))
        return status;
    char warning[sizeof err->detail + 64];
    snprintf(warning, sizeof warning, "%s was left out: %s", device, err->detail);
    reply_header(benchmark->exchange, "Fractile-Warning", "device_left_out; name=\"%s\"", device);
    benchmark->runs_done = roundup(benchmark->runs_done + 1, 1 + benchmark->repeats);
    return json_array_append_new(benchmark->warnings, json_text(warning)) ? fail_memory(err)
                                                                          : STATUS_OK;
}
