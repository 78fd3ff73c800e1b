/* A task is a series of rounds, each enqueued whole and waited for once: a launch of the method,
 * and in the last round the colouring and the copy to the host. Nothing is in flight between
 * rounds, and the device writes only to the workspace, so a task can be dropped at any time. */
#include "render/opencl/task/task.h"

#include <stdlib.h>
#include <string.h>

#include "render/opencl/contexts.h"
#include "render/opencl/program/programs.h"
#include "render/opencl/task/launch.h"
#include "render/opencl/task/pace.h"
#include "render/opencl/task/tables.h"
#include "render/opencl/task/workspace.h"
#include "render/util.h"

struct device_task {
    struct device *device;
    struct context *context;
    struct task_params params;
    struct recipe recipe;            /* the method's */
    struct program *method, *shader; /* shader is NULL for counts */
    size_t row_bytes, rows;          /* of the output */

    struct workspace *workspace; /* NULL until the first round */
    struct bindings bindings;
    struct measured_launch last;
    bool iterated;      /* every sample has its count */
    enum status status; /* of the last call */
    double transfer_ms;
};

struct round {
    bool iterate, deliver;
    cl_event iterated, copied;
};

/* The workspace's host memory. */
struct staging {
    struct tally tally;
    uint32_t palette[PALETTE_SIZE];
    char output[];
};

static unsigned channels_of(const struct device_task *task)
{
    return task->params.output == OUTPUT_COUNTS ? 0 : task->params.plan->channels;
}

static bool is_failure(enum status status)
{
    return status != STATUS_OK && status != STATUS_WAIT;
}

/* Asks for both programs even if the first must wait, so that their builds queue together. */
static enum status hold_programs(struct device_task *task, struct error *err)
{
    TRY(context_take(task->device->contexts, &task->context, err));
    struct programs *programs = task->context->programs;
    task->recipe = method_recipe(task->params.plan, channels_of(task));
    enum status status = programs_get(programs, &task->recipe, &task->method, err);
    if (is_failure(status) || task->params.output == OUTPUT_COUNTS)
        return status;
    struct recipe recipe = shader_recipe(task->params.plan);
    TRY(programs_get(programs, &recipe, &task->shader, err));
    return status;
}

static void release_programs(struct device_task *task)
{
    if (!task->context)
        return;
    programs_release(task->context->programs, task->method);
    programs_release(task->context->programs, task->shader);
    context_release(task->context, task->status);
}

enum status device_task_ready(struct engine *engine, const struct plan *plan, enum output output,
                              struct error *err)
{
    struct device_task task = {.device = (struct device *)engine,
                               .params = {.plan = plan, .output = output}};
    task.status = hold_programs(&task, err);
    release_programs(&task);
    return task.status;
}

enum status device_task_start(struct engine *engine, const struct task_params *params,
                              struct task **out, struct error *err)
{
    struct device_task *task = malloc(sizeof *task);
    if (!task)
        return fail_memory(err);
    size_t scale = params->output == OUTPUT_COUNTS ? params->plan->view.samples : 1;
    *task = (struct device_task){.device = (struct device *)engine,
                                 .params = *params,
                                 .row_bytes = params->rect.width * scale * sizeof(uint32_t),
                                 .rows = params->rect.height * scale};
    enum status status = task->status = hold_programs(task, err);
    if (status == STATUS_OK)
        *out = (struct task *)task;
    else
        device_task_finish((struct task *)task);
    return status;
}

static enum status set_up(struct device_task *task, struct error *err)
{
    const struct plan *plan = task->params.plan;
    const struct device_code *code = &task->recipe.code;
    struct rect rect = task->params.rect;
    uint32_t side = plan->view.samples;
    struct launch launch = {rect.x * side,
                            rect.y * side,
                            rect.width * side,
                            rect.height * side,
                            .channels = channels_of(task),
                            .first = 1};

    size_t samples = (size_t)launch.width * launch.height, output = task->row_bytes * task->rows;
    struct workspace_sizes sizes = {
        .device = {[SLOT_RESULTS] =
                       samples * sizeof(cl_uint) * (1 + __builtin_popcount(launch.channels)),
                   [SLOT_STATE] = samples * code->state_bytes,
                   [SLOT_TALLY] = sizeof(struct tally),
                   [SLOT_PALETTE] = sizeof plan->palette,
                   [SLOT_PIXELS] = task->shader ? output : 0},
        .host = sizeof(struct staging) + output,
    };
    TRY(workspace_take(task->context->workspaces, &sizes, &task->workspace, err));

    const cl_mem *buffers = task->workspace->buffers;
    task->bindings = (struct bindings){
        .launch = launch,
        .f32 = &plan->f32,
        .f64 = &plan->f64,
        .real_bits = code->real_bits,
        .samples_per_item = code->samples_per_item,
        .shading = &plan->shading,
        .side = side,
        .results = buffers[SLOT_RESULTS],
        .state = buffers[SLOT_STATE],
        .tally = buffers[SLOT_TALLY],
        .palette = buffers[SLOT_PALETTE],
        .gamma = task->context->gamma,
        .pixels = buffers[SLOT_PIXELS],
    };
    double start = now_ms();
    TRY(tables_upload(task->context->tables, code, task->bindings.tables, err));
    task->transfer_ms = now_ms() - start;
    return STATUS_OK;
}

