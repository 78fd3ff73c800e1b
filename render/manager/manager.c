/* Finding the engines, and starting and stopping their workers. */
#include <stdlib.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/image/gamma.h"
#include "render/manager/internal.h"
#include "render/opencl/opencl.h"

void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

static enum status open_engines(struct manager *manager, const struct manager_options *options,
                                struct error *err)
{
    TRY(cpu_isa(&manager->isa, err));
    if (options->without_vectors)
        manager->isa = ISA_SCALAR;
    struct engine *engines[MAX_ENGINES];
    engines[POOL] = cpu_engine_create(manager->isa, options->threads ?: cpu_cores());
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

    for (size_t i = 0; i < count; i++) {
        manager->stations[i] = (struct station){.manager = manager, .engine = engines[i]};
        monotonic_cond_init(&manager->stations[i].wake);
    }
    manager->count = count;
    manager->model = model_create(engines, count);
    return manager->model ? STATUS_OK : fail_memory(err);
}

static enum status start_workers(struct station *station, struct error *err)
{
    station->threads = calloc(station->engine->workers, sizeof *station->threads);
    if (!station->threads)
        return fail_memory(err);
    for (; station->thread_count < station->engine->workers; station->thread_count++) {
        pthread_t *thread = &station->threads[station->thread_count];
        int error = pthread_create(thread, NULL, worker_main, station);
        if (error)
            return fail(err, STATUS_FAILED, NULL, "cannot start thread %u for %s: %s",
                        station->thread_count + 1, station->engine->id, strerror(error));
        pthread_setname_np(*thread, station->engine->id);
    }
    return STATUS_OK;
}

static enum status start(struct manager *manager, const struct manager_options *options,
                         struct error *err)
{
    TRY(open_engines(manager, options, err));
    gamma_tables(); /* not on some request's time */
    double before = now_ms();
    TRY(start_workers(&manager->stations[POOL], err));
    manager->thread_start_ms = now_ms() - before;
    for (size_t i = POOL + 1; i < manager->count; i++)
        TRY(start_workers(&manager->stations[i], err));
    return STATUS_OK;
}

enum status manager_create(const struct manager_options *options, struct manager **out,
                           struct error *err)
{
    struct manager *manager = calloc(1, sizeof *manager);
    if (!manager)
        return fail_memory(err);
    pthread_mutex_init(&manager->lock, NULL);
    TAILQ_INIT(&manager->jobs);
    TAILQ_INIT(&manager->ended);
    manager->queue_limit = options->queue_limit;
    enum status status = start(manager, options, err);
    if (status == STATUS_OK)
        *out = manager;
    else
        manager_destroy(manager);
    return status;
}

void manager_destroy(struct manager *manager)
{
    pthread_mutex_lock(&manager->lock);
    manager->stopping = true;
    schedule_wake_all(manager);
    pthread_mutex_unlock(&manager->lock);

    for (size_t i = 0; i < manager->count; i++)
        for (unsigned t = 0; t < manager->stations[i].thread_count; t++)
            pthread_join(manager->stations[i].threads[t], NULL);
    if (manager->model)
        model_destroy(manager->model);
    for (size_t i = 0; i < manager->count; i++) {
        struct station *station = &manager->stations[i];
        station->engine->ops->destroy(station->engine);
        pthread_cond_destroy(&station->wake);
        free(station->threads);
    }
    pthread_mutex_destroy(&manager->lock);
    free(manager);
}

struct engine *manager_engine(const struct manager *manager, size_t index)
{
    return index < manager->count ? manager->stations[index].engine : NULL;
}

const char *manager_opencl_absence(const struct manager *manager)
{
    return manager->count > 1 ? NULL : manager->opencl_absence.detail;
}

struct model *manager_model(const struct manager *manager)
{
    return manager->model;
}

struct manager_state manager_state(struct manager *manager)
{
    struct manager_state state = {.thread_start_ms = manager->thread_start_ms};
    pthread_mutex_lock(&manager->lock);
    struct job *job;
    TAILQ_FOREACH (job, &manager->jobs, link)
        state.running += job->report.state == JOB_RUNNING;
    state.queued = manager->job_count - state.running;
    for (size_t i = 0; i < manager->count; i++)
        state.set_aside[i] = manager->stations[i].retry_ms > now_ms();
    pthread_mutex_unlock(&manager->lock);
    return state;
}

static bool names_device(const char *name)
{
    static const char prefix[] = "opencl:";
    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return strcasecmp(name, "opencl") == 0 || strcasecmp(name, "gpu") == 0;
    const char *number = name + strlen(prefix);
    return number[0] && !number[strspn(number, "0123456789")];
}

static bool device_answers_to(const struct engine *engine, const char *name)
{
    return strcasecmp(name, "opencl") == 0 || strcasecmp(name, engine->id) == 0 ||
           (strcasecmp(name, "gpu") == 0 && engine->kind == ENGINE_GPU);
}

enum status manager_find_engine(const struct manager *manager, const char *name, size_t *index,
                                struct error *err)
{
    static const char *const pool_names[] = {"auto", "all", "cpu", "single"};
    for (size_t i = 0; i < COUNT_OF(pool_names); i++) {
        if (!name || strcasecmp(name, pool_names[i]) == 0) {
            *index = POOL;
            return STATUS_OK;
        }
    }
    if (!names_device(name))
        return fail(err, STATUS_INVALID, "engine",
                    "engine must be auto, single, cpu, opencl, opencl:N, gpu or all, not \"%.40s\"",
                    name);
    for (size_t i = POOL + 1; i < manager->count; i++) {
        if (device_answers_to(manager->stations[i].engine, name)) {
            *index = i;
            return STATUS_OK;
        }
    }
    return fail(err, STATUS_UNSUPPORTED, "engine", "this host has no engine %.40s: %.400s", name,
                manager_opencl_absence(manager) ?: "see the list of its devices");
}
