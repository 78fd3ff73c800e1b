#include "render/cpu/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/shade.h"
#include "render/image/gamma.h"
#include "render/method.h"
#include "render/util.h"

enum { PROBE_SIDE = 16, PROBE_SLICES = 4 };

struct cpu_engine {
    struct engine engine;
    enum isa isa;
};

/* One allocation: this, then the block's arrays, the colours and the method's state. */
struct task {
    struct task_params params;
    enum isa isa;
    struct block block;
    uint32_t *colours;
    void *state;
    _Alignas(64) uint32_t arrays[];
};

/* Completes the block, and begins it. NULL if memory ran out. */
static struct task *task_create(const struct engine *engine, const struct task_params *params,
                                struct block block)
{
    const struct plan *plan = params->plan;
    bool pixels = params->output == OUTPUT_PIXELS;
    /* Rows of three arrays, a multiple of 2 KiB apart, would compete for a few lines of the cache.
     */
    block.out.stride = roundup(block.width, BLOCK_ALIGN);
    block.out.stride += pixels && block.out.stride % 512 == 0 ? BLOCK_ALIGN : 0;
    size_t samples = (size_t)block.out.stride * block.height;
    block.channels = pixels ? plan->channels : 0;
    size_t words = samples * (1 + pixels + __builtin_popcount(block.channels));
    size_t bytes = words * sizeof(uint32_t) + plan->method->state_bytes(plan, &block);
    struct task *task = aligned_alloc(64, sizeof *task + roundup(bytes, 64));
    if (!task)
        return NULL;
    *task = (struct task){
        .params = *params,
        .isa = ((const struct cpu_engine *)engine)->isa,
        .block = block,
        .state = task->arrays + words,
    };
    /* Output that is laid out just like the block needs no copy. */
    bool in_place = block.out.stride == block.width && (!pixels || plan->view.samples == 1) &&
                    params->stride_bytes == block.out.stride * sizeof(uint32_t);
    task->block.out.count = in_place && !pixels ? params->out : task->arrays;
    uint32_t *next = task->arrays;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        if (block.channels & 1 << channel)
            task->block.out.channels[channel] = (float *)(next += samples);
    task->colours = in_place ? params->out : next + samples;
    plan->method->begin(plan, task->isa, &task->block, task->state);
    return task;
}

static enum status start(struct engine *engine, const struct task_params *params, struct task **out,
                         struct error *err)
{
    uint32_t side = params->plan->view.samples;
    struct block block = {
        .column = params->rect.x * side,
        .row = params->rect.y * side,
        .width = params->rect.width * side,
        .height = params->rect.height * side,
    };
    struct task *task = task_create(engine, params, block);
    if (!task)
        return fail_memory(err);
    *out = task;
    return STATUS_OK;
}

static void deliver(const struct task *task)
{
    const struct task_params *params = &task->params;
    const struct plan *plan = params->plan;
    const struct block *block = &task->block;
    const struct shade_kernel *kernel = PICK_VARIANT(shade_kernel, f32, task->isa);
    *params->totals = (struct task_totals){kernel->total(block, plan->view.iterations), 0};

    const uint32_t *from = block->out.count;
    uint32_t side = 1;
    if (params->output == OUTPUT_PIXELS) {
        plan->shader->shade(plan, task->isa, block, task->colours);
        from = task->colours;
        side = plan->view.samples;
    }
    if (from == params->out)
        return;
    char *to = params->out;
    for (size_t row = 0; row < block->height; row += side, to += params->stride_bytes) {
        if (side == 1)
            memcpy(to, from + row * block->out.stride, block->width * sizeof *from);
        else
            kernel->average(gamma_tables(), from + row * block->out.stride, block->out.stride, side,
                            params->rect.width, (uint32_t *)to);
    }
}

static enum status advance(struct task *task, uint32_t budget_us, struct error *err)
{
    (void)err;
    double end = now_ms() + budget_us / 1e3;
    uint64_t steps = 0;
    while (!task->params.plan->method->advance(task->state, &steps))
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
    uint32_t listed_columns[PROBE_SIDE * PROBE_SIDE], listed_rows[PROBE_SIDE * PROBE_SIDE];
    for (uint32_t i = 0; i < PROBE_SIDE * PROBE_SIDE; i++) {
        listed_columns[i] =
            view->crop.x * view->samples + (i % PROBE_SIDE * 2 + 1) * columns / (2 * PROBE_SIDE);
        listed_rows[i] =
            view->crop.y * view->samples + (i / PROBE_SIDE * 2 + 1) * rows / (2 * PROBE_SIDE);
    }
    struct block block = {
        .width = PROBE_SIDE, .height = PROBE_SIDE, .columns = listed_columns, .rows = listed_rows};

    double probes = block.width * block.height;
    double at_worst = probes * view->iterations;
    struct task *task =
        task_create(cpu, &(struct task_params){.plan = plan, .output = OUTPUT_COUNTS}, block);
    if (!task)
        return at_worst / probes * columns * rows;
    uint64_t steps = 0;
    bool done = false;
    for (int slice = 0; slice < PROBE_SLICES && !done; slice++)
        done = plan->method->advance(task->state, &steps);
    finish(task);
    /* An unfinished probe lies between what it took so far and every sample reaching the limit. */
    double estimate = done              ? (double)steps
                      : view->shortcuts ? sqrt((double)steps * at_worst)
                                        : ((double)steps + at_worst) / 2;
    return estimate / probes * columns * rows;
}
