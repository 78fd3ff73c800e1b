#include "render/deep/deep.h"

#include <stdlib.h>

#include "kernels/cpu/deep.h"
#include "kernels/denormals.h"
#include "render/deep/builder.h"
#include "render/deep/rounding.h"

struct deep_plan {
    struct frame_f64 f64; /* these place samples against the reference */
    struct frame_f32 f32;
    struct tables *tables;
};

struct deep_state {
    const struct deep_kernel *kernel;
    bool flushes;
    _Alignas(64) char sweep[];
};

static enum status create(const struct plan *plan, void **data, struct error *err)
{
    struct deep_plan *deep = malloc(sizeof *deep);
    if (!deep)
        return fail_memory(err);
    struct deep_view view;
    deep_view_init(&view, plan, &deep->f64);
    deep->f32 = plan->f32;
    round_placement(&deep->f32, &deep->f64);
    /* A tile's neighbours will want the same tables. The next picture seldom does. */
    deep->tables = tables_acquire(&quadratic_builder, &view, plan->geometry.tile);
    deep_view_clear(&view);
    if (!deep->tables) {
        free(deep);
        return fail_memory(err);
    }
    *data = deep;
    return STATUS_OK;
}

static void destroy(void *data)
{
    struct deep_plan *deep = data;
    tables_release(deep->tables);
    free(deep);
}

static enum status prepare(const struct plan *plan, uint32_t budget_us, double *progress,
                           struct error *err)
{
    const struct deep_plan *deep = plan->method_data;
    return tables_prepare(deep->tables, budget_us, progress, err);
}

static const void *placement_of(const struct plan *plan)
{
    const struct deep_plan *deep = plan->method_data;
    return plan->real_bits == 32 ? (const void *)&deep->f32 : &deep->f64;
}

static struct deep_inputs inputs_of(const struct plan *plan)
{
    const struct deep_plan *deep = plan->method_data;
    const struct table_contents *tables = tables_contents(deep->tables);
    return (struct deep_inputs){placement_of(plan), tables->params, tables->points,
                                tables->segments, tables->blocks};
}

static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    (void)plan;
    (void)block;
    return sizeof(struct deep_state) + DEEP_STATE_BYTES;
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *state)
{
    struct deep_state *deep = state;
    struct deep_inputs inputs = inputs_of(plan);
    deep->kernel = PICK_FOR_PLAN(deep_kernel, plan, isa);
    deep->flushes = plan->real_bits == 32;
    deep->kernel->begin(deep->sweep, &inputs, block);
}

/* In f32, the negligible terms of a step are often denormal. Those are slow on a CPU, and some
 * devices lack them, so every engine flushes them to zero. */
static bool advance(void *state, uint64_t *steps)
{
    struct deep_state *deep = state;
    if (!deep->flushes)
        return deep->kernel->advance(deep->sweep, steps);
    uint64_t before = denormals_flush();
    bool complete = deep->kernel->advance(deep->sweep, steps);
    denormals_restore(before);
    return complete;
}

static void device_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    bool derivative = channels & CHANNELS_GRADIENT;
    size_t reals = DEEP_STATE_REALS + (derivative ? DEEP_DERIVATIVE_REALS : 0);
    *code = (struct device_code){
        .real_bits = plan->real_bits,
        .files = {"kernels/deep_tables.h", "kernels/deep_points.h", "kernels/deep_number.h",
                  "kernels/deep_quadratic.h", "kernels/deep_step.h", "kernels/deep_machine.h",
                  "kernels/deep_walk.h", "kernels/opencl/deep.cl"},
        .flushes = plan->real_bits == 32,
        .samples_per_item = 1,
        .state_bytes = reals * plan->real_bits / 8,
    };
    snprintf(code->defines, sizeof code->defines, "#define TRAITS (%u%s)\n", plan->formula->folds,
             derivative ? " | DERIVATIVE" : "");

    const struct deep_plan *deep = plan->method_data;
    const struct table_contents *tables = tables_contents(deep->tables);
    if (!tables)
        return;
    uint64_t key = tables_serial(deep->tables);
    code->frame = placement_of(plan);
    code->tables[0] = (struct device_table){tables->params, tables->params_bytes, key};
    code->tables[1] = (struct device_table){tables->points, tables->points_bytes, key};
    code->tables[2] = (struct device_table){tables->segments, tables->segments_bytes, key};
    code->tables[3] = (struct device_table){tables->blocks, tables->blocks_bytes, key};
}

const struct method deep_method = {
    .create = create,
    .destroy = destroy,
    .prepare = prepare,
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = device_code,
};

size_t deep_trace(const struct plan *plan, uint32_t column, uint32_t row, size_t most,
                  double (*z)[2])
{
    struct deep_inputs inputs = inputs_of(plan);
    return PICK_FOR_PLAN(deep_trace_kernel, plan, isa_best(ISA_AVX2))
        ->trace(&inputs, column, row, most, z);
}
