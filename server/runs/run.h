/* server/runs/run.h: one run, as the service's own files see it. The runs' one lock guards all of
 * it, and these functions are called with that lock held unless they say otherwise. */
#pragma once
#include <pthread.h>
#include <semaphore.h>

#include "server/record.h"
#include "server/request/request.h"
#include "server/runs/output.h"
#include "server/runs/watcher.h"
#include "server/service.h"

LIST_HEAD(run_list, run);

struct progress_mark {
    double ms, progress;
};

struct run {
    struct runs *runs;
    atomic_uint references; /* of its watchers and its thread */
    bool listed;
    LIST_ENTRY(run) link;

    struct run_record record;      /* which no longer changes by itself once it has ended */
    struct progress_mark marks[2]; /* for its eta_seconds, the older first */
    char id[RUN_ID_SIZE];
    char *label, *request; /* the record's text */
    char *settled_request; /* or NULL; the first stays, since a watcher may have borrowed it */
    char *key;             /* or NULL, unless others may join it */

    struct run_output *output;
    bool ready; /* the output can be collected */

    pthread_mutex_t watchers_lock; /* taken last, so that a job's notify() may take it */
    LIST_HEAD(, watcher) watchers;

    /* A picture has these until its output is whole. */
    struct job *job;
    struct plan *plan;
    const struct encoder *encoder;

    /* A kind's work renders pictures, which are runs too: its parts. */
    struct run *parent;
    struct run_list parts;
    LIST_ENTRY(run) sibling;
    struct job_report past;               /* the sums over the parts that have gone */
    double progress_done, progress_parts; /* the second is the share of the parts under way */
    double began_ms;                      /* 0 until its thread has begun */
    struct chunk unread;                  /* of a stream */
    sem_t wake;                           /* of its thread */

    /* Its watcher stores its record (held.h), and until then it is `finished` rather than done. */
    bool held, finished;
    bool working; /* its thread has not ended */
    atomic_bool checkpointed;
};

struct runs {
    const struct service *service;
    uint64_t fingerprint;
    pthread_mutex_t lock;
    struct run_list listed;
    int64_t last_started_us;
    struct runs_totals *totals;
    unsigned threads;
    pthread_cond_t thread_ended;
};

/* These four need no lock. The caller owns one reference, or gets NULL if memory ran out. */
struct run *run_create(struct runs *runs, const char *kind);
void run_release(struct run *run);
void run_notify(void *pointer); /* to a struct run, so that it can be a callback */
MUST_USE enum status run_describe(struct run *run, const struct request *request,
                                  const struct plan *plan, struct error *err);

/* Corrects the record for the plan that has taken the place of a provisional one. */
void run_settle(struct run *run, const struct plan *plan);

/* Gives the watcher one more reference, until it is detached. */
void run_attach(struct run *run, struct watcher *watcher);
void run_detach(struct run *run, struct watcher *watcher);

/* Brings the record up to date, and says whether the run has ended. */
bool run_update(struct run *run);

/* Gives the error of a run that has been stopped. */
MUST_USE enum status run_check(const struct run *run, struct error *err);

/* Sets the record's outcome, whatever it was. `why` is NULL for a run that is done. */
void run_end(struct run *run, const struct error *why);

/* Adds a part that has ended to its parent's sums. */
void run_leave_parent(struct run *run);
