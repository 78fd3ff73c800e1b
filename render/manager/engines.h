/* render/manager/engines.h: the engines as jobs share them: their tasks, and their failures.
 *
 * One lock guards all that the manager holds. Every function of this folder, but those of manager.h
 * and model.h, is called with it held unless it says otherwise. */
#pragma once
#include <pthread.h>

#include "kernels/isa.h"
#include "render/manager/model.h"
#include "render/memory.h"

enum { POOL = 0 }; /* its index among the engines */

/* Each class has room of its own for tasks, so that none waits for those of a later one. */
enum job_class { CLASS_URGENT, CLASS_ORDINARY, CLASS_GUEST, CLASS_BACKGROUND, CLASS_COUNT };

struct engine_state {
    struct engine *engine;
    pthread_cond_t wake;         /* its idle workers wait on this */
    unsigned tasks[CLASS_COUNT]; /* started and unfinished */
    unsigned failures;           /* in a row */
    double retry_ms;             /* it is set aside until then */
};

struct engines {
    pthread_mutex_t lock;
    struct engine_state states[MAX_ENGINES];
    size_t count;
    enum isa isa;
    struct model *model;

    struct reservation pool_memory; /* for its tasks */
    bool pool_may_grow;             /* that covers one more */
};

/* Without the lock. It owns the listed engines, the pool first, even if memory runs out. */
MUST_USE enum status engines_init(struct engines *engines, enum isa isa, struct engine *const *list,
                                  size_t count, struct error *err);
void engines_destroy(struct engines *engines);

/* Makes a condition whose waits take a deadline_at(). */
void monotonic_cond_init(pthread_cond_t *cond);

void engines_wake_one(struct engines *engines, size_t engine);
void engines_wake_all(struct engines *engines);

/* A device's tasks are counted in these parts of its largest, so that many tiles fit. */
enum { TASK_PARTS = 32 };

/* A task that is overtaken keeps its memory. So a device has only a few under way, and the pool as
 * many as the memory budget covers. Compressing a strip is one of the pool's tasks. */
bool engines_have_room(const struct engines *engines, size_t engine, enum job_class job_class);
void engines_count_tasks(struct engines *engines, size_t engine, enum job_class job_class,
                         int change);

/* The engine's ready(). Drops the lock meanwhile. */
MUST_USE enum status engines_ask_ready(struct engines *engines, size_t engine,
                                       const struct plan *plan, enum output output,
                                       struct error *err);

/* Takes what a device answered. Only STATUS_FAILED sets it aside: any other error means that it
 * cannot do this one job. */
void engines_note_error(struct engines *engines, size_t engine, enum status status);
void engines_note_success(struct engines *engines, size_t engine);
bool engines_set_aside(const struct engines *engines, size_t engine);
