/* Each OpenCL device against its own step ceiling, with and without overlap, and against the CPU's
 * bytes. Exits with 1 if any byte differs. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/opencl/contexts.h"
#include "render/opencl/opencl.h"
#include "render/opencl/program/programs.h"
#include "render/util.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/device.h"
#include "tests/support/device_views.h"

enum { SLICE_US = 10000, MAX_WORKERS = 2, TASKS = 8, GROUP = 128 };

static const double RUN_MS = 300; /* long enough for an idle card to raise its clock */

static struct error err;

static void must(enum status status)
{
    if (status != STATUS_OK)
        fail_msg("%s", err.detail);
}

/* ---- The ceiling: the bare step, with no test and no memory ---- */

static const char ceiling_source[] =
    "__kernel void ceiling(const uint steps, __global real *out)\n"
    "{\n"
    "    struct point z[ORBITS], c[ORBITS];\n"
    "    _Pragma(\"unroll\") for (int k = 0; k < ORBITS; k++) {\n"
    "        c[k].x = -0.1F + (real)(get_global_id(0) % 64 + k) * 0x1p-16F;\n"
    "        c[k].y = c[k].x + 0.85F;\n"
    "        z[k] = c[k];\n"
    "    }\n"
    "    for (uint step = 0; step < steps; step += 32)\n"
    "        _Pragma(\"unroll\") for (int i = 0; i < 32; i++)\n"
    "            _Pragma(\"unroll\") for (int k = 0; k < ORBITS; k++)\n"
    "                z[k] = formula_step(FOLD_NONE, z[k], c[k]);\n"
    "    real sum = 0;\n"
    "    _Pragma(\"unroll\") for (int k = 0; k < ORBITS; k++)\n"
    "        sum += point_norm(z[k]);\n"
    "    out[get_global_id(0)] = sum;\n"
    "}\n";

struct ceiling {
    struct context *context;
    struct program *program;
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem out;
    size_t items;
    unsigned orbits;
    cl_uint steps;
    double best_rate; /* steps a millisecond, by the device's clock */
};

static double launch_ceiling(struct ceiling *ceiling)
{
    struct argument arguments[] = {VALUE(ceiling->steps), BUFFER(ceiling->out), {0}};
    struct kernel_call call = {arguments, .items = {ceiling->items, 1}, .group = {GROUP, 1}};
    cl_event done;
    double ms = 0;
    must(kernel_enqueue(ceiling->queue, ceiling->kernel, &call, &done, &err));
    must(queue_wait(ceiling->queue, &err));
    must(event_add_time(done, &ms, &err));
    event_release(&done);
    return ms;
}

static void run_ceiling(void *context)
{
    struct ceiling *ceiling = context;
    double steps = (double)ceiling->items * ceiling->orbits * ceiling->steps;
    ceiling->best_rate = fmax(ceiling->best_rate, steps / launch_ceiling(ceiling));
}

static struct ceiling open_ceiling(struct engine *engine, unsigned real_bits, unsigned orbits)
{
    struct context *context = must_take_context(engine);
    const struct device *device = context->device;
    struct ceiling ceiling = {
        .context = context, .items = device->busy_samples * 4, .orbits = orbits};
    struct recipe recipe = {.code = {real_bits, .generated = ceiling_source}};
    snprintf(recipe.code.defines, sizeof recipe.code.defines, "#define ORBITS %u\n", orbits);
    must(AWAITED(programs_get(context->programs, &recipe, &ceiling.program, &err)));
    ceiling.kernel = clCreateKernel(ceiling.program->handle, "ceiling", NULL);
    must(queue_create(context->handle, device->id, &ceiling.queue, &err));
    must(buffer_create(context->handle, CL_MEM_WRITE_ONLY, ceiling.items * sizeof(double), NULL,
                       &ceiling.out, &err));

    launch_ceiling(&ceiling);
    for (ceiling.steps = 32; launch_ceiling(&ceiling) < RUN_MS / 4;)
        ceiling.steps *= 2;
    return ceiling;
}

static void close_ceiling(struct ceiling *ceiling)
{
    buffer_release(&ceiling->out);
    clReleaseCommandQueue(ceiling->queue);
    clReleaseKernel(ceiling->kernel);
    programs_release(ceiling->context->programs, ceiling->program);
    context_release(ceiling->context, STATUS_OK);
}

/* ---- A picture, from the first launch to the last count in host memory ---- */

