/* A task holds its programs from the start, and joins a batch when it is first advanced. It brings
 * along the tasks that wait to share a launch. */
#include "render/opencl/task/task.h"

#include <stdlib.h>

#include "render/opencl/contexts.h"
#include "render/opencl/program/programs.h"
#include "render/opencl/task/batch.h"

struct device_task {
    struct device *device;
    struct context *context;
    struct member member;
    enum status status; /* of the last call */

    /* Guarded by the waiting list's lock, since another task may give this one its batch. */
    TAILQ_ENTRY(device_task) link;
    bool waiting, joining;
    struct batch *batch;
    size_t index;
};

static bool is_failure(enum status status)
{
    return status != STATUS_OK && status != STATUS_WAIT;
}

/* Asks for both programs even if the first must wait, so that their builds queue together. */
static enum status hold_programs(struct device_task *task, struct error *err)
{
    TRY(context_take(task->device->contexts, &task->context, err));
    struct programs *programs = task->context->programs;
    struct member *member = &task->member;
    const struct plan *plan = member->params.plan;
    member->output = output_layout(plan, member->params.output);
    struct recipe recipe = method_recipe(plan, member->output.channels);
    recipe.exposes_f32 = member->params.output == OUTPUT_RECORDS;
    member->code = recipe.code;
    enum status status = programs_get(programs, &recipe, &member->method, err);
    if (is_failure(status) || !member->output.shaded)
        return status;
    recipe = shader_recipe(plan);
    member->shader_bits = recipe.code.real_bits;
    TRY(programs_get(programs, &recipe, &member->shader, err));
    return status;
}

static void release_programs(struct device_task *task)
{
    if (!task->context)
        return;
    programs_release(task->context->programs, task->member.method);
    programs_release(task->context->programs, task->member.shader);
    context_release(task->context, task->status);
}

enum status device_task_ready(struct engine *engine, const struct plan *plan, enum output output,
                              struct error *err)
{
    struct device_task task = {.device = (struct device *)engine,
                               .member.params = {.plan = plan, .output = output}};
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
    *task = (struct device_task){.device = (struct device *)engine,
                                 .member = {.params = *params, .block = task_block(params)}};
    enum status status = task->status = hold_programs(task, err);
    if (status != STATUS_OK) {
        release_programs(task);
        free(task);
        return status;
    }
    if (params->shares_launch) {
        struct waiting_list *list = &task->device->waiting;
        pthread_mutex_lock(&list->lock);
        TAILQ_INSERT_TAIL(&list->tasks, task, link);
        task->waiting = true;
        pthread_mutex_unlock(&list->lock);
    }
    *out = (struct task *)task;
    return STATUS_OK;
}

/* Needs the lock. Afterwards no other task can touch this one. */
static void stop_waiting(struct device_task *task)
{
    struct waiting_list *list = &task->device->waiting;
    while (task->joining)
        pthread_cond_wait(&list->joined, &list->lock);
    if (task->waiting)
        TAILQ_REMOVE(&list->tasks, task, link);
    task->waiting = false;
}

static size_t samples_of(const struct device_task *task)
{
    return (size_t)task->member.block.width * task->member.block.height;
}

/* Needs the lock. Adds to tasks[0] those that can share its launches, and returns the new count. */
static size_t gather(struct device_task *tasks[BATCH_MAX_TASKS])
{
    struct device_task *first = tasks[0], *next;
    size_t count = 1, samples = samples_of(first);
    for (struct device_task *other = TAILQ_FIRST(&first->device->waiting.tasks);
         other && count < BATCH_MAX_TASKS; other = next) {
        next = TAILQ_NEXT(other, link);
        if (samples + samples_of(other) > first->device->engine.task_samples ||
            !members_can_share(&first->member, &other->member))
            continue;
        stop_waiting(other);
        other->joining = true;
        samples += samples_of(other);
        tasks[count++] = other;
    }
    return count;
}

/* If the batch cannot be made, the others each try alone in their turn. */
static enum status join_batch(struct device_task *task, struct error *err)
{
    struct waiting_list *list = &task->device->waiting;
    struct device_task *tasks[BATCH_MAX_TASKS] = {task};
    pthread_mutex_lock(&list->lock);
    stop_waiting(task);
    size_t count = !task->batch && task->member.params.shares_launch ? gather(tasks) : 1;
    pthread_mutex_unlock(&list->lock);
    if (task->batch)
        return STATUS_OK;

    const struct member *members[BATCH_MAX_TASKS];
    for (size_t i = 0; i < count; i++)
        members[i] = &tasks[i]->member;
    struct batch *batch = NULL;
    enum status status = batch_create(task->context, members, count, &batch, err);

    pthread_mutex_lock(&list->lock);
    for (size_t i = 0; i < count; i++) {
        tasks[i]->batch = batch;
        tasks[i]->index = i;
        tasks[i]->joining = false;
    }
    pthread_cond_broadcast(&list->joined);
    pthread_mutex_unlock(&list->lock);
    return status;
}

enum status device_task_advance(struct task *handle, uint32_t budget_us, struct error *err)
{
    struct device_task *task = (struct device_task *)handle;
    task->status = join_batch(task, err);
    if (task->status == STATUS_OK)
        task->status = batch_advance(task->batch, task->index, &task->member, budget_us / 1e3, err);
    return task->status;
}

void device_task_finish(struct task *handle)
{
    struct device_task *task = (struct device_task *)handle;
    pthread_mutex_lock(&task->device->waiting.lock);
    stop_waiting(task);
    pthread_mutex_unlock(&task->device->waiting.lock);
    if (task->batch)
        batch_leave(task->batch, task->index);
    release_programs(task);
    free(task);
}
