#include "render/manager/manager.h"

#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/image/gamma.h"
#include "render/manager/queue.h"
#include "render/opencl/opencl.h"
#include "render/util.h"

struct worker {
    struct manager *manager;
    size_t engine;
    pthread_t thread;
};

struct manager {
    struct engines engines;
    struct queue queue;
    struct kept_cache kept;
    struct error opencl_absence;
    uint64_t fingerprint;

    struct worker *workers;
    size_t worker_count;
    double thread_start_ms;
    double reported_compute_ms;
    bool stopping;
};

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    struct manager *manager = worker->manager;
    pthread_mutex_t *lock = &manager->engines.lock;
    pthread_cond_t *wake = &manager->engines.states[worker->engine].wake;
    pthread_mutex_lock(lock);
    for (;;) {
        double wake_ms;
        if (queue_work(&manager->queue, worker->engine, &wake_ms))
            continue;
        if (manager->stopping)
            break;
        if (isinf(wake_ms)) {
            pthread_cond_wait(wake, lock);
        } else {
            struct timespec deadline = deadline_at(wake_ms);
            pthread_cond_timedwait(wake, lock, &deadline);
        }
    }
    pthread_mutex_unlock(lock);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}

static enum status open_engines(struct manager *manager, const struct manager_options *options,
                                struct error *err)
{
    enum isa isa = ISA_SCALAR;
    if (!options->without_vectors)
        TRY(cpu_isa(&isa, err));
    struct engine *engines[MAX_ENGINES];
    engines[POOL] = cpu_engine_create(isa, options->threads ?: cpu_cores());
    if (!engines[POOL])
        return fail_memory(err);
    size_t count = 1;
    size_t extra = MIN(options->extra_engine_count, MAX_ENGINES - count);
    if (options->without_opencl)
        fail(&manager->opencl_absence, STATUS_UNSUPPORTED, NULL, "OpenCL is turned off");
    else
        count += opencl_open(options->cache_dir, engines + count, MAX_ENGINES - count - extra,
                             &manager->opencl_absence);
    for (size_t i = 0; i < extra; i++)
        engines[count++] = options->extra_engines[i];
    return engines_init(&manager->engines, isa, engines, count, err);
}

static enum status start_workers(struct manager *manager, size_t index, struct error *err)
{
    const struct engine *engine = manager_engine(manager, index);
    for (unsigned i = 0; i < engine->workers; i++, manager->worker_count++) {
        struct worker *worker = &manager->workers[manager->worker_count];
        *worker = (struct worker){.manager = manager, .engine = index};
        int error = pthread_create(&worker->thread, NULL, run_worker, worker);
        if (error)
            return fail(err, STATUS_FAILED, NULL, "cannot start thread %u for %s: %s", i + 1,
                        engine->id, strerror(error));
        pthread_setname_np(worker->thread, engine->id);
    }
    return STATUS_OK;
}

static enum status start(struct manager *manager, const struct manager_options *options,
                         struct error *err)
{
    TRY(open_engines(manager, options, err));
    queue_init(&manager->queue, &manager->engines, options->queue_limit);
    manager->fingerprint = hardware_fingerprint(PCI_DEVICES);
    gamma_tables(); /* not on some request's time */

    size_t workers = manager_engine(manager, POOL)->workers;
    for (size_t i = POOL + 1; i < manager->engines.count; i++)
        workers += manager_engine(manager, i)->workers;
    manager->workers = calloc(workers, sizeof *manager->workers);
    if (!manager->workers)
        return fail_memory(err);
    double before = now_ms();
    TRY(start_workers(manager, POOL, err));
    manager->thread_start_ms = now_ms() - before;
    for (size_t i = POOL + 1; i < manager->engines.count; i++)
        TRY(start_workers(manager, i, err));
    return STATUS_OK;
}

enum status manager_create(const struct manager_options *options, struct manager **out,
                           struct error *err)
{
    struct manager *manager = calloc(1, sizeof *manager);
    if (!manager)
        return fail_memory(err);
    kept_cache_init(&manager->kept);
    enum status status = start(manager, options, err);
    if (status == STATUS_OK)
        *out = manager;
    else
        manager_destroy(manager);
    return status;
}

void manager_destroy(struct manager *manager)
{
    if (manager->worker_count > 0) {
        pthread_mutex_lock(&manager->engines.lock);
        manager->stopping = true;
        engines_wake_all(&manager->engines);
        pthread_mutex_unlock(&manager->engines.lock);
    }
    for (size_t i = 0; i < manager->worker_count; i++)
        pthread_join(manager->workers[i].thread, NULL);
    kept_cache_destroy(&manager->kept);
    engines_destroy(&manager->engines);
    free(manager->workers);
    free(manager);
}

void manager_leave(struct manager *manager)
{
    if (manager && opencl_stop_building())
        manager_destroy(manager);
}

