#include "server/benchmark/benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/request/member.h"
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

enum status benchmark_read_names(const json_t *parameters, const char *parameter,
                                 const char *example, const char **names, struct error *err)
{
    const json_t *list = json_object_get(parameters, parameter);
    if (!list || json_is_null(list))
        return STATUS_OK;
    size_t count = json_is_array(list) ? json_array_size(list) : 1;
    bool valid = count > 0 && count <= BENCHMARK_MAX_NAMES;
    for (size_t i = 0; valid && i < count; i++) {
        names[i] = json_string_value(json_is_array(list) ? json_array_get(list, i) : list);
        valid = names[i] != NULL;
    }
    if (!valid)
        return fail(err, STATUS_INVALID, parameter, "%s must list 1 to %d names, such as [%s]",
                    parameter, BENCHMARK_MAX_NAMES, example);
    return STATUS_OK;
}

enum status benchmark_set_request(struct benchmark *benchmark, const json_t *fields,
                                  struct error *err)
{
    struct request *request = &benchmark->request;
    request_free(request);
    request_init(request);
    TRY(request_set_member(request, benchmark->parameters, "request", err));
    if (fields)
        TRY(request_set_json(request, fields, NULL, err));
    request->stream = false;
    request->view.timed = true;
    return STATUS_OK;
}

enum status benchmark_head_rows(struct benchmark *benchmark, const char *name, json_t *value,
                                struct error *err)
{
    json_decref(benchmark->first_members);
    benchmark->first_members = json_pack("{so}", name, value);
    return benchmark->first_members ? STATUS_OK : fail_memory(err);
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
    json_t *whole = benchmark->first_members ? json_copy(benchmark->first_members) : json_object();
    bool failed = json_object_update_new(whole, row) != 0;
    if (json_array_append_new(benchmark->rows, whole) || failed)
        return fail_memory(err);
    return benchmark_tell(benchmark, "row", json_pack("{sO}", "row", whole), err);
}

enum status benchmark_set(struct benchmark *benchmark, const char *name, json_t *value,
                          struct error *err)
{
    return json_object_set_new(benchmark->answer, name, value) ? fail_memory(err) : STATUS_OK;
}

enum status benchmark_warn(struct benchmark *benchmark, const char *warning, const char *fact,
                           struct error *err)
{
    for (size_t i = 0; i < json_array_size(benchmark->warnings); i++)
        if (strcmp(json_string_value(json_array_get(benchmark->warnings, i)), warning) == 0)
            return STATUS_OK;
    work_add_fact(benchmark->work, "Warning", "%s", fact);
    return json_array_append_new(benchmark->warnings, json_text(warning)) ? fail_memory(err)
                                                                          : STATUS_OK;
}

void benchmark_skip_row(struct benchmark *benchmark)
{
    benchmark->runs_done = roundup(benchmark->runs_done + 1, 1 + benchmark->repeats);
}

enum status benchmark_excuse(struct benchmark *benchmark, const char *device, enum status status,
                             struct error *err)
{
    if (benchmark->engines[0] || (status != STATUS_UNSUPPORTED && status != STATUS_FAILED))
        return status;
    char warning[sizeof err->detail + 64], fact[64];
    snprintf(warning, sizeof warning, "%s was left out: %s", device, err->detail);
    snprintf(fact, sizeof fact, "device_left_out; name=\"%s\"", device);
    benchmark_skip_row(benchmark);
    return benchmark_warn(benchmark, warning, fact, err);
}
