/* server/runs/held.h: a run that its watcher holds, as a job is held: it is listed before it
 * starts, and the watcher stores its record. To others it is done only once it has been released.
 */
#pragma once
#include "server/runs/work.h"

/* Checks the parameters, which may take as long as a plan. The run is not yet listed. */
MUST_USE enum status held_create(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                                 struct watcher *watcher, struct error *err);

/* STATUS_CONFLICT: the id is taken. */
MUST_USE enum status held_list(struct watcher *watcher, struct error *err);

/* Both at once, for the record of a run that an earlier process left unfinished. */
MUST_USE enum status held_restore(struct runs *runs, const struct run_record *record,
                                  struct watcher *watcher, struct error *err);

/* As work_submit_stored(). */
MUST_USE enum status held_start(struct watcher *watcher, const struct run_kind *kind,
                                json_t *parameters, const char *folder, struct error *err);

/* Ends it with this error, even if its work is done. */
void held_stop(struct watcher *watcher, const struct error *why);

/* What it borrows lives until the run is released. */
struct held_state {
    struct run_record record;
    const struct run_output *output; /* to be read only once it has ended and is not working */
    bool ended;
    bool working; /* its thread may still use its folder */
    bool checkpointed;
};
struct held_state held_state(const struct watcher *watcher);

/* `ending` is its record as that was stored, or NULL if it has not ended for good. Does nothing to
 * a watcher that has no run. */
void held_release(struct watcher *watcher, const struct run_record *ending);
