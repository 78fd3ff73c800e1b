/* The `sweep` benchmark: every combination of some values of some fields, a row each. */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/chart.h"
#include "server/benchmark/measurement.h"
#include "server/request/fields.h"
#include "server/request/values.h"

enum {
    MAX_FIELDS = 8,
    MAX_COMBINATIONS = 256,
    ROW_BYTES = 8 << 10, /* as JSON values and as text, but for the values that vary */
    TEXT_COPIES = 4,
};

static const char *const row_columns[] = {MEASUREMENT_COLUMNS, MEASUREMENT_LAST_COLUMNS, NULL};

struct sweep {
    json_t *vary; /* the answer's, in which each field has a list */
    size_t combinations, bytes;
    const char *columns[MAX_FIELDS + COUNT_OF(row_columns)];
    char names[MAX_FIELDS][64];
};

static enum status add_field(struct benchmark *benchmark, const char *name, json_t *values,
                             struct error *err)
{
    struct sweep *sweep = benchmark->data;
    const struct field *field = field_find(name);
    if (!field)
        return fail_unknown_field(err, name, NULL);
    size_t index = json_object_size(sweep->vary);
    json_t *list = json_is_array(values) ? json_incref(values) : json_pack("[O]", values);
    if (json_object_set_new(sweep->vary, name, list))
        return fail_memory(err);
    if (json_array_size(list) == 0)
        return fail(err, STATUS_INVALID, "vary", "vary must list at least one value of %s", name);
    sweep->combinations *= json_array_size(list);
    if (index == MAX_FIELDS || sweep->combinations > MAX_COMBINATIONS)
        return fail(err, STATUS_TOO_LARGE, "vary",
                    "a sweep may vary %d fields, in %d combinations: list fewer", MAX_FIELDS,
                    MAX_COMBINATIONS);
    snprintf(sweep->names[index], sizeof sweep->names[0], "values.%s", name);
    sweep->columns[index] = sweep->names[index];
    if (!(field->flags & FIELD_ENCODES))
        return STATUS_OK;
    char warning[128];
    snprintf(warning, sizeof warning, "%s varies, but a benchmark times no encoding", name);
    return benchmark_warn(benchmark, warning, "encoding_not_timed", err);
}

static enum status read_vary(struct benchmark *benchmark, struct error *err)
{
    json_t *vary = json_object_get(benchmark->parameters, "vary"), *values;
    if (json_object_size(vary) == 0)
        return fail(err, STATUS_INVALID, "vary",
                    "a sweep needs vary, which lists values for some of the request's fields, such "
                    "as {\"threads\": [1, 2]}");
    struct sweep *sweep = benchmark->data = calloc(1, sizeof *sweep);
    if (!sweep)
        return fail_memory(err);
    TRY(benchmark_set(benchmark, "vary", sweep->vary = json_object(), err));
    sweep->combinations = 1;
    const char *name;
    json_object_foreach(vary, name, values)
    {
        TRY(add_field(benchmark, name, values, err));
    }
    memcpy(sweep->columns + json_object_size(vary), row_columns, sizeof row_columns);
    benchmark->columns = sweep->columns;
    return STATUS_OK;
}

/* Makes this combination the benchmark's request. The last field changes fastest. */
static enum status choose(struct benchmark *benchmark, size_t index, struct error *err)
{
    const struct sweep *sweep = benchmark->data;
    json_t *values = json_object(), *list;
    TRY(benchmark_head_rows(benchmark, "values", values, err));
    size_t stride = sweep->combinations;
    const char *name;
    json_object_foreach(sweep->vary, name, list)
    {
        stride /= json_array_size(list);
        if (json_object_set(values, name,
                            json_array_get(list, index / stride % json_array_size(list))))
            return fail_memory(err);
    }
    return benchmark_set_request(benchmark, values, err);
}

/* Such as "threads=2, precision=f32". A long value is cut. */
static void describe(const json_t *values, char *text, size_t size)
{
    enum { VALUE_BYTES = 40 };
    const char *name;
    json_t *value;
    size_t used = 0;
    json_object_foreach((json_t *)values, name, value)
    {
        char buffer[SCALAR_TEXT_SIZE];
        const char *whole = scalar_text(value, buffer) ?: "null";
        int length = (int)strnlen(whole, VALUE_BYTES);
        while (length && (whole[length] & 0xc0) == 0x80)
            length--;
        used += snprintf(text + used, size - used, "%s%s=%.*s%s", used ? ", " : "", name, length,
                         whole, whole[length] ? "..." : "");
        used = MIN(used, size - 1);
    }
}

