/* render/opencl/task/launch.h: the host's side of the kernels' argument lists. */
#pragma once
#include "kernels/opencl/contract.h"
#include "render/method.h"
#include "render/opencl/device/calls.h"

/* The buffers that a batch's kernels take. */
struct bindings {
    cl_mem inputs, results, state, live, pixels, gamma, tables[DEVICE_MAX_TABLES];
};

struct launch {
    struct round round;
    size_t rectangles, groups; /* the grid: so many work-groups for each of so many rectangles */
};

/* Enqueues one of the kernels. done may be NULL. */
typedef enum status launcher(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                             const struct launch *launch, cl_event *done, struct error *err);

MUST_USE launcher launch_iterate, launch_tally, launch_shade;

/* Finds whichever of those kernels a program has, and runs it on no rectangle: drivers put off part
 * of their compiling until the first launch. *kernel is NULL if there is none. The caller releases
 * it, after a failure too. */
MUST_USE enum status launch_warm_up(cl_context context, cl_command_queue queue, cl_program program,
                                    cl_kernel *kernel, struct error *err);
