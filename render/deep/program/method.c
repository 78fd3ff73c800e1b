#include "render/deep/program/method.h"

#include "kernels/cpu/deep_program.h"
#include "render/deep/program/builder.h"
#include "render/deep/program/separation.h"
#include "render/formula/deep/form.h"

enum { GUARD_BITS = 96 };

struct program_plan {
    struct frame_f64 placement;
    struct tables *tables;
    bool extended;
};

struct program_state {
    const struct deep_program_kernel *kernel;
    _Alignas(64) char sweep[];
};

long deep_program_bits(const struct deep_view *view)
{
    return view->separation.depth + GUARD_BITS * (long)view->separation.power;
}

/* The geometry has a Julia point precisely enough for a square, but a higher power needs more. */
static enum status refine_view(struct deep_view *view, const struct plan *plan, struct error *err)
{
    TRY(separation_measure(view, &view->separation, err));
    long bits = deep_program_bits(view);
    if (bits > DEEP_PROGRAM_MOST_BITS)
        return fail(err, STATUS_TOO_LARGE, "span",
                    "the powers in this formula need %ld bits at this depth, and the most is %d: "
                    "zoom out, or use precision f64",
                    bits, DEEP_PROGRAM_MOST_BITS);
    if (!view->orbit.julia)
        return STATUS_OK;
    mpfr_set_prec(view->orbit.c_re, bits);
    mpfr_set_prec(view->orbit.c_im, bits);
    TRY(decimal_parse(view->orbit.c_re, plan->view.julia_re, "julia_re", err));
    return decimal_parse(view->orbit.c_im, plan->view.julia_im ?: "0", "julia_im", err);
}

static enum status create(const struct plan *plan, void **data, struct error *err)
{
    struct program_plan *deep = calloc(1, sizeof *deep);
    if (!deep)
        return fail_memory(err);
    struct deep_view view;
    deep_view_init(&view, plan, &deep->placement);
    enum status status = refine_view(&view, plan, err);
    deep->extended = needs_extended(&view);
    if (status == STATUS_OK &&
        !(deep->tables = tables_acquire(&program_builder, &view, plan->geometry.tile)))
        status = fail_memory(err);
    deep_view_clear(&view);
    if (status == STATUS_OK)
        *data = deep;
    else
        free(deep);
    return status;
}

static void destroy(void *data)
{
    struct program_plan *deep = data;
    tables_release(deep->tables);
    free(deep);
}

static enum status prepare(const struct plan *plan, uint32_t budget_us, double *progress,
                           struct error *err)
{
    const struct program_plan *deep = plan->method_data;
    return tables_prepare(deep->tables, budget_us, progress, err);
}

/* It has no tables until the plan is prepared. */
static struct deep_program_inputs inputs_of(const struct plan *plan, enum isa isa)
{
    const struct program_plan *deep = plan->method_data;
    const struct deep_form *form = plan->form;
    struct deep_program_inputs inputs = {
        .frame = &deep->placement, .routines = form->routines, .extended = deep->extended};
    for (unsigned i = 0; i < form->step_count * PATH_COUNT; i++)
        for (size_t k = 0; k < COUNT_OF(inputs.slot_counts); k++)
            inputs.slot_counts[k] = MAX(inputs.slot_counts[k], form->routines[i].slot_counts[k]);
    const struct program_contents *contents = tables_contents(deep->tables);
    if (contents) {
        inputs.native = contents->native[isa];
        inputs.params = &contents->params;
        inputs.rows = contents->rows.bytes.data;
        inputs.numbers = contents->numbers.bytes.data;
        inputs.segments = contents->segments.bytes.data;
        inputs.anchor_rows = contents->anchor_rows.bytes.data;
    }
    return inputs;
}

/* Every instruction set needs the same. */
static size_t state_bytes(const struct plan *plan, const struct block *block)
{
    struct deep_program_inputs inputs = inputs_of(plan, ISA_SCALAR);
    return sizeof(struct program_state) +
           PICK_VARIANT(deep_program_kernel, f64, ISA_SCALAR)->state_bytes(&inputs, block);
}

static void begin(const struct plan *plan, enum isa isa, const struct block *block, void *state)
{
    struct program_state *deep = state;
    struct deep_program_inputs inputs = inputs_of(plan, isa);
    deep->kernel = PICK_VARIANT(deep_program_kernel, f64, isa);
    deep->kernel->begin(deep->sweep, &inputs, block);
}

static bool advance(void *state, uint64_t *steps)
{
    struct program_state *deep = state;
    return deep->kernel->advance(deep->sweep, steps);
}

static void device_code(const struct plan *plan, unsigned channels, struct device_code *code)
{
    const struct program_plan *deep = plan->method_data;
    bool derivative = channels & CHANNELS_GRADIENT;
    size_t reals = PROGRAM_STATE_REALS + (derivative ? PROGRAM_DERIVATIVE_REALS : 0);
    *code = (struct device_code){
        .real_bits = 64,
        .files = {"kernels/elementary.h", "kernels/operations.h", "kernels/orbit_parts.h",
                  "kernels/program_orbit.h", "kernels/deep_tables.h", "kernels/deep_points.h",
                  "kernels/deep_number.h", "kernels/deep_quadratic.h", "kernels/deep_step.h",
                  "kernels/terms.h", "kernels/deep_program_tables.h",
                  "kernels/deep_program_terms.h", "kernels/deep_program_step.h",
                  "kernels/deep_program_walk.h", "kernels/opencl/deep_program.cl"},
        .generated = plan->form->opencl,
        .frame = &deep->placement,
        .samples_per_item = 1,
        .state_bytes = reals * sizeof(double),
    };
    snprintf(code->defines, sizeof code->defines, "#define TRAITS (%s%s)\n#define STEP_COST %d\n",
             deep->extended ? "EXTENDED" : "ORDINARY", derivative ? " | DERIVATIVE" : "",
             deep->extended ? DEEP_EXTENDED_COST : 4);

    const struct program_contents *contents = tables_contents(deep->tables);
    if (!contents)
        return;
    uint64_t key = tables_serial(deep->tables);
    code->tables[0] = (struct device_table){&contents->params, sizeof contents->params, key};
    const struct array *arrays[] = {&contents->rows, &contents->numbers, &contents->segments,
                                    &contents->anchor_rows};
    const size_t item_bytes[] = {sizeof(struct program_row), sizeof(struct table_number),
                                 sizeof(struct program_segment), sizeof(uint32_t)};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        code->tables[1 + i] =
            (struct device_table){arrays[i]->bytes.data, arrays[i]->count * item_bytes[i], key};
}

const struct method deep_program_method = {
    .create = create,
    .destroy = destroy,
    .prepare = prepare,
    .state_bytes = state_bytes,
    .begin = begin,
    .advance = advance,
    .device_code = device_code,
};

enum status deep_program_trace(const struct plan *plan, uint32_t column, uint32_t row,
                               size_t *steps, double (*z)[2], struct error *err)
{
    enum isa isa = isa_best(ISA_AVX2);
    struct deep_program_inputs inputs = inputs_of(plan, isa);
    inputs.extended = true;
    size_t bytes =
        PICK_VARIANT(deep_program_kernel, f64, isa)->state_bytes(&inputs, &(struct block){0});
    void *memory = aligned_alloc(64, roundup(bytes, 64));
    if (!memory)
        return fail_memory(err);
    *steps =
        PICK_VARIANT(deep_program_tracer, f64, isa)->trace(memory, &inputs, column, row, *steps, z);
    free(memory);
    return STATUS_OK;
}
