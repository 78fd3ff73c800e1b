/* A benchmark, which measures this host's engines. Its types are in server/benchmark/. */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/benchmark.h"
#include "server/csv.h"
#include "server/kinds/kinds.h"
#include "server/request/member.h"
#include "server/request/parameters.h"

enum { DEFAULT_REPEATS = 5, DEFAULT_VECTORS = 1 << 22, MAX_VECTORS = 1 << 24 };

static const struct benchmark_type *const types[] = {&engines_benchmark, &sizes_benchmark,
                                                     &transfer_benchmark};

/* A list of names, or one. */
static enum status read_engines(const json_t *list, const char **names, struct error *err)
{
    if (!list || json_is_null(list))
        return STATUS_OK;
    size_t count = json_is_array(list) ? json_array_size(list) : 1;
    bool valid = count > 0 && count <= BENCHMARK_MAX_NAMES;
    for (size_t i = 0; valid && i < count; i++) {
        names[i] = json_string_value(json_is_array(list) ? json_array_get(list, i) : list);
        valid = names[i] != NULL;
    }
    if (!valid)
        return fail(err, STATUS_INVALID, "engines",
                    "engines must list 1 to %d names, such as [\"single\", \"cpu\", \"opencl\"]",
                    BENCHMARK_MAX_NAMES);
    return STATUS_OK;
}

static enum status read_parameters(struct benchmark *benchmark, const json_t *parameters,
                                   struct error *err)
{
    static const char *const keys[] = {"request", "engines", "kind", "repeats",
                                       "vectors", "format",  "id",   NULL};
    static const char *const formats[] = {"json", "csv", "ndjson", "svg", NULL};
    const char *names[COUNT_OF(types) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        names[i] = types[i]->name;
    unsigned type = 0, format = AS_JSON;
    uint64_t repeats = DEFAULT_REPEATS;
    benchmark->vectors = DEFAULT_VECTORS;
    TRY(check_outer_keys(parameters, keys, err));
    TRY(parameter_choice(parameters, "kind", names, &type, err));
    TRY(parameter_choice(parameters, "format", formats, &format, err));
    TRY(parameter_integer(parameters, "repeats", 1, BENCHMARK_MAX_REPEATS, &repeats, err));
    TRY(parameter_integer(parameters, "vectors", 1, MAX_VECTORS, &benchmark->vectors, err));
    TRY(read_engines(json_object_get(parameters, "engines"), benchmark->engines, err));
    TRY(request_set_member(&benchmark->request, parameters, "request", err));
    benchmark->request.stream = false;
    benchmark->request.view.timed = true;
    benchmark->type = types[type];
    benchmark->format = format;
    benchmark->repeats = (unsigned)repeats;
    return STATUS_OK;
}

static enum status begin_answer(struct benchmark *benchmark, struct error *err)
{
    json_t *fingerprint = json_hash(manager_fingerprint(benchmark->manager));
    benchmark->answer = json_pack("{ss so so si so s[] s[]}", "kind", benchmark->type->name, "host",
                                  json_text(benchmark->work->service->host), "fingerprint",
                                  fingerprint, "repeats", benchmark->repeats, "thread_start_ms",
                                  json_figure(manager_state(benchmark->manager).thread_start_ms),
                                  "rows", "warnings");
    benchmark->rows = json_object_get(benchmark->answer, "rows");
    benchmark->warnings = json_object_get(benchmark->answer, "warnings");
    return benchmark->answer ? STATUS_OK : fail_memory(err);
}

/* The request's own engine is never used. */
static enum status blame_engines(enum status status, struct error *err)
{
    if (status != STATUS_OK && strcmp(err->field, "engine") == 0)
        snprintf(err->field, sizeof err->field, "engines");
    return status;
}

static enum status read_benchmark(struct work *work, void *state, const json_t *parameters,
                                  struct error *err)
{
    struct benchmark *benchmark = state;
    benchmark->work = work;
    benchmark->manager = work->service->manager;
    request_init(&benchmark->request);
    TRY(read_parameters(benchmark, parameters, err));
    TRY(work_describe_group(work, &benchmark->request, err));
    TRY(begin_answer(benchmark, err));
    return blame_engines(benchmark->type->check(benchmark, err), err);
}

/* The caller frees it. NULL if memory ran out. */
static char *chart_text(const struct benchmark *benchmark)
{
    char *svg = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&svg, &size);
    if (!out)
        return NULL;
    benchmark->type->chart(out, benchmark->answer);
    bool whole = !ferror(out);
    if (fclose(out) == 0 && whole)
        return svg;
    free(svg);
    return NULL;
}

/* Once lines have gone, it is too late for a status, so the last line tells of a failure. */
static enum status perform_in_lines(struct benchmark *benchmark, struct error *err)
{
    work_begin_output(benchmark->work, "application/x-ndjson", true);
    enum status status = blame_engines(benchmark->type->run(benchmark, err), err);
    if (status == STATUS_OK)
        return benchmark_tell(benchmark, "done", json_incref(benchmark->answer), err);
    if (!benchmark->begun)
        return status;
    return benchmark_tell(benchmark, "error", json_pack("{so}", "detail", json_text(err->detail)),
                          err);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct benchmark *benchmark = state;
    if (benchmark->format == AS_NDJSON)
        return perform_in_lines(benchmark, err);
    TRY(blame_engines(benchmark->type->run(benchmark, err), err));
    if (benchmark->format == AS_JSON)
        return work_answer_json(work, json_incref(benchmark->answer), err);
    bool svg = benchmark->format == AS_SVG;
    size_t size;
    work_begin_output(work, svg ? "image/svg+xml" : CSV_TYPE, false);
    return work_write_text(work,
                           svg ? chart_text(benchmark)
                               : csv_table(benchmark->rows, benchmark->type->columns, &size),
                           err);
}

static void clear(void *state)
{
    struct benchmark *benchmark = state;
    request_free(&benchmark->request);
    json_decref(benchmark->answer);
}

const struct run_kind benchmark_kind = {
    .name = KIND_BENCHMARK,
    .advice = "lower repeats, name fewer engines, or make the work smaller",
    .state_size = sizeof(struct benchmark),
    .read = read_benchmark,
    .perform = perform,
    .clear = clear,
};
