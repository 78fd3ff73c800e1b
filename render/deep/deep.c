#include "render/deep/deep.h"

#include <stdlib.h>

#include "kernels/cpu/deep.h"
#include "render/deep/cache.h"

struct deep_plan {
    struct frame_f64 placement;
    struct cache_entry *entry;
};

struct deep_state {
    const struct deep_kernel *kernel;
    _Alignas(64) char march[];
};

static enum status create(const struct plan *plan, void **data, struct error *err)
{
    struct deep_plan *deep = malloc(sizeof *deep);
    if (!deep)
        return fail_memory(err);
    struct site site;
    site_init(&site, plan, &deep->placement);
    /* A picture pays for its own reference each time, so that timings of it compare fairly. */
    deep->entry = cache_acquire(&site, plan->geometry.tile);
    if (!deep->entry) {
        free(deep);
        return fail_memory(err);
    }
    *data = deep;
    return STATUS_OK;
}

static void destroy(void *data)
{
    struct deep_plan *deep = data;
    cache_release(deep->entry);
    free(deep);
}

static enum status prepare(const struct plan *plan, uint32_t budget_us, double *progress,
                           struct error *err)
{
    const struct deep_plan *deep = plan->method_data;
    return cache_prepare(deep->entry, budget_us, progress, err);
}

static struct deep_tables tables_of(const struct plan *plan)
{
    const struct deep_plan *deep = plan->method_data;
    const struct reference *reference = cache_reference(deep->entry);
    return (struct deep_tables){&deep->placement, &reference->guide, reference->tables.points,
                                reference->tables.segments};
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
    struct deep_tables tables = tables_of(plan);
    deep->kernel = PICK_VARIANT(deep_kernel, f64, isa);
    deep->kernel->begin(deep->march, &tables, block);
}

static bool advance(void *state, uint64_t *steps)
{
    struct deep_state *deep = state;
    return deep->kernel->advance(deep->march, steps);
}

static void device_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    (void)channels;
    *code = (struct device_code){
        .real_bits = 64,
        .files = {"kernels/deep_tables.h", "kernels/deep_number.h", "kernels/deep_step.h",
                  "kernels/opencl/deep.cl"},
        .samples_per_item = 1,
        .state_bytes = DEEP_STATE_REALS * sizeof(double),
    };
    snprintf(code->defines, sizeof code->defines, "#define FORMULA %u\n", plan->f64.formula);

    const struct deep_plan *deep = plan->method_data;
    const struct reference *reference = cache_reference(deep->entry);
    if (!reference)
        return;
    const struct tables *tables = &reference->tables;
    uint64_t key = cache_serial(deep->entry);
    code->tables[0] = (struct device_table){&deep->placement, sizeof deep->placement, 0};
    code->tables[1] = (struct device_table){&reference->guide, sizeof reference->guide, key};
    code->tables[2] =
        (struct device_table){tables->points, tables->point_count * sizeof *tables->points, key};
    code->tables[3] = (struct device_table){tables->segments,
                                            tables->segment_count * sizeof *tables->segments, key};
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
    struct deep_tables tables = tables_of(plan);
    return PICK_VARIANT(deep_kernel, f64, isa_best(ISA_AVX2))->trace(&tables, column, row, most, z);
}
