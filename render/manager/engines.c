#include "render/manager/engines.h"

#include <assert.h>

#include "render/util.h"

enum {
    FIRST_RETRY_MS = 1000,
    MAX_RETRY_DOUBLINGS = 8,
    DEVICE_TASKS = 8, /* of each class */
    /* Of each class, outside the budget, so that jobs finish and free memory even when it is full.
     */
    FREE_POOL_TASKS = 4,
    POOL_TASK_BYTES = 2 << 20,
};

void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

enum status engines_init(struct engines *engines, enum isa isa, struct engine *const *list,
                         size_t count, struct error *err)
{
    *engines = (struct engines){.lock = PTHREAD_MUTEX_INITIALIZER, .count = count, .isa = isa};
    for (size_t i = 0; i < count; i++) {
        engines->states[i].engine = list[i];
        monotonic_cond_init(&engines->states[i].wake);
    }
    engines->model = model_create(list, count);
    return engines->model ? STATUS_OK : fail_memory(err);
}

void engines_destroy(struct engines *engines)
{
    assert(engines->pool_memory.bytes == 0);
    model_destroy(engines->model);
    for (struct engine_state *at = engines->states; at < engines->states + engines->count; at++) {
        at->engine->ops->destroy(at->engine);
        pthread_cond_destroy(&at->wake);
    }
}

void engines_wake_one(struct engines *engines, size_t engine)
{
    pthread_cond_signal(&engines->states[engine].wake);
}

void engines_wake_all(struct engines *engines)
{
    for (size_t i = 0; i < engines->count; i++)
        pthread_cond_broadcast(&engines->states[i].wake);
}

bool engines_have_room(const struct engines *engines, size_t engine, enum job_class job_class)
{
    unsigned tasks = engines->states[engine].tasks[job_class];
    return engine == POOL ? tasks < FREE_POOL_TASKS || engines->pool_may_grow
                          : tasks < DEVICE_TASKS * TASK_PARTS;
}

/* It reserves one task ahead, so that asking for room needs no call to the budget. */
static void reserve_pool_tasks(struct engines *engines)
{
    size_t wanted = 0;
    for (int job_class = 0; job_class < CLASS_COUNT; job_class++)
        wanted +=
            MAX(engines->states[POOL].tasks[job_class] + 1, FREE_POOL_TASKS) - FREE_POOL_TASKS;
    struct error err;
    engines->pool_may_grow = reservation_set(&engines->pool_memory, wanted * POOL_TASK_BYTES,
                                             "a task", &err) == STATUS_OK;
}

void engines_count_tasks(struct engines *engines, size_t engine, enum job_class job_class,
                         int change)
{
    unsigned *tasks = &engines->states[engine].tasks[job_class];
    assert((int)*tasks + change >= 0);
    *tasks += change;
    if (engine == POOL)
        reserve_pool_tasks(engines);
}

enum status engines_ask_ready(struct engines *engines, size_t engine, const struct plan *plan,
                              enum output output, struct error *err)
{
    struct engine *asked = engines->states[engine].engine;
    if (!asked->ops->ready)
        return STATUS_OK;
    pthread_mutex_unlock(&engines->lock);
    enum status status = asked->ops->ready(asked, plan, output, err);
    pthread_mutex_lock(&engines->lock);
    engines_note_error(engines, engine, status);
    return status;
}

void engines_note_error(struct engines *engines, size_t engine, enum status status)
{
    struct engine_state *state = &engines->states[engine];
    if (status != STATUS_FAILED || engines_set_aside(engines, engine))
        return; /* several jobs see one outage */
    state->retry_ms = now_ms() + (FIRST_RETRY_MS << MIN(state->failures, MAX_RETRY_DOUBLINGS));
    state->failures++;
}

void engines_note_success(struct engines *engines, size_t engine)
{
    engines->states[engine].failures = 0;
}

bool engines_set_aside(const struct engines *engines, size_t engine)
{
    return engines->states[engine].retry_ms > now_ms();
}
