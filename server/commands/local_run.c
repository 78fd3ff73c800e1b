#include "server/commands/local_run.h"

#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "render/util.h"
#include "server/commands/commands.h"
#include "server/commands/destination.h"
#include "server/devices.h"
#include "server/flags.h"
#include "server/request/parameters.h"
#include "server/runs/registry.h"

enum { PROGRESS_MS = 50, BAR_COLUMNS = 40 };

struct console {
    struct destination destination;
    struct watcher watcher;
    sem_t notified;
    bool bar;
    double draw_ms;
};

static void notify(void *console)
{
    sem_post(&((struct console *)console)->notified);
}

static void draw_progress(struct console *console)
{
    struct run_record record;
    run_record(&console->watcher, &record);
    const struct job_report *report = &record.report;
    double progress = report->state == JOB_DONE ? 1 : MIN(report->progress, 1);
    char bar[BAR_COLUMNS + 1] = "";
    memset(bar, '#', (size_t)(progress * BAR_COLUMNS));
    fprintf(stderr, "\r[%-*s] %3d%%  %.1f s  %s\033[K", BAR_COLUMNS, bar, (int)(progress * 100),
            report->timing.total / 1e3, report->engine);
    console->draw_ms = now_ms() + PROGRESS_MS;
}

/* Between two looks at the run, which found nothing new if `idle`. */
static enum status attend(struct console *console, bool idle, struct error *err)
{
    struct timespec until = deadline_at(now_ms() + PROGRESS_MS);
    if (idle)
        sem_clockwait(&console->notified, CLOCK_MONOTONIC, &until);
    if (console->bar && now_ms() >= console->draw_ms)
        draw_progress(console);
    if (destination_interrupted(&console->destination))
        return fail(err, STATUS_CANCELLED, NULL, "interrupted%s",
                    console->destination.progress ? ": give the same command to go on" : "");
    return STATUS_OK;
}

static void print_warnings(const struct console *console, const char *facts)
{
    static const char name[] = "Warning: ", exhausted[] = "precision_exhausted";
    struct run_record record;
    run_record(&console->watcher, &record);
    for (const char *text = facts; (text = strstr(text, name));) {
        text += strlen(name);
        fprintf(stderr, "%sfractile: warning: %.*s", console->draw_ms ? "\r\033[K" : "",
                (int)strcspn(text, "\n"), text);
        if (record.request && strncmp(text, exhausted, strlen(exhausted)) == 0)
            fprintf(stderr, ": %s is too coarse for this view", precision_names[record.precision]);
        if (strncmp(text, "iterations_exhausted", strlen("iterations_exhausted")) == 0)
            fputs(": part of this view needs more iterations than it can have", stderr);
        if (strncmp(text, "needs_start", strlen("needs_start")) == 0)
            fputs(": from this first z every sample has the same orbit, so try --start c", stderr);
        fputc('\n', stderr);
    }
}

static enum status copy_output(struct console *console, struct error *err)
{
    struct run_output *output;
    enum status status;
    while ((status = run_collect(&console->watcher, &output, err)) == STATUS_WAIT)
        TRY(attend(console, true, err));
    TRY(status);
    print_warnings(console, output->facts);
    for (;;) {
        const void *data;
        size_t size;
        status = run_read(&console->watcher, &data, &size, err);
        if (status != STATUS_WAIT && (status != STATUS_OK || size == 0))
            return status;
        TRY(destination_write(&console->destination, data, size, err));
        TRY(attend(console, status == STATUS_WAIT, err));
    }
}

static enum status submit_and_watch(const struct local_run *run, struct runs *runs,
                                    struct console *console, struct error *err)
{
    TRY(run->kind ? work_submit_stored(runs, run->kind, run->parameters,
                                       console->destination.progress, &console->watcher, err)
                  : run_submit_picture(runs, run->request, NULL, &console->watcher, err));
    enum status status = copy_output(console, err);
    if (console->bar && status == STATUS_OK)
        draw_progress(console);
    if (console->draw_ms)
        fputc('\n', stderr);
    run_leave(&console->watcher, NULL);
    return status;
}

static enum status run_on_engines(const struct local_run *run, struct console *console,
                                  struct error *err)
{
    const char *engine = run->request ? run->request->engine : "auto";
    char *cache_dir = xdg_folder("XDG_CACHE_HOME", ".cache");
    struct manager_options options = {
        .threads = run->request ? run->request->threads : 0,
        /* Loading the drivers can take longer than the picture. */
        .without_opencl = !strcmp(engine, "cpu") || !strcmp(engine, "single"),
        .cache_dir = cache_dir,
    };
    struct service service = {.host = machine_name()};
    enum status status = manager_create(&options, &service.manager, err);
    if (status == STATUS_OK && !(service.runs = runs_create(&service)))
        status = fail_memory(err);
    if (status == STATUS_OK)
        status = submit_and_watch(run, service.runs, console, err);

    runs_destroy(service.runs);
    manager_leave(service.manager);
    free(cache_dir);
    return status;
}

/* Equal for runs that have the same output, wherever they run. */
static uint64_t resume_key(const struct local_run *run)
{
    static const char *const ignored[] = {"engine", "threads", "stream", "reuse"};
    json_t *parameters = json_copy(run->parameters);
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        json_object_del(parameters, ignored[i]);
    uint64_t key = parameters_digest(parameters ?: run->parameters, RENDER_VERSION);
    json_decref(parameters);
    return key;
}

void print_resume_help(FILE *out)
{
    flag_print_help(out, "resume", "[BOOL]", "keep progress in FILE.resume, and go on from it",
                    "false");
}

enum status run_locally(const struct local_run *run, struct error *err)
{
    struct console console = {
        .watcher = {.notify = notify, .context = &console},
        .bar = isatty(STDERR_FILENO),
    };
    sem_init(&console.notified, 0, 0);
    enum status status = run->resume ? destination_open_resumable(&console.destination, run->output,
                                                                  resume_key(run), err)
                                     : destination_open(&console.destination, run->output, err);
    if (status == STATUS_OK)
        status = run_on_engines(run, &console, err);
    if (status == STATUS_OK)
        status = destination_commit(&console.destination, err);
    destination_close(&console.destination);
    sem_destroy(&console.notified);
    return status;
}