static enum status enqueue_delivery(struct device_task *task, cl_event *copied, struct error *err)
{
    cl_command_queue queue = task->workspace->queue;
    struct staging *host = task->workspace->host.data;
    const struct bindings *with = &task->bindings;
    if (task->shader) {
        memcpy(host->palette, task->params.plan->palette, sizeof host->palette);
        TRY(check_call(clEnqueueWriteBuffer(queue, with->palette, CL_FALSE, 0, sizeof host->palette,
                                            host->palette, 0, NULL, NULL),
                       "send the palette", err));
        TRY(launch_shade(queue, task->shader->kernel, with, NULL, err));
    }
    return check_call(clEnqueueReadBuffer(queue, task->shader ? with->pixels : with->results,
                                          CL_FALSE, 0, task->row_bytes * task->rows, host->output,
                                          0, NULL, copied),
                      "fetch the picture", err);
}

static enum status enqueue_round(struct device_task *task, struct round *round, struct error *err)
{
    static const cl_uint zero = 0;
    cl_command_queue queue = task->workspace->queue;
    struct staging *host = task->workspace->host.data;
    const struct bindings *with = &task->bindings;

    TRY(check_call(clEnqueueFillBuffer(queue, with->tally, &zero, sizeof zero, 0,
                                       sizeof host->tally, 0, NULL, NULL),
                   "clear the tally", err));
    if (round->iterate)
        TRY(launch_iterate(queue, task->method->kernel, with, &round->iterated, err));
    if (with->launch.first || round->deliver)
        TRY(launch_tally(queue, programs_tally(task->context->programs), with, NULL, err));
    if (round->deliver)
        TRY(enqueue_delivery(task, &round->copied, err));
    return check_call(clEnqueueReadBuffer(queue, with->tally, CL_FALSE, 0, sizeof host->tally,
                                          &host->tally, 0, NULL, NULL),
                      "fetch the tally", err);
}

/* What a launch costs goes by this many samples. */
static double paced_samples(const struct device_task *task)
{
    const struct launch *launch = &task->bindings.launch;
    return MAX(launch->width * launch->height, task->device->busy_samples);
}

static enum status note_launch(struct device_task *task, cl_event iterated, struct error *err)
{
    const struct staging *host = task->workspace->host.data;
    struct launch *launch = &task->bindings.launch;
    task->last = (struct measured_launch){.steps = launch->steps};
    TRY(event_add_time(iterated, &task->last.ms, err));
    if (launch->first)
        task->method->step_ms =
            pace_learn(task->method->step_ms, task->last, paced_samples(task), host->tally.live);
    launch->first = 0;
    launch->taken += launch->steps;
    task->iterated = !host->tally.unfinished;
    return STATUS_OK;
}

static void copy_out(const struct device_task *task)
{
    const struct staging *host = task->workspace->host.data;
    for (size_t row = 0; row < task->rows; row++)
        memcpy((char *)task->params.out + row * task->params.stride_bytes,
               host->output + row * task->row_bytes, task->row_bytes);
    *task->params.totals = (struct task_totals){
        .iterations = (uint64_t)host->tally.sum_high << 32 | host->tally.sum_low,
        .transfer_ms = task->transfer_ms,
    };
}

static enum status run_round(struct device_task *task, struct round *round, struct error *err)
{
    TRY(enqueue_round(task, round, err));
    TRY(queue_wait(task->workspace->queue, err));
    if (round->iterate)
        TRY(note_launch(task, round->iterated, err));
    if (round->deliver)
        TRY(event_add_time(round->copied, &task->transfer_ms, err));
    if (!round->deliver || !task->iterated)
        return STATUS_AGAIN;
    copy_out(task);
    return STATUS_OK;
}

/* The launch that reaches the limit should be the last, so delivery follows it without a wait. */
static enum status next_round(struct device_task *task, double budget_ms, struct error *err)
{
    struct launch *launch = &task->bindings.launch;
    launch->steps = launch->first
                        ? pace_first(task->method->step_ms, paced_samples(task), budget_ms)
                        : pace_next(task->last, budget_ms);
    uint32_t limit = task->params.plan->f32.limit;
    bool reaches_limit = launch->taken < limit && launch->steps >= limit - launch->taken;
    struct round round = {.iterate = !task->iterated, .deliver = task->iterated || reaches_limit};
    enum status status = run_round(task, &round, err);
    event_release(&round.iterated);
    event_release(&round.copied);
    return status;
}

enum status device_task_advance(struct task *handle, uint32_t budget_us, struct error *err)
{
    struct device_task *task = (struct device_task *)handle;
    double budget_ms = budget_us / 1e3, start = now_ms();
    enum status status = task->workspace ? STATUS_OK : set_up(task, err);
    if (status == STATUS_OK) {
        /* A launch may take the whole budget, so none begins in its second half. */
        do
            status = next_round(task, budget_ms, err);
        while (status == STATUS_AGAIN && (task->iterated || now_ms() - start < budget_ms / 2));
    }
    task->status = status;
    return status;
}

void device_task_finish(struct task *handle)
{
    struct device_task *task = (struct device_task *)handle;
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++)
        buffer_release(&task->bindings.tables[i]);
    if (task->workspace)
        workspace_give_back(task->context->workspaces, task->workspace,
                            task->status == STATUS_OK || task->status == STATUS_AGAIN);
    release_programs(task);
    free(task);
}
