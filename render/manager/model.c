#include "render/manager/model.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "render/manager/model_cost.h"
#include "render/util.h"

/* An engine that is never chosen is never measured, so a wrong estimate would last for ever. A
 * trial runs a job on an engine that might be the fastest, and is paid for out of a credit that
 * other jobs earn. */
static const double TRIAL_SHARE = 0.03;    /* of each job's time is earned */
static const double FIRST_CREDIT_MS = 150; /* what a new process starts with */
static const double MAX_CREDIT_MS = 5000;
static const double SMALL_JOB_MS = 50;  /* a longer trial needs credit for being far out too */
static const double TRIAL_FLOOR_MS = 1; /* a shorter job has nothing to gain */
static const double TRIAL_DOUBT = 0.15; /* an estimate surer than this needs no trial */
static const double OPTIMISM = 2.5;     /* standard deviations */
static const double MOST_RESTS = 10;    /* of COST_LONG_REST, before any engine is due a trial */

/* Raised when struct cost changes its layout or its meaning. */
enum { EXPORT_VERSION = 3 };

struct model {
    struct engine *engines[MAX_ENGINES];
    size_t count;
    uint64_t key;

    pthread_mutex_t lock; /* of what follows */
    struct cost costs[MAX_ENGINES];
    double credit_ms;
    struct trial { /* all zero unless its outcome is awaited */
        double predicted_ms, price_ms;
    } trials[MAX_ENGINES];
};

/* Clock rates and memory sizes are left out: drivers report them differently from day to day. */
static uint64_t key_of(struct engine *const *engines, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const struct engine *engine = engines[i];
        char text[512];
        int length =
            snprintf(text, sizeof text, "%d|%s|%s|%s|%u|%u", (int)engine->kind, engine->name,
                     engine->vendor, engine->driver, engine->compute_units, engine->workers);
        hash = XXH3_64bits_withSeed(text, (size_t)length, hash);
    }
    return hash;
}

struct model *model_create(struct engine *const *engines, size_t count)
{
    struct model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->count = MIN(count, MAX_ENGINES);
    for (size_t i = 0; i < model->count; i++) {
        model->engines[i] = engines[i];
        cost_guess(&model->costs[i], engines[i]);
    }
    model->key = key_of(engines, model->count);
    model->credit_ms = FIRST_CREDIT_MS;
    pthread_mutex_init(&model->lock, NULL);
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    pthread_mutex_destroy(&model->lock);
    free(model);
}

static double share_of(const struct model *model, size_t engine, unsigned threads)
{
    unsigned workers = model->engines[engine]->workers;
    return engine == 0 && threads > 0 && threads < workers ? (double)threads / workers : 1;
}

static struct estimate estimate_of(const struct model *model, const struct workload *workload,
                                   const struct candidate *candidate)
{
    return cost_estimate(&model->costs[candidate->engine], workload,
                         share_of(model, candidate->engine, candidate->threads));
}

double model_predict(struct model *model, const struct workload *workload,
                     const struct candidate *candidate)
{
    pthread_mutex_lock(&model->lock);
    double ms = estimate_of(model, workload, candidate).ms;
    pthread_mutex_unlock(&model->lock);
    return ms;
}

/* One way to run a job. */
struct option {
    size_t engine;
    struct estimate run;
    double queue_ms;
    bool idle;
};

/* When the job would end if its estimate were out by so many standard deviations. */
static double finish_ms(const struct option *option, double deviations)
{
    return option->queue_ms + option->run.ms * exp(deviations * option->run.doubt);
}

static bool on_host_cores(const struct engine *engine)
{
    return engine->kind == ENGINE_CPU || engine->kind == ENGINE_OPENCL_CPU;
}

bool engines_share_cores(const struct engine *a, const struct engine *b)
{
    return a == b || (on_host_cores(a) && on_host_cores(b));
}

/* Fills options, the soonest to finish first. Engines on the same cores wait for each other. */
static void rank(const struct model *model, const struct workload *workload,
                 const struct candidate *candidates, size_t count, struct option *options)
{
    for (size_t i = 0; i < count; i++) {
        struct option option = {
            .engine = candidates[i].engine,
            .run = estimate_of(model, workload, &candidates[i]),
            .idle = candidates[i].queue_ms == 0,
        };
        for (const struct candidate *other = candidates; other < candidates + count; other++)
            if (engines_share_cores(model->engines[option.engine], model->engines[other->engine]))
                option.queue_ms += other->queue_ms;
        size_t place = i;
        for (; place > 0 && finish_ms(&options[place - 1], 0) > finish_ms(&option, 0); place--)
            options[place] = options[place - 1];
        options[place] = option;
    }
}

/* Its estimate may be wrong or, after a rest, out of date. The further behind it seems, the longer
 * the rest, so that it is tried on the jobs that suit it best. */
static bool deserves_trial(const struct model *model, const struct option *option, double best_ms)
{
    double behind = fmin(finish_ms(option, 0) / best_ms, MOST_RESTS);
    return (option->run.doubt > TRIAL_DOUBT && finish_ms(option, -OPTIMISM) < best_ms) ||
           (double)model->costs[option->engine].rested >= COST_LONG_REST * behind;
}

/* The option that gets a trial, which is then paid for, or 0. Only an idle engine gets one, so a
 * screenful of tiles is not all sent on trial at once. */
