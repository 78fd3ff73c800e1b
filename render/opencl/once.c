#include "render/opencl/once.h"

#include <stdio.h>

#include "render/opencl/contexts.h"
#include "render/opencl/program/programs.h"
#include "render/util.h"

enum { GROUP = 128 };

struct holdings {
    struct context *context;
    struct program *program;
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem input, output;
    cl_event ran;
};

static enum status hold_program(struct engine *engine, const struct recipe *recipe,
                                struct holdings *held, struct error *err)
{
    struct device *device;
    TRY(device_of(engine, &device, err));
    TRY(context_take(device->contexts, &held->context, err));
    return programs_get(held->context->programs, recipe, &held->program, err);
}

static void let_go(struct holdings *held, enum status outcome)
{
    event_release(&held->ran);
    buffer_release(&held->input);
    buffer_release(&held->output);
    if (held->queue)
        clReleaseCommandQueue(held->queue);
    if (held->kernel)
        clReleaseKernel(held->kernel);
    if (held->program)
        programs_release(held->context->programs, held->program);
    context_release(held->context, outcome);
}

enum status opencl_build(struct engine *engine, const struct device_code *code, bool shader,
                         enum math math, double *build_ms, struct error *err)
{
    struct holdings held = {0};
    enum status status =
        hold_program(engine, &(struct recipe){*code, shader, .math = math}, &held, err);
    if (status == STATUS_OK)
        *build_ms = held.program->build_ms;
    let_go(&held, status);
    return status;
}

static void list_flaws(unsigned flaws, unsigned real_bits, struct flaw_list *list)
{
    for (; flaws && list->count < COUNT_OF(list->texts); flaws &= flaws - 1)
        snprintf(list->texts[list->count++], sizeof list->texts[0], "%s in f%u", first_flaw(flaws),
                 real_bits);
}

static enum status find_flaws(struct device *device, struct flaws *flaws, struct error *err)
{
    struct context *context;
    TRY(context_take(device->contexts, &context, err));
    enum status status = programs_flaws(context->programs, flaws, err);
    context_release(context, status);
    return status;
}

enum status opencl_flaws(struct engine *engine, struct flaw_list *out, struct error *err)
{
    struct device *device;
    TRY(device_of(engine, &device, err));
    struct test_result result = {0};
    result.status = find_flaws(device, &result.flaws, &result.error);
    pthread_mutex_lock(&device->test_lock);
    if (result.status == STATUS_WAIT)
        result = device->last_test;
    device->last_test = result;
    pthread_mutex_unlock(&device->test_lock);
    if (result.status != STATUS_OK) {
        *err = result.error;
        return result.status;
    }
    *out = (struct flaw_list){0};
    list_flaws(result.flaws.f32, 32, out);
    list_flaws(engine->f64 ? result.flaws.f64 : 0, 64, out);
    return STATUS_OK;
}

static enum status run_holding(struct engine *engine, const struct device_code *code,
                               const struct single_run *run, struct holdings *held,
                               struct error *err)
{
    struct recipe recipe = {.code = *code, .math = run->plan->view.math};
    TRY(hold_program(engine, &recipe, held, err));
    const struct context *context = held->context;
    cl_int result;
    held->kernel = clCreateKernel(held->program->handle, run->kernel, &result);
    TRY(check_call(result, "find a kernel", err));
    TRY(queue_create(context->handle, context->device->id, &held->queue, err));
    if (run->input_size)
        TRY(buffer_create(context->handle, CL_MEM_READ_ONLY, run->input_size, run->input,
                          &held->input, err));
    TRY(buffer_create(context->handle, CL_MEM_READ_WRITE, run->output_size, run->output,
                      &held->output, err));

    struct argument arguments[] = {
        code->real_bits == 64 ? VALUE(run->plan->f64) : VALUE(run->plan->f32),
        BUFFER(held->input),
        BUFFER(held->output),
        {0},
    };
    struct kernel_call call = {arguments, .items = {MAX(run->items, 1), 1},
                               .group = {run->items ? GROUP : 1, 1}};
    TRY(kernel_enqueue(held->queue, held->kernel, &call, &held->ran, err));
    TRY(event_wait(held->queue, held->ran, BUILD_PATIENCE_MS, err));
    if (run->device_ms) {
        *run->device_ms = 0;
        TRY(event_add_time(held->ran, run->device_ms, err));
    }
    return check_call(clEnqueueReadBuffer(held->queue, held->output, CL_TRUE, 0, run->output_size,
                                          run->output, 0, NULL, NULL),
                      "fetch a result", err);
}

enum status opencl_run_once(struct engine *engine, const struct device_code *code,
                            const struct single_run *run, struct error *err)
{
    struct holdings held = {0};
    enum status status = run_holding(engine, code, run, &held, err);
    let_go(&held, status);
    return status;
}