struct picture {
    struct engine *engine;
    struct plan *plan;
    unsigned workers;
    uint32_t *counts;
    atomic_uint next_band;
    struct task_totals totals[TASKS];
};

static void *render_bands(void *context)
{
    struct picture *picture = context;
    const struct engine_ops *ops = picture->engine->ops;
    uint32_t width = picture->plan->view.width, rows = picture->plan->view.height / TASKS;
    for (unsigned band; (band = picture->next_band++) < TASKS;) {
        struct task_params params = {
            .plan = picture->plan,
            .rect = {0, band * rows, width, rows},
            .output = OUTPUT_COUNTS,
            .out = picture->counts + (size_t)band * rows * width,
            .stride_bytes = width * sizeof *picture->counts,
            .totals = &picture->totals[band],
        };
        struct task *task = NULL;
        enum status status;
        must(ops->start(picture->engine, &params, &task, &err));
        while ((status = ops->advance(task, SLICE_US, &err)) == STATUS_AGAIN)
            continue;
        must(status);
        ops->finish(task);
    }
    return NULL;
}

static void run_picture(void *context)
{
    struct picture *picture = context;
    pthread_t threads[MAX_WORKERS];
    unsigned workers = picture->workers;
    picture->next_band = 0;
    for (unsigned i = 0; i < workers; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, render_bands, picture), 0);
    for (unsigned i = 0; i < workers; i++)
        pthread_join(threads[i], NULL);
}

static struct task_totals sum_totals(const struct picture *picture)
{
    struct task_totals sum = {0};
    for (size_t i = 0; i < TASKS; i++) {
        sum.iterations += picture->totals[i].iterations;
        sum.transfer_ms += picture->totals[i].transfer_ms;
    }
    return sum;
}

/* The interior scene, enlarged to TASKS full tasks, with the limit that makes this many steps. */
static void open_picture(struct picture *picture, struct engine *engine, enum precision precision,
                         double steps)
{
    const struct scene *scene = scenes();
    while (strcmp(scene->name, "interior") != 0)
        scene++;
    struct view view = scene->view;
    view.width = view.height = (uint32_t)sqrt((double)engine->task_samples * TASKS) / 512 * 512;
    view.iterations = (uint32_t)fmax(16, steps / view.width / view.height);
    view.precision = precision;
    view.shortcuts = false;
    *picture = (struct picture){engine, must_plan(&view), .workers = MAX_WORKERS};
    picture->counts = malloc(output_words(picture->plan, OUTPUT_COUNTS) * sizeof(uint32_t));
    render_into(engine, picture->plan, OUTPUT_COUNTS, SLICE_US, picture->counts);
}

static void close_picture(struct picture *picture)
{
    plan_release(picture->plan);
    free(picture->counts);
}

/* ---- The three measurements ---- */

