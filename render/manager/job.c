/* A job's life, as its submitter sees it. */
#include <errno.h>
#include <stdlib.h>

#include "render/manager/internal.h"
#include "render/method.h"

enum { MAX_ROW_BYTES = 64 << 20 };

const char *const job_state_names[] = {"queued", "running", "done", "cancelled", "failed", NULL};

enum output job_output(const struct job *job)
{
    return job->params.encoder->input;
}

static void job_free(struct job *job)
{
    for (struct queued_chunk *queued; (queued = STAILQ_FIRST(&job->chunks));) {
        STAILQ_REMOVE_HEAD(&job->chunks, link);
        free(queued->chunk.data);
        free(queued);
    }
    if (job->encoder_state)
        job->params.encoder->ops->destroy(job->encoder_state);
    XXH3_freeState(job->checksum);
    plan_release(job->params.plan);
    pthread_cond_destroy(&job->changed);
    free(job);
}

static enum status job_init(struct job *job, const struct job_params *params, struct error *err)
{
    const struct view *view = &params->plan->view;
    job->params = *params;
    job->params.plan = plan_retain(params->plan);
    job->params.engine = job->params.text = NULL;
    job->params.encoder = params->encoder ?: encoders[0];
    job->references = 2;
    job->submitted_ms = job->served_ms = now_ms();
    job->pixels_unstarted = rect_pixels(view->crop);
    monotonic_cond_init(&job->changed);
    TAILQ_INIT(&job->bands);
    TAILQ_INIT(&job->pieces);
    STAILQ_INIT(&job->chunks);

    size_t words = job_output(job) == OUTPUT_COUNTS ? view->samples * view->samples : 1;
    job->row_bytes = view->crop.width * words * sizeof(uint32_t);
    if (job->row_bytes > MAX_ROW_BYTES)
        return fail(err, STATUS_TOO_LARGE, "width",
                    "the counts of one row of pixels pass %d MiB: lower width or samples, or crop",
                    MAX_ROW_BYTES >> 20);
    job->checksum = XXH3_createState();
    if (!job->checksum)
        return fail_memory(err);
    XXH3_64bits_reset(job->checksum);
    struct encoder_params encoding = {view->crop.width, view->crop.height, params->compression,
                                      job->manager->isa, params->text};
    if (job->params.encoder->ops)
        TRY(job->params.encoder->ops->create(&encoding, &job->encoder_state, err));
    return choice_begin(job, params->engine, err);
}

static enum status enqueue(struct job *job, struct error *err)
{
    struct manager *manager = job->manager;
    pthread_mutex_lock(&manager->lock);
    bool full = manager->queue_limit && manager->job_count >= manager->queue_limit;
    if (!full) {
        TAILQ_INSERT_TAIL(&manager->jobs, job, link);
        manager->job_count++;
    }
    pthread_mutex_unlock(&manager->lock);
    if (full)
        return fail(err, STATUS_BUSY, NULL, "the queue is full, with %u renders: try again shortly",
                    manager->queue_limit);
    pthread_cond_signal(&manager->stations[POOL].wake); /* every job begins on the pool */
    return STATUS_OK;
}

enum status job_submit(struct manager *manager, const struct job_params *params, struct job **out,
                       struct error *err)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return fail_memory(err);
    job->manager = manager;
    enum status status = job_init(job, params, err);
    if (status == STATUS_OK)
        status = enqueue(job, err);
    if (status == STATUS_OK)
        *out = job;
    else
        job_free(job);
    return status;
}

void job_notify(struct job *job)
{
    pthread_cond_broadcast(&job->changed);
    if (job->params.notify)
        job->params.notify(job->params.context);
}

/* The times of a job that has not ended, as they stand. */
static struct job_timing timing_now(const struct job *job)
{
    struct job_timing timing = job->report.timing;
    double now = now_ms();
    timing.total = now - job->submitted_ms;
    if (job->phase == PHASE_BUILD && job->report.state == JOB_RUNNING)
        timing.compile = timing.total - timing.queue;
    timing.queue = (job->started_ms ?: now) - job->submitted_ms - timing.compile + job->probe_ms;
    if (job->started_ms && job->pixels_done < rect_pixels(job->params.plan->view.crop))
        timing.compute = now - job->started_ms - job->probe_ms;
    timing.transfer = MIN(timing.transfer, timing.compute);
    return timing;
}

void job_end(struct job *job, const struct error *err)
{
    struct manager *manager = job->manager;
    if (job->phase == PHASE_ENDED)
        return;
    job->report.timing = timing_now(job);
    job->report.state = !err                              ? JOB_DONE
                        : err->status == STATUS_CANCELLED ? JOB_CANCELLED
                                                          : JOB_FAILED;
    if (err)
        job->report.error = *err;
    job->phase = PHASE_ENDED;
    TAILQ_REMOVE(&manager->jobs, job, link);
    TAILQ_INSERT_TAIL(&manager->ended, job, link);
    manager->job_count--;
    if (manager->exclusive == job) {
        schedule_share_again(manager);
    } else if (!job->workers) {
        pthread_cond_signal(&manager->stations[POOL].wake); /* to reap it */
    }
    job_notify(job);
}

