/* server/jobs/jobs.h: jobs, which are runs that outlive their request and the process.
 *
 * A thread of their own is their watcher. It starts a few at a time, oldest first, notes how far
 * they have got, and stores how they end. These functions wait for the disk. */
#pragma once
#include "server/jobs/results.h"
#include "server/runs/work.h"

struct jobs;

/* Sets the service's jobs and scratch_dir, and goes on with the jobs that its history has
 * unfinished. find_kind() gives NULL for a name that it does not know. */
MUST_USE enum status jobs_open(struct service *service, const char *data_dir,
                               const struct run_kind *(*find_kind)(const char *name),
                               struct error *err);

/* Leaves the jobs for the next server on this folder. The service's runs end before jobs_free().
 * Both do nothing to NULL. */
void jobs_interrupt(struct jobs *jobs);
void jobs_free(struct jobs *jobs);

/* Checks the parameters and stores the job, unless the same was stored under the same id before.
 * The caller frees *out, its record. STATUS_CONFLICT: another run has the id. */
MUST_USE enum status jobs_submit(struct jobs *jobs, const struct run_kind *kind, json_t *parameters,
                                 struct run_record **out, struct error *err);

/* After runs_cancel(): waits a few seconds at most, until the job's end is on the disk. False if
 * there was nothing to wait for. */
bool jobs_await_end(struct jobs *jobs, const char *id);

struct results *jobs_results(struct jobs *jobs);
