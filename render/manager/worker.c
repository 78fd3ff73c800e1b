/* The threads that drive the engines. */
#include <math.h>
#include <stdlib.h>

#include "render/manager/internal.h"

/* A task that is overtaken keeps its memory, so an engine has only so many under way, for each of
 * the two classes of job. */
enum { MAX_POOL_TASKS = 1024, MAX_DEVICE_TASKS = 8 };

bool station_may_start(const struct job *job, size_t engine)
{
    return job->params.exclusive || job->manager->stations[engine].tasks[job->params.urgent] <
                                        (engine == POOL ? MAX_POOL_TASKS : MAX_DEVICE_TASKS);
}

/* Called without the lock. The piece keeps its task only for STATUS_AGAIN. */
static enum status advance_piece(const struct job *job, struct piece *piece, struct error *err)
{
    struct engine *engine = job->manager->stations[piece->engine].engine;
    const struct view *view = &job->params.plan->view;
    if (!piece->task) {
        size_t side = job_output(job) == OUTPUT_COUNTS ? view->samples : 1;
        size_t offset = (piece->rect.y - piece->band->y) * job->row_bytes +
                        (piece->rect.x - view->crop.x) * side * sizeof(uint32_t);
        struct task_params params = {
            .plan = job->params.plan,
            .rect = piece->rect,
            .output = job_output(job),
            .out = (char *)piece->band->raw.data + offset,
            .stride_bytes = job->row_bytes / side,
            .totals = &piece->totals,
        };
        TRY(engine->ops->start(engine, &params, &piece->task, err));
    }
    uint32_t budget_us = piece->engine == POOL ? POOL_SLICE_US : DEVICE_SLICE_US;
    enum status status = engine->ops->advance(piece->task, budget_us, err);
    if (status != STATUS_AGAIN) {
        engine->ops->finish(piece->task);
        piece->task = NULL;
    }
    return status;
}

static void count_finished(struct job *job, const struct piece *piece)
{
    job->manager->stations[piece->engine].failures = 0;
    job->pixels_done += rect_pixels(piece->rect);
    piece->band->pixels_left -= rect_pixels(piece->rect);
    job->report.iterations_total += piece->totals.iterations;
    job->report.timing.transfer += piece->totals.transfer_ms;
    if (job->pixels_done == rect_pixels(job->params.plan->view.crop))
        job->report.timing.compute = now_ms() - job->started_ms - job->probe_ms;
}

static enum status timed_advance(struct job *job, struct piece *piece, struct error *err)
{
    double start = now_ms();
    if (job->rendering_workers++ == 0)
        job->rendering_since_ms = start;
    pthread_mutex_unlock(&job->manager->lock);
    enum status status = advance_piece(job, piece, err);
    double end = now_ms();
    pthread_mutex_lock(&job->manager->lock);
    job->piece_ms += end - start;
    if (--job->rendering_workers == 0)
        job->busy_ms += end - job->rendering_since_ms;
    return status;
}

static enum status run_piece(struct job *job, size_t engine, struct error *err)
{
    unsigned *tasks = &job->manager->stations[engine].tasks[job->params.urgent];
    struct piece *piece = bands_take_piece(job, engine, station_may_start(job, engine));
    if (!piece)
        return fail_memory(err);
    if (!piece->task) {
        piece->engine = engine;
        job->pixels_unstarted -= rect_pixels(piece->rect);
        ++*tasks;
    }
    schedule_wake(job);

    enum status status = timed_advance(job, piece, err);
    if (!piece->task)
        --*tasks;
    if (status == STATUS_OK && job->phase != PHASE_ENDED) {
        count_finished(job, piece);
        free(piece);
        return STATUS_OK;
    }
    TAILQ_INSERT_HEAD(&job->pieces, piece, link);
    if (!piece->task)
        job->pixels_unstarted += rect_pixels(piece->rect);
    bool failed = status != STATUS_OK && status != STATUS_AGAIN && status != STATUS_WAIT;
    return failed && engine != POOL && choice_fail_over(job, engine, err) ? STATUS_OK : status;
}

