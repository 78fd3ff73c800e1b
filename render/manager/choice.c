#include "render/manager/choice.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "render/adaptive.h"
#include "render/formula/formula.h"
#include "render/util.h"

enum {
    MOVING_GAIN = 2, /* moving drops the pieces under way, which only a clear gain repays */
    MIN_PIECE_SAMPLES = VIEW_MAX_SAMPLES * VIEW_MAX_SAMPLES,
    MIN_SHARE_OF_TASK = 8, /* an engine that works alone takes no less than an eighth of a task */
};

static bool is_named(const char *name, const char *wanted)
{
    return strcasecmp(name ?: "auto", wanted) == 0;
}

static bool names_device(const char *name)
{
    static const char prefix[] = "opencl:";
    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return is_named(name, "opencl") || is_named(name, "gpu");
    const char *number = name + strlen(prefix);
    return number[0] && !number[strspn(number, "0123456789")];
}

static bool answers_to(const struct engine *device, const char *name)
{
    return is_named(name, "opencl") || is_named(name, device->id) ||
           (is_named(name, "gpu") && device->kind == ENGINE_GPU);
}

enum status choice_find_engine(const struct engines *engines, const char *name, const char *absence,
                               size_t *index, struct error *err)
{
    if (is_named(name, "auto") || is_named(name, "all") || is_named(name, "cpu") ||
        is_named(name, "single")) {
        *index = POOL;
        return STATUS_OK;
    }
    if (!names_device(name))
        return fail(err, STATUS_INVALID, "engine",
                    "engine must be auto, single, cpu, opencl, opencl:N, gpu or all, not \"%.40s\"",
                    name);
    for (size_t i = POOL + 1; i < engines->count; i++) {
        if (answers_to(engines->states[i].engine, name)) {
            *index = i;
            return STATUS_OK;
        }
    }
    return fail(err, STATUS_UNSUPPORTED, "engine", "this host has no engine %.40s: %.400s", name,
                absence ?: "see the list of its devices");
}

static const struct engine *engine_at(const struct job_choice *choice, size_t index)
{
    return choice->engines->states[index].engine;
}

static void append(char *text, size_t size, const char *separator, const char *more)
{
    size_t used = strlen(text);
    if (snprintf(text + used, size - used, "%s%s", used ? separator : "", more) < 0)
        text[used] = '\0';
}

static void add_reason(struct job_choice *choice, const char *reason)
{
    append(choice->reason, sizeof choice->reason, "; ", reason);
}

static void add_failure(struct job_choice *choice, size_t engine, const struct error *err)
{
    char reason[sizeof choice->reason];
    snprintf(reason, sizeof reason, "%s %s: %.160s", engine_at(choice, engine)->id,
             err->status == STATUS_FAILED ? "failed" : "cannot do it", err->detail);
    add_reason(choice, reason);
}

static void give_to(struct job_choice *choice, size_t engine)
{
    memset(choice->share, 0, sizeof choice->share);
    choice->share[engine] = 1;
}

static uint32_t samples_per_pixel(const struct job_choice *choice)
{
    return task_samples_per_pixel(choice->plan, choice->output);
}

void choice_set_plan(struct job_choice *choice, const struct plan *plan)
{
    choice->plan = plan;
    choice->workload.precision = plan->view.precision;
}

void choice_init(struct job_choice *choice, struct engines *engines,
                 const struct job_params *params, size_t named, size_t row_bytes)
{
    const struct plan *plan = params->plan;
    struct rect crop = plan->view.crop;
    unsigned pool = engines->states[POOL].engine->workers;
    *choice = (struct job_choice){.engines = engines,
                                  .plan = plan,
                                  .output = params->encoder->input,
                                  .single = is_named(params->engine, "single"),
                                  .one_of_many = params->one_of_many};
    choice->threads = choice->single ? 1 : MIN(params->threads ?: pool, pool);
    choice->workload = (struct workload){
        .precision = plan->view.precision,
        .program = !plan->formula->quadratic,
        .samples = (double)crop.width * crop.height * samples_per_pixel(choice),
        .bytes = (double)row_bytes * crop.height,
    };

    bool automatic = is_named(params->engine, "auto");
    if (automatic && engines->count > 1) {
        choice->sharing = SHARING_AUTO;
        return;
    }
    choice->sharing = is_named(params->engine, "all") ? SHARING_ALL : SHARING_FORCED;
    for (size_t i = 0; i < engines->count; i++)
        choice->share[i] = i == named || choice->sharing == SHARING_ALL;
    add_reason(choice, automatic ? "this host has no other engine" : "requested");
}

