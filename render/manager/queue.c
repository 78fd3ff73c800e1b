#include "render/manager/queue.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "render/util.h"

enum {
    FAIR_TURN = 16,
    ORBIT_TURN = 4,
    QUICK_MS = 32,
    HEAD_START_MS = 8, /* of a guest that has been idle, which is enough for a few ordinary tiles */
    GATHER_MS = 12,    /* just over the longest poll */
    SHARED_TURN_MS = 100, /* for other work, between two turns of having the engines alone */
};

/* A guest that has unfinished jobs. */
struct client {
    LIST_ENTRY(client) link;
    uint64_t key;
    unsigned jobs;
    double service_ms;
};

void queue_init(struct queue *queue, struct engines *engines, unsigned limit)
{
    *queue = (struct queue){.engines = engines, .limit = limit};
    TAILQ_INIT(&queue->jobs);
    TAILQ_INIT(&queue->ended);
}

static struct client *find_client(const struct queue *queue, uint64_t key)
{
    struct client *client = LIST_FIRST(&queue->clients);
    while (client && client->key != key)
        client = LIST_NEXT(client, link);
    return client;
}

static enum status join_client(struct queue *queue, struct job *job, struct error *err)
{
    struct client *client = find_client(queue, job->params.client);
    if (!client) {
        if (!(client = calloc(1, sizeof *client)))
            return fail_memory(err);
        client->key = job->params.client;
        LIST_INSERT_HEAD(&queue->clients, client, link);
    }
    client->jobs++;
    job->entry.client = client;
    return STATUS_OK;
}

static void leave_client(struct job *job)
{
    struct client *client = job->entry.client;
    job->entry.client = NULL;
    if (client && --client->jobs == 0) {
        LIST_REMOVE(client, link);
        free(client);
    }
}

static bool is_full(const struct queue *queue)
{
    return queue->limit && queue->count >= queue->limit;
}

static enum status fail_full(const struct queue *queue, struct error *err)
{
    return fail(err, STATUS_BUSY, NULL, "the queue is full, with %u renders: try again shortly",
                queue->limit);
}

/* The guest with the most jobs gives one up to a member, or to a guest that would still have no
 * more than it. NULL if none must. */
static const struct client *client_to_displace(const struct queue *queue, enum priority priority,
                                               uint64_t key)
{
    const struct client *most = NULL, *client;
    LIST_FOREACH(client, &queue->clients, link)
    if (!most || client->jobs > most->jobs)
        most = client;
    if (!most || priority == PRIORITY_MEMBER)
        return most;
    client = find_client(queue, key);
    return priority == PRIORITY_GUEST && most->jobs >= (client ? client->jobs : 0) + 2 ? most
                                                                                       : NULL;
}

enum status queue_check_room(const struct queue *queue, enum priority priority, uint64_t client,
                             struct error *err)
{
    return !is_full(queue) || client_to_displace(queue, priority, client) ? STATUS_OK
                                                                          : fail_full(queue, err);
}

enum status queue_add(struct queue *queue, struct job *job, struct error *err)
{
    const struct job_params *params = &job->params;
    if (is_full(queue)) {
        fail_full(queue, err);
        const struct client *client = client_to_displace(queue, params->priority, params->client);
        if (!client)
            return err->status;
        struct job *newest = TAILQ_LAST(&queue->jobs, job_list);
        while (newest->entry.client != client)
            newest = TAILQ_PREV(newest, job_list, entry.link);
        queue_end(newest, err);
    }
    job->entry = (struct queue_entry){.queue = queue, .served_ms = job->times.submitted_ms};
    if (params->priority == PRIORITY_GUEST)
        TRY(join_client(queue, job, err));
    TAILQ_INSERT_TAIL(&queue->jobs, job, entry.link);
    queue->count++;
    return STATUS_OK;
}

void queue_promote(struct job *job)
{
    leave_client(job);
    job_set_priority(job, PRIORITY_MEMBER);
    engines_wake_all(job->engines);
}

/* Ends a turn of having the engines alone. */
static void share_again(struct queue *queue)
{
    queue->exclusive = NULL;
    queue->paused = false;
    queue->shared_until_ms = now_ms() + SHARED_TURN_MS;
    engines_wake_all(queue->engines);
}

