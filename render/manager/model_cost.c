#include "render/manager/model_cost.h"

#include <math.h>
#include <string.h>

#include "render/util.h"

static const double NOISE = 0.2;   /* of the logarithm of one job's time */
static const double OUTLIER = 2.5; /* standard deviations */
static const double SURE = 0.1;    /* with less doubt, one more example changes little */
static const double MIN_WEIGHT = 0.1;
static const double COPY_MEMORY = 256e6; /* bytes, over which the transfer rate is averaged */
enum { FILL_SAMPLES = 1024 }; /* a low guess, so that a device is tried on small jobs too */
enum { EXAMPLES_PER_CELL = 4, FIT_EVERY = 32, FIT_ROUNDS = 12 };

typedef double square[TERM_COUNT][TERM_COUNT];

/* The cost of a step, and of all else that a sample needs, relative to an f32 step. */
static const double cpu_step[WORK_COUNT] = {1, 2, 8, 6, 6, 12};
/* A card's f64 runs at anything from a half to a 64th of its f32. */
static const double gpu_step[WORK_COUNT] = {1, 10, 40, 6, 4, 40};
static const double sample_steps[WORK_COUNT] = {40, 50, 400, 300, 60, 80};

static enum work work_of(const struct workload *workload)
{
    if (workload->precision == PRECISION_DEEP)
        return WORK_DEEP;
    if (workload->precision == PRECISION_DEEP32)
        return WORK_DEEP32;
    if (workload->precision == PRECISION_F64)
        return workload->program ? WORK_PROGRAM_F64 : WORK_F64;
    return workload->program ? WORK_PROGRAM_F32 : WORK_F32;
}

/* A guess may be out by a factor of several. An engine that beats it at one kind of work probably
 * does at the others. */
static double guess_covariance(int i, int j)
{
    if (i == TERM_IDLE_CORES || j == TERM_IDLE_CORES)
        return i == j ? 0.1 : 0;
    if (i == TERM_LAUNCH || j == TERM_LAUNCH || i == TERM_FILL || j == TERM_FILL)
        return i == j ? 6 : 0;
    if (i == j)
        return 2;
    return (i < TERM_STEP) == (j < TERM_STEP) ? 1.2 : 0.3;
}

static void set_guess_covariance(square covariance)
{
    for (int i = 0; i < TERM_COUNT; i++)
        for (int j = 0; j < TERM_COUNT; j++)
            covariance[i][j] = guess_covariance(i, j);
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
    cost->guess[TERM_LAUNCH] = log(guesses[engine->kind].launch_ms);
    cost->guess[TERM_FILL] = log(FILL_SAMPLES);
    for (int work = 0; work < WORK_COUNT; work++) {
        cost->guess[TERM_SAMPLE + work] = log(step_ms * sample_steps[work]);
        cost->guess[TERM_STEP + work] = log(step_ms * guesses[engine->kind].step[work]);
    }
    memcpy(cost->log_ms, cost->guess, sizeof cost->log_ms);
    set_guess_covariance(cost->covariance);
}

static struct example example_of(const struct workload *workload, double share)
{
    enum work work = work_of(workload);
    uint32_t size = (uint32_t)ilogb(1 + workload->samples) / 2;
    uint32_t depth = (uint32_t)ilogb(1 + workload->steps / (1 + workload->samples)) / 2;
    return (struct example){
        .work = work,
        .cell = work << 24 | (uint32_t)(share < 1) << 16 | size << 8 | depth,
        .samples = workload->samples,
        .steps = workload->steps,
        .share = share,
        .weight = 1,
    };
}

enum { SLOPES = 5 };

/* A job's time at the present costs, and how its logarithm moves with the terms that it has. */
struct tangent {
    double ms;
    uint32_t term[SLOPES];
    double slope[SLOPES];
};

