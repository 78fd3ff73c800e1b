#include "server/runs/run.h"

#include <string.h>

#include <xxhash.h>

#include "render/util.h"
#include "server/request/hash.h"
#include "server/request/values.h"

struct run *run_create(struct runs *runs, const char *kind)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run || !(run->output = output_create())) {
        free(run);
        return NULL;
    }
    run->runs = runs;
    run->references = 1;
    run->record = (struct run_record){
        .id = run->id,
        .host = runs->service->host,
        .fingerprint = runs->fingerprint,
        .release = FRACTILE_VERSION,
        .render_version = RENDER_VERSION,
    };
    snprintf(run->record.kind, sizeof run->record.kind, "%s", kind);
    pthread_mutex_init(&run->watchers_lock, NULL);
    sem_init(&run->wake, 0, 0);
    return run;
}

void run_release(struct run *run)
{
    if (--run->references)
        return;
    job_release(run->job);
    plan_release(run->plan);
    output_release(run->output);
    chunk_free(&run->unread);
    pthread_mutex_destroy(&run->watchers_lock);
    sem_destroy(&run->wake);
    free(run->label);
    free(run->request);
    free(run->settled_request);
    free(run->key);
    free(run);
}

void run_notify(void *pointer)
{
    struct run *run = pointer;
    struct watcher *watcher;
    pthread_mutex_lock(&run->watchers_lock);
    LIST_FOREACH(watcher, &run->watchers, link)
    watcher->notify(watcher->context);
    pthread_mutex_unlock(&run->watchers_lock);
}

enum status run_describe(struct run *run, const struct request *request, const struct plan *plan,
                         struct error *err)
{
    snprintf(run->id, sizeof run->id, "%s", request->id ?: "");
    json_t *resolved = request_resolved_json(request, plan);
    run->record.request_hash = request_hash(resolved);
    run->record.request = run->request = json_to_text(resolved);
    run->record.warmup = request->warmup;
    run->record.label = run->label = request->label ? strdup(request->label) : NULL;
    run->record.precision = plan->view.precision;
    run->record.warnings = plan_warnings(plan);
    return run->request && (run->label || !request->label) ? STATUS_OK : fail_memory(err);
}

void run_settle(struct run *run, const struct plan *plan)
{
    json_t *request =
        run->request && !run->settled_request ? json_loads(run->request, 0, NULL) : NULL;
    json_object_set_new(request, "iterations", json_integer(plan->view.iterations));
    json_object_set_new(request, "precision", json_string(precision_names[plan->view.precision]));
    if (request)
        run->record.request_hash = request_hash(request);
    if (request && (run->settled_request = json_to_text(request)))
        run->record.request = run->settled_request;
    run->record.precision = plan->view.precision;
    run->record.warnings = plan_warnings(plan);
}

/* From the pace since a mark in the first half of the time. Progress often begins with a leap, as
 * when a reference orbit is short, and that is soon left out. */
static void estimate(struct run *run, double ms)
{
    struct progress_mark now = {ms, run->record.report.progress}, *marks = run->marks;
    if (ms > 2 * marks[1].ms) {
        marks[0] = marks[1];
        marks[1] = now;
    }
    double gained = now.progress - marks[0].progress;
    run->record.eta_seconds =
        gained > 0 ? (1 - now.progress) / gained * (ms - marks[0].ms) / 1e3 : 0;
}

static void follow_job(struct run *run)
{
    struct job_report *report = &run->record.report;
    job_report(run->job, report);
    estimate(run, report->timing.total - report->timing.queue);
    if (!run->plan->provisional)
        return;
    struct plan *plan = job_plan(run->job);
    if (plan != run->plan)
        run_settle(run, plan);
    plan_release(run->plan);
    run->plan = plan;
}

void run_attach(struct run *run, struct watcher *watcher)
{
    run->references++;
    watcher->run = run;
    watcher->chunks_read = 0;
    pthread_mutex_lock(&run->watchers_lock);
    LIST_INSERT_HEAD(&run->watchers, watcher, link);
    pthread_mutex_unlock(&run->watchers_lock);
}

void run_detach(struct run *run, struct watcher *watcher)
{
    pthread_mutex_lock(&run->watchers_lock);
    LIST_REMOVE(watcher, link);
    pthread_mutex_unlock(&run->watchers_lock);
    watcher->run = NULL;
    watcher->deadline_ms = 0;
}

/* The last part to have an engine names it for the whole. */
static void add_part(struct job_report *sum, const struct job_report *part)
{
    if (part->engine[0]) {
        memcpy(sum->engine, part->engine, sizeof sum->engine);
        memcpy(sum->device, part->device, sizeof sum->device);
        memcpy(sum->reason, part->reason, sizeof sum->reason);
        sum->threads = part->threads;
    }
    sum->timing.compile += part->timing.compile;
    sum->timing.compute += part->timing.compute;
    sum->timing.transfer += part->timing.transfer;
    sum->timing.encode += part->timing.encode;
    sum->iterations_total = add_counts(sum->iterations_total, part->iterations_total);
}

static void sum_parts(struct run *run)
{
    struct job_report sum = run->past;
    double progress = 0, count = 0;
    struct run *part;
    LIST_FOREACH(part, &run->parts, sibling)
    {
        run_update(part);
        add_part(&sum, &part->record.report);
        progress += part->record.report.progress;
        count++;
    }
    progress = run->progress_done + (count ? run->progress_parts * progress / count : 0);
    sum.state = JOB_RUNNING;
    sum.progress = MAX(MIN(progress, 1), run->record.report.progress);
    sum.timing.total += now_ms() - run->began_ms;
    run->record.report = sum;
    estimate(run, now_ms() - run->began_ms);
}

static const char *driver_of(const struct manager *manager, const char *id)
{
    const struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(manager, i)); i++)
        if (strcmp(id, engine->id) == 0 ||
            (engine->kind == ENGINE_CPU && strcmp(id, "single") == 0))
            return engine->driver;
    return NULL;
}

bool run_update(struct run *run)
{
    struct job_report *report = &run->record.report;
    if (report->state >= JOB_DONE)
        return true;
    if (run->job)
        follow_job(run);
    else if (run->began_ms && !run->finished)
        sum_parts(run);
    run->record.driver = driver_of(run->runs->service->manager, report->engine);
    return report->state >= JOB_DONE;
}

enum status run_check(const struct run *run, struct error *err)
{
    if (run->record.report.state < JOB_DONE)
        return STATUS_OK;
    *err = run->record.report.error;
    return err->status;
}

void run_end(struct run *run, const struct error *why)
{
    struct job_report *report = &run->record.report;
    report->state = !why ? JOB_DONE : why->status == STATUS_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
    if (why)
        report->error = *why;
    if (why && run->job)
        job_cancel(run->job, why);
    sem_post(&run->wake);
    run_notify(run);
}

void run_leave_parent(struct run *run)
{
    if (!run->parent)
        return;
    const struct job_report *report = &run->record.report;
    struct job_report *past = &run->parent->past;
    if (run->parent->progress_parts > 0)
        run_update(run->parent); /* so that its progress keeps this part's */
    add_part(past, report);
    if (report->state == JOB_DONE)
        past->checksum =
            past->checksum
                ? XXH3_64bits_withSeed(&report->checksum, sizeof report->checksum, past->checksum)
                : report->checksum;
    LIST_REMOVE(run, sibling);
    run->parent = NULL;
}
