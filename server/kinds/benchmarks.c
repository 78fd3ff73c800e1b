/* A benchmark, which measures this host's engines. Its types are in server/benchmark/. */
#include <stdlib.h>
#include <string.h>

#include "render/memstream.h"
#include "render/util.h"
#include "server/benchmark/benchmark.h"
#include "server/csv.h"
#include "server/kinds/kinds.h"
#include "server/request/member.h"
#include "server/request/parameters.h"

enum { DEFAULT_REPEATS = 5, DEFAULT_VECTORS = 1 << 22, MAX_VECTORS = 1 << 24 };

static const struct benchmark_type *const types[] = {&engines_benchmark, &sizes_benchmark,
                                                     &transfer_benchmark, &sweep_benchmark,
                                                     &standard_benchmark};

/* Parameters that only one type takes, and that imply it. */
static const struct {
    const char *name;
    const struct benchmark_type *type;
} own_parameters[] = {{"vary", &sweep_benchmark}, {"scenes", &standard_benchmark}};

static enum status read_type(const json_t *parameters, const struct benchmark_type **out,
                             struct error *err)
{
    const char *names[COUNT_OF(types) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        names[i] = types[i]->name;
    unsigned index = COUNT_OF(types);
    TRY(parameter_choice(parameters, "kind", names, &index, err));
    const struct benchmark_type *type = index < COUNT_OF(types) ? types[index] : NULL;
    for (size_t i = 0; i < COUNT_OF(own_parameters); i++) {
        const char *name = own_parameters[i].name;
        const json_t *value = json_object_get(parameters, name);
        if (!value || json_is_null(value))
            continue;
        if (type && type != own_parameters[i].type)
            return fail(err, STATUS_INVALID, name, "%s is for the kind \"%s\", not \"%s\"", name,
                        own_parameters[i].type->name, type->name);
        type = own_parameters[i].type;
    }
    *out = type ?: types[0];
    return STATUS_OK;
}

static enum status read_parameters(struct benchmark *benchmark, const json_t *parameters,
                                   struct error *err)
{
    static const char *const keys[] = {"request", "engines", "kind",   "repeats", "vectors",
                                       "vary",    "scenes",  "format", "id",      NULL};
    static const char *const formats[] = {"json", "csv", "ndjson", "svg", NULL};
    unsigned format = AS_JSON;
    uint64_t repeats = DEFAULT_REPEATS;
    benchmark->parameters = parameters;
    benchmark->vectors = DEFAULT_VECTORS;
    TRY(check_outer_keys(parameters, keys, err));
    TRY(read_type(parameters, &benchmark->type, err));
    TRY(parameter_choice(parameters, "format", formats, &format, err));
    TRY(parameter_integer(parameters, "repeats", 1, BENCHMARK_MAX_REPEATS, &repeats, err));
    TRY(parameter_integer(parameters, "vectors", 1, MAX_VECTORS, &benchmark->vectors, err));
    TRY(benchmark_read_names(parameters, "engines", "\"single\", \"cpu\", \"opencl\"",
                             benchmark->engines, err));
    benchmark->columns = benchmark->type->columns;
    benchmark->format = format;
    benchmark->repeats = (unsigned)repeats;
    return benchmark_set_request(benchmark, NULL, err);
}

static enum status begin_answer(struct benchmark *benchmark, struct error *err)
{
    const struct member members[] = {
        {"kind", json_string(benchmark->type->name)},
        {"host", json_text(benchmark->work->service->host)},
        {"fingerprint", json_hash(manager_fingerprint(benchmark->manager))},
        {"release", json_string(FRACTILE_VERSION)},
        {"render_version", json_integer(RENDER_VERSION)},
        {"repeats", json_integer(benchmark->repeats)},
        {"thread_start_ms", json_figure(manager_state(benchmark->manager).thread_start_ms)},
        {"rows", json_array()},
        {"warnings", json_array()},
    };
    benchmark->answer = json_members(members, COUNT_OF(members));
    benchmark->rows = json_object_get(benchmark->answer, "rows");
    benchmark->warnings = json_object_get(benchmark->answer, "warnings");
    return benchmark->answer ? STATUS_OK : fail_memory(err);
}

/* Only a sweep uses the request's own engine. */
static enum status blame_engines(const struct benchmark *benchmark, enum status status,
                                 struct error *err)
{
    if (status != STATUS_OK && benchmark->type != &sweep_benchmark &&
        strcmp(err->field, "engine") == 0)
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
    return blame_engines(benchmark, benchmark->type->check(benchmark, err), err);
}

/* The caller frees it. NULL if memory ran out. */
static char *chart_text(const struct benchmark *benchmark)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    benchmark->type->chart(out, benchmark->answer);
    return memstream_close(&memory, true);
}

/* Once lines have gone, it is too late for a status, so the last line tells of a failure. A
 * command, which has no server's options, still has its exit status. */
static enum status perform_in_lines(struct benchmark *benchmark, struct error *err)
{
    work_begin_output(benchmark->work, "application/x-ndjson", true);
    enum status status = blame_engines(benchmark, benchmark->type->run(benchmark, err), err);
    if (status == STATUS_OK)
        return benchmark_tell(benchmark, "done", json_incref(benchmark->answer), err);
    if (!benchmark->begun || !benchmark->work->service->options)
        return status;
    return benchmark_tell(benchmark, "error", json_pack("{so}", "detail", json_text(err->detail)),
                          err);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct benchmark *benchmark = state;
    if (benchmark->format == AS_NDJSON)
        return perform_in_lines(benchmark, err);
    TRY(blame_engines(benchmark, benchmark->type->run(benchmark, err), err));
    if (benchmark->format == AS_JSON)
        return work_answer_json(work, json_incref(benchmark->answer), err);
    bool svg = benchmark->format == AS_SVG;
    size_t size;
    work_begin_output(work, svg ? "image/svg+xml" : CSV_TYPE, false);
    return work_write_text(
        work, svg ? chart_text(benchmark) : csv_table(benchmark->rows, benchmark->columns, &size),
        err);
}

static void clear(void *state)
{
    struct benchmark *benchmark = state;
    request_free(&benchmark->request);
    json_decref(benchmark->answer);
    json_decref(benchmark->first_members);
    free(benchmark->data);
}

const struct run_kind benchmark_kind = {
    .name = KIND_BENCHMARK,
    .advice = "lower repeats, name fewer engines, or make the work smaller",
    .state_size = sizeof(struct benchmark),
    .read = read_benchmark,
    .perform = perform,
    .clear = clear,
};
