/* The method that iterates each sample of a quadratic formula by itself. */
#include <stdio.h>

#include "kernels/cpu/wavefront.h"
#include "render/method.h"

struct direct_state {
    bool (*advance)(void *state, uint64_t *steps);
    _Alignas(64) char kernel[];
};

static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    (void)plan;
    (void)block;
    return sizeof(struct direct_state) + WAVEFRONT_STATE_BYTES;
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *state)
{
    struct direct_state *direct = state;
    const struct wavefront_kernel *kernel =
        block->channels & CHANNELS_GRADIENT ? PICK_FOR_PLAN(derivative_wavefront_kernel, plan, isa)
                                            : PICK_FOR_PLAN(wavefront_kernel, plan, isa);
    kernel->begin(direct->kernel, plan_frame(plan), block);
    direct->advance = kernel->advance;
}

static bool advance(void *state, uint64_t *steps)
{
    struct direct_state *direct = state;
    return direct->advance(direct->kernel, steps);
}

/* Independent orbits hide the step's latency. Four fit in registers, in f64 too, or two with their
 * derivatives. A sample keeps its iterate, and the earlier z that reveals a cycle. */
static void iterate_code(const struct plan *plan, unsigned channels, struct device_code *code)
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

const struct method direct_method = {
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = iterate_code,
};