static size_t pick_trial(struct model *model, const struct option *options, size_t count)
{
    if (options[0].run.ms < TRIAL_FLOOR_MS)
        return 0;
    double best_ms = finish_ms(&options[0], 0);
    for (size_t i = 1; i < count; i++) {
        const struct option *option = &options[i];
        struct trial *trial = &model->trials[option->engine];
        if (!option->idle)
            continue;
        /* One that is still awaited never ran: its program was building, or it was cancelled. */
        model->credit_ms += trial->price_ms;
        *trial = (struct trial){0};

        double price_ms = finish_ms(option, 0) - best_ms;
        bool safe = option->run.ms <= fmax(model->credit_ms / 2, SMALL_JOB_MS);
        if (safe && price_ms <= model->credit_ms && deserves_trial(model, option, best_ms)) {
            model->credit_ms -= price_ms;
            *trial = (struct trial){option->run.ms, price_ms};
            return i;
        }
    }
    return 0;
}

static int decimals_for(double ms)
{
    return ms < 0.995 ? 2 : ms < 99.95 ? 1 : 0;
}

static void explain(const struct model *model, const struct option *options, size_t count,
                    size_t chosen, struct choice *out)
{
    enum { MOST_NAMED = 4 }; /* as many as the text has room for */
    char *text = out->reason;
    size_t room = sizeof out->reason;
    size_t used = chosen ? (size_t)snprintf(text, room, "measuring %s: predicted",
                                            model->engines[options[chosen].engine]->id)
                         : (size_t)snprintf(text, room, "predicted");
    for (size_t i = 0; i < MIN(count, MOST_NAMED) && used < room; i++) {
        double ms = finish_ms(&options[i], 0);
        double queue_ms = options[i].queue_ms;
        used += (size_t)snprintf(text + used, room - used, "%s %.*f ms on %s", i ? "," : "",
                                 decimals_for(ms), ms, model->engines[options[i].engine]->id);
        if (queue_ms >= 0.01 && used < room)
            used += (size_t)snprintf(text + used, room - used, " (%.*f queued)",
                                     decimals_for(queue_ms), queue_ms);
    }
}

void model_choose(struct model *model, const struct workload *workload,
                  const struct candidate *candidates, size_t count, struct choice *out)
{
    struct option options[MAX_ENGINES] = {0};
    pthread_mutex_lock(&model->lock);
    rank(model, workload, candidates, count, options);
    size_t chosen = pick_trial(model, options, count);
    model->credit_ms = fmin(model->credit_ms + TRIAL_SHARE * options[0].run.ms, MAX_CREDIT_MS);
    if (!chosen && options[0].idle) /* its next outcome will be no trial's */
        model->trials[options[0].engine] = (struct trial){0};
    for (size_t i = 0; i < count; i++)
        if (i != chosen)
            model->costs[options[i].engine].rested++;
    pthread_mutex_unlock(&model->lock);

    out->engine = options[chosen].engine;
    out->predicted_ms = options[chosen].run.ms;
    explain(model, options, count, chosen, out);
}

static bool is_measure(double value)
{
    return isfinite(value) && value > 0;
}

void model_observe(struct model *model, const struct observation *observation)
{
    const struct workload *workload = &observation->workload;
    if (!is_measure(observation->busy_ms) || !is_measure(workload->samples + workload->steps))
        return;
    pthread_mutex_lock(&model->lock);
    cost_learn(&model->costs[observation->engine], observation,
               share_of(model, observation->engine, observation->threads));
    struct trial *trial = &model->trials[observation->engine];
    if (trial->predicted_ms > 0) /* settle the difference from its price */
        model->credit_ms =
            fmax(model->credit_ms + trial->predicted_ms - observation->busy_ms, -MAX_CREDIT_MS);
    *trial = (struct trial){0};
    pthread_mutex_unlock(&model->lock);
}

void model_observe_transfer(struct model *model, size_t engine, double bytes, double ms)
{
    if (!is_measure(bytes) || !is_measure(ms))
        return;
    pthread_mutex_lock(&model->lock);
    cost_learn_transfer(&model->costs[engine], bytes, ms);
    pthread_mutex_unlock(&model->lock);
}

uint64_t model_key(const struct model *model)
{
    return model->key;
}

/* An export is the costs, then this. One comparison checks the bytes, the key and the
 * version. */
static uint64_t seal_of(const struct model *model, const void *costs, size_t size)
{
    return XXH3_64bits_withSeed(costs, size, model->key + EXPORT_VERSION);
}

void *model_export(struct model *model, size_t *size)
{
    size_t costs_size = model->count * sizeof(struct cost);
    char *data = malloc(costs_size + sizeof(uint64_t));
    if (!data)
        return NULL;
    pthread_mutex_lock(&model->lock);
    memcpy(data, model->costs, costs_size);
    pthread_mutex_unlock(&model->lock);
    uint64_t seal = seal_of(model, data, costs_size);
    memcpy(data + costs_size, &seal, sizeof seal);
    *size = costs_size + sizeof seal;
    return data;
}

bool model_import(struct model *model, const void *data, size_t size)
{
    size_t costs_size = model->count * sizeof(struct cost);
    uint64_t seal = 0;
    if (size != costs_size + sizeof seal)
        return false;
    memcpy(&seal, (const char *)data + costs_size, sizeof seal);
    if (seal != seal_of(model, data, costs_size))
        return false;
    pthread_mutex_lock(&model->lock);
    memcpy(model->costs, data, costs_size);
    pthread_mutex_unlock(&model->lock);
    return true;
}
