/* server/runs/part.h: a picture that a kind's work renders. It is a run that the work watches, so
 * it ends when the whole does. The work may have any number under way. */
#pragma once
#include "server/runs/work.h"

/* Starts as zeroes, and does not move while it is under way. */
struct run_part {
    struct work *work;
    struct watcher watcher;
    const char *data; /* what part_read() has yet to copy */
    size_t size;
    atomic_bool awaited; /* its news ends work_wait(), as it does at first */
};

/* The job's priority, time limit and notification are the work's. With a kind and a request, which
 * are otherwise NULL, the part leaves a record of its own. */
MUST_USE enum status part_start(struct run_part *part, struct work *work,
                                const struct job_params *job, const char *kind,
                                const struct request *request, struct error *err);

bool part_has_ended(const struct run_part *part);

/* Waits for the next bytes of the output, as run_read() gives them. */
MUST_USE enum status part_next(struct run_part *part, const void **data, size_t *size,
                               struct error *err);

/* Waits for exactly this many, and copies them. */
MUST_USE enum status part_read(struct run_part *part, void *out, size_t size, struct error *err);

/* Waits for its end, and discards the rest. The record's text lives until part_free(). */
MUST_USE enum status part_end(struct run_part *part, struct run_record *record, struct error *err);

/* For a resumable job, as job_checkpoint(). */
struct chunk part_checkpoint(struct run_part *part);

/* For a work that is this one picture, once run_collect() has its facts. They become the work's,
 * and so does its settled plan, of which the caller gets a reference. */
struct plan *part_describe_work(struct run_part *part);

/* Cancels it unless it has ended, and leaves zeroes. */
void part_free(struct run_part *part);
