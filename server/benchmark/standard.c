/* The `standard` benchmark: the scenes of standard.json on each engine, so that hosts compare. Any
 * change to those scenes needs a new version. */
#include <stdlib.h>
#include <string.h>

#include "render/embedded.h"
#include "render/util.h"
#include "server/benchmark/chart.h"
#include "server/benchmark/measurement.h"
#include "server/benchmark/race.h"
#include "server/request/fields.h"
#include "server/request/values.h"

extern const struct embedded_file benchmark_files[];

static const char *const columns[] = {"scene", MEASUREMENT_COLUMNS, "differing",
                                      MEASUREMENT_LAST_COLUMNS, NULL};

static enum status check_fixed(const struct request *request, struct error *err)
{
    for (const struct field *field = fields; field->name; field++)
        if (field->flags & (FIELD_DECIDES | FIELD_ENCODES) && request_has(request, field->name))
            return fail(err, STATUS_INVALID, field->name,
                        "the standard scenes are fixed, so %s cannot be given: use a sweep",
                        field->name);
    return STATUS_OK;
}

/* Removes the scenes that were not named, if any were. */
static enum status narrow(const json_t *parameters, json_t *scenes, struct error *err)
{
    const char *asked[BENCHMARK_MAX_NAMES + 1] = {0}, *names[BENCHMARK_MAX_NAMES + 1] = {0}, *name;
    bool wanted[BENCHMARK_MAX_NAMES] = {0};
    unsigned count = 0, index;
    json_t *scene;
    TRY(benchmark_read_names(parameters, "scenes", "\"home\", \"deep-28\"", asked, err));
    json_object_foreach(scenes, name, scene)
    {
        names[count++] = name;
    }
    for (size_t i = 0; asked[i]; i++) {
        TRY(parse_choice(asked[i], "scenes", names, &index, err));
        wanted[index] = true;
    }
    for (unsigned i = 0; asked[0] && i < count; i++)
        if (!wanted[i])
            json_object_del(scenes, names[i]);
    return STATUS_OK;
}

static enum status check(struct benchmark *benchmark, struct error *err)
{
    TRY(check_fixed(&benchmark->request, err));
    json_t *set = json_loads(embedded_find(benchmark_files, "standard.json")->data, 0, NULL);
    if (json_object_update_new(benchmark->answer, set))
        return fail_memory(err);
    json_t *scenes = json_object_get(benchmark->answer, "scenes"), *scene;
    TRY(narrow(benchmark->parameters, scenes, err));
    const char *name;
    json_object_foreach(scenes, name, scene)
    {
        TRY(benchmark_set_request(benchmark, scene, err));
        TRY(race_check(benchmark, err));
    }
    json_object_del(benchmark->answer, "request");
    return STATUS_OK;
}

static enum status race_each_scene(struct benchmark *benchmark, struct runners *runners,
                                   struct error *err)
{
    json_t *scenes = json_object_get(benchmark->answer, "scenes"), *scene;
    size_t count = json_object_size(scenes);
    TRY(benchmark_begin(benchmark, count * runners->shown, count * runners->count, err));
    const char *name;
    json_object_foreach(scenes, name, scene)
    {
        for (size_t i = 0; i < runners->count; i++)
            runners->each[i].median_ms = 0; /* one that was left out of a scene tries the next */
        TRY(benchmark_set_request(benchmark, scene, err));
        TRY(benchmark_head_rows(benchmark, "scene", json_string(name), err));
        TRY(race_run(benchmark, runners, err));
    }
    return STATUS_OK;
}

static enum status run(struct benchmark *benchmark, struct error *err)
{
    struct runners runners;
    TRY(runners_choose(benchmark, LINEUP_RIVALS, &runners, err));
    enum status status = race_each_scene(benchmark, &runners, err);
    free(runners.each);
    return status;
}

static void draw(FILE *out, const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "rows"), *row;
    char subject[32];
    snprintf(subject, sizeof subject, "Version %.0f", number_of(answer, "version"));
    struct chart chart = {
        .out = out,
        .title = "Time for each standard scene",
        .subject = subject,
        .answer = answer,
        .x = chart_time_axis(rows),
        .bars = json_array_size(rows),
    };
    chart_begin(&chart);
    for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s on %s", text_of(row, "scene"), text_of(row, "engine"));
        if (i && strcmp(text_of(row, "scene"), text_of(json_array_get(rows, i - 1), "scene")) != 0)
            chart.coloured++;
        double ms = number_of(row, "compute_ms");
        chart_bar(&chart, name, text_of(row, "device"), &ms, 1, ms);
    }
    chart_end(&chart);
}

const struct benchmark_type standard_benchmark = {"standard", check, run, columns, draw};
