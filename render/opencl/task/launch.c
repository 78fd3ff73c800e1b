#include "render/opencl/task/launch.h"

#include <string.h>

#include "render/util.h"

enum { OWN_ARGUMENTS = 6 }; /* in ITERATE_ARGUMENTS */

/* An empty rectangle still gets one work-group, for the warm-up. */
static size_t items_for(size_t things, size_t per_item)
{
    return MAX(howmany(things, per_item), 1);
}

enum status launch_iterate(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                           cl_event *done, struct error *err)
{
    struct argument arguments[OWN_ARGUMENTS + DEVICE_MAX_TABLES + 1] = {
        with->real_bits == 64 ? VALUE(*with->f64) : VALUE(*with->f32),
        VALUE(with->launch),
        BUFFER(with->list),
        BUFFER(with->results),
        BUFFER(with->state),
        BUFFER(with->tally),
    };
    cl_uint count = 0;
    TRY(check_call(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
                   "describe a kernel", err));
    for (cl_uint i = OWN_ARGUMENTS; i < count; i++)
        arguments[i] = BUFFER(with->tables[i - OWN_ARGUMENTS]);
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(with->launch.width, 1),
                  items_for(with->launch.height, with->samples_per_item)},
        .group = {GROUP_WIDTH, GROUP_HEIGHT},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}

enum status launch_tally(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         cl_event *done, struct error *err)
{
    uint32_t samples = with->launch.width * with->launch.height;
    struct argument arguments[] = {
        VALUE(samples), VALUE(with->f32->limit), BUFFER(with->results), BUFFER(with->tally), {0},
    };
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(samples, TALLY_PER_ITEM), 1},
        .group = {TALLY_GROUP, 1},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}

enum status launch_shade(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         cl_event *done, struct error *err)
{
    struct argument arguments[] = {
        with->shader_bits == 64 ? VALUE(*with->f64) : VALUE(*with->f32),
        VALUE(with->launch),
        VALUE(*with->shading),
        VALUE(with->side),
        VALUE(with->resolve),
        BUFFER(with->list),
        BUFFER(with->results),
        BUFFER(with->palette),
        BUFFER(with->gamma),
        BUFFER(with->pixels),
        {0},
    };
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(with->launch.width, with->side),
                  items_for(with->launch.height, with->side)},
        .group = {GROUP_WIDTH, GROUP_HEIGHT},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}

static enum status launch_on_nothing(cl_context context, cl_command_queue queue, cl_kernel kernel,
                                     launcher *launch, unsigned real_bits, struct error *err)
{
    static const struct frame_f32 f32;
    static const struct frame_f64 f64;
    static const struct shading shading;
    static const char zeros[4096];

    cl_mem blank;
    TRY(buffer_create(context, CL_MEM_READ_WRITE, sizeof zeros, zeros, &blank, err));
    struct bindings nothing = {
        .launch.first = 1,
        .f32 = &f32,
        .f64 = &f64,
        .real_bits = real_bits,
        .shader_bits = real_bits,
        .samples_per_item = 1,
        .shading = &shading,
        .side = 1,
        .tally = blank,
    };
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++)
        nothing.tables[i] = blank;
    enum status status = launch(queue, kernel, &nothing, NULL, err);
    if (status == STATUS_OK)
        status = queue_wait(queue, err);
    buffer_release(&blank);
    return status;
}

static bool has_kernel(cl_program program, const char *name)
{
    char names[256] = "", *rest = names;
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names - 1, names, NULL);
    while (rest)
        if (strcmp(strsep(&rest, ";"), name) == 0)
            return true;
    return false;
}

enum status launch_warm_up(cl_context context, cl_command_queue queue, cl_program program,
                           unsigned real_bits, cl_kernel *kernel, struct error *err)
{
    static const struct {
        const char *name;
        launcher *launch;
    } kernels[] = {{"iterate", launch_iterate}, {"shade", launch_shade}, {"tally", launch_tally}};

    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (!has_kernel(program, kernels[i].name))
            continue;
        cl_int code;
        *kernel = clCreateKernel(program, kernels[i].name, &code);
        TRY(check_call(code, "make a kernel", err));
        return launch_on_nothing(context, queue, *kernel, kernels[i].launch, real_bits, err);
    }
    return STATUS_OK;
}
