/* server/runs/registry.h: the runs that are under way, by their ids. At every moment a run's record
 * is here, in the history or in both, so look here first. Any thread may call, and none waits. */
#pragma once
#include "server/record.h"
#include "server/service.h"

struct run;

/* The service outlives it. NULL if memory ran out. */
struct runs *runs_create(const struct service *service);

/* Every watcher must have left. Waits for the runs' threads. Destroying NULL does nothing. */
void runs_destroy(struct runs *runs);

/* A copy of the run's record, which the caller frees. NULL if there is no such run. */
struct run_record *runs_find(struct runs *runs, const char *id);

/* Ends the run, unless it has ended. `why` becomes its error. Then does as runs_find(). */
struct run_record *runs_cancel(struct runs *runs, const char *id, const struct error *why);

/* Visits each, newest first, with the runs locked. */
void runs_each(struct runs *runs, void (*visit)(const struct run_record *record, void *context),
               void *context);

enum { RUNS_MAX_KINDS = 16 };

struct runs_totals {
    struct {
        char kind[RUN_KIND_SIZE];
        uint64_t runs[JOB_FAILED + 1];
    } ended[RUNS_MAX_KINDS];
    double iterations;   /* of the runs that have ended */
    size_t memory_bytes; /* of the pictures under way */
};
struct runs_totals runs_totals(struct runs *runs);
uint64_t runs_totals_ended(const struct runs_totals *totals, const char *kind,
                           enum job_state state);

/* For the service's own files, which call these with the runs locked. */

/* Lists the run, under its id or else a new one. STATUS_CONFLICT: the id is taken. */
MUST_USE enum status registry_add(struct run *run, struct error *err);

/* Takes back a run that did not start after all. Does nothing unless it is listed. */
void registry_withdraw(struct run *run);

/* Adds a run that has ended to the totals. */
void registry_count(struct run *run, const struct run_record *ending);

/* That, and gives its record to the history. Does nothing to a run that is held, or not listed. */
void registry_retire(struct run *run);

/* Ends the run and its parts with this error, unless it has ended, and then retires it. */
void registry_stop(struct run *run, const struct error *why);
