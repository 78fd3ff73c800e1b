/* render/manager/queue.h: the jobs, and which of them a free worker serves next.
 *
 * Members go before guests, and guests before background work. Among guests, the client that has
 * had least service goes first. Then urgent jobs go before the others, jobs that have had little
 * service before those that have had much, and among equals the oldest: so quick jobs finish in
 * order, and none waits behind a long one. One turn in sixteen goes to whichever job has waited
 * longest, so nothing starves. */
#pragma once
#include "render/manager/job.h"

TAILQ_HEAD(job_list, job);

struct queue {
    struct engines *engines;
    struct job_list jobs;  /* unfinished, oldest first */
    struct job_list ended; /* their work is still to be freed */
    unsigned count, limit; /* of unfinished jobs; 0: no limit */
    double compute_ms;     /* of the jobs that have ended */

    unsigned workers; /* at work now */
    unsigned turns[MAX_ENGINES];
    double yield_until_ms[MAX_ENGINES]; /* till then the engine leaves its cores to members */

    LIST_HEAD(, client) clients;
    double client_service_ms; /* the most of any that was served in its turn */

    struct job *exclusive;  /* it has the engines to itself */
    bool paused;            /* queue_run_alone() has them */
    double shared_until_ms; /* the others' turn, before the next exclusive job */
};

void queue_init(struct queue *queue, struct engines *engines, unsigned limit);

/* As manager_check_room(). */
MUST_USE enum status queue_check_room(const struct queue *queue, enum priority priority,
                                      uint64_t client, struct error *err);
MUST_USE enum status queue_add(struct queue *queue, struct job *job, struct error *err);

/* As job_promote() and job_cancel(). `why` is NULL for a job that is done. */
void queue_promote(struct job *job);
void queue_end(struct job *job, const struct error *why);

/* Cancels the job if need be. Returns whether the caller must destroy it. */
bool queue_release(struct job *job);

/* Does one thing that a worker of this engine can do, and drops the lock meanwhile. If there is
 * nothing, it returns false and says when to look again. */
bool queue_work(struct queue *queue, size_t engine, double *wake_ms);

/* As manager_run_alone(). Drops the lock meanwhile. */
void queue_run_alone(struct queue *queue, void (*work)(void *context), void *context);
