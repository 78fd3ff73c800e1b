#include "render/formula/trace.h"

#include <stdlib.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/deep/deep.h"
#include "render/deep/program/method.h"
#include "render/formula/iteration.h"
#include "render/opencl/once.h"
#include "render/util.h"

enum { LAUNCH_COST = 1 << 19 }; /* a few milliseconds for one work-item of a GPU */

static double *row_of(const struct trace *trace, size_t step)
{
    return trace->values + step * trace->width;
}

static const double *z_before(const struct trace *trace, size_t step)
{
    return step ? row_of(trace, step - 1) : trace->start;
}

static const double *previous_before(const struct trace *trace, size_t step)
{
    static const double zero[PARTS_COMPLEX];
    return step ? z_before(trace, step - 1) : zero;
}

/* With `known`, each z is that one, and only the `let` values are computed here. */
static void trace_on_cpu(const struct routine_kernel *kernel, double (*known)[2],
                         struct trace *trace)
{
    for (size_t step = 0; step < trace->steps; step++) {
        const double *z = z_before(trace, step);
        double inputs[INPUT_COUNT] = {z[0], z[1], trace->c[0], trace->c[1], (double)step + 1};
        memcpy(&inputs[INPUT_PREVIOUS], previous_before(trace, step), sizeof trace->start);
        kernel->evaluate(&trace->code.routine, inputs, row_of(trace, step));
        if (known)
            memcpy(row_of(trace, step), known[step], sizeof *known);
    }
}

static enum status trace_deep(const struct trace_params *params,
                              const struct routine_kernel *kernel, struct trace *trace,
                              struct error *err)
{
    double(*known)[2] = calloc(trace->steps, sizeof *known);
    if (!known)
        return fail_memory(err);
    const struct plan *plan = params->plan;
    enum status status = STATUS_OK;
    if (plan->method == &deep_method)
        trace->steps = deep_trace(plan, params->column, params->row, trace->steps, known);
    else
        status = deep_program_trace(plan, params->column, params->row, &trace->steps, known, err);
    if (status == STATUS_OK)
        trace_on_cpu(kernel, known, trace);
    free(known);
    return status;
}

/* In place, from the last, so that none is overwritten before it is read. */
static void widen(double *values, size_t count)
{
    while (count--) {
        float narrow;
        memcpy(&narrow, (const char *)values + count * sizeof narrow, sizeof narrow);
        values[count] = narrow;
    }
}

static enum status trace_on_device(const struct trace_params *params, struct trace *trace,
                                   struct error *err)
{
    bool narrow = params->plan->real_bits == 32;
    size_t real_size = narrow ? sizeof(float) : sizeof(double);
    struct device_code code = {0};
    executable_device_code(&trace->code, 8 * real_size, "kernels/opencl/program_trace.cl", &code);
    snprintf(code.defines, sizeof code.defines, "#define TRACE_WIDTH %zu\n", trace->width);

    size_t per_launch = LAUNCH_COST / (trace->code.routine.cost + trace->width);
    for (size_t step = 0; step < trace->steps; step += per_launch) {
        size_t steps = MIN(per_launch, trace->steps - step);
        const double *z = z_before(trace, step);
        const double *previous = previous_before(trace, step);
        /* z, previous, c, and the first and last n. */
        double input[] = {z[0],        z[1],        previous[0],      previous[1],
                          trace->c[0], trace->c[1], (double)step + 1, (double)(step + steps)};
        float narrow_input[COUNT_OF(input)];
        for (size_t i = 0; i < COUNT_OF(input); i++)
            narrow_input[i] = (float)input[i];
        struct single_run run = {.kernel = "trace",
                                 .plan = params->plan,
                                 .input = narrow ? (void *)narrow_input : (void *)input,
                                 .input_size = COUNT_OF(input) * real_size,
                                 .output = row_of(trace, step),
                                 .output_size = steps * trace->width * real_size};
        TRY(opencl_run_once(params->engine, &code, &run, err));
        if (narrow)
            widen(run.output, steps * trace->width);
    }
    trace->device = params->engine;
    return STATUS_OK;
}

static enum status fill_trace(const struct trace_params *params, struct trace *trace,
                              struct error *err)
{
    const struct plan *plan = params->plan;
    trace->program = plan->formula->program;
    TRY(program_translate(trace->program, PURPOSE_TRACE, &trace->code, err));
    trace->width = trace->code.routine.result_count;
    trace->values = calloc(trace->steps * trace->width, sizeof *trace->values);
    if (!trace->values)
        return fail_memory(err);

    enum isa isa = ISA_SCALAR;
    TRY(cpu_isa(&isa, err));
    const struct routine_kernel *kernel = PICK_FOR_PLAN(routine_kernel, plan, isa);
    kernel->start(plan_frame(plan), params->column, params->row, trace->start, trace->c);
    double inputs[INPUT_COUNT] = {trace->start[0], trace->start[1], trace->c[0], trace->c[1]};
    double first[PART_COUNT];
    kernel->evaluate(plan->formula->counts->code.start, inputs, first);
    memcpy(trace->start, first, sizeof trace->start);
    if (plan->method == &deep_method || plan->method == &deep_program_method)
        return trace_deep(params, kernel, trace, err);
    if (params->engine->kind != ENGINE_CPU)
        return trace_on_device(params, trace, err);
    trace_on_cpu(kernel, NULL, trace);
    return STATUS_OK;
}

enum status trace_orbit(const struct trace_params *params, struct trace *out, struct error *err)
{
    struct trace trace = {.steps = params->steps};
    enum status status = fill_trace(params, &trace, err);
    if (status == STATUS_OK)
        *out = trace;
    else
        trace_clear(&trace);
    return status;
}

void trace_clear(struct trace *trace)
{
    executable_clear(&trace->code);
    free(trace->values);
}
