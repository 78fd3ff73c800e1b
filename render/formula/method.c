/* The direct method for a formula that has no kernels of its own. It is interpreted on the CPU, and
 * compiled for a device. */
#include "render/formula/iteration.h"

/* All that the plan's tasks may ask for. */
static unsigned all_channels(const struct plan *plan)
{
    return plan->channels | (plan->records.channels & CHANNELS_GRADIENT);
}

/* The plan's data is an iteration for all its channels, if they need more than the counts do. */
static bool carries_more(const struct plan *plan, unsigned channels)
{
    return channels & CHANNELS_GRADIENT || (channels & CHANNELS_FRACTION && plan->formula->stop);
}

static enum status create(const struct plan *plan, void **data, struct error *err)
{
    struct iteration *iteration = NULL;
    if (carries_more(plan, all_channels(plan)))
        TRY(iteration_create(plan->formula, all_channels(plan), plan->real_bits, &iteration, err));
    *data = iteration;
    return STATUS_OK;
}

static void destroy(void *data)
{
    iteration_free(data);
}

static const struct iteration *iteration_for(const struct plan *plan, unsigned channels)
{
    return carries_more(plan, channels & all_channels(plan)) ? plan->method_data
                                                             : plan->formula->counts;
}

struct method_state {
    const struct formula_kernel *kernel;
    _Alignas(64) char of_kernel[];
};

static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    return sizeof(struct method_state) +
           PICK_FOR_PLAN(formula_kernel, plan, ISA_SCALAR)
               ->state_bytes(&iteration_for(plan, block->channels)->code, block);
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *memory)
{
    struct method_state *state = memory;
    state->kernel = PICK_FOR_PLAN(formula_kernel, plan, isa);
    state->kernel->begin(&iteration_for(plan, block->channels)->code, plan_frame(plan), block,
                         state->of_kernel);
}

static bool advance(void *memory, uint64_t *steps)
{
    struct method_state *state = memory;
    return state->kernel->advance(state->of_kernel, steps);
}

static void iterate_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    const struct iteration *iteration = iteration_for(plan, channels);
    const struct routine *step = &iteration->step.routine;
    executable_device_code(&iteration->step, plan->real_bits, "kernels/opencl/program.cl", code);
    code->generated = iteration->opencl;
    code->exact_f32_division |= iteration->start.divides && plan->real_bits == 32;
    snprintf(code->defines, sizeof code->defines,
             "#define PARTS %u\n#define READS_N %d\n#define READS_PREVIOUS %d\n",
             iteration->code.parts, step->reads_n, step->reads_previous);
    code->samples_per_item = 1;
    size_t reals = (1 + (size_t)step->reads_previous) * (step->result_count + PARTS_COMPLEX);
    code->state_bytes = reals * code->real_bits / 8;
}

const struct method program_method = {
    .create = create,
    .destroy = destroy,
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = iterate_code,
};
