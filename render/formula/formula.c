#include "render/formula/formula.h"

#include <math.h>

#include "render/formula/program.h"

enum status formula_compile(const char *text, enum formula *kind, double *degree,
                            void **method_data, struct error *err)
{
    struct program *program = NULL;
    TRY(program_compile(text, PURPOSE_FORMULA, &program, err));
    *kind = program->builtin;
    *degree = isfinite(program->degree) && program->degree > 1 ? program->degree : 2;
    *method_data = *kind == FORMULA_PROGRAM ? program : NULL;
    if (*kind != FORMULA_PROGRAM)
        program_free(program);
    return STATUS_OK;
}

enum status colour_compile(const char *text, bool *needs_last_z, void **shader_data,
                           struct error *err)
{
    struct program *program = NULL;
    TRY(program_compile(text, PURPOSE_COLOUR, &program, err));
    *needs_last_z = program->needs_last_z;
    *shader_data = program;
    return STATUS_OK;
}

static void destroy(void *data)
{
    program_free(data);
}

struct formula_state {
    const struct formula_kernel *kernel;
    _Alignas(64) char memory[];
};

/* Every instruction set needs the same. */
static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    const struct program *program = plan->method_data;
    return sizeof(struct formula_state) +
           PICK_FOR_PLAN(formula_kernel, plan, ISA_SCALAR)->state_bytes(&program->routine, block);
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *memory)
{
    const struct program *program = plan->method_data;
    struct formula_state *state = memory;
    state->kernel = PICK_FOR_PLAN(formula_kernel, plan, isa);
    state->kernel->begin(&program->routine, plan_frame(plan), block, state->memory);
}

static bool advance(void *memory, uint64_t *steps)
{
    struct formula_state *state = memory;
    return state->kernel->advance(state->memory, steps);
}

static void iterate_code(const struct plan *plan, struct device_code *code)
{
    const struct program *program = plan->method_data;
    program_device_code(program, plan->view.precision == PRECISION_F32 ? 32 : 64,
                        "kernels/opencl/program.cl", code);
    snprintf(code->defines, sizeof code->defines, "#define READS_N %d\n", program->routine.reads_n);
    code->samples_per_item = 1;
    code->state_bytes = 4 * code->real_bits / 8; /* z, and an earlier z */
}

const struct method program_method = {
    .destroy = destroy,
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = iterate_code,
};

static void shade(const struct plan *plan, enum isa isa, const struct block *block,
                  uint32_t *colours)
{
    const struct program *program = plan->shader_data;
    PICK_VARIANT(colour_kernel, f32, isa)
        ->shade(&program->routine, &plan->f32, &plan->shading, block, colours);
}

static void shade_code(const struct plan *plan, struct device_code *code)
{
    program_device_code(plan->shader_data, 32, "kernels/opencl/program_colour.cl", code);
}

const struct shader program_shader = {
    .destroy = destroy,
    .shade = shade,
    .device_code = shade_code,
};