void queue_end(struct job *job, const struct error *why)
{
    struct queue *queue = job->entry.queue;
    if (job->phase == PHASE_ENDED)
        return;
    leave_client(job);
    TAILQ_REMOVE(&queue->jobs, job, entry.link);
    TAILQ_INSERT_TAIL(&queue->ended, job, entry.link);
    queue->count--;
    job_end(job, why);
    queue->compute_ms += job->last_report.timing.compute;
    if (queue->exclusive == job)
        share_again(queue);
    else if (why && !job->workers)
        engines_wake_one(queue->engines, POOL); /* to free its work */
}

bool queue_release(struct job *job)
{
    static const struct error cancelled = {STATUS_CANCELLED, .detail = "the run was cancelled"};
    job_stop_notifying(job);
    queue_end(job, &cancelled);
    job->entry.released = true;
    return job->entry.reaped;
}

/* Frees the work of an ended job that no worker has, and says whether there was one. */
static bool reap(struct queue *queue)
{
    struct job *job = TAILQ_FIRST(&queue->ended);
    while (job && job->workers)
        job = TAILQ_NEXT(job, entry.link);
    if (!job)
        return false;
    TAILQ_REMOVE(&queue->ended, job, entry.link);
    job_free_work(job);
    job->entry.reaped = true;
    if (job->entry.released) {
        pthread_mutex_unlock(&queue->engines->lock);
        job_destroy(job);
        pthread_mutex_lock(&queue->engines->lock);
    }
    return true;
}

/* Time that a client did not use is not saved up, as in start-time fair queueing, but for a
 * head start. Guests are compared only with each other. */
static double client_service_ms(const struct job *job)
{
    const struct queue_entry *entry = &job->entry;
    return entry->client
               ? MAX(entry->client->service_ms, entry->queue->client_service_ms - HEAD_START_MS)
               : 0;
}

/* 0 for a quick job, and one more for each fourfold of service. */
static int heaviness(const struct job *job)
{
    double service_ms = job->entry.service_ms;
    return service_ms < QUICK_MS ? 0 : 1 + ilogb(service_ms / QUICK_MS) / 2;
}

static bool goes_before(const struct job *a, const struct job *b)
{
    if (job_class(a) != job_class(b))
        return job_class(a) < job_class(b);
    if (client_service_ms(a) != client_service_ms(b))
        return client_service_ms(a) < client_service_ms(b);
    return heaviness(a) < heaviness(b);
}

static bool has_waited_longer(const struct job *a, const struct job *b)
{
    return a->entry.served_ms < b->entry.served_ms;
}

static bool end_if_late(struct job *job, double now)
{
    if (!job_is_late(job, now))
        return false;
    struct error err;
    fail(&err, STATUS_TIMEOUT, NULL,
         "the render passed the time limit of %.0f ms: lower the size, samples or iterations",
         job->params.time_limit_ms);
    queue_end(job, &err);
    return true;
}

static bool needs_engines_alone(const struct job *job)
{
    return job->params.exclusive && job->phase != PHASE_BUILD;
}

static bool can_serve(const struct job *job, size_t engine, double now, double *wake_ms)
{
    const struct queue *queue = job->entry.queue;
    if (!job_has_work(job, engine))
        return false;
    double due_ms = job->entry.wake_ms;
    if (job->params.priority != PRIORITY_MEMBER)
        due_ms = MAX(due_ms, queue->yield_until_ms[engine]);
    if (needs_engines_alone(job) && queue->exclusive != job && queue->count > 1)
        due_ms = MAX(due_ms, queue->shared_until_ms);
    if (due_ms > now)
        *wake_ms = MIN(*wake_ms, due_ms);
    return due_ms <= now;
}

static struct job *best_job(struct queue *queue, size_t engine, double *wake_ms)
{
    double now = now_ms();
    bool fair = ++queue->turns[engine] % FAIR_TURN == 0;
    struct job *best = NULL;
    for (struct job *job = TAILQ_FIRST(&queue->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, entry.link);
        if (end_if_late(job, now) ||
            (best && !(fair ? has_waited_longer : goes_before)(job, best)) ||
            !can_serve(job, engine, now, wake_ms))
            continue;
        best = job;
        if (!fair && job_class(job) == CLASS_URGENT && heaviness(job) == 0)
            break; /* none could go before it */
    }
    return best;
}

