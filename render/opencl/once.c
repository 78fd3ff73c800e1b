#include "render/opencl/once.h"

#include "render/opencl/programs.h"

enum status opencl_build(struct engine *engine, const struct device_code *code, bool shader,
                         enum math math, double *build_ms, struct error *err)
{
    struct device *device;
    struct program *program;
    TRY(device_of(engine, &device, err));
    TRY(programs_await(device->programs, &(struct recipe){*code, shader, math}, &program, err));
    *build_ms = program->build_ms;
    programs_release(device->programs, program);
    return STATUS_OK;
}

struct holdings {
    struct program *program;
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem input, output;
};

static enum status run_holding(struct device *device, const struct device_code *code,
                               const struct single_run *run, struct holdings *held,
                               struct error *err)
{
    struct recipe recipe = {.code = *code, .math = run->plan->view.math};
    TRY(programs_await(device->programs, &recipe, &held->program, err));
    cl_int result;
    held->kernel = clCreateKernel(held->program->handle, run->kernel, &result);
    TRY(check_call(result, "find a kernel", err));
    TRY(queue_create(device->context, device->id, &held->queue, err));
    if (run->input_size)
        TRY(buffer_create(device->context, CL_MEM_READ_ONLY, run->input_size, run->input,
                          &held->input, err));
    TRY(buffer_create(device->context, CL_MEM_READ_WRITE, run->output_size, run->output,
                      &held->output, err));

    struct argument arguments[] = {
        code->real_bits == 64 ? VALUE(run->plan->f64) : VALUE(run->plan->f32),
        BUFFER(held->input),
        BUFFER(held->output),
        {0},
    };
    struct kernel_call call = {.arguments = arguments, .items = {1, 1}, .group = {1, 1}};
    TRY(kernel_enqueue(held->queue, held->kernel, &call, NULL, err));
    TRY(queue_wait(held->queue, err));
    return check_call(clEnqueueReadBuffer(held->queue, held->output, CL_TRUE, 0, run->output_size,
                                          run->output, 0, NULL, NULL),
                      "fetch a result", err);
}

enum status opencl_run_once(struct engine *engine, const struct device_code *code,
                            const struct single_run *run, struct error *err)
{
    struct device *device;
    TRY(device_of(engine, &device, err));
    struct holdings held = {0};
    enum status status = run_holding(device, code, run, &held, err);
    buffer_release(&held.input);
    buffer_release(&held.output);
    if (held.queue)
        clReleaseCommandQueue(held.queue);
    if (held.kernel)
        clReleaseKernel(held.kernel);
    programs_release(device->programs, held.program);
    return status;
}
