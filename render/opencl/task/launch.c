#include "render/opencl/task/launch.h"

#include <string.h>

#include "render/util.h"

enum { OWN_ARGUMENTS = 5 }; /* in ITERATE_ARGUMENTS */

static enum status enqueue(cl_command_queue queue, cl_kernel kernel,
                           const struct argument *arguments, const struct launch *launch,
                           cl_event *done, struct error *err)
{
    struct kernel_call call = {.arguments = arguments,
                               .items = {launch->rectangles * GROUP_ITEMS, launch->groups},
                               .group = {GROUP_ITEMS, 1}};
    return kernel_enqueue(queue, kernel, &call, done, err);
}

enum status launch_iterate(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                           const struct launch *launch, cl_event *done, struct error *err)
{
    struct argument arguments[OWN_ARGUMENTS + DEVICE_MAX_TABLES + 1] = {
        VALUE(launch->round), BUFFER(with->inputs), BUFFER(with->results),
        BUFFER(with->state),  BUFFER(with->live),
    };
    cl_uint count = 0;
    TRY(check_call(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
                   "describe a kernel", err));
    for (cl_uint i = OWN_ARGUMENTS; i < count; i++)
        arguments[i] = BUFFER(with->tables[i - OWN_ARGUMENTS]);
    return enqueue(queue, kernel, arguments, launch, done, err);
}

enum status launch_tally(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         const struct launch *launch, cl_event *done, struct error *err)
{
    struct argument arguments[] = {
        VALUE(launch->round), BUFFER(with->inputs), BUFFER(with->results), BUFFER(with->live), {0},
    };
    return enqueue(queue, kernel, arguments, launch, done, err);
}

enum status launch_shade(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         const struct launch *launch, cl_event *done, struct error *err)
{
    struct argument arguments[] = {
        VALUE(launch->round), BUFFER(with->inputs), BUFFER(with->results),
        BUFFER(with->gamma),  BUFFER(with->pixels), {0},
    };
    return enqueue(queue, kernel, arguments, launch, done, err);
}

static enum status launch_on_nothing(cl_context context, cl_command_queue queue, cl_kernel kernel,
                                     launcher *launch, struct error *err)
{
    static const char zeros[4096];
    cl_mem blank;
    TRY(buffer_create(context, CL_MEM_READ_WRITE, sizeof zeros, zeros, &blank, err));
    struct bindings nothing = {.inputs = blank};
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++)
        nothing.tables[i] = blank;
    enum status status =
        launch(queue, kernel, &nothing, &(struct launch){.rectangles = 1, .groups = 1}, NULL, err);
    if (status == STATUS_OK)
        status = queue_wait(queue, BUILD_PATIENCE_MS, err);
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
                           cl_kernel *kernel, struct error *err)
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
        return launch_on_nothing(context, queue, *kernel, kernels[i].launch, err);
    }
    return STATUS_OK;
}
