#include "tests/support/simulated.h"

#include <string.h>

#include "render/cpu/engine.h"
#include "render/util.h"
#include "tests/support/harness.h"

/* A CPU engine does the drawing. */
struct device {
    struct simulated simulated;
    struct engine *cpu;
};

struct simulated_task {
    struct device *device;
    struct task_params params;
    struct task *drawing; /* or NULL */
    double remaining_ms;
    bool doomed;
};

static enum status ready(struct engine *engine, const struct plan *plan, enum output output,
                         struct error *err)
{
    (void)plan, (void)output;
    enum status status = ((struct simulated *)engine)->readiness;
    return status == STATUS_OK ? status : fail(err, status, "engine", "it is not ready");
}

static void fill(const struct task_params *params, int byte)
{
    size_t side = params->output == OUTPUT_COUNTS ? params->plan->view.samples : 1;
    for (size_t row = 0; row < params->rect.height * side; row++)
        memset((char *)params->out + row * params->stride_bytes, byte,
               params->rect.width * side * sizeof(uint32_t));
}

static void copy_from(const uint32_t *frame, const struct task_params *params)
{
    struct rect rect = params->rect;
    for (size_t row = 0; row < rect.height; row++)
        memcpy((char *)params->out + row * params->stride_bytes,
               frame + (rect.y + row) * params->plan->view.width + rect.x,
               rect.width * sizeof *frame);
}

static bool is_doomed(struct simulated *simulated)
{
    int left = simulated->tasks_until_failure;
    while (left > 0 &&
           !atomic_compare_exchange_weak(&simulated->tasks_until_failure, &left, left - 1))
        continue;
    return left == 0;
}

static enum status start(struct engine *engine, const struct task_params *params, struct task **out,
                         struct error *err)
{
    struct device *device = (struct device *)engine;
    struct simulated *simulated = &device->simulated;
    simulated->tasks_started++;
    if (simulated->refusal != STATUS_OK)
        return fail(err, simulated->refusal, NULL, "the card is out of memory");
    struct simulated_task *task = malloc(sizeof *task);
    assert_non_null(task);
    *task = (struct simulated_task){device, *params, .remaining_ms = simulated->launch_ms,
                                    .doomed = is_doomed(simulated)};
    if (simulated->steps_per_ms > 0) {
        const struct view *view = &params->plan->view;
        uint64_t steps = (uint64_t)params->rect.width * params->rect.height * view->samples *
                         view->samples * view->iterations;
        *params->totals = (struct task_totals){.iterations = steps};
        task->remaining_ms += (double)steps / simulated->steps_per_ms;
        if (simulated->frame)
            copy_from(simulated->frame, params);
        else
            fill(params, 0);
    } else {
        assert_int_equal(device->cpu->ops->start(device->cpu, params, &task->drawing, err),
                         STATUS_OK);
    }
    *out = (struct task *)task;
    return STATUS_OK;
}

static enum status advance(struct task *opaque, uint32_t budget_us, struct error *err)
{
    struct simulated_task *task = (struct simulated_task *)opaque;
    if (task->doomed) {
        fill(&task->params, 0xa5);
        return fail(err, STATUS_FAILED, NULL, "the card fell off the bus");
    }
    if (task->remaining_ms > 0) {
        double before = now_ms();
        struct timespec until = deadline_at(before + MIN(task->remaining_ms, budget_us / 1e3));
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        task->remaining_ms -= now_ms() - before;
        if (task->remaining_ms > 0)
            return STATUS_AGAIN;
    }
    return task->drawing ? task->device->cpu->ops->advance(task->drawing, budget_us, err)
                         : STATUS_OK;
}

static void finish(struct task *opaque)
{
    struct simulated_task *task = (struct simulated_task *)opaque;
    if (task->drawing)
        task->device->cpu->ops->finish(task->drawing);
    free(task);
}

static void destroy(struct engine *engine)
{
    struct device *device = (struct device *)engine;
    device->cpu->ops->destroy(device->cpu);
    free(device);
}

struct simulated *simulated_create(unsigned compute_units)
{
    static const struct engine_ops ops = {ready, start, advance, finish, destroy};
    struct device *device = calloc(1, sizeof *device);
    assert_non_null(device);
    device->cpu = cpu_engine_create(isa_best(ISA_AVX512), 2);
    assert_non_null(device->cpu);
    device->simulated.engine = (struct engine){
        .ops = &ops,
        .id = "opencl:0",
        .kind = ENGINE_GPU,
        .name = "Simulated card",
        .compute_units = compute_units,
        .f64 = true,
        .workers = 2,
        .task_samples = device->cpu->task_samples,
    };
    device->simulated.tasks_until_failure = -1;
    return &device->simulated;
}

struct manager *simulated_manager(struct simulated *device, unsigned threads)
{
    struct manager_options options = {.threads = threads,
                                      .without_opencl = true,
                                      .extra_engines = (struct engine *[]){&device->engine},
                                      .extra_engine_count = 1};
    struct manager *manager = NULL;
    struct error err;
    assert_int_equal(manager_create(&options, &manager, &err), STATUS_OK);
    return manager;
}
