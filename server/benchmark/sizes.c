/* The `sizes` benchmark: one view, from a few pixels upwards, to find where a device starts to pay.
 */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/chart.h"
#include "server/benchmark/race.h"

enum { SMALLEST = 16 };

/* Twice as wide, or else the widest. 0 after the widest. */
static uint32_t next_width(uint32_t width, uint32_t widest)
{
    return width == widest ? 0 : MIN(2 * width, widest);
}

static json_t *width_or_null(uint32_t width)
{
    return width ? json_integer(width) : json_null();
}

static enum status set_crossovers(struct benchmark *benchmark, const struct runners *runners,
                                  const uint32_t *crossovers, struct error *err)
{
    json_t *each = json_object();
    uint32_t first = 0;
    TRY(benchmark_set(benchmark, "crossovers", each, err));
    for (size_t i = 0; i < runners->count; i++) {
        const struct runner *runner = &runners->each[i];
        uint32_t width = crossovers[runner->device];
        if (runner->device && json_object_set_new(each, runner->engine, width_or_null(width)))
            return fail_memory(err);
        if (width && (!first || width < first))
            first = width;
    }
    return benchmark_set(benchmark, "crossover", width_or_null(first), err);
}

static enum status race_each_size(struct benchmark *benchmark, struct runners *runners,
                                  struct error *err)
{
    struct view *view = &benchmark->request.view;
    uint32_t widest = view->width;
    size_t sizes = 0;
    for (uint32_t width = SMALLEST; width; width = next_width(width, widest))
        sizes++;
    TRY(benchmark_begin(benchmark, sizes * runners->shown, sizes * runners->count, err));

    uint32_t crossovers[MAX_ENGINES] = {0};
    for (uint32_t width = SMALLEST; width; width = next_width(width, widest)) {
        view->width = view->height = width;
        TRY(race_run(benchmark, runners, err));
        double cpu_ms = MIN(runners->each[0].median_ms, runners->each[1].median_ms);
        for (size_t i = 0; i < runners->count; i++) {
            const struct runner *runner = &runners->each[i];
            uint32_t *crossover = &crossovers[runner->device];
            if (runner->device)
                *crossover = crossover_after(*crossover, width, runner->median_ms, cpu_ms);
        }
    }
    return set_crossovers(benchmark, runners, crossovers, err);
}

static enum status check(struct benchmark *benchmark, struct error *err)
{
    struct view *view = &benchmark->request.view;
    if (view->crop.width)
        return fail(err, STATUS_INVALID, "crop",
                    "`sizes` draws the whole view at each size, so it takes no crop");
    view->width = view->height = MAX(view->width, SMALLEST);
    return race_check(benchmark, err);
}

static enum status run(struct benchmark *benchmark, struct error *err)
{
    struct runners runners;
    TRY(runners_choose(benchmark, LINEUP_RIVALS, &runners, err));
    enum status status = race_each_size(benchmark, &runners, err);
    free(runners.each);
    return status;
}

static void draw_engine(struct chart *chart, const json_t *rows, const json_t *first)
{
    const char *engine = text_of(first, "engine");
    const json_t *row;
    chart_begin_line(chart, LINE_DOTS, engine, text_of(first, "device"));
    for (size_t i = 0; (row = json_array_get(rows, i)); i++)
        if (strcmp(text_of(row, "engine"), engine) == 0)
            chart_point(chart, number_of(row, "width"), number_of(row, "compute_ms"));
    chart_end_line(chart);
}

static void draw(FILE *out, const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "rows"), *row;
    struct chart chart = {
        .out = out,
        .title = "Time against size",
        .answer = answer,
        .x = {"pixels square", SMALLEST, most_of(rows, "width"), SCALE_DOUBLINGS},
        .y = {"milliseconds", least_of(rows, "compute_ms"), most_of(rows, "compute_ms"),
              SCALE_DECADES},
    };
    chart_begin(&chart);
    for (size_t i = 0; (row = json_array_get(rows, i)); i++)
        if (number_of(row, "width") == SMALLEST)
            draw_engine(&chart, rows, row);

    double crossover = number_of(answer, "crossover");
    if (crossover > 0) {
        char note[64];
        snprintf(note, sizeof note, "a device pays from %.0f pixels square", crossover);
        chart_begin_line(&chart, LINE_DASHED, "crossover", note);
        chart_point(&chart, crossover, chart.y.min);
        chart_point(&chart, crossover, chart.y.max);
        chart_end_line(&chart);
    }
    chart_end(&chart);
}

const struct benchmark_type sizes_benchmark = {"sizes", check, run, race_columns, draw};
