/* server/runs/runs.h: the run service, under every route and command: submit, watch, collect.
 *
 * A run is a picture, which is one job of the manager, or the work of a kind (work.h), which has a
 * thread of its own. It lasts while it has a watcher. Every function may be called from any thread,
 * and none waits for the run. registry.h finds and cancels runs by their ids. */
#pragma once
#include "server/record.h"
#include "server/request/request.h"
#include "server/runs/output.h"
#include "server/runs/watcher.h"
#include "server/service.h"

/* Plans a picture or a tile and starts it, under the request's id or a new one. With a key, which
 * may be NULL, others can join it. Nothing is borrowed but the watcher.
 * STATUS_CONFLICT: the id is taken. STATUS_BUSY: the queue or the memory is full. */
MUST_USE enum status run_submit_picture(struct runs *runs, const struct request *request,
                                        const char *key, struct watcher *watcher,
                                        struct error *err);

/* The same for a job that the caller has described. It is a run of the named kind, and leaves a
 * record, unless kind and request are NULL. */
MUST_USE enum status run_submit_job(struct runs *runs, const char *kind,
                                    const struct request *request, const struct job_params *job,
                                    struct watcher *watcher, struct error *err);

/* Watches the run that has this key, under the watcher's own time limit. False if there is none. */
bool run_join(struct runs *runs, const char *key, struct watcher *watcher);

/* STATUS_OK: the run is done or, if the output is a stream, has begun. STATUS_WAIT: not yet, and
 * *out is not set. Otherwise the run failed, or this watcher's time is up, and the output has only
 * facts. It lives until run_leave(), unless it is retained. */
MUST_USE enum status run_collect(struct watcher *watcher, struct run_output **out,
                                 struct error *err);

/* The next bytes of any output, which are borrowed until the next call. *size is 0 at the end.
 * STATUS_WAIT: none yet. */
MUST_USE enum status run_read(struct watcher *watcher, const void **data, size_t *size,
                              struct error *err);

/* The record as it stands. Its text lives until run_leave(). */
void run_record(const struct watcher *watcher, struct run_record *out);

/* When the last watcher leaves, the run ends and its record goes to the history. `why` says that
 * this one did not get the whole output, and becomes the record's error; it may be NULL. Does
 * nothing to a watcher that has no run. */
void run_leave(struct watcher *watcher, const struct error *why);