bool choice_uses_device(const struct job_choice *choice)
{
    return choice_task_pixels(choice) > 0;
}

static enum status ask_ready(struct job_choice *choice, size_t engine, struct error *err)
{
    return engines_ask_ready(choice->engines, engine, choice->plan, choice->output, err);
}

bool choice_fail_over(struct job_choice *choice, size_t engine, const struct error *err)
{
    if (choice->sharing == SHARING_FORCED)
        return false;
    if (choice->share[engine] == 0)
        return true; /* another of its workers was first */
    add_failure(choice, engine, err);
    choice->moved = true;
    choice->share[engine] = 0;
    if (choice->sharing == SHARING_AUTO)
        give_to(choice, POOL);
    return true;
}

enum status choice_await_programs(struct job_choice *choice, struct error *err)
{
    bool building = false;
    for (size_t i = POOL + 1; i < choice->engines->count; i++) {
        enum status status = choice->share[i] > 0 ? ask_ready(choice, i, err) : STATUS_OK;
        if (status == STATUS_WAIT)
            building = true;
        else if (status != STATUS_OK && !choice_fail_over(choice, i, err))
            return status;
    }
    return building ? STATUS_WAIT : STATUS_OK;
}

static double predict(const struct job_choice *choice, size_t engine)
{
    struct candidate candidate = {.engine = engine, .threads = choice->threads};
    return model_predict(choice->engines->model, &choice->workload, &candidate);
}

double choice_batched_share(const struct job_choice *choice, size_t engine, double steps)
{
    struct candidate candidate = {.engine = engine, .threads = choice->threads};
    struct workload one = choice->workload;
    one.steps = steps;
    struct workload batch = one;
    double count = engine_at(choice, engine)->task_samples / one.samples;
    batch.samples *= count;
    batch.steps *= count;
    batch.bytes *= count;
    struct model *model = choice->engines->model;
    return fmin(1, model_predict(model, &batch, &candidate) / count /
                       model_predict(model, &one, &candidate));
}

static struct choice ask_model(const struct job_choice *choice, const double *queue_ms,
                               const char *const *obstacles)
{
    struct candidate candidates[MAX_ENGINES];
    size_t count = 0;
    for (size_t i = 0; i < choice->engines->count; i++)
        if (!obstacles[i])
            candidates[count++] = (struct candidate){i, choice->threads, queue_ms[i]};
    struct choice fastest;
    model_choose(choice->engines->model, &choice->workload, candidates, count, &fastest);
    return fastest;
}

/* Only the device that wins is asked to build, so that programs which it would never run cost
 * nothing. While it builds, the choice is made again without it. */
static void choose_fastest(struct job_choice *choice, const double *queue_ms)
{
    const char *obstacles[MAX_ENGINES] = {0};
    for (size_t i = POOL + 1; i < choice->engines->count; i++)
        if (engines_set_aside(choice->engines, i))
            obstacles[i] = "is set aside after a failure";

    struct choice fastest;
    size_t unbuilt = POOL;
    for (enum status status = STATUS_WAIT; status != STATUS_OK;) {
        struct error err;
        fastest = ask_model(choice, queue_ms, obstacles);
        status = ask_ready(choice, fastest.engine, &err);
        if (status == STATUS_WAIT && unbuilt == POOL)
            unbuilt = fastest.engine;
        if (status != STATUS_OK)
            obstacles[fastest.engine] =
                status == STATUS_WAIT ? "is still building its program" : "cannot run it";
    }

    give_to(choice, fastest.engine);
    choice->predicted_ms = fastest.predicted_ms;
    if (unbuilt != POOL) {
        choice->awaited_ms = predict(choice, unbuilt);
        if (choice->awaited_ms < fastest.predicted_ms / MOVING_GAIN)
            choice->awaited = unbuilt;
    }
    add_reason(choice, fastest.reason);
    for (size_t i = 0; i < choice->engines->count; i++) {
        if (obstacles[i]) {
            add_reason(choice, engine_at(choice, i)->id);
            append(choice->reason, sizeof choice->reason, " ", obstacles[i]);
        }
    }
}

static double total_share(const struct job_choice *choice)
{
    double total = 0;
    for (size_t i = 0; i < choice->engines->count; i++)
        total += choice->share[i];
    return total;
}

