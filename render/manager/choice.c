/* Which engines a job runs on, and why. */
#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/manager/internal.h"
#include "render/method.h"

enum { FIRST_RETRY_MS = 1000, MAX_RETRY_DOUBLINGS = 8 };
enum { MOVING_GAIN = 2 }; /* moving drops the pieces under way, which only a clear gain repays */

static struct engine *engine_of(const struct job *job, size_t index)
{
    return job->manager->stations[index].engine;
}

static void append(char *text, size_t size, const char *separator, const char *more)
{
    size_t used = strlen(text);
    if (snprintf(text + used, size - used, "%s%s", used ? separator : "", more) < 0)
        text[used] = '\0';
}

static void add_reason(struct job *job, const char *reason)
{
    append(job->report.reason, sizeof job->report.reason, "; ", reason);
}

static void add_failure(struct job *job, size_t engine, const struct error *err)
{
    char reason[sizeof job->report.reason];
    snprintf(reason, sizeof reason, "%s %s: %.160s", engine_of(job, engine)->id,
             err->status == STATUS_FAILED ? "failed" : "cannot do it", err->detail);
    add_reason(job, reason);
}

static void name_engine(struct job *job, const char *name)
{
    struct job_report *report = &job->report;
    snprintf(report->engine, sizeof report->engine, "%s", name);
    report->threads = job->share[POOL] > 0 ? job->threads : 0;
    report->device[0] = '\0';
    for (size_t i = 0; i < job->manager->count; i++)
        if (job->share[i] > 0)
            append(report->device, sizeof report->device, " + ", engine_of(job, i)->name);
}

static void give_to(struct job *job, size_t engine)
{
    memset(job->share, 0, sizeof job->share);
    job->share[engine] = 1;
    name_engine(job, engine_of(job, engine)->id);
}

static bool is_named(const char *engine, const char *name)
{
    return strcasecmp(engine ?: "auto", name) == 0;
}

enum status choice_begin(struct job *job, const char *engine, struct error *err)
{
    const struct manager *manager = job->manager;
    const struct plan *plan = job->params.plan;
    size_t index = POOL;
    TRY(manager_find_engine(manager, engine, &index, err));
    unsigned pool = engine_of(job, POOL)->workers;
    job->threads = is_named(engine, "single") ? 1 : MIN(job->params.threads ?: pool, pool);
    job->workload = (struct workload){
        .precision = plan->view.precision,
        .program = !plan->formula->quadratic,
        .samples = (double)rect_pixels(plan->view.crop) * plan->view.samples * plan->view.samples,
        .bytes = (double)job->row_bytes * plan->view.crop.height,
    };

    if (is_named(engine, "auto") && manager->count > 1) {
        job->sharing = SHARING_AUTO;
    } else if (is_named(engine, "all")) {
        job->sharing = SHARING_ALL;
        for (size_t i = 0; i < manager->count; i++)
            job->share[i] = 1;
        name_engine(job, "all");
    } else {
        give_to(job, index);
        if (is_named(engine, "single"))
            name_engine(job, "single");
    }
    if (job->sharing != SHARING_AUTO)
        add_reason(job, is_named(engine, "auto") ? "this host has no other engine" : "requested");

    if (index != POOL || job->sharing == SHARING_ALL)
        job->phase = PHASE_BUILD;
    else if (plan->method->prepare || manager->count > 1)
        job->phase = PHASE_SETUP;
    else
        bands_begin(job);
    return STATUS_OK;
}

static void set_aside(struct station *station)
{
    unsigned doublings = MIN(station->failures, MAX_RETRY_DOUBLINGS);
    if (station->retry_ms > now_ms())
        return; /* the same outage, seen by another job */
    station->retry_ms = now_ms() + (FIRST_RETRY_MS << doublings);
    station->failures++;
}

bool choice_fail_over(struct job *job, size_t engine, const struct error *err)
{
    if (err->status == STATUS_FAILED)
        set_aside(&job->manager->stations[engine]);
    if (job->sharing == SHARING_FORCED || job->phase == PHASE_ENDED)
        return false;
    if (job->share[engine] == 0)
        return true;
    add_failure(job, engine, err);
    job->moved = true;
    job->share[engine] = 0;
    if (job->sharing == SHARING_AUTO)
        give_to(job, POOL);
    else
        name_engine(job, "all");
    return true;
}

