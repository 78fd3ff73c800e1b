/* render/manager/job_report.h: how a job is going, or how it went. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "render/error.h"

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_CANCELLED, JOB_FAILED };
extern const char *const job_state_names[];

struct job_timing { /* milliseconds */
    double queue;
    double compile;  /* waiting for a device's program */
    double compute;  /* from the first work to the last pixel in host memory, less `compile` and
                      * the pool's pauses to encode */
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
    bool reused; /* it coloured kept samples, which that engine made */

    struct job_timing timing;
    double service_ms;   /* that the manager's threads have spent on it, summed */
    size_t memory_bytes; /* that it has reserved */
    /* Once done. The checksum is XXH3-64 of the rows as the engines gave them. */
    uint64_t iterations_total, checksum;
};
