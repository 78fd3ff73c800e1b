/* The method that iterates each sample by itself. A quadratic formula
 * has kernels of its own; any other is interpreted on the CPU, and compiled for a device. */
#include "kernels/cpu/wavefront.h"
#include "render/formula/program.h"
#include "render/method.h"

struct direct_state {
    bool (*advance)(void *state, uint64_t *steps);
    _Alignas(64) char kernel[];
};

/* Every instruction set needs the same. */
static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    if (plan->formula->quadratic)
        return sizeof(struct direct_state) + WAVEFRONT_STATE_BYTES;
    return sizeof(struct direct_state) +
           PICK_FOR_PLAN(formula_kernel, plan, ISA_SCALAR)
               ->state_bytes(&plan->formula->program->code.routine, block);
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *state)
{
    struct direct_state *direct = state;
    if (plan->formula->quadratic) {
        const struct wavefront_kernel *kernel =
            block->channels & CHANNELS_GRADIENT
                ? PICK_FOR_PLAN(derivative_wavefront_kernel, plan, isa)
                : PICK_FOR_PLAN(wavefront_kernel, plan, isa);
        kernel->begin(direct->kernel, plan_frame(plan), block);
        direct->advance = kernel->advance;
    } else {
        const struct formula_kernel *kernel = PICK_FOR_PLAN(formula_kernel, plan, isa);
        kernel->begin(&plan->formula->program->code.routine, plan_frame(plan), block,
                      direct->kernel);
        direct->advance = kernel->advance;
    }
}

static bool advance(void *state, uint64_t *steps)
{
    struct direct_state *direct = state;
    return direct->advance(direct->kernel, steps);
}

/* Independent orbits hide the step's latency. Four fit in registers, in f64 too, or two with their
 * derivatives. A sample keeps its iterate, and the earlier z that reveals a cycle. */
static void quadratic_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    bool derivative = channels & CHANNELS_GRADIENT;
    *code = (struct device_code){
        .real_bits = plan->real_bits,
        .files = {"kernels/iterate.h", "kernels/opencl/direct.cl"},
        .samples_per_item = derivative ? 2 : 4,
        .state_bytes = (derivative ? 8 : 4) * plan->real_bits / 8,
    };
    snprintf(code->defines, sizeof code->defines,
             "#define FOLDS %u\n#define DERIVATIVE %d\n#define SAMPLES_PER_ITEM %u\n",
             plan->formula->folds, derivative, code->samples_per_item);
}

static void program_code(const struct plan *plan, struct device_code *code)
{
    const struct executable *step = &plan->formula->program->code;
    executable_device_code(step, plan->real_bits, "kernels/opencl/program.cl", code);
    snprintf(code->defines, sizeof code->defines, "#define READS_N %d\n", step->routine.reads_n);
    code->samples_per_item = 1;
    code->state_bytes = 4 * code->real_bits / 8; /* z, and an earlier z */
}

static void iterate_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    if (plan->formula->quadratic)
        quadratic_code(plan, channels, code);
    else
        program_code(plan, code);
}

const struct method direct_method = {
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = iterate_code,
};
