/* The `engines` benchmark: one picture on one core, on more, and on each device. */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/chart.h"
#include "server/benchmark/race.h"

static enum status run(struct benchmark *benchmark, struct error *err)
{
    struct runners runners;
    TRY(runners_choose(benchmark, LINEUP_SCALING, &runners, err));
    enum status status = benchmark_begin(benchmark, runners.shown, runners.count, err);
    if (status == STATUS_OK)
        status = race_run(benchmark, &runners, err);
    free(runners.each);
    return status;
}

static bool is_on_cores(const json_t *row)
{
    return strcmp(text_of(row, "engine"), "single") == 0 ||
           strcmp(text_of(row, "engine"), "cpu") == 0;
}

static void draw_cores(struct chart *chart, const json_t *rows)
{
    const json_t *row;
    bool begun = false;
    for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
        if (!is_on_cores(row))
            continue;
        if (!begun)
            chart_begin_line(chart, LINE_DOTS, "cpu", text_of(row, "device"));
        chart_point(chart, number_of(row, "threads"), number_of(row, "speedup"));
        begun = true;
    }
    if (begun)
        chart_end_line(chart);
}

static void draw(FILE *out, const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "rows"), *row;
    double cores = MAX(most_of(rows, "threads"), 2), fastest = most_of(rows, "speedup");
    bool far_apart = fastest > 8 * cores; /* a card would flatten the cores' line */
    struct chart chart = {
        .out = out,
        .title = "Speedup over one core",
        .answer = answer,
        .x = {"cores", 1, cores, SCALE_WHOLE},
        .y = {"speedup", far_apart ? MIN(least_of(rows, "speedup"), 1) : 0, MAX(fastest, cores),
              far_apart ? SCALE_DECADES : SCALE_LINEAR},
    };
    chart_begin(&chart);
    chart_begin_line(&chart, LINE_DASHED, "ideal", "each core as fast as the first");
    for (int threads = 1; threads <= cores; threads++)
        chart_point(&chart, threads, threads);
    chart_end_line(&chart);
    draw_cores(&chart, rows);

    for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
        if (is_on_cores(row))
            continue;
        char name[64];
        snprintf(name, sizeof name, "%s, %.3g\u00d7", text_of(row, "engine"),
                 number_of(row, "speedup"));
        chart_begin_line(&chart, LINE_PLAIN, name, text_of(row, "device"));
        chart_point(&chart, 1, number_of(row, "speedup"));
        chart_point(&chart, cores, number_of(row, "speedup"));
        chart_end_line(&chart);
    }
    chart_end(&chart);
}

const struct benchmark_type engines_benchmark = {"engines", race_check, run, race_columns, draw};