/* Returns the ceiling, which is the better of two numbers of orbits for each work-item. */
static double report_ceiling(struct engine *engine, enum precision precision)
{
    unsigned bits = precision == PRECISION_F32 ? 32 : 64;
    struct ceiling few = open_ceiling(engine, bits, 4), many = open_ceiling(engine, bits, 8);
    run_ceiling(&few);
    struct picture picture;
    open_picture(&picture, engine, precision, few.best_rate * RUN_MS * 2);
    struct rival rivals[] = {
        {run_ceiling, &few, 0}, {run_ceiling, &many, 0}, {run_picture, &picture, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_MONOTONIC, 5);

    double ceiling = fmax(few.best_rate, many.best_rate);
    double ours = (double)sum_totals(&picture).iterations / rivals[2].best_ms;
    printf("  f%u  %9.2f G steps/s of a ceiling of %.2f: %.0f%% (target 70%%)\n", bits, ours / 1e6,
           ceiling / 1e6, 100 * ours / ceiling);
    close_picture(&picture);
    close_ceiling(&few);
    close_ceiling(&many);
    return ceiling;
}

/* One worker computes and copies in turn. Two should save at least the copies' time. */
static void report_overlap(struct engine *engine, double f32_ceiling)
{
    struct picture serial, overlapped;
    open_picture(&serial, engine, PRECISION_F32, 0);
    double steps = 4 * f32_ceiling;
    serial.workers = 1;
    run_picture(&serial);
    steps *= sum_totals(&serial).transfer_ms;
    close_picture(&serial);

    open_picture(&serial, engine, PRECISION_F32, steps);
    open_picture(&overlapped, engine, PRECISION_F32, steps);
    serial.workers = 1;
    struct rival rivals[] = {{run_picture, &serial, 0}, {run_picture, &overlapped, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_MONOTONIC, 2);
    double transfer_ms = sum_totals(&serial).transfer_ms;
    double hidden = (rivals[0].best_ms - rivals[1].best_ms) / transfer_ms;
    printf("  transfer  %.2f ms of %.2f ms in turn; %.2f ms overlapped: ", transfer_ms,
           rivals[0].best_ms, rivals[1].best_ms);
    if (transfer_ms < rivals[0].best_ms / 20)
        printf("too little to judge\n");
    else
        printf("%.0f%% hidden (target 100%%)\n", 100 * fmax(0, fmin(hidden, 1)));
    close_picture(&serial);
    close_picture(&overlapped);
}

static size_t count_differing(struct engine *cpu, struct engine *device, const struct plan *plan,
                              enum output output)
{
    size_t words = output_words(plan, output), differing = 0;
    uint32_t *ours = malloc(words * sizeof *ours), *theirs = malloc(words * sizeof *theirs);
    render_into(cpu, plan, output, SLICE_US, ours);
    render_into(device, plan, output, SLICE_US, theirs);
    for (size_t i = 0; i < words; i++)
        differing += ours[i] != theirs[i];
    free(ours);
    free(theirs);
    return differing;
}

struct comparison {
    struct engine *cpu, *device;
    size_t pictures, refused, differing;
};

static void compare(struct comparison *sum, const char *name, struct view view)
{
    struct engine *device = sum->device;
    view.width = view.height = device->kind == ENGINE_OPENCL_CPU ? 64 : 256;
    view.samples = 2;
    struct plan *plan = must_plan(&view);
    if (AWAITED(device->ops->ready(device, plan, OUTPUT_PIXELS, &err)) == STATUS_OK) {
        size_t count = count_differing(sum->cpu, device, plan, OUTPUT_COUNTS) +
                       count_differing(sum->cpu, device, plan, OUTPUT_PIXELS);
        if (count)
            printf("  %s in %s: %zu counts and pixels differ\n", name,
                   precision_names[plan->view.precision], count);
        sum->differing += count;
        sum->pictures++;
    } else {
        printf("  %s is refused: %s\n", name, err.detail);
        sum->refused++;
    }
    plan_release(plan);
}

/* Every scene, and a view for each kernel and function. Returns whether all that the device can
 * draw agree. */
static bool report_bytes(struct engine *cpu, struct engine *device)
{
    struct comparison sum = {.cpu = cpu, .device = device};
    struct view view;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        view = scene->view;
        if (strcmp(scene->group, "shallow") == 0) {
            view.precision = PRECISION_F32;
            compare(&sum, scene->name, view);
            view.precision = PRECISION_F64;
        }
        compare(&sum, scene->name, view);
    }
    for (size_t i = 0; device_view(i, &view); i++)
        compare(&sum, view.formula, view);
    printf("  bytes  %zu counts and pixels differ from the CPU's in %zu pictures (target 0); %zu "
           "refused\n",
           sum.differing, sum.pictures, sum.refused);
    return sum.differing == 0;
}

static bool report_device(struct engine *cpu, struct engine *engine)
{
    printf("%s: %s, %s, %u compute units\n", engine->id, engine->name, engine->driver,
           engine->compute_units);
    if (engine->kind != ENGINE_GPU)
        printf("  This is not a GPU. The targets are for a GPU, and these figures say nothing of "
               "one.\n");
    double f32_ceiling = report_ceiling(engine, PRECISION_F32);
    if (engine->f64)
        report_ceiling(engine, PRECISION_F64);
    report_overlap(engine, f32_ceiling);
    return report_bytes(cpu, engine);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct engine *devices[16];
    size_t count = opencl_open(NULL, devices, COUNT_OF(devices), &err);
    if (count == 0)
        printf("Nothing to measure: %s\n", err.detail);
    struct engine *cpu = cpu_engine_create(isa_best(ISA_COUNT - 1), 1);
    bool same = true;
    for (size_t i = 0; i < count; i++) {
        same &= report_device(cpu, devices[i]);
        devices[i]->ops->destroy(devices[i]);
    }
    cpu->ops->destroy(cpu);
    return !same;
}
