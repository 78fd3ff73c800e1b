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
    struct program *method, *shader; /* shader is NULL unless the output has colours */
    struct output_layout layout;
    struct block block;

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

/* The workspace's host memory. `rest` has the pixels, then the list or the results. */
struct staging {
    struct tally tally;
    struct palette palette;
    _Alignas(16) char rest[];
};

static size_t pixel_bytes(const struct device_task *task)
{
    return task->shader
               ? (size_t)task->params.rect.width * task->params.rect.height * task->layout.bytes
               : 0;
}

static size_t plane_bytes(const struct device_task *task)
{
    return (size_t)task->block.width * task->block.height * sizeof(cl_uint);
}

static size_t result_bytes(const struct device_task *task)
{
    return plane_bytes(task) * (1 + __builtin_popcount(task->block.channels));
}

static bool fetches_results(const struct device_task *task)
{
    return !task->shader || task->params.keep;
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
    task->layout = output_layout(task->params.plan, task->params.output);
    task->recipe = method_recipe(task->params.plan, task->layout.channels);
    enum status status = programs_get(programs, &task->recipe, &task->method, err);
    if (is_failure(status) || !task->layout.shaded)
        return status;
    struct recipe recipe = shader_recipe(task->params.plan);
    task->bindings.shader_bits = recipe.code.real_bits;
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
    *task = (struct device_task){
        .device = (struct device *)engine, .params = *params, .block = task_block(params)};
    enum status status = task->status = hold_programs(task, err);
    if (status == STATUS_OK)
        *out = (struct task *)task;
    else
        device_task_finish((struct task *)task);
    return status;
}

static enum status send_list(struct device_task *task, struct error *err)
{
    char *staged = ((struct staging *)task->workspace->host.data)->rest + pixel_bytes(task);
    memcpy(mempcpy(staged, task->block.columns, plane_bytes(task)), task->block.rows,
           plane_bytes(task));
    return check_call(clEnqueueWriteBuffer(task->workspace->queue, task->bindings.list, CL_FALSE, 0,
                                           2 * plane_bytes(task), staged, 0, NULL, NULL),
                      "send the samples", err);
}

static enum status set_up(struct device_task *task, struct error *err)
{
    const struct plan *plan = task->params.plan;
    const struct device_code *code = &task->recipe.code;
    const struct block *block = &task->block;
    struct launch launch = {block->column,
                            block->row,
                            block->width,
                            block->height,
                            .listed = block->columns != NULL,
                            .channels = block->channels,
                            .first = 1};

    size_t list = launch.listed ? 2 * plane_bytes(task) : 0;
    size_t fetched = fetches_results(task) ? result_bytes(task) + BLOCK_ALIGN * sizeof(cl_uint) : 0;
    struct workspace_sizes sizes = {
        .device = {[SLOT_LIST] = list,
                   [SLOT_RESULTS] = result_bytes(task),
                   [SLOT_STATE] = (size_t)block->width * block->height * code->state_bytes,
                   [SLOT_TALLY] = sizeof(struct tally),
                   [SLOT_PALETTE] = sizeof plan->palette,
                   [SLOT_PIXELS] = pixel_bytes(task)},
        .host = sizeof(struct staging) + pixel_bytes(task) + MAX(list, fetched),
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
        .shader_bits = task->bindings.shader_bits,
        .side = task_side(&task->params),
        .resolve = task->layout.resolve,
        .list = buffers[SLOT_LIST],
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
    return launch.listed ? send_list(task, err) : STATUS_OK;
}

static enum status enqueue_delivery(struct device_task *task, cl_event *copied, struct error *err)
{
    cl_command_queue queue = task->workspace->queue;
    struct staging *host = task->workspace->host.data;
    const struct bindings *with = &task->bindings;
    if (fetches_results(task))
        TRY(check_call(clEnqueueReadBuffer(queue, with->results, CL_FALSE, 0, result_bytes(task),
                                           host->rest + pixel_bytes(task), 0, NULL,
                                           task->shader ? NULL : copied),
                       "fetch the samples", err));
    if (!task->shader)
        return STATUS_OK;
    host->palette = task->params.plan->palette;
    TRY(check_call(clEnqueueWriteBuffer(queue, with->palette, CL_FALSE, 0, sizeof host->palette,
                                        &host->palette, 0, NULL, NULL),
                   "send the palette", err));
    TRY(launch_shade(queue, task->shader->kernel, with, NULL, err));
    return check_call(clEnqueueReadBuffer(queue, with->pixels, CL_FALSE, 0, pixel_bytes(task),
                                          host->rest, 0, NULL, copied),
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
    struct staging *host = task->workspace->host.data;
    const struct task_params *params = &task->params;
    size_t row_bytes = params->rect.width * task->layout.bytes;
    for (size_t row = 0; task->shader && row < params->rect.height; row++)
        memcpy((char *)params->out + row * params->stride_bytes, host->rest + row * row_bytes,
               row_bytes);
    if (fetches_results(task)) {
        struct block block = task->block;
        block.out = planes_at((uint32_t *)(host->rest + pixel_bytes(task)), block.channels,
                              block.width, block.height);
        task_give_results(params, isa_best(ISA_COUNT - 1), &block);
    }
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