static struct tangent tangent_at(const double *log_ms, const struct example *job)
{
    uint32_t sample = TERM_SAMPLE + job->work, step = TERM_STEP + job->work;
    double stretch = log_ms[TERM_IDLE_CORES] * (1 - job->share);
    double launch = exp(log_ms[TERM_LAUNCH]);
    double samples = exp(log_ms[sample] + stretch) * job->samples / job->share;
    double steps = exp(log_ms[step] + stretch) * job->steps / job->share;
    double unfilled = steps * exp(log_ms[TERM_FILL]) * job->share / fmax(job->samples, 1);
    double work = samples + steps + unfilled, ms = launch + work + job->transfer_ms;
    return (struct tangent){
        .ms = ms,
        .term = {TERM_LAUNCH, TERM_IDLE_CORES, TERM_FILL, sample, step},
        .slope = {launch / ms, work * (1 - job->share) / ms, unfilled / ms, samples / ms,
                  (steps + unfilled) / ms},
    };
}

static double variance_of(const struct cost *cost, const struct tangent *at)
{
    double variance = 0;
    for (int i = 0; i < SLOPES; i++)
        for (int j = 0; j < SLOPES; j++)
            variance += at->slope[i] * cost->covariance[at->term[i]][at->term[j]] * at->slope[j];
    return fmax(variance, 0);
}

/* The logarithm of how much longer than the fit says that jobs like this one took. It makes up for
 * what no term describes, such as the number of tasks that a size is cut into. It is a median that
 * includes 0, and the lower of two, so it takes two slow jobs to raise it. */
static double misfit_near(const struct cost *cost, const struct example *job)
{
    double errors[1 + EXAMPLES_PER_CELL] = {0};
    size_t count = 1;
    for (uint32_t n = 0; n < cost->example_count && count < COUNT_OF(errors); n++) {
        const struct example *other = &cost->examples[n];
        if (other->cell != job->cell)
            continue;
        double error = log(other->ms / tangent_at(cost->log_ms, other).ms);
        size_t place = count++;
        for (; place > 0 && errors[place - 1] > error; place--)
            errors[place] = errors[place - 1];
        errors[place] = error;
    }
    return errors[(count - 1) / 2];
}

struct estimate cost_estimate(const struct cost *cost, const struct workload *workload,
                              double share)
{
    struct example job = example_of(workload, share);
    job.transfer_ms = workload->bytes * cost->copied_ms / cost->copied_bytes;
    struct tangent at = tangent_at(cost->log_ms, &job);
    return (struct estimate){.ms = at.ms * exp(misfit_near(cost, &job)),
                             .doubt = sqrt(variance_of(cost, &at))};
}

/* Gauss-Jordan elimination in place. The matrix is positive definite, so it needs no pivoting. */
static void invert(square matrix)
{
    for (int k = 0; k < TERM_COUNT; k++) {
        double pivot = matrix[k][k];
        matrix[k][k] = 1;
        for (int j = 0; j < TERM_COUNT; j++)
            matrix[k][j] /= pivot;
        for (int i = 0; i < TERM_COUNT; i++) {
            if (i == k)
                continue;
            double factor = matrix[i][k];
            matrix[i][k] = 0;
            for (int j = 0; j < TERM_COUNT; j++)
                matrix[i][j] -= factor * matrix[k][j];
        }
    }
}

/* One Gauss-Newton step towards the costs that best explain both the guess and the examples.
 * Errors beyond the noise count by their size and not by its square, as in Huber's loss, so a job
 * that was held up does little harm. Returns how far any term moved. */
static double improve(struct cost *cost, square guess_information)
{
    double(*information)[TERM_COUNT] = cost->covariance; /* until it is inverted */
    double gradient[TERM_COUNT] = {0};
    memcpy(information, guess_information, sizeof(square));
    for (int i = 0; i < TERM_COUNT; i++)
        for (int j = 0; j < TERM_COUNT; j++)
            gradient[i] += information[i][j] * (cost->guess[j] - cost->log_ms[j]);

    for (uint32_t n = 0; n < cost->example_count; n++) {
        const struct example *job = &cost->examples[n];
        struct tangent at = tangent_at(cost->log_ms, job);
        double error = log(job->ms / at.ms);
        double weight = job->weight / (NOISE * fmax(NOISE, fabs(error)));
        for (int i = 0; i < SLOPES; i++) {
            gradient[at.term[i]] += weight * at.slope[i] * error;
            for (int j = 0; j < SLOPES; j++)
                information[at.term[i]][at.term[j]] += weight * at.slope[i] * at.slope[j];
        }
    }
    invert(information);

    double step[TERM_COUNT] = {0}, longest = 0;
    for (int i = 0; i < TERM_COUNT; i++) {
        for (int j = 0; j < TERM_COUNT; j++)
            step[i] += cost->covariance[i][j] * gradient[j];
        longest = fmax(longest, fabs(step[i]));
    }
    for (int i = 0; i < TERM_COUNT; i++)
        cost->log_ms[i] += step[i] / fmax(longest, 1); /* a tangent holds only nearby */
    return longest;
}