void job_reap(struct job *job)
{
    struct manager *manager = job->manager;
    TAILQ_REMOVE(&manager->ended, job, link);
    pthread_mutex_unlock(&manager->lock);

    unsigned finished[MAX_ENGINES] = {0};
    for (struct piece *piece = TAILQ_FIRST(&job->pieces), *next; piece; piece = next) {
        next = TAILQ_NEXT(piece, link);
        if (piece->task) {
            manager->stations[piece->engine].engine->ops->finish(piece->task);
            finished[piece->engine]++;
        }
        free(piece);
    }
    for (struct band *band = TAILQ_FIRST(&job->bands), *next; band; band = next) {
        next = TAILQ_NEXT(band, link);
        band_free(job, band);
    }

    pthread_mutex_lock(&manager->lock);
    for (size_t i = 0; i < manager->count; i++) {
        manager->stations[i].tasks[job->params.urgent] -= finished[i];
        if (finished[i])
            pthread_cond_broadcast(&manager->stations[i].wake);
    }
    if (--job->references == 0) {
        pthread_mutex_unlock(&manager->lock);
        job_free(job);
        pthread_mutex_lock(&manager->lock);
    }
}

static void take_chunk(struct job *job, struct chunk *chunk)
{
    struct queued_chunk *queued = STAILQ_FIRST(&job->chunks);
    STAILQ_REMOVE_HEAD(&job->chunks, link);
    *chunk = queued->chunk;
    free(queued);
    if (!job->params.stream || job->phase == PHASE_ENDED)
        return;
    job->held_bytes -= chunk->size;
    if (job->stalled_since_ms && bands_can_open(job)) {
        job->stalled_ms += now_ms() - job->stalled_since_ms;
        job->stalled_since_ms = 0;
    }
    schedule_wake(job);
}

enum status job_read(struct job *job, struct chunk *chunk, struct error *err)
{
    enum status status = STATUS_OK;
    pthread_mutex_lock(&job->manager->lock);
    if (job->report.error.status != STATUS_OK) {
        *err = job->report.error;
        status = err->status;
    } else if (!STAILQ_EMPTY(&job->chunks)) {
        take_chunk(job, chunk);
    } else if (job->phase == PHASE_ENDED) {
        *chunk = (struct chunk){0};
    } else {
        status = STATUS_WAIT;
    }
    pthread_mutex_unlock(&job->manager->lock);
    return status;
}

static bool has_answer(const struct job *job)
{
    return job->phase == PHASE_ENDED || (job->params.stream && !STAILQ_EMPTY(&job->chunks));
}

bool job_wait(struct job *job, double timeout_ms)
{
    struct timespec deadline = deadline_at(now_ms() + MIN(timeout_ms, 1e12));
    pthread_mutex_lock(&job->manager->lock);
    while (!has_answer(job) &&
           pthread_cond_timedwait(&job->changed, &job->manager->lock, &deadline) != ETIMEDOUT)
        continue;
    bool answered = has_answer(job);
    pthread_mutex_unlock(&job->manager->lock);
    return answered;
}

void job_report(struct job *job, struct job_report *out)
{
    const struct plan *plan = job->params.plan;
    pthread_mutex_lock(&job->manager->lock);
    *out = job->report;
    if (job->phase != PHASE_ENDED)
        out->timing = timing_now(job);
    double rendered = (double)job->pixels_done / (double)rect_pixels(plan->view.crop);
    /* Which half takes longer is unknown until both are over. */
    out->progress = plan->method->prepare ? (job->prepared + rendered) / 2 : rendered;
    pthread_mutex_unlock(&job->manager->lock);
}

static void cancel(struct job *job)
{
    static const struct error cancelled = {STATUS_CANCELLED, .detail = "the run was cancelled"};
    job_end(job, &cancelled);
}

void job_promote(struct job *job)
{
    pthread_mutex_lock(&job->manager->lock);
    job->params.priority = PRIORITY_MEMBER;
    pthread_mutex_unlock(&job->manager->lock);
}

void job_cancel(struct job *job, const struct error *why)
{
    pthread_mutex_lock(&job->manager->lock);
    job_end(job, why);
    pthread_mutex_unlock(&job->manager->lock);
}

void job_release(struct job *job)
{
    if (!job)
        return;
    struct manager *manager = job->manager;
    pthread_mutex_lock(&manager->lock);
    job->params.notify = NULL;
    cancel(job);
    bool last = --job->references == 0;
    pthread_mutex_unlock(&manager->lock);
    if (last)
        job_free(job);
}
