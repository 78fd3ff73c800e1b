#include "server/runs/held.h"

#include <string.h>

#include "server/runs/registry.h"
#include "server/runs/run.h"
#include "server/runs/thread.h"

/* The watcher's is then its only reference. */
static struct run *create(struct runs *runs, const char *kind, struct watcher *watcher)
{
    struct run *run = run_create(runs, kind);
    if (run) {
        run->held = true;
        run_attach(run, watcher);
        run->references--;
    }
    return run;
}

enum status held_create(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                        struct watcher *watcher, struct error *err)
{
    struct run *run = create(runs, kind->name, watcher);
    enum status status =
        run ? thread_read_only(run, kind, parameters, &watcher->client, err) : fail_memory(err);
    if (status != STATUS_OK)
        held_release(watcher, NULL);
    return status;
}

enum status held_list(struct watcher *watcher, struct error *err)
{
    struct run *run = watcher->run;
    pthread_mutex_lock(&run->runs->lock);
    enum status status = registry_add(run, err);
    pthread_mutex_unlock(&run->runs->lock);
    return status;
}

static enum status describe(struct run *run, const struct run_record *record, struct error *err)
{
    snprintf(run->id, sizeof run->id, "%s", record->id);
    run->record.started_us = record->started_us;
    run->record.request_hash = record->request_hash;
    run->record.precision = record->precision;
    run->record.warnings = record->warnings;
    run->record.report = run->past = record->report;
    run->record.request = run->request = strdup(record->request);
    run->record.label = run->label = record->label ? strdup(record->label) : NULL;
    return run->request && (run->label || !record->label) ? STATUS_OK : fail_memory(err);
}

enum status held_restore(struct runs *runs, const struct run_record *record,
                         struct watcher *watcher, struct error *err)
{
    struct run *run = create(runs, record->kind, watcher);
    enum status status = run ? describe(run, record, err) : fail_memory(err);
    if (status == STATUS_OK)
        status = held_list(watcher, err);
    if (status != STATUS_OK)
        held_release(watcher, NULL);
    return status;
}

enum status held_start(struct watcher *watcher, const struct run_kind *kind, json_t *parameters,
                       const char *folder, struct error *err)
{
    return thread_start(watcher->run, kind, parameters, &watcher->client, folder, err);
}

void held_stop(struct watcher *watcher, const struct error *why)
{
    struct run *run = watcher->run;
    pthread_mutex_lock(&run->runs->lock);
    run->finished = false;
    registry_stop(run, why);
    pthread_mutex_unlock(&run->runs->lock);
}

struct held_state held_state(const struct watcher *watcher)
{
    struct run *run = watcher->run;
    pthread_mutex_lock(&run->runs->lock);
    bool ended = run_update(run) || run->finished;
    struct held_state state = {run->record, run->output, ended, run->working, run->checkpointed};
    if (run->finished)
        state.record.report.state = JOB_DONE;
    pthread_mutex_unlock(&run->runs->lock);
    return state;
}

void held_release(struct watcher *watcher, const struct run_record *ending)
{
    struct run *run = watcher->run;
    if (!run)
        return;
    pthread_mutex_lock(&run->runs->lock);
    run_detach(run, watcher);
    if (ending)
        registry_count(run, ending);
    registry_withdraw(run);
    pthread_mutex_unlock(&run->runs->lock);
    run_release(run);
}
