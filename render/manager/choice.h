/* render/manager/choice.h: which engines a job runs on, and why. */
#pragma once
#include "render/manager/engines.h"
#include "render/manager/job_params.h"
#include "render/manager/job_report.h"

enum sharing {
    SHARING_FORCED, /* one engine, whose failure is the job's */
    SHARING_AUTO,   /* one engine, or the pool if that fails */
    SHARING_ALL,
};

struct job_choice {
    struct engines *engines;
    const struct plan *plan;
    enum output output;

    enum sharing sharing;
    bool single; /* it asked for one thread by that name */
    bool one_of_many;
    unsigned threads;          /* of the pool that may work on it at once */
    double share[MAX_ENGINES]; /* of the work that each engine should do; 0 keeps it away */
    char reason[256];

    struct workload workload;
    double predicted_ms;
    size_t awaited;    /* a faster device that was still building its program, or POOL */
    double awaited_ms; /* predicted for the whole job there */
    bool moved;        /* from one engine to another, so its time says little of either */
};

/* Without the lock. As manager_find_engine(); `absence` is why a device is missing, or NULL. */
MUST_USE enum status choice_find_engine(const struct engines *engines, const char *name,
                                        const char *absence, size_t *index, struct error *err);

/* Without the lock. `named` is what choice_find_engine() made of the job's engine. */
void choice_init(struct job_choice *choice, struct engines *engines,
                 const struct job_params *params, size_t named, size_t row_bytes);

/* Before the choice is made: the plan has given way to the settled one. */
void choice_set_plan(struct job_choice *choice, const struct plan *plan);

bool choice_uses_device(const struct job_choice *choice);

/* STATUS_WAIT until the devices that the job names have their programs. Drops the lock meanwhile.
 */
MUST_USE enum status choice_await_programs(struct job_choice *choice, struct error *err);

/* Picks the engine, or divides the work among all. `steps` is the probe's estimate, and queue_ms
 * the work that each engine must do first. Drops the lock meanwhile. */
void choice_make(struct job_choice *choice, double steps, const double *queue_ms);

/* In place of choice_make(), for a job that only colours kept samples. */
void choice_reuse(struct job_choice *choice);

/* The job's time in a full batch of its like on this device, over its time alone there. */
double choice_batched_share(const struct job_choice *choice, size_t engine, double steps);

/* Moves the job to the awaited device, if its program is now built and enough work is left, and
 * says whether it did. worked_ms is summed over workers. May drop the lock meanwhile. */
bool choice_hand_over(struct job_choice *choice, double share_left, double worked_ms);

/* A device gave this error. Returns whether the job can go on without it. */
bool choice_fail_over(struct job_choice *choice, size_t engine, const struct error *err);

/* The most pixels that a worker of this engine should take, of those that are `unstarted`.
 * Rendering runs at most `window` pixels ahead. */
uint64_t choice_piece_pixels(const struct job_choice *choice, size_t engine, uint64_t unstarted,
                             uint64_t window);
/* Of the largest task among the job's devices, or 0. */
uint64_t choice_task_pixels(const struct job_choice *choice);

/* Tells the model what a finished job cost. busy_ms is its wall time with some worker on a piece,
 * or 0 if other jobs took some of its workers. */
void choice_learn(const struct job_choice *choice, double busy_ms, double worked_ms,
                  double transfer_ms);

/* Fills in the engine, the device, the threads and the reason. */
void choice_describe(const struct job_choice *choice, struct job_report *report);
