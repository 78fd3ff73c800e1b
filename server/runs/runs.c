#include "server/runs/runs.h"

#include <inttypes.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"
#include "server/runs/registry.h"
#include "server/runs/run.h"

static void begin_watching(struct run *run, struct watcher *watcher)
{
    const struct limits *limits = watcher->client.limits;
    run_attach(run, watcher);
    if (run->key && limits && limits->seconds)
        watcher->deadline_ms = now_ms() + limits->seconds * 1e3;
}

static enum status start_job(struct run *run, struct job_params job, struct watcher *watcher,
                             struct error *err)
{
    job.priority = watcher->client.priority;
    job.client = watcher->client.address;
    job.notify = run_notify;
    job.context = run;
    run->plan = plan_retain(job.plan);
    run->encoder = job.encoder ?: encoders[0];
    run->output->media_type = run->encoder->media_type;
    run->output->stream = job.stream;

    pthread_mutex_lock(&run->runs->lock);
    begin_watching(run, watcher); /* first, since the job may end before job_submit() returns */
    enum status status = run->request ? registry_add(run, err) : STATUS_OK;
    if (status == STATUS_OK)
        status = job_submit(run->runs->service->manager, &job, &run->job, err);
    if (status != STATUS_OK) {
        registry_withdraw(run);
        run_detach(run, watcher);
        run_release(run);
    }
    pthread_mutex_unlock(&run->runs->lock);
    return status;
}

static enum status submit(struct runs *runs, const char *kind, const struct request *request,
                          const struct job_params *job, const char *key, struct watcher *watcher,
                          struct error *err)
{
    struct run *run = run_create(runs, kind ?: "");
    if (!run)
        return fail_memory(err);
    enum status status = request ? run_describe(run, request, job->plan, err) : STATUS_OK;
    if (status == STATUS_OK && key && !(run->key = strdup(key)))
        status = fail_memory(err);
    if (status == STATUS_OK)
        status = start_job(run, *job, watcher, err);
    run_release(run);
    return status;
}

enum status run_submit_job(struct runs *runs, const char *kind, const struct request *request,
                           const struct job_params *job, struct watcher *watcher, struct error *err)
{
    return submit(runs, kind, request, job, NULL, watcher, err);
}

enum status run_submit_picture(struct runs *runs, const struct request *request, const char *key,
                               struct watcher *watcher, struct error *err)
{
    const struct limits *limits = watcher->client.limits;
    struct plan *plan;
    TRY(manager_check_room(runs->service->manager, watcher->client.priority,
                           watcher->client.address, err));
    TRY(request_plan(request, limits, &plan, err));
    /* The watchers of a shared run have a time limit each, and the job has none. */
    struct job_params job = request_job_params(request, plan, key ? NULL : limits);
    const char *kind = request->view.tile_x ? KIND_TILE : KIND_RENDER;
    enum status status = submit(runs, kind, request, &job, key, watcher, err);
    plan_release(plan);
    return status;
}

bool run_join(struct runs *runs, const char *key, struct watcher *watcher)
{
    struct run *run;
    pthread_mutex_lock(&runs->lock);
    LIST_FOREACH(run, &runs->listed, link)
    if (run->key && strcmp(run->key, key) == 0 &&
        (!run_update(run) || run->record.report.state == JOB_DONE))
        break;
    if (run) {
        begin_watching(run, watcher);
        if (run->job && watcher->client.priority == PRIORITY_MEMBER)
            job_promote(run->job);
    }
    pthread_mutex_unlock(&runs->lock);
    return run != NULL;
}

static void add_picture_facts(struct run *run)
{
    const struct view *view = &run->plan->view;
    output_add_fact(run->output, "Engine", "%s", run->record.report.engine);
    output_add_fact(run->output, "Precision", "%s", precision_names[view->precision]);
    output_add_fact(run->output, "Size", "%ux%u", view->crop.width, view->crop.height);
    if (run->plan->adaptive && run->encoder->input == OUTPUT_PIXELS)
        output_add_fact(run->output, "Samples", "auto");
    else
        output_add_fact(run->output, "Samples", "%u", view->samples);
    output_add_fact(run->output, "Iterations", "%" PRIu64, view->iterations);
    output_add_warnings(run->output, plan_warnings(run->plan));
}

