/* render/opencl/task/launch.h: the host's side of the kernels' argument lists. */
#pragma once
#include "kernels/opencl/contract.h"
#include "render/method.h"
#include "render/opencl/device/calls.h"

/* Everything that the kernels of one rectangle take. */
struct bindings {
    struct launch launch;
    const struct frame_f32 *f32;
    const struct frame_f64 *f64;
    unsigned real_bits, samples_per_item; /* of the method */
    const struct shading *shading;
    unsigned shader_bits;
    uint32_t side; /* samples along a pixel */
    uint32_t resolve;

    cl_mem list, results, state, tally, tables[DEVICE_MAX_TABLES];
    cl_mem palette, gamma, pixels;
};

/* Enqueues one of the kernels. done may be NULL. */
typedef enum status launcher(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                             cl_event *done, struct error *err);

MUST_USE launcher launch_iterate, launch_tally, launch_shade;

/* Finds whichever of those kernels a program has, and runs it on an empty rectangle: drivers put
 * off part of their compiling until the first launch. *kernel is NULL if there is none. The caller
 * releases it, after a failure too. */
MUST_USE enum status launch_warm_up(cl_context context, cl_command_queue queue, cl_program program,
                                    unsigned real_bits, cl_kernel *kernel, struct error *err);
