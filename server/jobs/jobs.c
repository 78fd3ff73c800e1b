#include "server/jobs/jobs.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#include "render/files.h"
#include "render/util.h"
#include "server/history/history.h"
#include "server/log.h"
#include "server/request/parameters.h"
#include "server/runs/held.h"
#include "server/runs/registry.h"

enum {
    RUNNING_JOBS = 4,
    SUSPECT_ATTEMPTS = 2, /* such jobs start one at a time, so that the guilty one falls alone */
    MAX_ATTEMPTS = 5,
    TICK_MS = 200,
    IDLE_TICK_MS = 1000,
    SAVE_MS = 2000,
    ADOPT_MS = 2000,
    TIDY_MS = 3600000,
    END_PATIENCE_MS = 5000,
};

struct stored_job {
    int64_t number;
    unsigned attempts;
    bool started;
    double saved_progress, saved_ms;
    struct watcher watcher;
    struct reservation memory; /* of its record */
    TAILQ_ENTRY(stored_job) link;
};

/* The results' lock guards all of it. */
struct jobs {
    struct results results;
    const struct service *service;
    const struct run_kind *(*find_kind)(const char *name);
    struct limits limits;

    TAILQ_HEAD(, stored_job) unfinished; /* oldest first */
    unsigned count;
    bool closing, failing;
    double adopt_ms, tidy_ms; /* when each is next due */
    pthread_t thread;
    sem_t wake;
    pthread_cond_t job_ended;
};

static void wake(void *jobs)
{
    sem_post(&((struct jobs *)jobs)->wake);
}

/* NULL if memory ran out. */
static struct stored_job *job_create(struct jobs *jobs)
{
    struct stored_job *job = calloc(1, sizeof *job);
    if (job)
        job->watcher =
            (struct watcher){{&jobs->limits, PRIORITY_BACKGROUND, 0}, wake, .context = jobs};
    return job;
}

static void job_free(struct stored_job *job, const struct run_record *ending)
{
    held_release(&job->watcher, ending);
    reservation_release(&job->memory);
    free(job);
}

static void add(struct jobs *jobs, struct stored_job *job)
{
    TAILQ_INSERT_TAIL(&jobs->unfinished, job, link);
    jobs->count++;
}

static void forget(struct jobs *jobs, struct stored_job *job, const struct run_record *ending)
{
    TAILQ_REMOVE(&jobs->unfinished, job, link);
    jobs->count--;
    job_free(job, ending);
    pthread_cond_broadcast(&jobs->job_ended);
}

/* One whose id is taken belongs to another server on this folder, until that one stops. */
static void restore(const struct unfinished_job *row, void *pointer)
{
    struct jobs *jobs = pointer;
    struct stored_job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, link)
        if (job->number == row->number)
            return;
    struct run_record record = row->record;
    bool outdated = record.render_version != RENDER_VERSION;
    if (outdated)
        record.report = (struct job_report){0};
    struct error ignored;
    job = job_create(jobs);
    if (!job || held_restore(jobs->service->runs, &record, &job->watcher, &ignored)) {
        free(job);
        return;
    }
    job->number = row->number;
    job->attempts = row->attempts;
    job->saved_progress = record.report.progress;
    if (outdated)
        folder_remove(results_folder(&jobs->results, job->number).text, false);
    add(jobs, job);
}

static enum status connect_and_restore(struct jobs *jobs, struct error *err)
{
    TRY(results_connect(&jobs->results, err));
    if (now_ms() < jobs->adopt_ms)
        return STATUS_OK;
    TRY(job_table_each_unfinished(jobs->results.db, restore, jobs, err));
    jobs->adopt_ms = now_ms() + ADOPT_MS;
    return STATUS_OK;
}

static enum status save(struct jobs *jobs, struct stored_job *job, const struct job_report *report,
                        struct error *err)
{
    job->saved_progress = report->progress;
    job->saved_ms = now_ms();
    return job_table_update(jobs->results.db, job->number, job->attempts, report, err);
}