static enum status take_picture(struct run *run, struct error *err)
{
    if (!run->encoder->no_output || !run->request)
        return output_take(run->output, run->job, err);
    char *text = json_to_line(run_record_json(&run->record));
    enum status status =
        text ? output_append(run->output, text, strlen(text), err) : fail_memory(err);
    free(text);
    return status;
}

/* A stream's facts wait only for the choice of engine. A picture that is whole gives up its job and
 * its plan, which a slow reader would otherwise hold. */
static void prepare_picture(struct run *run, bool ended)
{
    struct error err;
    if (!ended && !(run->output->stream && run->record.report.engine[0]))
        return;
    add_picture_facts(run);
    run->output->reused = run->record.report.reused;
    run->ready = true;
    if (run->output->stream)
        return;
    if (run->record.report.state == JOB_DONE && take_picture(run, &err) != STATUS_OK)
        run_end(run, &err);
    run->output->timing = run->record.report.timing;
    job_release(run->job);
    plan_release(run->plan);
    run->job = NULL;
    run->plan = NULL;
}

static enum status collect(struct watcher *watcher, struct error *err)
{
    struct run *run = watcher->run;
    bool ended = run_update(run);
    if (run->job && !run->ready)
        prepare_picture(run, ended);
    if (ended && run->record.report.state != JOB_DONE) {
        *err = run->record.report.error;
        return err->status;
    }
    if (ended || run->ready)
        return STATUS_OK;
    if (watcher->deadline_ms && now_ms() >= watcher->deadline_ms)
        return fail(err, STATUS_TIMEOUT, NULL,
                    "the render passed the time limit of %.0f ms: lower samples or iterations",
                    watcher->client.limits->seconds * 1e3);
    return STATUS_WAIT;
}

enum status run_collect(struct watcher *watcher, struct run_output **out, struct error *err)
{
    struct run *run = watcher->run;
    pthread_mutex_lock(&run->runs->lock);
    enum status status = collect(watcher, err);
    pthread_mutex_unlock(&run->runs->lock);
    if (status != STATUS_WAIT)
        *out = run->output;
    return status;
}

/* What a kind's work has written. */
static enum status take_unread(struct run *run, struct chunk *chunk)
{
    *chunk = run->unread;
    run->unread = (struct chunk){0};
    if (!chunk->data)
        return run->record.report.state == JOB_DONE ? STATUS_OK : STATUS_WAIT;
    sem_post(&run->wake);
    return STATUS_OK;
}

enum status run_read(struct watcher *watcher, const void **data, size_t *size, struct error *err)
{
    struct run *run = watcher->run;
    const struct run_output *output = run->output;
    const struct chunk *chunk = &watcher->chunk;
    chunk_free(&watcher->chunk);
    pthread_mutex_lock(&run->runs->lock);
    enum status status = collect(watcher, err);
    if (status == STATUS_OK && output->stream)
        status =
            run->job ? job_read(run->job, &watcher->chunk, err) : take_unread(run, &watcher->chunk);
    else if (status == STATUS_OK && watcher->chunks_read < output->count)
        chunk = &output->chunks[watcher->chunks_read++];
    pthread_mutex_unlock(&run->runs->lock);
    if (status == STATUS_OK && output->file >= 0)
        status = output_read_file(output, watcher->chunks_read++, &watcher->chunk, err);
    *data = chunk->data;
    *size = chunk->size;
    return status;
}

void run_record(const struct watcher *watcher, struct run_record *out)
{
    struct run *run = watcher->run;
    pthread_mutex_lock(&run->runs->lock);
    run_update(run);
    *out = run->record;
    pthread_mutex_unlock(&run->runs->lock);
}

void run_leave(struct watcher *watcher, const struct error *why)
{
    static const struct error unwanted = {
        STATUS_CANCELLED, .detail = "the run was cancelled, because nobody wanted its output"};
    struct run *run = watcher->run;
    if (!run)
        return;
    chunk_free(&watcher->chunk);
    pthread_mutex_lock(&run->runs->lock);
    run_detach(run, watcher);
    if (LIST_EMPTY(&run->watchers)) {
        registry_stop(run, why ?: &unwanted);
        if (why && run->record.report.state == JOB_DONE)
            run_end(run, why);
        registry_retire(run);
        run_leave_parent(run);
    }
    pthread_mutex_unlock(&run->runs->lock);
    run_release(run);
}
