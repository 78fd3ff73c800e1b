/* render/manager/job.h: one job, from its submission to its last chunk.
 *
 * A worker takes a slice of the job's work under the lock, does it outside, and comes back. So
 * every choice is made anew within a few milliseconds.
 *
 * Each part of a job has one writer: `choice`, `bands` and `pieces` the files of those names,
 * `entry` queue.c, and the rest job.c. */
#pragma once
#include "render/crew.h"
#include "render/manager/choice.h"
#include "render/manager/kept.h"
#include "render/manager/pieces.h"

enum { POLL_MS = 1, GUEST_SLICE_US = 250 };

/* A job only moves forwards, and may skip some. */
enum phase {
    PHASE_BUILD,   /* until the devices that it names have their programs */
    PHASE_SETTLE,  /* a provisional plan gives way to the one that its probe finds */
    PHASE_PREPARE, /* the method's preparation, such as a reference orbit, and an estimate of the
                      work */
    PHASE_CHOOSE,
    PHASE_RENDER,
    PHASE_ENDED,
};

struct job_times {
    /* When each happened, or 0. */
    double submitted_ms, first_served_ms, started_ms, rendered_ms;
    double stalled_since_ms; /* a stream, waiting for its reader */
    double busy_since_ms;

    /* How long each has taken. */
    double compile_ms, probe_ms, transfer_ms, encode_ms, stalled_ms;
    double interrupted_ms; /* of the pool's rendering, by its encoding */
    double busy_ms;        /* wall time with some worker on a piece */
    double worked_ms;      /* the same, summed over workers */
};

struct queue_entry {
    TAILQ_ENTRY(job) link;
    struct queue *queue;
    struct client *client;  /* of an unfinished job of a guest's, or NULL */
    bool released, reaped;  /* it is freed when both are true */
    double served_ms;       /* when it last had a slice */
    double service_ms;      /* summed over workers */
    double wake_ms;         /* leave it alone until then */
    double gather_until_ms; /* a tile waits for others to join its batch until then; or 0 */
};

struct job {
    struct engines *engines;
    struct job_params params; /* without its strings */
    pthread_cond_t changed;

    enum phase phase;
    double prepared;     /* from 0 to 1 */
    bool prepares_long;  /* one slice was not enough */
    double steps;        /* the estimate */
    struct probe *probe; /* in PHASE_SETTLE */
    struct crew crew;    /* for its setup */
    bool led;            /* some worker is at that */
    unsigned helpers;    /* how many others could be of use to it */
    uint64_t iterations;
    bool contended; /* other jobs ran beside it */
    bool batched;   /* it shared their launches, so its time says nothing of its cost */
    unsigned workers, pool_workers, piece_workers; /* at it now */
    unsigned tasks[MAX_ENGINES];                   /* started and unfinished */
    struct job_times times;
    struct job_report last_report; /* once it has ended */

    struct kept_cache *cache;
    struct kept_key kept_key;
    struct kept_samples *samples; /* that it fills or, if `reused`, colours; or NULL */
    bool reused;

    struct job_choice choice;
    struct bands bands;
    struct pieces pieces;
    struct queue_entry entry;
};

/* Both without the lock. `named` is what choice_find_engine() made of the job's engine. */
MUST_USE enum status job_create(struct engines *engines, struct kept_cache *cache,
                                const struct job_params *params, size_t named, struct job **out,
                                struct error *err);
void job_destroy(struct job *job);

enum job_class job_class(const struct job *job);
void job_set_priority(struct job *job, enum priority priority);
void job_stop_notifying(struct job *job);

bool job_has_work(const struct job *job, size_t engine);
/* Whether its next work for the pool is of the short kind that a device may be waiting for. */
bool job_feeds_a_device(const struct job *job);

/* Whether it is a tile that can share this device's launches, and whether it is ready to. */
bool job_may_join_batch(const struct job *job, size_t engine);
bool job_awaits_batch(const struct job *job, size_t engine);
/* Starts its task, which the device will run together with all others that have been started.
 * `first` is the tile that began the batch, or NULL for that tile. */
MUST_USE enum status job_join_batch(struct job *job, struct job *first, size_t engine,
                                    struct error *err);

/* Does a slice of that work, and drops the lock meanwhile. In PHASE_CHOOSE, queue_ms is the work
 * that each engine must do first. STATUS_OK: the job is complete. STATUS_AGAIN: it is not.
 * STATUS_WAIT: it must wait for another thread. */
MUST_USE enum status job_work(struct job *job, size_t engine, bool alone, const double *queue_ms,
                              struct error *err);

/* The work that the job has left for its engines, as predicted. */
double job_remaining_ms(const struct job *job);
bool job_is_late(const struct job *job, double now);

/* err is NULL for a job that is done. */
void job_end(struct job *job, const struct error *err);
/* Frees what an ended job's work left, once no worker has it. Drops the lock meanwhile. */
void job_free_work(struct job *job);

/* As job_read(), job_wait() and job_report(). */
MUST_USE enum status job_take_chunk(struct job *job, struct chunk *chunk, struct error *err);
bool job_await_answer(struct job *job, double timeout_ms);
void job_describe(const struct job *job, struct job_report *out);
struct job_timing job_timing(const struct job *job);