/* Drops the lock meanwhile, so the job may have ended by the time that it returns. */
static enum status ask_ready(struct job *job, size_t index, struct error *err)
{
    struct engine *engine = engine_of(job, index);
    if (!engine->ops->ready)
        return STATUS_OK;
    pthread_mutex_unlock(&job->manager->lock);
    enum status status = engine->ops->ready(engine, job->params.plan, job_output(job), err);
    pthread_mutex_lock(&job->manager->lock);
    return job->phase == PHASE_ENDED ? fail(err, STATUS_CANCELLED, NULL, "ended") : status;
}

enum status run_build(struct job *job, struct error *err)
{
    bool building = false;
    for (size_t i = POOL + 1; i < job->manager->count; i++) {
        enum status status = job->share[i] > 0 ? ask_ready(job, i, err) : STATUS_OK;
        if (status == STATUS_WAIT)
            building = true;
        else if (status != STATUS_OK && !choice_fail_over(job, i, err))
            return status;
    }
    if (building)
        return STATUS_WAIT;
    if (job->wake_ms > 0) /* it did wait */
        job->report.timing.compile = now_ms() - job->submitted_ms - job->report.timing.queue;
    job->phase = PHASE_SETUP;
    return STATUS_OK;
}

static double share_left(const struct job *job)
{
    return 1 - (double)job->pixels_done / (double)rect_pixels(job->params.plan->view.crop);
}

/* The predicted work that the engine must do before this job's. */
static double queue_ms(const struct job *job, size_t engine)
{
    double total = 0;
    const struct job *other;
    TAILQ_FOREACH (other, &job->manager->jobs, link) {
        if (other->share[engine] == 0 || (job->params.urgent && !other->params.urgent))
            continue;
        /* One that has overrun its prediction is not nearly done. */
        total += MAX(other->predicted_ms, other->piece_ms) * share_left(other);
    }
    return job->params.exclusive ? 0 : total;
}

static struct candidate candidate_for(const struct job *job, size_t engine)
{
    return (struct candidate){.engine = engine, .threads = job->threads};
}

/* Only the device that wins is asked to build, so that programs which it would never run cost
 * nothing. While it builds, the choice is made again without it. */
static enum status choose_fastest(struct job *job, struct error *err)
{
    struct manager *manager = job->manager;
    const char *excuse[MAX_ENGINES] = {0};
    for (size_t i = POOL + 1; i < manager->count; i++)
        if (manager->stations[i].retry_ms > now_ms())
            excuse[i] = "is set aside after a failure";

    struct choice choice;
    size_t unbuilt = POOL;
    for (enum status status = STATUS_WAIT; status != STATUS_OK;) {
        struct candidate candidates[MAX_ENGINES];
        size_t count = 0;
        for (size_t i = 0; i < manager->count; i++) {
            if (!excuse[i]) {
                candidates[count] = candidate_for(job, i);
                candidates[count++].queue_ms = queue_ms(job, i);
            }
        }
        model_choose(manager->model, &job->workload, candidates, count, &choice);
        status = ask_ready(job, choice.engine, err);
        if (status == STATUS_CANCELLED)
            return status;
        if (status == STATUS_FAILED)
            set_aside(&manager->stations[choice.engine]);
        if (status == STATUS_WAIT && unbuilt == POOL)
            unbuilt = choice.engine;
        if (status != STATUS_OK)
            excuse[choice.engine] =
                status == STATUS_WAIT ? "is still building its program" : "cannot run it";
    }

