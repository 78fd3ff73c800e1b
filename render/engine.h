/* render/engine.h: all that the manager knows about a device. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "render/output.h"

struct engine;
struct task;

struct task_totals {
    uint64_t iterations; /* the counts' sum, an unescaped sample counting as the limit */
    double transfer_ms;
};

/* Pointers are borrowed until finish() returns. */
struct task_params {
    const struct plan *plan; /* prepared */
    struct rect rect;        /* pixels of the uncropped picture; at most task_samples samples */
    enum output output;
    void *out;
    size_t stride_bytes;
    struct task_totals *totals; /* set when the output is complete */

    /* The rest is optional. A list gives each sample's column and row, in LIST_UNITS. It takes the
     * place of the picture's pixels: rect is then its own size, whose width is a multiple of
     * BLOCK_ALIGN, and each sample is an element of the output. */
    const int32_t *columns, *rows;
    /* Planes that start at the rectangle's first sample, and have the output's channels. The task
     * copies its results to `keep`. The pool can take them from `kept` and not iterate, and the
     * plan need not then be prepared. */
    const struct planes *keep, *kept;
    /* A device gives one series of launches to all such tasks that have started when any of them is
     * first advanced, if they have the same programs and together fit in task_samples. */
    bool shares_launch;
};

/* The samples of a task: a block without its planes. */
struct block task_block(const struct task_params *params);

/* Samples along the side of one of its pixels. */
uint32_t task_side(const struct task_params *params);

/* Gives a complete block's results to `keep`, and to an output that no shader makes. */
void task_give_results(const struct task_params *params, enum isa isa, const struct block *block);

/* Different tasks may run concurrently; each has one caller at a time, on any thread. */
struct engine_ops {
    /* Whether the engine can start this plan's tasks. Never waits, and may be called on a plan that
     * is not yet prepared. NULL for an engine that always can.
     * STATUS_WAIT: its programs are being built in the background.
     * STATUS_UNSUPPORTED: it never can, such as f64 on a device without. */
    enum status (*ready)(struct engine *engine, const struct plan *plan, enum output output,
                         struct error *err);

    /* Never waits. STATUS_WAIT: the program has left the cache, and is building again. */
    enum status (*start)(struct engine *engine, const struct task_params *params, struct task **out,
                         struct error *err);

    /* Works for about budget_us. STATUS_AGAIN: unfinished, state kept. STATUS_OK: the output is
     * complete. Slicing never changes a byte, so a tile can overtake a billion-iteration block. */
    enum status (*advance)(struct task *task, uint32_t budget_us, struct error *err);

    /* Frees the task, cancelling it if unfinished. Returns only once the device can no longer write
     * to the output. */
    void (*finish)(struct task *task);

    /* Called once no task is left. */
    void (*destroy)(struct engine *engine);
};

enum engine_kind {
    ENGINE_CPU,        /* the pool */
    ENGINE_OPENCL_CPU, /* such as PoCL, which runs on the pool's cores */
    ENGINE_GPU,
    ENGINE_ACCELERATOR,
};

/* The first member of each implementation's own struct. Constant once made. */
struct engine {
    const struct engine_ops *ops;
    char id[16]; /* "cpu", "opencl:0" */
    enum engine_kind kind;
    char name[128], vendor[64];
    char driver[128]; /* the runtime and its version; for the pool, the instruction set */
    unsigned compute_units, clock_mhz;
    uint64_t memory_bytes;
    bool f64;

    unsigned workers;      /* threads that drive it: two overlap a device's transfer and compute */
    uint32_t task_samples; /* the most that one task takes; at least 4096 */
    bool batches;          /* it heeds task_params.shares_launch */
};
