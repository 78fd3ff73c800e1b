/* The shader for colour programs. */
#include "render/formula/program.h"

static void destroy(void *data)
{
    program_free(data);
}

static void shade(const struct plan *plan, enum isa isa, const struct shade_call *call)
{
    const struct program *program = plan->shader_data;
    PICK_VARIANT(colour_kernel, f32, isa)->shade(&program->code.routine, &plan->f32, call);
}

static void shade_code(const struct plan *plan, struct device_code *code)
{
    const struct program *program = plan->shader_data;
    executable_device_code(&program->code, 32, "kernels/opencl/program_colour.cl", code);
}

const struct shader program_shader = {
    .destroy = destroy,
    .shade = shade,
    .device_code = shade_code,
};
