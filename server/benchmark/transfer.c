/* The `transfer` benchmark: little arithmetic on many bytes, on one core and on each device. */
#include <string.h>

#include "render/measure/product.h"
#include "render/util.h"
#include "server/benchmark/benchmark.h"
#include "server/benchmark/chart.h"
#include "server/request/values.h"

enum phase { UPLOAD, COMPUTE, DOWNLOAD, TOTAL, PHASE_COUNT };

static const char *const columns[] = {
    "engine",     "device",      "threads",     "overlap",  "vectors",   "upload_ms",
    "compute_ms", "download_ms", "transfer_ms", "total_ms", "min_ms",    "max_ms",
    "spread",     "compile_ms",  "gb_per_s",    "speedup",  "differing", NULL,
};

struct trial {
    struct product_params params;
    bool shown; /* otherwise it is measured only for comparison */
    bool left_out;
    double build_ms;
    struct summary ms[PHASE_COUNT];
    uint64_t differing;
};

struct trials {
    struct trial each[2 * MAX_ENGINES]; /* the first is the scalar code */
    size_t count, shown;
};

static void enter(struct trials *trials, struct product_params params, bool shown)
{
    trials->each[trials->count++] = (struct trial){.params = params, .shown = shown};
    trials->shown += shown;
}

/* Any name of the CPU means both its kinds of code. */
static enum status choose_trials(const struct benchmark *benchmark, struct trials *trials,
                                 struct error *err)
{
    bool usual = !benchmark->engines[0], scalar = false, simd = false;
    bool named[MAX_ENGINES] = {0};
    for (const char *const *name = benchmark->engines; *name; name++) {
        size_t index;
        if (strcasecmp(*name, "scalar") == 0) {
            scalar = true;
        } else if (strcasecmp(*name, "simd") == 0) {
            simd = true;
        } else if (strcasecmp(*name, "all") == 0) {
            usual = true;
        } else {
            TRY(manager_find_engine(benchmark->manager, *name, &index, err));
            named[index] = true;
        }
    }
    size_t vectors = benchmark->vectors;
    enter(trials, (struct product_params){.vectors = vectors}, usual || named[0] || scalar);
    if (usual || named[0] || simd)
        enter(trials, (struct product_params){.simd = true, .vectors = vectors}, true);
    for (size_t i = 1; manager_engine(benchmark->manager, i); i++)
        for (int overlap = 0; overlap <= 1 && (usual || named[i]); overlap++)
            enter(trials, (struct product_params){i, .overlap = overlap, .vectors = vectors}, true);
    return STATUS_OK;
}

static enum status time_product(struct benchmark *benchmark, struct product *product,
                                struct trial *trial, struct error *err)
{
    double ms[PHASE_COUNT][1 + BENCHMARK_MAX_REPEATS]; /* the warm-up comes first */
    for (unsigned i = 0; i <= benchmark->repeats; i++) {
        struct transfer_times times;
        TRY(product_run(product, &times, err));
        ms[UPLOAD][i] = times.upload;
        ms[COMPUTE][i] = times.compute;
        ms[DOWNLOAD][i] = times.download;
        ms[TOTAL][i] = times.total;
        TRY(benchmark_count_run(benchmark, err));
    }
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        trial->ms[phase] = summarise(ms[phase] + 1, benchmark->repeats);
    trial->differing = product_differing(product);
    return STATUS_OK;
}