/* The job has moved from this engine, so the pieces that it began must begin again. */
static void abandon_tasks(struct job *job, size_t engine)
{
    struct station *station = &job->manager->stations[engine];
    for (struct piece *piece; (piece = bands_waiting_piece(job, engine, false));) {
        TAILQ_REMOVE(&job->pieces, piece, link);
        pthread_mutex_unlock(&job->manager->lock);
        station->engine->ops->finish(piece->task);
        pthread_mutex_lock(&job->manager->lock);
        piece->task = NULL;
        station->tasks[job->params.urgent]--;
        job->pixels_unstarted += rect_pixels(piece->rect);
        TAILQ_INSERT_HEAD(&job->pieces, piece, link);
    }
}

static enum status run(struct job *job, size_t engine, enum work_kind kind, struct error *err)
{
    switch (kind) {
    case WORK_BUILD:
        return run_build(job, err);
    case WORK_SETUP:
        return run_setup(job, err);
    case WORK_ENCODE:
        return run_encode(job, err);
    case WORK_RETIRE:
        return run_retire(job, err);
    default:
        return run_piece(job, engine, err);
    }
}

/* Longer as the job ages, or a crowd of tiles that wait for one build would keep a core busy. */
static double poll_ms(const struct job *job)
{
    return MIN(POLL_MS + (now_ms() - job->submitted_ms) / 32, 10 * POLL_MS);
}

static void serve(struct job *job, size_t engine)
{
    struct manager *manager = job->manager;
    enum work_kind kind = work_available(job, engine);
    double start = job->served_ms = now_ms();
    if (job->report.state == JOB_QUEUED)
        job->report.timing.queue = start - job->submitted_ms;
    job->report.state = JOB_RUNNING;
    if (kind != WORK_BUILD && job->started_ms == 0)
        job->started_ms = start;
    if (kind == WORK_PIECE && job->rows_opened == 0 && job->params.stream)
        job_notify(job);
    if (manager->job_count > 1 && !manager->exclusive) {
        job->contended = true;
        pthread_cond_signal(&manager->stations[engine].wake); /* for the others */
    }

    manager->workers++;
    job->workers++;
    job->pool_workers += engine == POOL;
    struct error err;
    enum status status = run(job, engine, kind, &err);
    if (kind == WORK_PIECE && job->awaited != POOL)
        choice_hand_over(job);
    if (kind == WORK_PIECE && job->share[engine] == 0)
        abandon_tasks(job, engine);
    job->service_ms += now_ms() - start;
    if (status == STATUS_WAIT)
        job->wake_ms = now_ms() + poll_ms(job);
    else if (status != STATUS_OK && status != STATUS_AGAIN)
        job_end(job, &err);
    job->pool_workers -= engine == POOL;
    job->workers--;
    manager->workers--;

    /* This worker looks for more work itself; the other engines need to be told. */
    struct job *next = manager->exclusive ?: job;
    for (size_t other = 0; other < manager->count; other++)
        if (other != engine && work_available(next, other) != WORK_NONE)
            pthread_cond_signal(&manager->stations[other].wake);
}

static struct job *job_to_reap(const struct manager *manager)
{
    struct job *job;
    TAILQ_FOREACH (job, &manager->ended, link)
        if (job->workers == 0)
            return job;
    return NULL;
}

void *worker_main(void *argument)
{
    struct station *station = argument;
    struct manager *manager = station->manager;
    size_t engine = (size_t)(station - manager->stations);
    pthread_mutex_lock(&manager->lock);
    for (;;) {
        double wake_ms = INFINITY;
        struct job *job = job_to_reap(manager);
        if (job) {
            job_reap(job);
        } else if ((job = schedule_next(manager, engine, &wake_ms))) {
            serve(job, engine);
        } else if (job_to_reap(manager)) {
            continue; /* it ran out of time just now */
        } else if (manager->stopping) {
            break;
        } else if (isinf(wake_ms)) {
            pthread_cond_wait(&station->wake, &manager->lock);
        } else {
            struct timespec deadline = deadline_at(wake_ms);
            pthread_cond_timedwait(&station->wake, &manager->lock, &deadline);
        }
    }
    pthread_mutex_unlock(&manager->lock);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}
