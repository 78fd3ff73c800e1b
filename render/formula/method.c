/* The direct method for a formula that has no kernels of its own. The CPU runs machine code
 * where it can and otherwise interprets it, and a device compiles it. */
#include <complex.h>
#include <stdlib.h>

#include "render/formula/backend/native.h"
#include "render/formula/evaluate.h"
#include "render/formula/iteration.h"
#include "render/util.h"

/* A plan's data. A plan that is only tried has none. */
struct codes {
    struct iteration *with_channels;          /* if they need more than the counts do */
    struct native_step *native[2][ISA_COUNT]; /* without those channels, and with them */
    bool linear_at_zero;
};

/* All that the plan's tasks may ask for. */
static unsigned all_channels(const struct plan *plan)
{
    return plan->channels | (plan->records.channels & CHANNELS_GRADIENT);
}

static bool carries_more(const struct plan *plan, unsigned channels)
{
    channels &= all_channels(plan);
    return channels & CHANNELS_GRADIENT || (channels & CHANNELS_FRACTION && plan->formula->stop);
}

static void destroy(void *data)
{
    struct codes *codes = data;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        native_free(codes->native[false][isa]);
        native_free(codes->native[true][isa]);
    }
    iteration_free(codes->with_channels);
    free(codes);
}

static void compile_native(const struct plan *plan, const struct iteration *iteration,
                           struct native_step **native)
{
    for (enum isa isa = 0; iteration && isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            native[isa] = native_compile(&iteration->step.routine, isa, plan->real_bits);
}

/* It tries a Julia set's own c, or else a grid that covers the view, off its axes. That is no proof
 * for the values between. */
static bool is_linear_at_zero(const struct plan *plan)
{
    static const double places[] = {-1.01, -0.53, 0.02, 0.47, 1.03};
    const struct frame_f64 *frame = &plan->f64;
    for (size_t i = 0; i < COUNT_OF(places) * COUNT_OF(places); i++) {
        double across = places[i % COUNT_OF(places)], up = places[i / COUNT_OF(places)];
        double u = across * frame->columns, v = up * frame->rows;
        double complex c = frame->julia ? frame->julia_re + frame->julia_im * I
                                        : frame->re + u * frame->re_u + v * frame->re_v +
                                              (frame->im + u * frame->im_u + v * frame->im_v) * I;
        if (!formula_is_linear_at_zero(plan->formula, c, across + up * I))
            return false;
    }
    return true;
}

static enum status create(const struct plan *plan, void **data, struct error *err)
{
    struct iteration *with_channels = NULL;
    if (carries_more(plan, CHANNELS_ALL))
        TRY(formula_iteration(plan->formula, all_channels(plan), plan->real_bits, &with_channels,
                              err));
    struct codes *codes = calloc(1, sizeof *codes);
    if (!codes) {
        iteration_free(with_channels);
        return fail_memory(err);
    }
    codes->with_channels = with_channels;
    codes->linear_at_zero = is_linear_at_zero(plan);
    compile_native(plan, plan->formula->counts, codes->native[false]);
    compile_native(plan, with_channels, codes->native[true]);
    *data = codes;
    return STATUS_OK;
}

static const struct iteration *iteration_for(const struct plan *plan, unsigned channels)
{
    const struct codes *codes = plan->method_data;
    return carries_more(plan, channels) ? codes->with_channels : plan->formula->counts;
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
    const struct codes *codes = plan->method_data;
    struct orbit_code code = iteration_for(plan, block->channels)->code;
    code.native = codes ? codes->native[carries_more(plan, block->channels)][isa] : NULL;
    code.linear_at_zero = codes && codes->linear_at_zero;
    state->kernel->begin(&code, plan_frame(plan), block, state->of_kernel);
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
