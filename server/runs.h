/* server/runs.h: the runs that have not ended. A run is a job with an id, and it leaves a record in
 * the history. Every function may be called from any thread, and none waits. */
#pragma once
#include "server/record.h"
#include "server/request/request.h"
#include "server/service.h"

struct run;

/* The service outlives it. NULL if memory ran out. */
struct runs *runs_create(const struct service *service);

/* Every run must have been finished. */
void runs_destroy(struct runs *runs);

/* Submits the job, under the request's id or a new one. Nothing is borrowed but job->context. The
 * caller owns *out until run_finish(). STATUS_CONFLICT: the id is taken. */
MUST_USE enum status run_start(struct runs *runs, enum run_kind kind, const struct request *request,
                               const struct job_params *job, struct run **out, struct error *err);

/* Plans a picture or a tile within limits (NULL: none), and starts it. notify is the job's. */
MUST_USE enum status run_picture(struct runs *runs, const struct request *request,
                                 const struct limits *limits, void (*notify)(void *context),
                                 void *context, struct run **out, struct error *err);

/* For job_wait(), job_read() and job_report(). The run releases it. */
struct job *run_job(const struct run *run);

const struct plan *run_plan(const struct run *run);
const struct encoder *run_encoder(const struct run *run);

/* Whether its job is done, was cancelled or failed. */
bool run_ended(const struct run *run);

/* The record as it stands. Its text lives as long as the run. */
void run_record(const struct run *run, struct run_record *out);

/* Cancels the job unless it has ended, gives the record to the history, and frees the run. At every
 * moment the record is in one place or in both, so look here first. NULL does nothing. */
void run_finish(struct run *run);

/* The record of a run that has not been finished, as a new reference. NULL if there is none. */
json_t *runs_find(struct runs *runs, const char *id);

/* Cancels it, and then does the same. */
json_t *runs_cancel(struct runs *runs, const char *id);

/* Visits each, newest first, with the runs locked. */
void runs_each(struct runs *runs, void (*visit)(const struct run_record *record, void *context),
               void *context);

/* Of the runs that have been finished. */
struct runs_totals {
    uint64_t ended[RUN_BENCHMARK + 1][JOB_FAILED + 1];
    double compute_ms, iterations;
};
struct runs_totals runs_totals(struct runs *runs);
