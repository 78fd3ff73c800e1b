#include "render/cpu/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/shade.h"
#include "render/image/gamma.h"
#include "render/method.h"
#include "render/spread.h"
#include "render/util.h"

enum {
    PROBE_SIDE = 16,
    PROBE_SLICES = 4,
    SHADED_AT_ONCE = 1024, /* samples, whose light then fits the first cache */
};

struct cpu_engine {
    struct engine engine;
    enum isa isa;
};

/* One allocation: this, then the block's planes, the lights and the method's state. */
struct task {
    struct task_params params;
    enum isa isa;
    struct block block;
    uint32_t shaded_rows; /* of samples, at once; 0 if the output has no colours */
    light *lights;
    void *state;
    _Alignas(64) uint32_t planes[];
};

/* Whether the output is laid out just like the block, with a word for each sample. */
static bool fits_in_place(const struct task_params *params, const struct block *block)
{
    return block->out.stride == block->width &&
           params->stride_bytes == block->width * sizeof(uint32_t);
}

static enum status start(struct engine *engine, const struct task_params *params, struct task **out,
                         struct error *err)
{
    const struct plan *plan = params->plan;
    struct block block = task_block(params);
    /* Rows of several planes, a multiple of 2 KiB apart, would compete for a few lines of the
     * cache. */
    uint32_t stride = roundup(block.width, BLOCK_ALIGN), side = task_side(params);
    stride += block.channels && !block.columns && stride % 512 == 0 ? BLOCK_ALIGN : 0;
    block.out.stride = stride;
    uint32_t shaded_rows = output_layout(plan, params->output).shaded
                               ? MAX(SHADED_AT_ONCE / stride / side, 1) * side
                               : 0;
    size_t words = (size_t)stride * block.height * (1 + __builtin_popcount(block.channels));
    size_t lights = (size_t)stride * shaded_rows;
    size_t bytes = words * sizeof(uint32_t) + lights * sizeof(light) +
                   (params->kept ? 0 : plan->method->state_bytes(plan, &block));
    struct task *task = aligned_alloc(64, sizeof *task + roundup(bytes, 64));
    if (!task)
        return fail_memory(err);

    block.out = planes_at(task->planes, block.channels, stride, block.height);
    if (params->output == OUTPUT_COUNTS && !block.channels && fits_in_place(params, &block))
        block.out.count = params->out;
    *task = (struct task){
        .params = *params,
        .isa = ((const struct cpu_engine *)engine)->isa,
        .block = block,
        .shaded_rows = shaded_rows,
        .lights = (light *)(task->planes + words),
        .state = (light *)(task->planes + words) + lights,
    };
    if (params->kept) {
        if (stride > block.width) /* shaders read the padding too */
            memset(task->planes, 0, words * sizeof(uint32_t));
        planes_copy(&block.out, params->kept, block.width, block.height);
    } else {
        plan->method->begin(plan, task->isa, &task->block, task->state);
    }
    *out = task;
    return STATUS_OK;
}

static struct block rows_of(const struct block *block, uint32_t first, uint32_t most)
{
    struct block rows = *block;
    rows.row += first;
    rows.height = MIN(most, block->height - first);
    rows.out = planes_from(&block->out, 0, first);
    if (block->columns) {
        rows.columns += (size_t)first * block->out.stride;
        rows.rows += (size_t)first * block->out.stride;
    }
    return rows;
}

/* Each sample is a pixel as the shader gives it. */
static void shade_pixels(const struct task *task, struct shade_call call, char *to)
{
    const struct task_params *params = &task->params;
    const struct block *rows = call.block;
    bool in_place = fits_in_place(params, rows);
    call.pixels = in_place ? (uint32_t *)to : (uint32_t *)task->lights;
    params->plan->shader->shade(params->plan, task->isa, &call);
    for (size_t row = 0; !in_place && row < rows->height; row++, to += params->stride_bytes)
        memcpy(to, call.pixels + row * rows->out.stride, rows->width * sizeof *call.pixels);
}

static void shade_and_resolve(const struct task *task, struct shade_call call, enum resolve resolve,
                              char *to)
{
    const struct task_params *params = &task->params;
    const struct shade_kernel *kernel = PICK_VARIANT(shade_kernel, f32, task->isa);
    call.lights = task->lights;
    params->plan->shader->shade(params->plan, task->isa, &call);
    if (plan_is_lit(params->plan))
        kernel->lighting(&call);
    uint32_t side = task_side(params), stride = call.block->out.stride;
    for (size_t row = 0; row < call.block->height; row += side, to += params->stride_bytes)
        kernel->resolve[resolve](call.gamma, call.lights + row * stride, stride, side,
                                 params->rect.width, to);
}