void choice_make(struct job_choice *choice, double steps, const double *queue_ms)
{
    choice->workload.steps = steps;
    if (choice->sharing == SHARING_AUTO) {
        choose_fastest(choice, queue_ms);
        return;
    }
    /* In proportion to their speeds. */
    for (size_t i = 0; i < choice->engines->count; i++)
        if (choice->share[i] > 0)
            choice->share[i] = 1 / MAX(predict(choice, i), 1e-6);
    choice->predicted_ms = 1 / total_share(choice);
}

void choice_reuse(struct job_choice *choice)
{
    give_to(choice, POOL);
    add_reason(choice, "the samples were kept from an earlier run");
}

bool choice_hand_over(struct job_choice *choice, double share_left, double worked_ms)
{
    size_t device = choice->awaited;
    /* A job that has overrun its prediction is taken to need as long again. */
    double staying_ms = fabs(choice->predicted_ms - worked_ms / choice->threads);
    double moving_ms = choice->awaited_ms * share_left;
    if (device == POOL || choice->moved || share_left == 0 ||
        moving_ms >= staying_ms / MOVING_GAIN || engines_set_aside(choice->engines, device))
        return false;

    choice->awaited = POOL; /* so that no other worker asks meanwhile */
    struct error err;
    enum status status = ask_ready(choice, device, &err);
    if (status == STATUS_WAIT)
        choice->awaited = device;
    else if (status != STATUS_OK)
        add_failure(choice, device, &err);
    if (status != STATUS_OK || choice->moved)
        return false;

    char reason[80];
    snprintf(reason, sizeof reason, "%s took over at %.0f%%, predicted %.0f ms",
             engine_at(choice, device)->id, 100 - 100 * share_left, moving_ms);
    add_reason(choice, reason);
    choice->predicted_ms = choice->awaited_ms;
    choice->moved = true;
    give_to(choice, device);
    return true;
}

static unsigned workers_on(const struct job_choice *choice, size_t engine)
{
    return engine == POOL ? choice->threads : engine_at(choice, engine)->workers;
}

/* Pieces shrink as the job nears its end, so that all workers finish together. Beside other engines
 * the window is the end, or a slow engine's piece would keep a fast one from the next band. */
uint64_t choice_piece_pixels(const struct job_choice *choice, size_t engine, uint64_t unstarted,
                             uint64_t window)
{
    unsigned workers = workers_on(choice, engine);
    double share = choice->share[engine] / total_share(choice);
    double samples = engine_at(choice, engine)->task_samples;
    if ((workers > 1 && !choice->one_of_many) || share < 1) {
        uint64_t pixels = share < 1 ? MIN(unstarted, window) : unstarted;
        double least = MAX(samples * share / MIN_SHARE_OF_TASK, MIN_PIECE_SAMPLES);
        double fair = (double)pixels * samples_per_pixel(choice) * share / (2 * workers);
        samples = MIN(samples, MAX(least, fair));
    }
    return (uint64_t)samples / samples_per_pixel(choice);
}

uint64_t choice_task_pixels(const struct job_choice *choice)
{
    uint64_t samples = 0;
    for (size_t i = POOL + 1; i < choice->engines->count; i++)
        if (choice->share[i] > 0)
            samples = MAX(samples, engine_at(choice, i)->task_samples);
    return samples / samples_per_pixel(choice);
}

void choice_learn(const struct job_choice *choice, double busy_ms, double worked_ms,
                  double transfer_ms)
{
    if (choice->engines->count == 1 || choice->sharing == SHARING_ALL || choice->moved)
        return;
    size_t engine = 0;
    while (choice->share[engine] == 0)
        engine++;
    struct observation observation = {
        .engine = engine,
        .threads = choice->threads,
        .workload = choice->workload,
        .busy_ms = busy_ms ?: worked_ms / workers_on(choice, engine),
        .transfer_ms = transfer_ms,
    };
    model_observe(choice->engines->model, &observation);
}

void choice_describe(const struct job_choice *choice, struct job_report *report)
{
    const char *name = choice->single ? "single" : choice->sharing == SHARING_ALL ? "all" : NULL;
    for (size_t i = 0; i < choice->engines->count; i++) {
        if (choice->share[i] > 0) {
            name = name ?: engine_at(choice, i)->id;
            append(report->device, sizeof report->device, " + ", engine_at(choice, i)->name);
        }
    }
    append(report->engine, sizeof report->engine, "", name ?: "");
    append(report->reason, sizeof report->reason, "", choice->reason);
    report->threads = choice->share[POOL] > 0 ? choice->threads : 0;
}
