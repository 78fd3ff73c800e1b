/* Listing a history of a million runs against one of a thousand, and what writing a run costs. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/util.h"
#include "server/history/history.h"
#include "server/history/page.h"
#include "server/request/request.h"
#include "server/request/values.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

enum { FEW = 1000, MANY = 1000000, PAGE = 20, RARE = 25, US_APART = 1000 };
static const int64_t FIRST_US = 1700000000000000;

struct archive {
    char dir[64];
    struct history *history;
    int64_t runs;
    struct run_filter filter;
    size_t found;
};

static void open_history(struct archive *archive, struct model *model, uint64_t max_bytes)
{
    struct history_options options = {archive->dir, "host", model, .max_bytes = max_bytes};
    struct error err;
    if (history_open(&options, &archive->history, &err))
        fail_msg("%s", err.detail);
}

/* Mostly tiles, on two engines. The runs that filters look for are as few in either history, and
 * lie at its far end. Nothing is both cancelled and on `single`. */
static void add_run(struct history *history, int64_t number, const char *request)
{
    char id[RUN_ID_SIZE];
    snprintf(id, sizeof id, "%026lld", (long long)number);
    int64_t rarity = number < 4 * RARE ? number % 4 : -1;
    struct run_record record = {
        .id = id,
        .host = rarity == 1 ? "old" : "host",
        .started_us = FIRST_US + number * US_APART,
        .label = rarity == 2        ? "rare"
                 : number % 16 == 7 ? "common"
                                    : NULL,
        .request = request,
        .report = {.state = rarity == 3         ? JOB_FAILED
                            : number % 500 < 50 ? JOB_CANCELLED
                                                : JOB_DONE,
                   .device = "A processor with a name of the usual length",
                   .reason = "predicted 0.41 ms on cpu, 2.0 ms on opencl:0",
                   .timing = {0.01, 0, 0.3, 0, 0.1, 0.45}},
    };
    snprintf(record.kind, sizeof record.kind, "%s", rarity == 0 ? KIND_BENCHMARK : KIND_TILE);
    snprintf(record.report.engine, sizeof record.report.engine, "%s",
             number % 500 >= 400 ? "single" : "cpu");
    while (history_counts(history).waiting > 4096)
        usleep(1000);
    history_add(history, &record);
}

static double cpu_ms(void)
{
    return (double)clock() * 1e3 / CLOCKS_PER_SEC;
}

/* Returns the processor's microseconds for each run. */
static double fill(struct archive *archive, struct model *model, uint64_t max_bytes,
                   const char *request)
{
    snprintf(archive->dir, sizeof archive->dir, "/tmp/fractile-history-XXXXXX");
    assert_non_null(mkdtemp(archive->dir));
    open_history(archive, model, max_bytes);
    double before = cpu_ms();
    for (int64_t number = 0; number < archive->runs; number++)
        add_run(archive->history, number, request);
    assert_int_equal(history_counts(archive->history).lost, 0);
    history_close(archive->history);
    return (cpu_ms() - before) * 1e3 / (double)archive->runs;
}

/* Returns the size that the file had. */
static double discard(const struct archive *archive)
{
    char path[128], ids[160];
    struct stat file;
    snprintf(path, sizeof path, "%s/" HISTORY_FILE, archive->dir);
    snprintf(ids, sizeof ids, "%s-ids", path);
    assert_int_equal(stat(path, &file) || unlink(path) || unlink(ids) || rmdir(archive->dir), 0);
    return (double)file.st_size;
}

/* As far as the text of the answer. */
static void list(void *context)
{
    struct archive *archive = context;
    struct page page = {.filter = archive->filter, .limit = PAGE};
    struct error err;
    if (history_list(archive->history, &page, &err))
        fail_msg("%s", err.detail);
    for (size_t i = 0; i < page.count; i++)
        free(json_to_text(run_record_json(page.records[i])));
    archive->found = page.count;
    page_free(&page);
}

static void race_lists(struct archive *few, struct archive *many)
{
    static const struct {
        const char *name;
        struct run_filter filter;
    } cases[] = {
        {"newest", {0}},
        {"a rare label", {.label = "rare"}},
        {"a common label", {.label = "common"}},
        {"a rare kind", {.kind = "benchmark"}},
        {"a rare status", {.status = "failed"}},
        {"a rare host", {.host = "old"}},
        {"a common engine", {.engine = "single"}},
        {"common, never together", {.engine = "single", .status = "cancelled"}},
        {"label, engine, status", {.label = "common", .engine = "cpu", .status = "done"}},
        {"the oldest, by time", {.since_us = FIRST_US, .until_us = FIRST_US + 500 * US_APART}},
    };
    printf("Milliseconds to list a page of %d. Target: a ratio near 1\n%-24s %10s %10s %7s\n", PAGE,
           "filter", "1,000", "1,000,000", "ratio");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        few->filter = cases[i].filter;
        few->filter.until_us = few->filter.until_us ?: INT64_MAX;
        many->filter = few->filter;
        struct rival rivals[] = {{list, few, 0}, {list, many, 0}};
        race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.2);
        assert_int_equal(few->found, many->found);
        printf("%-24s %10.3f %10.3f %7.2f\n", cases[i].name, rivals[0].best_ms, rivals[1].best_ms,
               rivals[1].best_ms / rivals[0].best_ms);
    }
}

static char *usual_request(void)
{
    struct request request;
    request_init(&request);
    struct plan *plan = must_plan(&request.view);
    char *text = json_to_text(request_resolved_json(&request, plan));
    plan_release(plan);
    request_free(&request);
    return text;
}

int main(void)
{
    const uint64_t roomy = 16ULL << 30, tight = 64 << 20;
    struct manager *manager = pool_manager();
    struct model *model = manager_model(manager);
    char *request = usual_request();
    struct archive few = {.runs = FEW}, many = {.runs = MANY}, full = {.runs = MANY / 4};
    fill(&few, model, roomy, request);
    double write_us = fill(&many, model, roomy, request);
    double trim_us = fill(&full, model, tight, request);
    discard(&full);

    open_history(&few, model, roomy);
    double before = now_ms();
    open_history(&many, model, roomy);
    double open_ms = now_ms() - before;
    race_lists(&few, &many);
    history_close(few.history);
    history_close(many.history);
    discard(&few);
    printf("A run takes %.0f bytes and %.1f us of a core to write, or %.1f us once old runs must "
           "go.\nA million take %.0f ms to check at start-up.\n",
           discard(&many) / MANY, write_us, trim_us, open_ms);
    free(request);
    manager_destroy(manager);
    return 0;
}
