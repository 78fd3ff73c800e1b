#include "render/measure/ceiling.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/cpu/ceiling.h"
#include "render/cpu/host.h"
#include "render/opencl/once.h"
#include "render/util.h"

enum { UNROLLED = 32, MOST_STEPS = 1 << 30 };

/* The steps double until a run takes this long. */
static const double RUN_MS = 40;

struct core_run {
    const struct ceiling_kernel *kernel;
    uint64_t steps;
};

static void *run_core(void *argument)
{
    const struct core_run *run = argument;
    run->kernel->run(run->steps);
    return NULL;
}

static enum status time_cores(unsigned cores, struct core_run *run, double *ms, struct error *err)
{
    pthread_t *threads = calloc(cores, sizeof *threads);
    if (!threads)
        return fail_memory(err);
    double start = now_ms();
    unsigned started = 0;
    while (started < cores && pthread_create(&threads[started], NULL, run_core, run) == 0)
        started++;
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    *ms = now_ms() - start;
    free(threads);
    return started == cores ? STATUS_OK : fail(err, STATUS_FAILED, NULL, "cannot start a thread");
}

static enum status cpu_ceiling(unsigned cores, const struct plan *plan, double *best,
                               struct error *err)
{
    enum isa isa;
    TRY(cpu_isa(&isa, err));
    struct core_run run = {PICK_FOR_PLAN(ceiling_kernel, plan, isa), 1 << 20};
    for (double ms = 0; ms < 2 * RUN_MS; run.steps *= 2) {
        TRY(time_cores(cores, &run, &ms, err));
        *best = fmax(*best, (double)run.steps * cores / ms);
    }
    return STATUS_OK;
}

static enum status device_ceiling(struct engine *engine, const struct plan *plan, unsigned orbits,
                                  double *best, struct error *err)
{
    struct device_code code = {.real_bits = plan->real_bits,
                               .files = {"kernels/opencl/ceiling.cl"}};
    snprintf(code.defines, sizeof code.defines, "#define ORBITS %u\n#define UNROLLED %d\n", orbits,
             UNROLLED);
    uint32_t steps = UNROLLED, escaped = 0;
    double ms = 0;
    struct single_run run = {
        .kernel = "ceiling",
        .plan = plan,
        .input = &steps,
        .input_size = sizeof steps,
        .output = &escaped,
        .output_size = sizeof escaped,
        .items = (size_t)engine->compute_units * (engine->kind == ENGINE_OPENCL_CPU ? 2048 : 8192),
        .device_ms = &ms,
    };
    /* The first launch may include some compiling, so its time does not end the doubling. */
    for (; (ms < RUN_MS || steps <= 2 * UNROLLED) && steps < MOST_STEPS; steps *= 2) {
        enum status status;
        while ((status = opencl_run_once(engine, &code, &run, err)) == STATUS_WAIT)
            usleep(2000);
        TRY(status);
        if (ms > 0)
            *best = fmax(*best, (double)run.items * orbits * steps / ms);
    }
    return STATUS_OK;
}

enum status step_ceiling(struct engine *engine, const struct plan *plan, double *steps_per_ms,
                         struct error *err)
{
    double best = 0;
    if (engine->kind == ENGINE_CPU) {
        TRY(cpu_ceiling(engine->workers, plan, &best, err));
    } else {
        /* Devices differ in how many orbits it takes to hide the step's latency. */
        TRY(device_ceiling(engine, plan, 4, &best, err));
        TRY(device_ceiling(engine, plan, 8, &best, err));
    }
    *steps_per_ms = best;
    return STATUS_OK;
}