static json_t *row_json(const struct engine *engine, const struct trial *trial, double scalar_ms)
{
    const struct product_params *params = &trial->params;
    const struct summary *ms = trial->ms;
    double bytes = 2.0 * PRODUCT_VECTOR_BYTES * (double)params->vectors;
    const struct member members[] = {
        {"engine", json_text(params->engine ? engine->id
                             : params->simd ? "simd"
                                            : "scalar")},
        {"device", json_text(engine->name)},
        {"threads", json_integer(params->engine ? 0 : 1)},
        {"overlap", json_boolean(params->overlap)},
        {"vectors", json_integer((json_int_t)params->vectors)},
        {"upload_ms", json_figure(ms[UPLOAD].median)},
        {"compute_ms", json_figure(ms[COMPUTE].median)},
        {"download_ms", json_figure(ms[DOWNLOAD].median)},
        {"transfer_ms", json_figure(ms[UPLOAD].median + ms[DOWNLOAD].median)},
        {"total_ms", json_figure(ms[TOTAL].median)},
        {"min_ms", json_figure(ms[TOTAL].min)},
        {"max_ms", json_figure(ms[TOTAL].max)},
        {"spread", json_figure(ms[TOTAL].spread)},
        {"compile_ms", json_figure(trial->build_ms)},
        {"gb_per_s", json_figure(bytes / ms[TOTAL].median / 1e6)},
        {"speedup", json_figure(scalar_ms / ms[TOTAL].median)},
        {"differing", json_integer((json_int_t)trial->differing)},
    };
    return json_members(members, COUNT_OF(members));
}

static enum status measure(struct benchmark *benchmark, struct trial *trial,
                           const struct trial *scalar, struct error *err)
{
    const struct engine *engine = manager_engine(benchmark->manager, trial->params.engine);
    struct product *product = NULL;
    TRY(work_reserve(benchmark->work, product_memory(benchmark->manager, &trial->params),
                     "this number of vectors", err));
    enum status status =
        product_create(benchmark->manager, &trial->params, &product, &trial->build_ms, err);
    if (status == STATUS_OK)
        status = time_product(benchmark, product, trial, err);
    product_destroy(product);
    trial->left_out = status != STATUS_OK;
    if (trial->left_out)
        return trial->params.engine ? benchmark_excuse(benchmark, engine->id, status, err) : status;
    if (!trial->shown)
        return STATUS_OK;
    return benchmark_add_row(benchmark, row_json(engine, trial, scalar->ms[TOTAL].median), err);
}

static enum status check(struct benchmark *benchmark, struct error *err)
{
    return choose_trials(benchmark, &(struct trials){0}, err);
}

static enum status run(struct benchmark *benchmark, struct error *err)
{
    struct trials trials = {0};
    TRY(choose_trials(benchmark, &trials, err));
    TRY(benchmark_set(benchmark, "vectors", json_integer((json_int_t)benchmark->vectors), err));
    TRY(benchmark_begin(benchmark, trials.shown, trials.count, err));
    for (struct trial *trial = trials.each; trial < trials.each + trials.count; trial++) {
        if (trial->params.overlap && trial[-1].left_out) /* the same device */
            benchmark->runs_done += 1 + benchmark->repeats;
        else
            TRY(measure(benchmark, trial, &trials.each[0], err));
    }
    return STATUS_OK;
}

static void draw(FILE *out, const json_t *answer)
{
    static const char *const parts[] = {"upload", "compute", "download", NULL};
    const json_t *rows = json_object_get(answer, "rows"), *row;
    double longest = most_of(rows, "total_ms");
    for (size_t i = 0; (row = json_array_get(rows, i)); i++)
        longest = MAX(longest, number_of(row, "transfer_ms") + number_of(row, "compute_ms"));
    struct chart chart = {
        .out = out,
        .title = "A 4\u00d74 matrix times many vectors",
        .answer = answer,
        .x = {"milliseconds", 0, longest * 1.15, SCALE_LINEAR}, /* with room for a bar's total */
        .bars = json_array_size(rows),
    };
    chart_begin(&chart);
    for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", text_of(row, "engine"),
                 json_is_true(json_object_get(row, "overlap")) ? ", overlapped" : "");
        const double lengths[] = {number_of(row, "upload_ms"), number_of(row, "compute_ms"),
                                  number_of(row, "download_ms")};
        chart_bar(&chart, name, text_of(row, "device"), lengths, COUNT_OF(lengths),
                  number_of(row, "total_ms"));
    }
    chart_name_parts(&chart, parts);
    chart_end(&chart);
}

const struct benchmark_type transfer_benchmark = {"transfer", check, run, columns, draw};
