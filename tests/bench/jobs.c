#include "tests/bench/jobs.h"

#include <math.h>

#include "tests/support/harness.h"

struct manager *pool_manager(void)
{
    struct manager *manager = NULL;
    struct error err;
    if (manager_create(&(struct manager_options){.without_opencl = true}, &manager, &err))
        fail_msg("%s", err.detail);
    return manager;
}

void run_timed_job(void *timed_job)
{
    struct timed_job *timed = timed_job;
    struct job_params params = timed->params;
    params.plan = must_plan(&timed->view);
    struct job *job = NULL;
    struct error err;
    if (job_submit(timed->manager, &params, &job, &err))
        fail_msg("%s", err.detail);
    job_wait(job, INFINITY);
    timed->output_bytes = 0;
    struct chunk chunk = {0};
    do {
        chunk_free(&chunk);
        if (job_read(job, &chunk, &err))
            fail_msg("%s", err.detail);
        timed->output_bytes += chunk.size;
    } while (chunk.data);
    job_report(job, &timed->report);
    timed->best_compute_ms = fmin(timed->best_compute_ms ?: INFINITY, timed->report.timing.compute);
    job_release(job);
    plan_release(params.plan);
}
