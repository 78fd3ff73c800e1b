/* tests/bench/jobs.h: a whole job as a rival in a race. */
#pragma once
#include "render/manager/manager.h"

struct timed_job {
    struct manager *manager;
    struct view view;
    struct job_params params; /* all but the plan */
    struct job_report report; /* of the last run */
    double best_compute_ms;   /* start it at 0 */
    size_t output_bytes;
};

/* A manager with the pool alone. */
struct manager *pool_manager(void);

/* Plans, submits and reads a struct timed_job. */
void run_timed_job(void *timed_job);
