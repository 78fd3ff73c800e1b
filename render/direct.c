/* The method for built-in formulas in f32 and f64, and the shader for palettes. */
#include "kernels/opencl/direct.h"
#include "kernels/cpu/shade.h"
#include "kernels/cpu/wavefront.h"
#include "render/method.h"

struct direct_state {
    const struct wavefront_kernel *kernel;
    _Alignas(64) char wavefront[];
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
    direct->kernel = PICK_FOR_PLAN(wavefront_kernel, plan, isa);
    direct->kernel->begin(direct->wavefront, plan_frame(plan), block);
}

static bool advance(void *state, uint64_t *steps)
{
    struct direct_state *direct = state;
    return direct->kernel->advance(direct->wavefront, steps);
}

static void iterate_code(const struct plan *plan, struct device_code *code)
{
    code->real_bits = plan->view.precision == PRECISION_F32 ? 32 : 64;
    snprintf(code->defines, sizeof code->defines,
             "#define FORMULA %u\n#define SAMPLES_PER_ITEM %d\n", plan->f32.formula,
             DIRECT_SAMPLES_PER_ITEM);
    code->files[0] = "kernels/opencl/direct.cl";
    code->samples_per_item = DIRECT_SAMPLES_PER_ITEM;
    code->state_bytes = DIRECT_STATE_BYTES(code->real_bits);
}

const struct method direct_method = {
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = iterate_code,
};

static void shade(const struct plan *plan, enum isa isa, const struct block *block,
                  uint32_t *colours)
{
    PICK_VARIANT(shade_kernel, f32, isa)->colour(&plan->shading, plan->palette, block, colours);
}

static void shade_code(const struct plan *plan, struct device_code *code)
{
    (void)plan;
    code->real_bits = 32;
    code->files[0] = "kernels/colour.h";
    code->files[1] = "kernels/opencl/palette.cl";
}

const struct shader palette_shader = {.shade = shade, .device_code = shade_code};