enum { DESCRIPTION_SIZE = MAX_FIELDS * 80 };

static enum status blame_combination(const struct benchmark *benchmark, struct error *err)
{
    char text[DESCRIPTION_SIZE];
    describe(json_object_get(benchmark->first_members, "values"), text, sizeof text);
    size_t used = strlen(err->detail);
    snprintf(err->detail + used, sizeof err->detail - used, " (with %.200s)", text);
    return err->status;
}

static enum status check_combination(struct benchmark *benchmark, size_t index, struct error *err)
{
    struct sweep *sweep = benchmark->data;
    size_t engine;
    json_t *resolved;
    TRY(choose(benchmark, index, err));
    if (manager_find_engine(benchmark->manager, benchmark->request.engine, &engine, err) ||
        measurement_check(benchmark, &resolved, err))
        return blame_combination(benchmark, err);
    sweep->bytes += ROW_BYTES + TEXT_COPIES * json_dumpb(benchmark->first_members, NULL, 0, 0);
    if (index == 0)
        return benchmark_set(benchmark, "request", resolved, err);
    json_decref(resolved);
    return STATUS_OK;
}

static enum status check(struct benchmark *benchmark, struct error *err)
{
    if (benchmark->engines[0])
        return fail(err, STATUS_INVALID, "engines",
                    "a sweep takes its engine from the request, or varies it: {\"vary\": "
                    "{\"engine\": [\"cpu\", \"gpu\"]}}");
    TRY(read_vary(benchmark, err));
    const struct sweep *sweep = benchmark->data;
    for (size_t i = 0; i < sweep->combinations; i++) {
        TRY(work_check(benchmark->work, err));
        TRY(check_combination(benchmark, i, err));
    }
    return STATUS_OK;
}

/* Not every engine can do every combination: a device may have no f64. */
static enum status leave_out(struct benchmark *benchmark, struct error *err)
{
    char warning[sizeof err->detail + 32];
    blame_combination(benchmark, err);
    snprintf(warning, sizeof warning, "a row was left out: %s", err->detail);
    benchmark_skip_row(benchmark);
    return benchmark_warn(benchmark, warning, "row_left_out", err);
}

static enum status run(struct benchmark *benchmark, struct error *err)
{
    const struct sweep *sweep = benchmark->data;
    TRY(work_reserve(benchmark->work, sweep->bytes, "the sweep's rows", err));
    TRY(benchmark_begin(benchmark, sweep->combinations, sweep->combinations, err));
    double first_ms = 0;
    for (size_t i = 0; i < sweep->combinations; i++) {
        TRY(choose(benchmark, i, err));
        struct measurement measurement = {.benchmark = benchmark, .request = benchmark->request};
        enum status status = measurement_run(&measurement, err);
        if (status == STATUS_UNSUPPORTED) {
            TRY(leave_out(benchmark, err));
            continue;
        }
        TRY(status);
        first_ms = first_ms ?: measurement.compute.median;
        TRY(benchmark_add_row(benchmark, measurement_row(&measurement, first_ms), err));
    }
    return json_array_size(benchmark->rows) ? STATUS_OK : STATUS_UNSUPPORTED; /* err is the last */
}

/* What does not fit in a bar's name goes on in its note. */
static void draw_row(struct chart *chart, const json_t *row)
{
    char text[DESCRIPTION_SIZE], engine[300];
    describe(json_object_get(row, "values"), text, sizeof text);
    snprintf(engine, sizeof engine, "%s: %s", text_of(row, "ran_on"), text_of(row, "device"));
    char *space = strlen(text) > CHART_NAME_BYTES ? memrchr(text, ' ', CHART_NAME_BYTES) : NULL;
    if (space)
        *space = '\0';
    double ms = number_of(row, "compute_ms");
    chart_bar(chart, text, space ? space + 1 : engine, &ms, 1, ms);
}

static void draw(FILE *out, const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "rows");
    struct chart chart = {
        .out = out,
        .title = "Time for each combination",
        .subject = "A sweep",
        .answer = answer,
        .x = chart_time_axis(rows),
        .bars = json_array_size(rows),
    };
    chart_begin(&chart);
    for (size_t i = 0; i < chart.bars; i++)
        draw_row(&chart, json_array_get(rows, i));
    chart_end(&chart);
}

const struct benchmark_type sweep_benchmark = {"sweep", check, run, row_columns, draw};
