/* render/manager/manager.h: the queue of jobs, and the threads that run them on the engines.
 * Every function may be called from any thread, and only job_wait(), manager_run_alone() and
 * manager_destroy() wait. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "render/encoder/encoder.h"
#include "render/engine.h"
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

/* Engine 0 is the pool, and the devices follow, the best first. NULL past the last. */
struct engine *manager_engine(const struct manager *manager, size_t index);

/* Why there is no OpenCL device, or NULL if there is one. */
const char *manager_opencl_absence(const struct manager *manager);

struct model *manager_model(const struct manager *manager);

struct manager_state {
    unsigned queued, running;
    double thread_start_ms;      /* what starting the pool took */
    bool set_aside[MAX_ENGINES]; /* it failed lately, so `auto` avoids it for now */
};
struct manager_state manager_state(struct manager *manager);

/* Calls work() on this thread while no job runs, taking its turn as an exclusive job would. */
void manager_run_alone(struct manager *manager, void (*work)(void *context), void *context);

/* Finds the engine that `name` means: single, cpu, opencl, opencl:N or gpu. For auto and all it
 * gives the pool. STATUS_INVALID: no such name. STATUS_UNSUPPORTED: this host has no such device.
 */
MUST_USE enum status manager_find_engine(const struct manager *manager, const char *name,
                                         size_t *index, struct error *err);

enum priority {
    PRIORITY_MEMBER, /* holds the token, or needs none */
    PRIORITY_GUEST,
};

/* Nothing is borrowed past job_submit(), but `context`. */
struct job_params {
    struct plan *plan;
    const char *engine;            /* as in a request; NULL: auto */
    unsigned threads;              /* of the pool; 0: all */
    const struct encoder *encoder; /* NULL: the first of the table */
    enum compression compression;
    const char *text; /* for an encoder that saves the request, or NULL */

    enum priority priority;
    uint64_t client; /* of a guest, such as a hash of its address: clients get equal time */

    bool stream;          /* render only a little ahead of job_read(), so memory stays bounded */
    bool urgent;          /* a tile: it overtakes other work */
    bool exclusive;       /* a benchmark: once it starts, nothing else runs until it ends */
    double time_limit_ms; /* from submission, less what a stream waits for its reader; 0: none */

    /* Called when the job ends and, for a stream, when its first pixels are begun and whenever a
     * chunk is ready. It comes on a manager's thread with the manager locked, so it only signals:
     * no manager or job function. It is never called once job_release() has returned. May be NULL.
     */
    void (*notify)(void *context);
    void *context;
};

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

/* Waits until the job has ended or, for a stream, until job_read() has an answer. Returns false if
 * timeout_ms passed first. */
bool job_wait(struct job *job, double timeout_ms);

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_CANCELLED, JOB_FAILED };
extern const char *const job_state_names[];

struct job_timing { /* milliseconds */
    double queue;
    double compile;  /* waiting for a device's program */
    double compute;  /* from the first work to the last pixel in host memory, less `compile` */
    double transfer; /* the part of `compute` that a device spent on copies */
    double encode;   /* summed over threads */
    double total;
};

struct job_report {
    enum job_state state;
    double progress;    /* 0 to 1 */
    struct error error; /* of a job that was cancelled or failed */

    /* Empty until chosen, which is before the first chunk. */
    char engine[16]; /* single, cpu, opencl:N or all */
    char device[256];
    unsigned threads;
    char reason[256];

    struct job_timing timing;
    /* Once done. The checksum is XXH3-64 of the pixels, or of the counts. */
    uint64_t iterations_total, checksum;
};

void job_report(struct job *job, struct job_report *out);

/* Makes a guest's job a member's. */
void job_promote(struct job *job);

/* Ends the job at once, unless it has ended. Its threads leave it within a slice. `why` becomes its
 * error: with STATUS_CANCELLED it was cancelled, and with any other status it failed. */
void job_cancel(struct job *job, const struct error *why);

/* Cancels the job if need be, and gives it up. Releasing NULL does nothing. */
void job_release(struct job *job);
