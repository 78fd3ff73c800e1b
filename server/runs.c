#include "server/runs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/random.h>

#include "render/util.h"
#include "server/history/history.h"
#include "server/request/values.h"

struct run {
    struct runs *runs;
    char id[RUN_ID_SIZE];
    enum run_kind kind;
    int64_t started_us;
    const struct encoder *encoder;
    char *label, *request;
    struct plan *plan;
    struct job *job;
    LIST_ENTRY(run) link;
};

struct runs {
    const struct service *service;
    uint64_t fingerprint;
    pthread_mutex_t lock;
    int64_t last_started_us;
    LIST_HEAD(, run) live;
    struct runs_totals totals;
};

static const struct error cancelled = {STATUS_CANCELLED, .detail = "the run was cancelled"};

struct runs *runs_create(const struct service *service)
{
    struct runs *runs = calloc(1, sizeof *runs);
    if (!runs)
        return NULL;
    runs->service = service;
    runs->fingerprint = manager_fingerprint(service->manager);
    pthread_mutex_init(&runs->lock, NULL);
    return runs;
}

void runs_destroy(struct runs *runs)
{
    if (runs)
        pthread_mutex_destroy(&runs->lock);
    free(runs);
}

/* A ULID: the time, so that new ids lie together in an index, and 80 random bits. */
static enum status make_id(struct run *run, struct error *err)
{
    enum { TIME_DIGITS = 10, RANDOM_DIGITS = 16 };
    static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    unsigned char noise[RANDOM_DIGITS];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return fail(err, STATUS_FAILED, NULL, "the system gives no random numbers");
    for (int i = 0; i < TIME_DIGITS; i++)
        run->id[i] = digits[run->started_us / 1000 >> 5 * (TIME_DIGITS - 1 - i) & 31];
    for (int i = 0; i < RANDOM_DIGITS; i++)
        run->id[TIME_DIGITS + i] = digits[noise[i] & 31];
    return STATUS_OK;
}

static struct run *find_locked(struct runs *runs, const char *id)
{
    struct run *run = LIST_FIRST(&runs->live);
    while (run && strcmp(run->id, id))
        run = LIST_NEXT(run, link);
    return run;
}

static enum status submit_locked(struct run *run, bool named, const struct job_params *job,
                                 struct error *err)
{
    struct runs *runs = run->runs;
    struct history *history = runs->service->history;
    if (named && find_locked(runs, run->id))
        return fail(err, STATUS_CONFLICT, "id", "another run has the id %s: choose a new one",
                    run->id);
    if (named && history)
        TRY(history_claim(history, run->id, err));
    enum status status = job_submit(runs->service->manager, job, &run->job, err);
    if (status != STATUS_OK && named && history)
        history_unclaim(history, run->id);
    TRY(status);
    run->started_us = runs->last_started_us = MAX(run->started_us, runs->last_started_us + 1);
    LIST_INSERT_HEAD(&runs->live, run, link);
    return STATUS_OK;
}

static enum status start(struct run *run, const struct request *request,
                         const struct job_params *job, struct error *err)
{
    if (request->id)
        snprintf(run->id, sizeof run->id, "%s", request->id);
    else
        TRY(make_id(run, err));
    run->request = json_to_text(request_resolved_json(request, job->plan));
    if (!run->request || (request->label && !(run->label = strdup(request->label))))
        return fail_memory(err);

    pthread_mutex_lock(&run->runs->lock);
    enum status status = submit_locked(run, request->id, job, err);
    pthread_mutex_unlock(&run->runs->lock);
    return status;
}

static void free_run(struct run *run)
{
    job_release(run->job);
    plan_release(run->plan);
    free(run->label);
    free(run->request);
    free(run);
}

enum status run_start(struct runs *runs, enum run_kind kind, const struct request *request,
                      const struct job_params *job, struct run **out, struct error *err)
{
    struct run *run = malloc(sizeof *run);
    if (!run)
        return fail_memory(err);
    *run = (struct run){
        .runs = runs,
        .kind = kind,
        .started_us = unix_now_us(),
        .encoder = job->encoder,
        .plan = plan_retain(job->plan),
    };
    enum status status = start(run, request, job, err);
    if (status == STATUS_OK)
        *out = run;
    else
        free_run(run);
    return status;
}