/* A reference orbit can keep a thread for minutes, and a device is idle until the pool has set up
 * its next job or emptied its bands. So that work takes most of the orbit's turns. */
static struct job *feed_devices_first(struct queue *queue, struct job *best, double *wake_ms)
{
    if (!best->prepares_long || queue->turns[POOL] % ORBIT_TURN == 0)
        return best;
    double now = now_ms();
    struct job *job;
    TAILQ_FOREACH (job, &queue->jobs, entry.link)
        if (job_feeds_a_device(job) && !job->params.exclusive && can_serve(job, POOL, now, wake_ms))
            return job;
    return best;
}

static struct job *next_job(struct queue *queue, size_t engine, double *wake_ms)
{
    if (queue->paused)
        return NULL;
    if (!queue->exclusive) {
        struct job *best = best_job(queue, engine, wake_ms);
        if (!best || !needs_engines_alone(best))
            return best ? feed_devices_first(queue, best, wake_ms) : NULL;
        queue->exclusive = best;
    }
    struct job *job = queue->exclusive;
    double now = now_ms();
    bool others_have_left = queue->workers == job->workers;
    return others_have_left && !end_if_late(job, now) && can_serve(job, engine, now, wake_ms)
               ? job
               : NULL;
}

/* A batch's time is charged to whichever job advances it, so it holds the tiles of one client. */
static bool could_share_batch(const struct job *job, const struct job *other, size_t engine)
{
    return job_may_join_batch(job, engine) && job_may_join_batch(other, engine) &&
           job_class(job) == job_class(other) && job->entry.client == other->entry.client;
}

/* The predicted work that each engine must do before this job's. */
static void add_up_queues(const struct queue *queue, const struct job *job, double *queue_ms)
{
    for (size_t i = 0; i < queue->engines->count; i++) {
        double batched =
            job_may_join_batch(job, i) ? choice_batched_share(&job->choice, i, job->steps) : 1;
        const struct job *other;
        TAILQ_FOREACH (other, &queue->jobs, entry.link)
            if (other->choice.share[i] > 0 && job_class(other) <= job_class(job))
                queue_ms[i] +=
                    job_remaining_ms(other) * (could_share_batch(job, other, i) ? batched : 1);
    }
}

/* Whether a tile should wait a moment for others, which the pool is still setting up. */
static bool batch_is_filling(const struct queue *queue, struct job *tile, size_t engine)
{
    double now = now_ms(), room = queue->engines->states[engine].engine->task_samples;
    tile->entry.gather_until_ms = tile->entry.gather_until_ms ?: now + GATHER_MS;
    bool coming = false, overdue = false;
    const struct job *job;
    TAILQ_FOREACH (job, &queue->jobs, entry.link) {
        if (!could_share_batch(tile, job, engine))
            continue;
        coming |= job->phase < PHASE_RENDER && !job->prepares_long;
        if (job_awaits_batch(job, engine)) {
            room -= job->choice.workload.samples;
            overdue |= job->entry.gather_until_ms && job->entry.gather_until_ms <= now;
        }
    }
    return coming && !overdue && room >= tile->choice.workload.samples;
}

static void join_batch(struct job *job, struct job *first, size_t engine)
{
    struct error err;
    job->entry.wake_ms = 0;
    if (job_join_batch(job, first, engine, &err) != STATUS_OK)
        queue_end(job, &err);
}

/* Starts the tile, and as many more as one task of the device would hold. */
static void start_batch(struct queue *queue, struct job *tile, size_t engine)
{
    double room =
        queue->engines->states[engine].engine->task_samples - tile->choice.workload.samples;
    join_batch(tile, NULL, engine);
    for (struct job *job = TAILQ_FIRST(&queue->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, entry.link);
        if (job != tile && could_share_batch(tile, job, engine) && job_awaits_batch(job, engine) &&
            job->choice.workload.samples <= room) {
            room -= job->choice.workload.samples;
            join_batch(job, tile, engine);
        }
    }
}

