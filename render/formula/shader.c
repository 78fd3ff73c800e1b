/* The shader for colour programs. */
#include "render/formula/program.h"

static void destroy(void *data)
{
    program_free(data);
}

/* f32 holds a count to 2^24, but from 2^18 too little of its fraction to show no bands. A plan in
 * f32 must not come to need a device with f64. */
static bool needs_f64(const struct plan *plan)
{
    const struct program *program = plan->shader_data;
    unsigned reads = 0;
    for (int i = 0; i < 3; i++)
        reads |= program->ir->values[program->results[i]].reads;
    uint64_t limit = plan->view.iterations;
    return plan->real_bits == 64 && ((reads & 1U << INPUT_SMOOTH && limit > 1 << 18) ||
                                     (reads & READS_N && limit > 1 << 24));
}

static void shade(const struct plan *plan, enum isa isa, const struct shade_call *call)
{
    const struct program *program = plan->shader_data;
    if (needs_f64(plan))
        PICK_VARIANT(colour_kernel, f64, isa)->shade(&program->code.routine, &plan->f64, call);
    else
        PICK_VARIANT(colour_kernel, f32, isa)->shade(&program->code.routine, &plan->f32, call);
}

static void shade_code(const struct plan *plan, struct device_code *code)
{
    const struct program *program = plan->shader_data;
    executable_device_code(&program->code, needs_f64(plan) ? 64 : 32,
                           "kernels/opencl/program_colour.cl", code);
}

const struct shader program_shader = {
    .destroy = destroy,
    .shade = shade,
    .device_code = shade_code,
};