/* The attempt is on the disk first, so that it counts even if the server falls at once. */
static enum status start(struct jobs *jobs, struct stored_job *job, const struct run_record *record,
                         struct error *err)
{
    const struct run_kind *kind = jobs->find_kind(record->kind);
    if (job->attempts++ >= MAX_ATTEMPTS)
        return fail(err, STATUS_FAILED, NULL,
                    "the server crashed or was killed %d times in a row before this job got any "
                    "further, so the job was given up",
                    MAX_ATTEMPTS);
    TRY(save(jobs, job, &record->report, err));
    if (!make_folder(jobs->results.dir, 0700))
        return fail_to_store(err);
    json_t *parameters;
    TRY(job_table_parameters(jobs->results.db, job->number, &parameters, err));
    enum status status =
        kind && parameters
            ? held_start(&job->watcher, kind, parameters,
                         results_folder(&jobs->results, job->number).text, err)
            : fail(err, STATUS_FAILED, NULL, "the job's stored request cannot be read");
    json_decref(parameters);
    return status;
}

static void start_some(struct jobs *jobs)
{
    struct stored_job *job;
    unsigned running = 0;
    bool suspect_runs = false;
    TAILQ_FOREACH (job, &jobs->unfinished, link) {
        running += job->started;
        suspect_runs |= job->started && job->attempts > SUSPECT_ATTEMPTS;
    }
    for (job = TAILQ_FIRST(&jobs->unfinished); job && running < RUNNING_JOBS;
         job = TAILQ_NEXT(job, link)) {
        bool suspect = job->attempts >= SUSPECT_ATTEMPTS;
        if (job->started || (suspect && suspect_runs))
            continue;
        struct held_state state = held_state(&job->watcher);
        if (state.ended)
            continue;
        struct error err;
        enum status status = start(jobs, job, &state.record, &err);
        if (status == STATUS_BUSY || status == STATUS_CONFLICT) {
            job->attempts--;
            return;
        }
        if (status == STATUS_NOT_FOUND) { /* another server ended it as we took it over */
            forget(jobs, job, NULL);
            return;
        }
        if (status != STATUS_OK)
            held_stop(&job->watcher, &err);
        job->started = true;
        suspect_runs |= suspect;
        running++;
    }
}

/* A job that is done but cannot be stored has failed. The files of one that has failed go first, to
 * make room for its record. */
static enum status store_end(struct jobs *jobs, struct stored_job *job, struct held_state *state,
                             struct error *err)
{
    struct run_record *record = &state->record;
    struct folder_path folder = results_folder(&jobs->results, job->number);
    bool done = record->report.state == JOB_DONE;
    if (done) {
        double hours = jobs->service->options->results_hours;
        record->result_bytes = state->output->size;
        record->result_expires_us = hours ? unix_now_us() + (int64_t)(hours * 3600e6) : NEVER_US;
    } else {
        folder_remove(folder.text, false);
    }
    enum status status = job_table_end(jobs->results.db, job->number, record,
                                       state->output->media_type, state->output->facts, err);
    if (status != STATUS_OK && status != STATUS_AGAIN && done && !jobs->closing)
        held_stop(&job->watcher, err);
    TRY(status);
    folder_remove(folder.text, done);
    status = results_expire(&jobs->results, err);
    forget(jobs, job, record);
    return status;
}

static enum status attend(struct jobs *jobs, struct stored_job *job, struct error *err)
{
    struct held_state state = held_state(&job->watcher);
    const struct job_report *report = &state.record.report;
    if (state.ended)
        return state.working ? STATUS_OK : store_end(jobs, job, &state, err);
    bool further = state.checkpointed || report->progress > job->saved_progress;
    if (!job->started || !((further && job->attempts) || now_ms() > job->saved_ms + SAVE_MS))
        return STATUS_OK;
    job->attempts = further ? 0 : job->attempts;
    return save(jobs, job, report, err);
}

