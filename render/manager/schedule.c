/* Which job a free worker serves next.
 *
 * Urgent jobs go before the others. Within either class, jobs that have had little service go
 * before those that have had much, and among equals the oldest goes first: so quick jobs finish in
 * order, and none waits behind a long one. One turn in FAIR_TURN goes to whichever job has waited
 * longest, so nothing starves. */
#include <math.h>
#include <unistd.h>

#include "render/manager/internal.h"

enum { FAIR_TURN = 16, RANKS_PER_CLASS = 16, QUICK_MS = 32 };
enum { SHARED_TURN_MS = 100 }; /* for other work, between two turns of having the engines alone */

static bool has_piece_for(const struct job *job, size_t engine)
{
    if (job->share[engine] == 0)
        return false;
    bool may_start = station_may_start(job, engine);
    return bands_waiting_piece(job, engine, may_start) || (may_start && bands_can_open(job));
}

enum work_kind work_available(const struct job *job, size_t engine)
{
    if (job->phase != PHASE_RENDER) {
        if (job->phase == PHASE_ENDED || engine != POOL || job->workers)
            return WORK_NONE;
        return job->phase == PHASE_BUILD ? WORK_BUILD : WORK_SETUP;
    }
    if (engine != POOL)
        return has_piece_for(job, engine) ? WORK_PIECE : WORK_NONE;
    if (job->pool_workers >= job->threads)
        return WORK_NONE;
    if (bands_can_retire(job))
        return WORK_RETIRE;
    /* Encoding waits where it can, so that it stays out of the time to compute. */
    bool piece = has_piece_for(job, POOL);
    if ((!piece || job->params.stream) && bands_unencoded(job))
        return WORK_ENCODE;
    return piece ? WORK_PIECE : WORK_NONE;
}

static int rank(const struct job *job)
{
    int heaviness = job->service_ms < QUICK_MS ? 0 : 1 + ilogb(job->service_ms / QUICK_MS) / 2;
    return (job->params.urgent ? 0 : RANKS_PER_CLASS) + MIN(heaviness, RANKS_PER_CLASS - 1);
}

static bool end_if_late(struct job *job, double now)
{
    double limit = job->params.time_limit_ms;
    if (limit == 0 || job->stalled_since_ms || now - job->submitted_ms - job->stalled_ms < limit)
        return false;
    struct error err;
    fail(&err, STATUS_TIMEOUT, NULL,
         "the render passed the time limit of %.0f ms: lower the size, samples or iterations",
         limit);
    job_end(job, &err);
    return true;
}

static bool needs_engines_alone(const struct job *job)
{
    return job->params.exclusive && job->phase != PHASE_BUILD;
}

/* When the job may next be served. */
static double due_ms(const struct job *job)
{
    const struct manager *manager = job->manager;
    if (needs_engines_alone(job) && manager->exclusive != job && manager->job_count > 1)
        return MAX(job->wake_ms, manager->shared_until_ms);
    return job->wake_ms;
}

static bool can_serve(struct job *job, size_t engine, double now, double *wake_ms)
{
    if (end_if_late(job, now) || work_available(job, engine) == WORK_NONE)
        return false;
    if (due_ms(job) <= now)
        return true;
    *wake_ms = MIN(*wake_ms, due_ms(job));
    return false;
}

static struct job *best_job(struct manager *manager, size_t engine, double *wake_ms)
{
    double now = now_ms();
    bool fair = ++manager->stations[engine].turn % FAIR_TURN == 0;
    struct job *best = NULL;
    double best_order = INFINITY;
    for (struct job *job = TAILQ_FIRST(&manager->jobs), *next; job && best_order > 0; job = next) {
        next = TAILQ_NEXT(job, link);
        double order = fair ? job->served_ms : rank(job);
        if (can_serve(job, engine, now, wake_ms) && order < best_order) {
            best = job;
            best_order = order;
        }
    }
    return best;
}

struct job *schedule_next(struct manager *manager, size_t engine, double *wake_ms)
{
    *wake_ms = INFINITY;
    if (manager->paused)
        return NULL;
    if (!manager->exclusive) {
        struct job *best = best_job(manager, engine, wake_ms);
        if (!best || !needs_engines_alone(best))
            return best;
        manager->exclusive = best;
    }
    struct job *job = manager->exclusive;
    bool others_have_left = manager->workers == job->workers;
    return others_have_left && can_serve(job, engine, now_ms(), wake_ms) ? job : NULL;
}

void schedule_wake(struct job *job)
{
    struct manager *manager = job->manager;
    for (size_t i = 0; i < manager->count; i++)
        if (work_available(job, i) != WORK_NONE)
            pthread_cond_signal(&manager->stations[i].wake);
}

void schedule_wake_all(struct manager *manager)
{
    for (size_t i = 0; i < manager->count; i++)
        pthread_cond_broadcast(&manager->stations[i].wake);
}

void schedule_share_again(struct manager *manager)
{
    manager->exclusive = NULL;
    manager->paused = false;
    manager->shared_until_ms = now_ms() + SHARED_TURN_MS;
    schedule_wake_all(manager);
}

static void nap(struct manager *manager)
{
    pthread_mutex_unlock(&manager->lock);
    usleep(POLL_MS * 1000);
    pthread_mutex_lock(&manager->lock);
}

void manager_run_alone(struct manager *manager, void (*work)(void *context), void *context)
{
    pthread_mutex_lock(&manager->lock);
    while (manager->paused || manager->exclusive ||
           (manager->job_count > 0 && now_ms() < manager->shared_until_ms))
        nap(manager);
    manager->paused = true;
    while (manager->workers > 0)
        nap(manager);
    pthread_mutex_unlock(&manager->lock);
    work(context);
    pthread_mutex_lock(&manager->lock);
    schedule_share_again(manager);
    pthread_mutex_unlock(&manager->lock);
}