struct engine *manager_engine(const struct manager *manager, size_t index)
{
    return index < manager->engines.count ? manager->engines.states[index].engine : NULL;
}

const char *manager_opencl_absence(const struct manager *manager)
{
    return manager->engines.count > 1 ? NULL : manager->opencl_absence.detail;
}

struct model *manager_model(const struct manager *manager)
{
    return manager->engines.model;
}

uint64_t manager_fingerprint(const struct manager *manager)
{
    return manager->fingerprint;
}

struct manager_state manager_state(struct manager *manager)
{
    struct manager_state state = {.thread_start_ms = manager->thread_start_ms};
    pthread_mutex_lock(&manager->engines.lock);
    double compute_ms = manager->queue.compute_ms;
    const struct job *job;
    TAILQ_FOREACH (job, &manager->queue.jobs, entry.link) {
        state.running += job->times.first_served_ms > 0;
        compute_ms += job_timing(job).compute;
    }
    state.queued = manager->queue.count - state.running;
    /* A job's probe counts as computing until it is over. */
    state.compute_ms = manager->reported_compute_ms = MAX(manager->reported_compute_ms, compute_ms);
    for (size_t i = 0; i < manager->engines.count; i++) {
        state.set_aside[i] = engines_set_aside(&manager->engines, i);
        state.failing[i] = manager->engines.states[i].failures > 0;
    }
    pthread_mutex_unlock(&manager->engines.lock);
    return state;
}

void manager_run_alone(struct manager *manager, void (*work)(void *context), void *context)
{
    pthread_mutex_lock(&manager->engines.lock);
    queue_run_alone(&manager->queue, work, context);
    pthread_mutex_unlock(&manager->engines.lock);
}

enum status manager_find_engine(const struct manager *manager, const char *name, size_t *index,
                                struct error *err)
{
    const char *absence = manager->opencl_absence.detail; /* of some driver's devices, if not all */
    return choice_find_engine(&manager->engines, name, absence[0] ? absence : NULL, index, err);
}

enum status manager_check_room(struct manager *manager, enum priority priority, uint64_t client,
                               struct error *err)
{
    pthread_mutex_lock(&manager->engines.lock);
    enum status status = queue_check_room(&manager->queue, priority, client, err);
    pthread_mutex_unlock(&manager->engines.lock);
    return status;
}

enum status job_submit(struct manager *manager, const struct job_params *params, struct job **out,
                       struct error *err)
{
    size_t named = POOL;
    struct job *job = NULL;
    TRY(manager_find_engine(manager, params->engine, &named, err));
    TRY(job_create(&manager->engines, &manager->kept, params, named, &job, err));
    pthread_mutex_lock(&manager->engines.lock);
    enum status status = queue_add(&manager->queue, job, err);
    pthread_mutex_unlock(&manager->engines.lock);
    if (status != STATUS_OK) {
        job_destroy(job);
        return status;
    }
    engines_wake_one(&manager->engines, POOL); /* where every job begins */
    *out = job;
    return STATUS_OK;
}

enum status job_read(struct job *job, struct chunk *chunk, struct error *err)
{
    pthread_mutex_lock(&job->engines->lock);
    enum status status = job_take_chunk(job, chunk, err);
    pthread_mutex_unlock(&job->engines->lock);
    return status;
}

struct chunk job_checkpoint(struct job *job)
{
    pthread_mutex_lock(&job->engines->lock);
    struct chunk checkpoint = chunks_take_checkpoint(&job->bands.chunks);
    pthread_mutex_unlock(&job->engines->lock);
    return checkpoint;
}

bool job_wait(struct job *job, double timeout_ms)
{
    pthread_mutex_lock(&job->engines->lock);
    bool answered = job_await_answer(job, timeout_ms);
    pthread_mutex_unlock(&job->engines->lock);
    return answered;
}

void job_report(struct job *job, struct job_report *out)
{
    pthread_mutex_lock(&job->engines->lock);
    job_describe(job, out);
    out->service_ms = job->entry.service_ms;
    pthread_mutex_unlock(&job->engines->lock);
}

struct plan *job_plan(struct job *job)
{
    pthread_mutex_lock(&job->engines->lock);
    struct plan *plan = plan_retain(job->params.plan);
    pthread_mutex_unlock(&job->engines->lock);
    return plan;
}

void job_promote(struct job *job)
{
    pthread_mutex_lock(&job->engines->lock);
    queue_promote(job);
    pthread_mutex_unlock(&job->engines->lock);
}

void job_cancel(struct job *job, const struct error *why)
{
    pthread_mutex_lock(&job->engines->lock);
    queue_end(job, why);
    pthread_mutex_unlock(&job->engines->lock);
}

void job_release(struct job *job)
{
    if (!job)
        return;
    struct engines *engines = job->engines;
    pthread_mutex_lock(&engines->lock);
    bool last = queue_release(job);
    pthread_mutex_unlock(&engines->lock);
    if (last)
        job_destroy(job);
}