static enum status tick(struct jobs *jobs, struct error *err)
{
    TRY(connect_and_restore(jobs, err));
    enum status status = STATUS_OK;
    for (struct stored_job *job = TAILQ_FIRST(&jobs->unfinished), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        status = attend(jobs, job, err) ?: status;
    }
    if (!jobs->closing)
        start_some(jobs);
    TRY(status);
    TRY(results_expire(&jobs->results, err));
    if (now_ms() < jobs->tidy_ms)
        return STATUS_OK;
    jobs->tidy_ms = now_ms() + TIDY_MS;
    return results_tidy(&jobs->results, err);
}

static void *watch_jobs(void *pointer)
{
    struct jobs *jobs = pointer;
    for (bool closing = false; !closing;) {
        struct error err;
        pthread_mutex_lock(&jobs->results.lock);
        closing = jobs->closing;
        bool failing = tick(jobs, &err) != STATUS_OK;
        if (failing && !jobs->failing && jobs->count)
            log_message("warning", "jobs: %s", err.detail);
        jobs->failing = failing;
        struct timespec until = deadline_at(now_ms() + (jobs->count ? TICK_MS : IDLE_TICK_MS));
        pthread_mutex_unlock(&jobs->results.lock);
        if (!closing)
            sem_clockwait(&jobs->wake, CLOCK_MONOTONIC, &until);
    }
    return NULL;
}

/* To be stopped in good order is no failed attempt. */
static void interrupt_all(struct jobs *jobs)
{
    static const struct error stopping = {
        STATUS_CANCELLED, .detail = "the run was cancelled, because the server was stopping"};
    struct stored_job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, link)
        held_stop(&job->watcher, &stopping);
    while ((job = TAILQ_FIRST(&jobs->unfinished))) {
        struct held_state state;
        while ((state = held_state(&job->watcher)).working)
            sem_wait(&jobs->wake);
        struct error err;
        job->attempts = 0;
        if (job->started && save(jobs, job, &state.record.report, &err) != STATUS_OK)
            log_message("warning", "jobs: %s", err.detail);
        forget(jobs, job, NULL);
    }
}

void jobs_free(struct jobs *jobs)
{
    if (!jobs)
        return;
    results_destroy(&jobs->results);
    pthread_cond_destroy(&jobs->job_ended);
    sem_destroy(&jobs->wake);
    free(jobs);
}

enum status jobs_open(struct service *service, const char *data_dir,
                      const struct run_kind *(*find_kind)(const char *name), struct error *err)
{
    struct jobs *jobs = malloc(sizeof *jobs);
    if (!jobs)
        return fail_memory(err);
    *jobs = (struct jobs){.service = service,
                          find_kind,
                          service->options->limits,
                          .job_ended = PTHREAD_COND_INITIALIZER};
    jobs->limits.seconds = service->options->max_job_seconds;
    results_init(&jobs->results, service, data_dir);
    TAILQ_INIT(&jobs->unfinished);
    sem_init(&jobs->wake, 0, 0);
    if (make_folder(jobs->results.dir, 0700))
        service->scratch_dir = jobs->results.dir;

    /* Before any request, which might ask for them or take their ids. A full disk may pass. */
    enum status status = connect_and_restore(jobs, err);
    if (status == STATUS_OK || status == STATUS_BUSY)
        status = pthread_create(&jobs->thread, NULL, watch_jobs, jobs)
                     ? fail(err, STATUS_FAILED, NULL, "cannot start a thread")
                     : STATUS_OK;
    if (status == STATUS_OK) {
        service->jobs = jobs;
    } else {
        interrupt_all(jobs);
        jobs_free(jobs);
    }
    return status;
}

void jobs_interrupt(struct jobs *jobs)
{
    if (!jobs)
        return;
    pthread_mutex_lock(&jobs->results.lock);
    jobs->closing = true;
    pthread_mutex_unlock(&jobs->results.lock);
    wake(jobs);
    pthread_join(jobs->thread, NULL);
    interrupt_all(jobs);
}

