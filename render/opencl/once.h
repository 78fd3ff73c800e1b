/* render/opencl/once.h: single jobs for a device, outside the manager's queue. Any thread may call
 * these. They share the engine's programs.
 *
 * STATUS_WAIT: the program is being built; ask again.
 * STATUS_UNSUPPORTED: the engine is no OpenCL device, lacks what the code needs, or cannot build
 * it, in which case err has the start of the compiler's log. */
#pragma once
#include "render/engine.h"
#include "render/method.h"

/* Builds a method's code or, with `shader`, a shader's, so that a render finds it ready.
 * *build_ms is what the build took, now or earlier. */
MUST_USE enum status opencl_build(struct engine *engine, const struct device_code *code,
                                  bool shader, enum math math, double *build_ms, struct error *err);

/* The answers that a device got wrong in its test of known answers. A device that fails is opened
 * and tested again, and meanwhile this gives the last result. */
struct flaw_list {
    unsigned count;
    char texts[16][64]; /* such as "it mishandles NaN in f32" */
};
MUST_USE enum status opencl_flaws(struct engine *engine, struct flaw_list *out, struct error *err);

/* One launch of
 *     __kernel void NAME(const frame_t frame, __global const IN *input, __global OUT *output)
 * The caller waits for it and nothing can stop it, so it should end within milliseconds. */
struct single_run {
    const char *kernel;
    const struct plan *plan; /* gives the math, and the frame in the code's precision */
    const void *input;       /* the kernel gets NULL if input_size is 0 */
    size_t input_size;
    void *output; /* the kernel finds what was here, and so can resume */
    size_t output_size;
    size_t items;      /* in whole groups of 128; 0: one work-item */
    double *device_ms; /* receives the kernel's time; may be NULL */
};

MUST_USE enum status opencl_run_once(struct engine *engine, const struct device_code *code,
                                     const struct single_run *run, struct error *err);