/* The manager would say the same, but under overload a refusal must cost far less than a plan. */
static enum status check_room(const struct service *service, struct error *err)
{
    struct manager_state state = manager_state(service->manager);
    if (service->options && state.queued + state.running >= service->options->max_queue)
        return fail(err, STATUS_BUSY, NULL, "%u renders fill the queue: try again shortly",
                    service->options->max_queue);
    return STATUS_OK;
}

enum status run_picture(struct runs *runs, const struct request *request,
                        const struct limits *limits, void (*notify)(void *context), void *context,
                        struct run **out, struct error *err)
{
    struct plan *plan;
    TRY(check_room(runs->service, err));
    TRY(request_plan(request, limits, &plan, err));
    struct job_params job = request_job_params(request, plan, limits);
    job.notify = notify;
    job.context = context;

    enum run_kind kind = request->view.tile_x ? RUN_TILE : RUN_RENDER;
    enum status status = run_start(runs, kind, request, &job, out, err);
    plan_release(plan);
    return status;
}

struct job *run_job(const struct run *run)
{
    return run->job;
}

const struct plan *run_plan(const struct run *run)
{
    return run->plan;
}

const struct encoder *run_encoder(const struct run *run)
{
    return run->encoder;
}

bool run_ended(const struct run *run)
{
    struct job_report report;
    job_report(run->job, &report);
    return report.state >= JOB_DONE;
}

void run_record(const struct run *run, struct run_record *out)
{
    *out = (struct run_record){
        .id = run->id,
        .kind = run->kind,
        .host = run->runs->service->host,
        .fingerprint = run->runs->fingerprint,
        .started_us = run->started_us,
        .label = run->label,
        .request = run->request,
        .render_version = RENDER_VERSION,
        .precision = run->plan->view.precision,
        .warnings = run->plan->precision_exhausted ? WARNING_PRECISION_EXHAUSTED : 0,
    };
    job_report(run->job, &out->report);
}

void run_finish(struct run *run)
{
    if (!run)
        return;
    struct runs *runs = run->runs;
    struct run_record record;
    job_cancel(run->job, &cancelled);
    run_record(run, &record);
    if (runs->service->history)
        history_add(runs->service->history, &record);

    pthread_mutex_lock(&runs->lock);
    LIST_REMOVE(run, link);
    runs->totals.ended[run->kind][record.report.state]++;
    runs->totals.compute_ms += record.report.timing.compute;
    runs->totals.iterations += (double)record.report.iterations_total;
    pthread_mutex_unlock(&runs->lock);
    free_run(run);
}

static json_t *look_up(struct runs *runs, const char *id, bool cancel)
{
    json_t *json = NULL;
    pthread_mutex_lock(&runs->lock);
    struct run *run = find_locked(runs, id);
    if (run) {
        if (cancel)
            job_cancel(run->job, &cancelled);
        struct run_record record;
        run_record(run, &record);
        json = run_record_json(&record);
    }
    pthread_mutex_unlock(&runs->lock);
    return json;
}

json_t *runs_find(struct runs *runs, const char *id)
{
    return look_up(runs, id, false);
}

json_t *runs_cancel(struct runs *runs, const char *id)
{
    return look_up(runs, id, true);
}

void runs_each(struct runs *runs, void (*visit)(const struct run_record *record, void *context),
               void *context)
{
    pthread_mutex_lock(&runs->lock);
    for (struct run *run = LIST_FIRST(&runs->live); run; run = LIST_NEXT(run, link)) {
        struct run_record record;
        run_record(run, &record);
        visit(&record, context);
    }
    pthread_mutex_unlock(&runs->lock);
}

struct runs_totals runs_totals(struct runs *runs)
{
    pthread_mutex_lock(&runs->lock);
    struct runs_totals totals = runs->totals;
    pthread_mutex_unlock(&runs->lock);
    return totals;
}
