/* The method that iterates each sample of a quadratic formula by itself. */
#include <math.h>
#include <stdio.h>

#include "kernels/cpu/wavefront.h"
#include "render/method.h"
#include "render/util.h"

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

static bool is_coarse(float value, float least)
{
    return value == 0 || fabsf(value) >= least;
}

/* Whether an orbit in f32 is the same where denormals are flushed to zero. With these bounds each
 * part of c is 0 or at least 2^-75. A product has 48 bits, so its sum with such a part is 0 or
 * normal. A part of z can then be denormal only as a bare square, and the next sum rounds it away.
 * Where a part of c is 0, the Mandelbrot set's orbit is real or never escapes, but a Julia set's
 * may dwindle into the denormals and grow again, as may its derivative. */
static bool survives_flushing(const struct frame_f32 *frame, bool derivative)
{
    const float numbers[] = {frame->re,   frame->re_u, frame->re_v,     frame->im,
                             frame->im_u, frame->im_v, frame->julia_re, frame->julia_im};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!is_coarse(numbers[i], 0x1p-40F))
            return false;
    if (frame->sampler != SAMPLER_GRID && frame->sampler != SAMPLER_JITTER)
        return false;
    if (frame->julia && (frame->julia_re == 0 || frame->julia_im == 0 || derivative))
        return false;
    return is_coarse(frame->re_low, 0x1p-100F) && is_coarse(frame->im_low, 0x1p-100F);
}

/* Independent orbits hide the step's latency. Four fit in registers, in f64 too, or two with their
 * derivatives. A sample keeps its iterate, and the earlier z that reveals a cycle. */
static void iterate_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    bool derivative = channels & CHANNELS_GRADIENT;
    *code = (struct device_code){
        .real_bits = plan->real_bits,
        .files = {"kernels/iterate.h", "kernels/opencl/direct.cl"},
        .survives_flushing = plan->real_bits == 32 && survives_flushing(&plan->f32, derivative),
        .samples_per_item = derivative ? 2 : 4,
        .step_cost = derivative ? 4 : 1,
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
