/* POST /v1/benchmarks: measures this host's engines. The kinds are in server/benchmark/. */
#include <stdlib.h>
#include <string.h>

#include "server/benchmark/benchmark.h"
#include "server/csv.h"
#include "server/http/routes.h"
#include "server/record.h"
#include "server/request/member.h"
#include "server/request/values.h"

enum { DEFAULT_REPEATS = 5, DEFAULT_VECTORS = 1 << 22, MAX_VECTORS = 1 << 24 };

enum answer_format { AS_JSON, AS_CSV, AS_NDJSON, AS_SVG };
static const char *const answer_formats[] = {"json", "csv", "ndjson", "svg", NULL};

static const char *const kind_names[] = {"engines", "sizes", "transfer", NULL};
static const struct benchmark_kind *const kinds[] = {&engines_benchmark, &sizes_benchmark,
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

static enum status read_benchmark(struct benchmark *benchmark, unsigned *kind, unsigned *format,
                                  struct error *err)
{
    static const char *const keys[] = {"request", "engines", "kind", "repeats",
                                       "vectors", "format",  NULL};
    const char *const *scalars = keys + 2;
    struct exchange *exchange = benchmark->exchange;
    json_t *body;
    uint64_t repeats = DEFAULT_REPEATS;
    TRY(exchange_check_query(exchange, scalars, err));
    TRY(exchange_json(exchange, &body, err));
    TRY(check_outer_keys(body, keys, err));
    TRY(exchange_choice(exchange, "kind", kind_names, kind, err));
    TRY(exchange_choice(exchange, "format", answer_formats, format, err));
    TRY(exchange_integer(exchange, "repeats", 1, BENCHMARK_MAX_REPEATS, &repeats, err));
    TRY(exchange_integer(exchange, "vectors", 1, MAX_VECTORS, &benchmark->vectors, err));
    TRY(read_engines(json_object_get(body, "engines"), benchmark->engines, err));
    TRY(request_set_member(&benchmark->request, body, "request", err));
    benchmark->request.stream = false;
    benchmark->kind = kind_names[*kind];
    benchmark->repeats = (unsigned)repeats;
    benchmark->live = *format == AS_NDJSON;
    return STATUS_OK;
}

static enum status begin_answer(struct benchmark *benchmark, struct error *err)
{
    json_t *fingerprint = json_hash(manager_fingerprint(benchmark->manager));
    benchmark->answer = json_pack(
        "{ss so so si so s[] s[]}", "kind", benchmark->kind, "host",
        json_text(exchange_service(benchmark->exchange)->host), "fingerprint", fingerprint,
        "repeats", benchmark->repeats, "thread_start_ms",
        json_figure(manager_state(benchmark->manager).thread_start_ms), "rows", "warnings");
    benchmark->rows = json_object_get(benchmark->answer, "rows");
    benchmark->warnings = json_object_get(benchmark->answer, "warnings");
    return benchmark->answer ? STATUS_OK : fail_memory(err);
}

static enum status reply_chart(const struct benchmark *benchmark, const struct benchmark_kind *kind,
                               struct error *err)
{
    char *svg = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&svg, &size);
    if (!out)
        return fail_memory(err);
    kind->chart(out, benchmark->answer);
    bool whole = !ferror(out);
    if (fclose(out) == 0 && whole)
        return reply_bytes(benchmark->exchange, "image/svg+xml", svg, size, err);
    free(svg);
    return fail_memory(err);
}

/* Once lines have gone, it is too late for a problem's status, so the last line tells of it. */
static enum status reply_failure(struct benchmark *benchmark, struct error *err)
{
    if (err->status == STATUS_TIMEOUT)
        fail(err, STATUS_TIMEOUT, NULL,
             "the benchmark passed the time limit of %g s: lower repeats, name fewer engines, or "
             "make the work smaller",
             exchange_limits(benchmark->exchange)->seconds);
    if (strcmp(err->field, "engine") == 0) /* the request's own is never used */
        snprintf(err->field, sizeof err->field, "engines");
    if (!benchmark->live || !benchmark->begun)
        return err->status;
    return benchmark_tell(benchmark, "error", json_pack("{so}", "detail", json_text(err->detail)),
                          err);
}

static enum status answer(struct benchmark *benchmark, struct error *err)
{
    unsigned kind = 0, format = AS_JSON;
    TRY(read_benchmark(benchmark, &kind, &format, err));
    TRY(begin_answer(benchmark, err));
    if (kinds[kind]->run(benchmark, err) != STATUS_OK)
        return reply_failure(benchmark, err);

    if (format == AS_NDJSON)
        return benchmark_tell(benchmark, "done", json_incref(benchmark->answer), err);
    if (format == AS_SVG)
        return reply_chart(benchmark, kinds[kind], err);
    if (format == AS_JSON)
        return reply_json(benchmark->exchange, json_incref(benchmark->answer), err);
    size_t size = 0;
    char *table = csv_table(benchmark->rows, kinds[kind]->columns, &size);
    return reply_bytes(benchmark->exchange, CSV_TYPE, table, size, err);
}

enum status route_benchmarks(struct exchange *exchange, struct error *err)
{
    struct benchmark benchmark = {
        .exchange = exchange,
        .manager = exchange_service(exchange)->manager,
        .vectors = DEFAULT_VECTORS,
    };
    request_init(&benchmark.request);
    enum status status = answer(&benchmark, err);
    request_free(&benchmark.request);
    json_decref(benchmark.answer);
    return status;
}
