#include "server/runs/registry.h"

#include <string.h>
#include <sys/random.h>

#include "render/util.h"
#include "server/history/history.h"
#include "server/runs/run.h"

struct runs *runs_create(const struct service *service)
{
    struct runs *runs = calloc(1, sizeof *runs);
    if (!runs || !(runs->totals = calloc(1, sizeof *runs->totals))) {
        free(runs);
        return NULL;
    }
    runs->service = service;
    runs->fingerprint = manager_fingerprint(service->manager);
    pthread_mutex_init(&runs->lock, NULL);
    pthread_cond_init(&runs->thread_ended, NULL);
    return runs;
}

void runs_destroy(struct runs *runs)
{
    if (!runs)
        return;
    pthread_mutex_lock(&runs->lock);
    while (runs->threads)
        pthread_cond_wait(&runs->thread_ended, &runs->lock);
    pthread_mutex_unlock(&runs->lock);
    pthread_cond_destroy(&runs->thread_ended);
    pthread_mutex_destroy(&runs->lock);
    free(runs->totals);
    free(runs);
}

/* A ULID: the time, so that new ids lie together in an index, and 80 random bits. */
static enum status make_id(char id[RUN_ID_SIZE], int64_t unix_us, struct error *err)
{
    enum { TIME_DIGITS = 10, RANDOM_DIGITS = 16 };
    static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    unsigned char noise[RANDOM_DIGITS];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return fail(err, STATUS_FAILED, NULL, "the system gives no random numbers");
    for (int i = 0; i < TIME_DIGITS; i++)
        id[i] = digits[unix_us / 1000 >> 5 * (TIME_DIGITS - 1 - i) & 31];
    for (int i = 0; i < RANDOM_DIGITS; i++)
        id[TIME_DIGITS + i] = digits[noise[i] & 31];
    return STATUS_OK;
}

static struct run *find(struct runs *runs, const char *id)
{
    struct run *run = LIST_FIRST(&runs->listed);
    while (run && strcmp(run->id, id))
        run = LIST_NEXT(run, link);
    return run;
}

static enum status claim_id(struct runs *runs, const char *id, struct error *err)
{
    struct run *other = find(runs, id);
    if (other && (!run_update(other) || other->record.report.state == JOB_DONE))
        return fail(err, STATUS_CONFLICT, "id", "another run has the id %s: choose a new one", id);
    if (other)
        (other->held ? registry_withdraw : registry_retire)(other);
    return runs->service->history ? history_claim(runs->service->history, id, err) : STATUS_OK;
}

enum status registry_add(struct run *run, struct error *err)
{
    struct runs *runs = run->runs;
    int64_t now_us = unix_now_us();
    TRY(run->id[0] ? claim_id(runs, run->id, err) : make_id(run->id, now_us, err));
    if (!run->record.started_us)
        run->record.started_us = runs->last_started_us = MAX(now_us, runs->last_started_us + 1);
    LIST_INSERT_HEAD(&runs->listed, run, link);
    run->listed = true;
    output_add_fact(run->output, "Run", "%s", run->id);
    return STATUS_OK;
}

void registry_withdraw(struct run *run)
{
    if (!run->listed)
        return;
    LIST_REMOVE(run, link);
    run->listed = false;
    if (run->runs->service->history)
        history_unclaim(run->runs->service->history, run->id);
}

/* The kind's place in the totals, or the first that is free. */
static size_t place_of(const struct runs_totals *totals, const char *kind)
{
    size_t i = 0;
    while (i < RUNS_MAX_KINDS - 1 && totals->ended[i].kind[0] &&
           strcmp(totals->ended[i].kind, kind))
        i++;
    return i;
}

uint64_t runs_totals_ended(const struct runs_totals *totals, const char *kind, enum job_state state)
{
    return totals->ended[place_of(totals, kind)].runs[state];
}

void registry_count(struct run *run, const struct run_record *ending)
{
    struct runs_totals *totals = run->runs->totals;
    size_t place = place_of(totals, ending->kind);
    memcpy(totals->ended[place].kind, ending->kind, RUN_KIND_SIZE);
    totals->ended[place].runs[ending->report.state]++;
    bool in_parent = run->parent && run->parent->listed;
    if (!in_parent && !ending->report.reused)
        totals->iterations += (double)ending->report.iterations_total;
}

void registry_retire(struct run *run)
{
    struct runs *runs = run->runs;
    if (!run->listed || run->held)
        return;
    if (runs->service->history)
        history_add(runs->service->history, &run->record);
    LIST_REMOVE(run, link);
    run->listed = false;
    registry_count(run, &run->record);
}

void registry_stop(struct run *run, const struct error *why)
{
    if (run_update(run) || run->finished)
        return;
    struct run *part;
    LIST_FOREACH(part, &run->parts, sibling)
    registry_stop(part, why);
    run_end(run, why);
    registry_retire(run);
}

struct run_record *runs_cancel(struct runs *runs, const char *id, const struct error *why)
{
    struct run_record *record = NULL;
    pthread_mutex_lock(&runs->lock);
    struct run *run = find(runs, id);
    if (run) {
        if (!run_update(run) && why)
            registry_stop(run, why);
        record = record_copy(&run->record);
    }
    pthread_mutex_unlock(&runs->lock);
    return record;
}

struct run_record *runs_find(struct runs *runs, const char *id)
{
    return runs_cancel(runs, id, NULL);
}

void runs_each(struct runs *runs, void (*visit)(const struct run_record *record, void *context),
               void *context)
{
    struct run *run;
    pthread_mutex_lock(&runs->lock);
    LIST_FOREACH(run, &runs->listed, link)
    {
        run_update(run);
        visit(&run->record, context);
    }
    pthread_mutex_unlock(&runs->lock);
}

struct runs_totals runs_totals(struct runs *runs)
{
    struct run *run;
    pthread_mutex_lock(&runs->lock);
    struct runs_totals totals = *runs->totals;
    LIST_FOREACH(run, &runs->listed, link)
    {
        run_update(run);
        totals.memory_bytes += run->job ? run->record.report.memory_bytes : 0;
    }
    pthread_mutex_unlock(&runs->lock);
    return totals;
}