/* *out is NULL unless the id's newest run is a job with this digest. */
static enum status find_same(struct jobs *jobs, const char *id, uint64_t digest,
                             struct run_record **out, struct error *err)
{
    struct job_row row;
    *out = NULL;
    TRY(job_table_find(jobs->results.db, id, &row, err));
    if (!row.number || row.digest != digest)
        return STATUS_OK;
    struct run_record *record = runs_find(jobs->service->runs, id);
    if (!record && history_find(jobs->service->history, id, &record, err) != STATUS_OK)
        return err->status == STATUS_NOT_FOUND ? STATUS_OK : err->status;
    if (llabs(record->started_us - row.started_us) < MOST_MOVED_US)
        *out = record;
    else
        free(record);
    return STATUS_OK;
}

static enum status insert(struct jobs *jobs, struct stored_job *job, json_t *parameters,
                          uint64_t digest, struct run_record **out, struct error *err)
{
    if (jobs->count >= jobs->service->options->max_queue)
        return fail(err, STATUS_BUSY, NULL, "%u jobs fill the queue: try again later", jobs->count);
    TRY(held_list(&job->watcher, err));
    struct run_record record = held_state(&job->watcher).record;
    TRY(reservation_set(&job->memory, record_text_size(&record), "the job", err));
    struct run_record *copy = record_copy(&record);
    char *text = json_dumps(parameters, JSON_COMPACT);
    enum status status =
        copy && text ? job_table_insert(jobs->results.db, &record, digest, text, &job->number, err)
                     : fail_memory(err);
    free(text);
    if (status == STATUS_OK)
        *out = copy;
    else
        free(copy);
    return status;
}

static enum status store(struct jobs *jobs, struct stored_job *job, json_t *parameters,
                         struct run_record **out, struct error *err)
{
    struct run_record record = held_state(&job->watcher).record;
    uint64_t digest = parameters_digest(parameters, XXH3_64bits(record.kind, strlen(record.kind)));
    TRY(connect_and_restore(jobs, err));
    TRY(find_same(jobs, record.id, digest, out, err));
    return *out ? STATUS_OK : insert(jobs, job, parameters, digest, out, err);
}

enum status jobs_submit(struct jobs *jobs, const struct run_kind *kind, json_t *parameters,
                        struct run_record **out, struct error *err)
{
    struct stored_job *job = job_create(jobs);
    if (!job)
        return fail_memory(err);
    enum status status = held_create(jobs->service->runs, kind, parameters, &job->watcher, err);
    pthread_mutex_lock(&jobs->results.lock);
    if (status == STATUS_OK)
        status = store(jobs, job, parameters, out, err);
    if (job->number) {
        /* A history that was moved away may have left a folder of this number. */
        folder_remove(results_folder(&jobs->results, job->number).text, false);
        add(jobs, job);
    } else {
        job_free(job, NULL);
    }
    pthread_mutex_unlock(&jobs->results.lock);
    wake(jobs);
    return status;
}

static bool has_ended_unstored(struct jobs *jobs, const char *id)
{
    struct stored_job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, link) {
        struct held_state state = held_state(&job->watcher);
        if (state.ended && strcmp(state.record.id, id) == 0)
            return true;
    }
    return false;
}

bool jobs_await_end(struct jobs *jobs, const char *id)
{
    struct timespec until = deadline_at(now_ms() + END_PATIENCE_MS);
    pthread_mutex_lock(&jobs->results.lock);
    bool unstored = has_ended_unstored(jobs, id);
    while (has_ended_unstored(jobs, id) &&
           pthread_cond_clockwait(&jobs->job_ended, &jobs->results.lock, CLOCK_MONOTONIC, &until) ==
               0)
        continue;
    pthread_mutex_unlock(&jobs->results.lock);
    return unstored;
}

struct results *jobs_results(struct jobs *jobs)
{
    return &jobs->results;
}
