/* render/manager/manager.h: the queue of jobs, and the threads that run them on the engines.
 * Every function may be called from any thread, and only job_wait(), manager_run_alone() and
 * manager_destroy() wait. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "render/engine.h"
#include "render/manager/job_params.h"
#include "render/manager/job_report.h"
#include "render/manager/model.h"

struct manager;
struct job;

struct manager_options {
    unsigned threads;      /* 0: every core that the process may use */
    unsigned queue_limit;  /* unfinished jobs; 0: no limit */
    bool without_opencl;   /* leave the drivers unloaded */
    bool without_vectors;  /* the pool runs the scalar kernels */
    const char *cache_dir; /* for built OpenCL programs, or NULL */
    /* Further engines, which the manager then owns. They count as OpenCL devices. */
    struct engine *const *extra_engines;
    size_t extra_engine_count;
};

MUST_USE enum status manager_create(const struct manager_options *options, struct manager **out,
                                    struct error *err);

/* Every job must have been released. */
void manager_destroy(struct manager *manager);

/* The same for a process that is about to end. If a device is building a program, this leaves the
 * manager and its threads running: see opencl_stop_building(). Leaving NULL does nothing. */
void manager_leave(struct manager *manager);

/* Engine 0 is the pool, and the devices follow, the best first. NULL past the last. */
struct engine *manager_engine(const struct manager *manager, size_t index);

/* Why there is no OpenCL device, or NULL if there is one. */
const char *manager_opencl_absence(const struct manager *manager);

struct model *manager_model(const struct manager *manager);

/* Of the host's hardware. */
uint64_t manager_fingerprint(const struct manager *manager);

struct manager_state {
    unsigned queued, running;
    double thread_start_ms;      /* what starting the pool took */
    double compute_ms;           /* of all jobs, those under way included; it never falls */
    bool set_aside[MAX_ENGINES]; /* it failed lately, so `auto` avoids it for now */
    bool failing[MAX_ENGINES];   /* it has rendered nothing since it failed */
};
struct manager_state manager_state(struct manager *manager);

/* Calls work() on this thread while no job runs, taking its turn as an exclusive job would. */
void manager_run_alone(struct manager *manager, void (*work)(void *context), void *context);

/* Finds the engine that `name` means: single, cpu, opencl, opencl:N or gpu. For auto and all it
 * gives the pool. STATUS_INVALID: no such name. STATUS_UNSUPPORTED: this host has no such device.
 */
MUST_USE enum status manager_find_engine(const struct manager *manager, const char *name,
                                         size_t *index, struct error *err);

/* Says whether the queue would take such a job now, far more cheaply than making its plan. A full
 * queue takes a member's job, or that of a guest with few, in place of the newest of the guest with
 * the most. That one fails with STATUS_BUSY. */
MUST_USE enum status manager_check_room(struct manager *manager, enum priority priority,
                                        uint64_t client, struct error *err);

/* The caller owns *out until job_release(). The job reserves all the memory that it needs to
 * finish, which unless it is a stream includes its whole output. STATUS_BUSY: the queue or the
 * memory is full. STATUS_TOO_LARGE: it could never fit. */
MUST_USE enum status job_submit(struct manager *manager, const struct job_params *params,
                                struct job **out, struct error *err);

/* Takes the next piece of the output, which is never empty.
 * STATUS_OK: *chunk is set, with data NULL at the end. STATUS_WAIT: none yet. Otherwise the job
 * failed, ran out of time or was cancelled, and err says which.
 *
 * The caller frees a chunk with chunk_free(). One of a stream is covered by the job's reservation,
 * so it must be freed before the next job_read(), job_wait() or job_release(), and the stream may
 * need that call to go on. Any other chunk carries its own reservation, and may outlive the job. */
MUST_USE enum status job_read(struct job *job, struct chunk *chunk, struct error *err);

/* For a resumable job: bytes that stand for all the chunks read so far, which the caller frees with
 * chunk_free(). They are empty if the job cannot be resumed from here. A later job, even in another
 * process, takes them with the same request. If they do not fit it, job_submit() gives
 * STATUS_CONFLICT. */
struct chunk job_checkpoint(struct job *job);

/* Waits until the job has ended or, for a stream, until job_read() has an answer. Returns false if
 * timeout_ms passed first. */
bool job_wait(struct job *job, double timeout_ms);

void job_report(struct job *job, struct job_report *out);

/* A new reference. Once the report names an engine, a provisional plan has been settled. */
struct plan *job_plan(struct job *job);

/* Makes a guest's job a member's. */
void job_promote(struct job *job);

/* Ends the job at once, unless it has ended. Its threads leave it within a slice. `why` becomes its
 * error: with STATUS_CANCELLED it was cancelled, and with any other status it failed. */
void job_cancel(struct job *job, const struct error *why);

/* Cancels the job if need be, and gives it up. Releasing NULL does nothing. */
void job_release(struct job *job);