/* A device such as PoCL runs on the pool's cores, where the order within one engine cannot help. */
static bool slows_a_member(const struct queue *queue, size_t engine)
{
    const struct engines *engines = queue->engines;
    const struct job *job;
    for (size_t other = 0; other < engines->count; other++)
        if (other != engine &&
            engines_share_cores(engines->states[engine].engine, engines->states[other].engine))
            TAILQ_FOREACH (job, &queue->jobs, entry.link)
                if (job->params.priority == PRIORITY_MEMBER && job->tasks[other])
                    return true;
    return false;
}

static void charge(struct job *job, size_t engine, double spent_ms)
{
    struct queue *queue = job->entry.queue;
    job->entry.service_ms += spent_ms;
    if (job->entry.client)
        job->entry.client->service_ms += spent_ms;
    if (job->params.priority != PRIORITY_MEMBER && slows_a_member(queue, engine))
        queue->yield_until_ms[engine] = now_ms() + MIN(spent_ms, 10 * POLL_MS) * (FAIR_TURN - 1);
}

/* Longer as the job ages, or a crowd of tiles that wait for one build would keep a core busy. */
static double poll_ms(const struct job *job)
{
    return MIN(POLL_MS + (now_ms() - job->times.submitted_ms) / 32, 10 * POLL_MS);
}

/* While a guest keeps every core busy, a thread that has an answer to send would wait out the
 * kernel's own slice, of milliseconds. */
static void yield_core(struct queue *queue)
{
    pthread_mutex_unlock(&queue->engines->lock);
    sched_yield();
    pthread_mutex_lock(&queue->engines->lock);
}

static void serve(struct queue *queue, struct job *job, size_t engine)
{
    struct queue_entry *entry = &job->entry;
    double start = entry->served_ms = now_ms();
    if (entry->client) {
        entry->client->service_ms = client_service_ms(job);
        if (queue->turns[engine] % FAIR_TURN != 0)
            queue->client_service_ms = MAX(queue->client_service_ms, entry->client->service_ms);
    }
    bool alone = queue->count == 1 || queue->exclusive;
    if (!alone)
        engines_wake_one(queue->engines, engine); /* for the others */
    double queue_ms[MAX_ENGINES] = {0};
    if (job->phase == PHASE_CHOOSE && !job->params.exclusive)
        add_up_queues(queue, job, queue_ms);

    queue->workers++;
    struct error err;
    enum status status = job_work(job, engine, alone, queue_ms, &err);
    queue->workers--;

    double spent_ms = now_ms() - start;
    bool yields = engine == POOL && entry->client && spent_ms * 1e3 >= GUEST_SLICE_US;
    charge(job, engine, spent_ms);
    if (status == STATUS_WAIT)
        entry->wake_ms = now_ms() + poll_ms(job);
    else if (status != STATUS_AGAIN)
        queue_end(job, status == STATUS_OK ? NULL : &err);
    if (queue->exclusive && queue->exclusive != job)
        engines_wake_all(queue->engines); /* it waits for this worker to leave */
    if (yields)
        yield_core(queue);
}

bool queue_work(struct queue *queue, size_t engine, double *wake_ms)
{
    *wake_ms = INFINITY;
    if (reap(queue))
        return true;
    struct job *job = next_job(queue, engine, wake_ms);
    if (job && job_awaits_batch(job, engine)) {
        if (batch_is_filling(queue, job, engine)) {
            job->entry.wake_ms = now_ms() + POLL_MS;
            return true;
        }
        start_batch(queue, job, engine);
    }
    if (job && job_has_work(job, engine))
        serve(queue, job, engine);
    return job || reap(queue); /* one may have run out of time just now */
}

static void nap(struct queue *queue)
{
    pthread_mutex_unlock(&queue->engines->lock);
    usleep(POLL_MS * 1000);
    pthread_mutex_lock(&queue->engines->lock);
}

void queue_run_alone(struct queue *queue, void (*work)(void *context), void *context)
{
    while (queue->paused || queue->exclusive ||
           (queue->count > 0 && now_ms() < queue->shared_until_ms))
        nap(queue);
    queue->paused = true;
    while (queue->workers > 0)
        nap(queue);
    pthread_mutex_unlock(&queue->engines->lock);
    work(context);
    pthread_mutex_lock(&queue->engines->lock);
    share_again(queue);
}
