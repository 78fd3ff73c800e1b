#include "render/manager/model_cost.h"

#include <math.h>
#include <string.h>

#include "render/util.h"

static const double NOISE = 0.2;        /* of the logarithm of one job's time */
static const double OUTLIER = 2;        /* standard deviations */
static const double DRIFT = 2e-4;       /* forgotten with each observation */
static const double CHANGE = 0.1;       /* forgotten when outliers agree */
static const double COPY_MEMORY = 0.98; /* of the transfer sums, kept with each observation */
static const double LOG_MS_LIMIT = 40;
enum { REFINEMENTS = 6 };

/* The cost of a step, and of all else that a sample needs, relative to an f32 step. */
static const double cpu_step[WORK_COUNT] = {1, 2, 8, 6, 12};
static const double gpu_step[WORK_COUNT] = {1, 24, 96, 4, 96}; /* most cards ration f64 */
static const double sample_steps[WORK_COUNT] = {40, 50, 400, 60, 80};

static enum work work_of(const struct workload *workload)
{
    if (workload->precision == PRECISION_DEEP)
        return WORK_DEEP;
    if (workload->precision == PRECISION_F64)
        return workload->program ? WORK_PROGRAM_F64 : WORK_F64;
    return workload->program ? WORK_PROGRAM_F32 : WORK_F32;
}

/* A guess may be out by a factor of several. An engine that beats it at one kind of work probably
 * does at the others. */
static double prior_covariance(int i, int j)
{
    if (i == TERM_IDLE_CORES || j == TERM_IDLE_CORES)
        return i == j ? 0.1 : 0;
    if (i == j)
        return 2;
    if (i == TERM_LAUNCH || j == TERM_LAUNCH)
        return 0;
    return (i < TERM_STEP) == (j < TERM_STEP) ? 1.2 : 0.3;
}

void cost_guess(struct cost *cost, const struct engine *engine)
{
    static const struct {
        double launch_ms, steps_per_unit_ms, bytes_per_ms;
        const double *step;
    } guesses[] = {
        [ENGINE_CPU] = {0.05, 8e6, INFINITY, cpu_step},
        [ENGINE_OPENCL_CPU] = {0.5, 1e6, 5e6, cpu_step},
        [ENGINE_GPU] = {0.3, 1.5e7, 8e6, gpu_step},
        [ENGINE_ACCELERATOR] = {0.5, 4e6, 4e6, gpu_step},
    };
    unsigned units = engine->kind == ENGINE_CPU ? engine->workers : engine->compute_units;
    double step_ms = 1 / (guesses[engine->kind].steps_per_unit_ms * MAX(units, 1));

    *cost = (struct cost){.copied_bytes = 1e6};
    cost->copied_ms = cost->copied_bytes / guesses[engine->kind].bytes_per_ms;
    cost->log_ms[TERM_LAUNCH] = log(guesses[engine->kind].launch_ms);
    for (int work = 0; work < WORK_COUNT; work++) {
        cost->log_ms[TERM_SAMPLE + work] = log(step_ms * sample_steps[work]);
        cost->log_ms[TERM_STEP + work] = log(step_ms * guesses[engine->kind].step[work]);
    }
    cost_forget(cost, 1);
}

void cost_forget(struct cost *cost, double fraction)
{
    for (int i = 0; i < TERM_COUNT; i++)
        for (int j = 0; j < TERM_COUNT; j++)
            cost->covariance[i][j] += fraction * (prior_covariance(i, j) - cost->covariance[i][j]);
}

/* The model near one set of costs, for one job. */
struct tangent {
    double ms;
    double slope[TERM_COUNT]; /* of log(ms) against each term */
    double pull[TERM_COUNT];  /* covariance times slope */
    double variance;          /* of log(ms) */
};

static struct tangent tangent_at(const struct cost *cost, const double *log_ms,
                                 const struct workload *workload, double share)
{
    enum work work = work_of(workload);
    double stretch = exp(log_ms[TERM_IDLE_CORES] * (1 - share)) / share;
    double launch = exp(log_ms[TERM_LAUNCH]);
    double samples = exp(log_ms[TERM_SAMPLE + work]) * workload->samples * stretch;
    double steps = exp(log_ms[TERM_STEP + work]) * workload->steps * stretch;
    double transfer = workload->bytes * cost->copied_ms / cost->copied_bytes;

    struct tangent at = {.ms = launch + samples + steps + transfer};
    at.slope[TERM_LAUNCH] = launch / at.ms;
    at.slope[TERM_IDLE_CORES] = (samples + steps) * (1 - share) / at.ms;
    at.slope[TERM_SAMPLE + work] = samples / at.ms;
    at.slope[TERM_STEP + work] = steps / at.ms;
    for (int i = 0; i < TERM_COUNT; i++) {
        for (int j = 0; j < TERM_COUNT; j++)
            at.pull[i] += cost->covariance[i][j] * at.slope[j];
        at.variance += at.slope[i] * at.pull[i];
    }
    return at;
}

struct estimate cost_estimate(const struct cost *cost, const struct workload *workload,
                              double share)
{
    struct tangent at = tangent_at(cost, cost->log_ms, workload, share);
    return (struct estimate){.ms = at.ms, .doubt = sqrt(fmax(at.variance, 0))};
}

/* The variance to assume of an observation. One outlier is a busy moment on the host, and counts
 * for little. Two in a row on the same side mean that the engine has changed. */
static double weigh(struct cost *cost, const struct tangent *at, double ms)
{
    double error = log(ms / at->ms);
    double excess = fabs(error) / (OUTLIER * sqrt(at->variance + NOISE * NOISE));
    bool repeated = excess > 1 && error * cost->surprise > 0;
    cost->surprise = excess > 1 ? error : 0;
    cost_forget(cost, repeated ? CHANGE : DRIFT);
    return NOISE * NOISE * (excess > 1 ? excess * excess : 1);
}

void cost_learn(struct cost *cost, const struct workload *workload, double share, double ms)
{
    double log_ms[TERM_COUNT];
    memcpy(log_ms, cost->log_ms, sizeof log_ms);
    struct tangent at = tangent_at(cost, log_ms, workload, share);
    double noise = weigh(cost, &at, ms);

    /* Which term is to blame depends on the answer, so the update is refined at its own result. */
    for (int round = 0; round < REFINEMENTS; round++) {
        at = tangent_at(cost, log_ms, workload, share);
        double error = log(ms / at.ms);
        for (int i = 0; i < TERM_COUNT; i++)
            error += at.slope[i] * (log_ms[i] - cost->log_ms[i]);
        for (int i = 0; i < TERM_COUNT; i++) {
            double moved = cost->log_ms[i] + at.pull[i] * error / (at.variance + noise);
            log_ms[i] = fmin(fmax(moved, -LOG_MS_LIMIT), LOG_MS_LIMIT);
        }
    }
    memcpy(cost->log_ms, log_ms, sizeof log_ms);
    for (int i = 0; i < TERM_COUNT; i++)
        for (int j = 0; j < TERM_COUNT; j++)
            cost->covariance[i][j] -= at.pull[i] * at.pull[j] / (at.variance + noise);
}

void cost_learn_transfer(struct cost *cost, double bytes, double ms)
{
    cost->copied_bytes = cost->copied_bytes * COPY_MEMORY + bytes;
    cost->copied_ms = cost->copied_ms * COPY_MEMORY + ms;
}