static void deliver(const struct task *task)
{
    const struct task_params *params = &task->params;
    const struct plan *plan = params->plan;
    uint64_t total =
        PICK_VARIANT(shade_kernel, f32, task->isa)->total(&task->block, plan->view.iterations);
    *params->totals = (struct task_totals){total, 0};
    task_give_results(params, task->isa, &task->block);

    if (plan->f32.sampler == SAMPLER_EXPONENTIAL && task->block.channels & CHANNELS_GRADIENT)
        PICK_VARIANT(shade_kernel, f32, task->isa)->scale_gradients(&plan->f32, &task->block);
    enum resolve resolve = output_layout(plan, params->output).resolve;
    uint32_t side = task_side(params);
    bool as_they_are =
        side == 1 && resolve == RESOLVE_SRGB_8 && !plan_is_lit(plan) && plan_is_opaque(plan);
    uint32_t at_once = task->shaded_rows;
    if (at_once && as_they_are && fits_in_place(params, &task->block))
        at_once = task->block.height;
    for (uint32_t row = 0; at_once && row < task->block.height; row += at_once) {
        struct block rows = rows_of(&task->block, row, at_once);
        struct shade_call call = {&plan->shading, &plan->palette, gamma_tables(),
                                  &rows,          NULL,           NULL};
        char *to = (char *)params->out + row / side * params->stride_bytes;
        if (as_they_are)
            shade_pixels(task, call, to);
        else
            shade_and_resolve(task, call, resolve, to);
    }
}

static enum status advance(struct task *task, uint32_t budget_us, struct error *err)
{
    (void)err;
    double end = now_ms() + budget_us / 1e3;
    uint64_t steps = 0;
    while (!task->params.kept && !task->params.plan->method->advance(task->state, &steps))
        if (now_ms() >= end)
            return STATUS_AGAIN;
    deliver(task);
    return STATUS_OK;
}

static void finish(struct task *task)
{
    free(task);
}

static void destroy(struct engine *engine)
{
    free(engine);
}

struct engine *cpu_engine_create(enum isa isa, unsigned threads)
{
    static const struct engine_ops ops = {
        .start = start, .advance = advance, .finish = finish, .destroy = destroy};
    struct cpu_engine *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return NULL;
    *cpu = (struct cpu_engine){
        .engine = {.ops = &ops,
                   .id = "cpu",
                   .kind = ENGINE_CPU,
                   .compute_units = threads,
                   .f64 = true,
                   .workers = threads,
                   .task_samples = BLOCK_MAX_SAMPLES},
        .isa = isa,
    };
    snprintf(cpu->engine.driver, sizeof cpu->engine.driver, "%s", isa_names[isa]);
    cpu_describe(&cpu->engine);
    return &cpu->engine;
}

double cpu_probe_steps(const struct engine *cpu, const struct plan *plan)
{
    const struct view *view = &plan->view;
    uint32_t columns = view->crop.width * view->samples;
    uint32_t rows = view->crop.height * view->samples;
    enum { PROBES = PROBE_SIDE * PROBE_SIDE };
    int32_t listed_columns[PROBES], listed_rows[PROBES];
    struct rect samples = {view->crop.x * view->samples, view->crop.y * view->samples, columns,
                           rows};
    for (uint32_t i = 0; i < PROBES; i++)
        spread_place(samples, i, PROBES, &listed_columns[i], &listed_rows[i]);
    struct task_params params = {.plan = plan,
                                 .rect = {0, 0, PROBE_SIDE, PROBE_SIDE},
                                 .output = OUTPUT_COUNTS,
                                 .columns = listed_columns,
                                 .rows = listed_rows};
    double at_worst = (double)PROBES * (double)view->iterations;
    struct task *task = NULL;
    struct error ignored;
    if (start((struct engine *)cpu, &params, &task, &ignored) != STATUS_OK)
        return at_worst / PROBES * columns * rows;
    uint64_t steps = 0;
    bool done = false;
    for (int slice = 0; slice < PROBE_SLICES && !done; slice++)
        done = plan->method->advance(task->state, &steps);
    finish(task);
    /* An unfinished probe lies between what it took so far and every sample reaching the limit. */
    double estimate = done              ? (double)steps
                      : view->shortcuts ? sqrt((double)steps * at_worst)
                                        : ((double)steps + at_worst) / 2;
    return estimate / PROBES * columns * rows;
}