    give_to(job, choice.engine);
    job->predicted_ms = choice.predicted_ms;
    if (unbuilt != POOL) {
        struct candidate awaited = candidate_for(job, unbuilt);
        job->awaited_ms = model_predict(manager->model, &job->workload, &awaited);
        if (job->awaited_ms < choice.predicted_ms / MOVING_GAIN)
            job->awaited = unbuilt;
    }
    add_reason(job, choice.reason);
    for (size_t i = 0; i < manager->count; i++) {
        if (excuse[i]) {
            add_reason(job, engine_of(job, i)->id);
            append(job->report.reason, sizeof job->report.reason, " ", excuse[i]);
        }
    }
    return STATUS_OK;
}

/* Shares the work among the job's engines in proportion to their predicted speeds. */
static void divide_work(struct job *job)
{
    double total = 0;
    for (size_t i = 0; i < job->manager->count; i++) {
        struct candidate candidate = candidate_for(job, i);
        if (job->share[i] > 0)
            job->share[i] =
                1 / MAX(model_predict(job->manager->model, &job->workload, &candidate), 1e-6);
        total += job->share[i];
    }
    for (size_t i = 0; i < job->manager->count; i++)
        job->share[i] /= total;
    job->predicted_ms = 1 / total;
}

/* A job that has overrun its prediction is taken to need as long again. */
static bool pays_to_move(const struct job *job)
{
    double staying_ms = fabs(job->predicted_ms - job->piece_ms / job->threads);
    return !job->moved && share_left(job) > 0 &&
           job->awaited_ms * share_left(job) < staying_ms / MOVING_GAIN;
}

void choice_hand_over(struct job *job)
{
    size_t device = job->awaited;
    struct station *station = &job->manager->stations[device];
    if (!pays_to_move(job) || station->retry_ms > now_ms())
        return;
    job->awaited = POOL; /* so that no other worker asks meanwhile */
    struct error err;
    enum status status = ask_ready(job, device, &err);
    if (status == STATUS_WAIT) {
        job->awaited = device;
    } else if (status == STATUS_OK && pays_to_move(job)) {
        char reason[80];
        snprintf(reason, sizeof reason, "%s took over at %.0f%%, predicted %.0f ms",
                 station->engine->id, 100 - 100 * share_left(job),
                 job->awaited_ms * share_left(job));
        add_reason(job, reason);
        job->predicted_ms = job->awaited_ms;
        job->moved = true;
        give_to(job, device);
        bands_begin(job);
    } else if (status != STATUS_OK && status != STATUS_CANCELLED) {
        if (status == STATUS_FAILED)
            set_aside(station);
        add_failure(job, device, &err);
    }
}

enum status run_setup(struct job *job, struct error *err)
{
    struct manager *manager = job->manager;
    const struct plan *plan = job->params.plan;
    double prepared = job->prepared;
    pthread_mutex_unlock(&manager->lock);
    enum status status = plan->method->prepare
                             ? plan->method->prepare(plan, POOL_SLICE_US, &prepared, err)
                             : STATUS_OK;
    double probe_start = now_ms();
    double steps =
        status == STATUS_OK && manager->count > 1 ? cpu_probe_steps(engine_of(job, POOL), plan) : 0;
    pthread_mutex_lock(&manager->lock);
    job->prepared = status == STATUS_OK ? 1 : prepared;
    if (status != STATUS_OK || job->phase == PHASE_ENDED)
        return status;

    job->workload.steps = steps;
    if (job->sharing == SHARING_AUTO)
        TRY(choose_fastest(job, err));
    else
        divide_work(job);
    job->probe_ms = now_ms() - probe_start;
    bands_begin(job);
    return STATUS_OK;
}

void choice_learn(struct job *job)
{
    struct manager *manager = job->manager;
    if (manager->count == 1 || job->sharing == SHARING_ALL || job->moved)
        return;
    size_t engine = 0;
    while (job->share[engine] == 0)
        engine++;
    /* Among other jobs it had fewer workers than the prediction is for. */
    unsigned workers = engine == POOL ? job->threads : engine_of(job, engine)->workers;
    struct observation observation = {
        .engine = engine,
        .threads = job->threads,
        .workload = job->workload,
        .busy_ms = job->contended ? job->piece_ms / workers : job->busy_ms,
        .transfer_ms = job->report.timing.transfer,
    };
    model_observe(manager->model, &observation);
}