static void fit(struct cost *cost)
{
    square guess_information;
    set_guess_covariance(guess_information);
    invert(guess_information);
    for (int round = 0; round < FIT_ROUNDS && improve(cost, guess_information) > NOISE / 4; round++)
        continue;
    cost->unfitted = 0;
}

/* A flood of like jobs only replaces its own, so what is known of the others stays. */
static void remember(struct cost *cost, const struct example *job)
{
    uint32_t alike = 0, oldest = 0;
    for (uint32_t n = cost->example_count; n-- > 0;)
        if (cost->examples[n].cell == job->cell && ++alike == EXAMPLES_PER_CELL)
            oldest = n;
    if (alike == EXAMPLES_PER_CELL || cost->example_count == COST_EXAMPLES)
        memmove(&cost->examples[oldest], &cost->examples[oldest + 1],
                (--cost->example_count - oldest) * sizeof *job);
    cost->examples[cost->example_count++] = *job;
}

/* Takes an outlier's error, or 0. A busy moment on the host can slow a job or two, but nothing
 * speeds one up by chance. */
static bool is_change(struct cost *cost, double error)
{
    bool repeated = error * cost->surprise > 0;
    cost->streak = repeated ? cost->streak + 1 : 1;
    cost->surprise = repeated ? copysign(fmin(fabs(error), fabs(cost->surprise)), error) : error;
    return cost->streak >= (error > 0 ? 3 : 2);
}

/* The engine has changed, perhaps by heat or by another program. The examples from before are moved
 * with it, and trusted less. */
static void follow_change(struct cost *cost, double shift)
{
    double factor = exp(shift);
    for (uint32_t n = 0; n < cost->example_count; n++) {
        struct example *job = &cost->examples[n];
        job->ms = job->transfer_ms + (job->ms - job->transfer_ms) * factor;
        job->weight = fmax(job->weight / 2, MIN_WEIGHT);
    }
}

void cost_learn(struct cost *cost, const struct observation *observation, double share)
{
    struct example job = example_of(&observation->workload, share);
    job.ms = observation->busy_ms;
    job.transfer_ms = fmin(observation->transfer_ms, 0.9 * job.ms);
    struct tangent at = tangent_at(cost->log_ms, &job);
    double error = log(job.ms / at.ms) - misfit_near(cost, &job), variance = variance_of(cost, &at);
    bool outlier = fabs(error) > OUTLIER * sqrt(variance + NOISE * NOISE);

    double shift = is_change(cost, outlier ? error : 0) ? cost->surprise / 2 : 0;
    /* After a long rest one good job is enough, and earns another. */
    if (cost->rested >= COST_LONG_REST && outlier && error < 0)
        shift = 0.8 * error;
    else
        cost->rested = 0;
    if (shift != 0)
        follow_change(cost, shift);

    cost_learn_transfer(cost, observation->workload.bytes, job.transfer_ms);
    remember(cost, &job);
    if (shift != 0 || variance > SURE * SURE || ++cost->unfitted >= FIT_EVERY)
        fit(cost);
}

void cost_learn_transfer(struct cost *cost, double bytes, double ms)
{
    double kept = COPY_MEMORY / (COPY_MEMORY + bytes);
    cost->copied_bytes = cost->copied_bytes * kept + bytes;
    cost->copied_ms = cost->copied_ms * kept + ms;
}
