/* Each OpenCL device against its own step ceiling, with and without overlap, and against the CPU's
 * bytes on every scene. Exits with 1 if any byte differs. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "render/measure/ceiling.h"
#include "render/util.h"
#include "server/selftest/bytes.h"
#include "server/selftest/speed.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

enum { SLICE_US = 10000, MAX_WORKERS = 2, TASKS = 8 };

static struct error err;

static void must(enum status status)
{
    if (status != STATUS_OK)
        fail_msg("%s", err.detail);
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
static void open_picture(struct picture *picture, struct engine *engine, double steps)
{
    struct view view = scene_named("interior")->view;
    view.width = view.height = (uint32_t)sqrt((double)engine->task_samples * TASKS) / 512 * 512;
    view.iterations = (uint32_t)fmax(16, steps / view.width / view.height);
    view.precision = PRECISION_F32;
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

/* ---- The measurements ---- */

/* One worker computes and copies in turn. Two should save at least the copies' time. */
static void report_overlap(struct engine *engine)
{
    struct picture serial, overlapped;
    open_picture(&serial, engine, 0);
    double ceiling;
    must(step_ceiling(engine, serial.plan, &ceiling, &err));
    serial.workers = 1;
    run_picture(&serial);
    double steps = 4 * ceiling * sum_totals(&serial).transfer_ms;
    close_picture(&serial);

    open_picture(&serial, engine, steps);
    open_picture(&overlapped, engine, steps);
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

/* Whether the scene is the same, or refused. */
static bool agrees(struct manager *manager, const struct engine *device, const struct scene *scene,
                   enum precision precision)
{
    struct view view = scene->view;
    view.width = view.height = device->kind == ENGINE_OPENCL_CPU ? 64 : 256;
    view.samples = 2;
    view.precision = precision;
    struct plan *plan = must_plan(&view);
    const struct encoder *differing = NULL;
    enum status status =
        selftest_compare((struct renderer){manager, device->id}, (struct renderer){manager, "cpu"},
                         plan, &differing, &err);
    if (status == STATUS_UNSUPPORTED)
        printf("  %s is refused: %s\n", scene->name, err.detail);
    else
        must(status);
    if (differing)
        printf("  %s in %s differs\n", scene->name, precision_names[plan->view.precision]);
    plan_release(plan);
    return !differing;
}

static bool report_bytes(struct manager *manager, const struct engine *device)
{
    unsigned pictures = 0, differing = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        bool shallow = strcmp(scene->group, "shallow") == 0;
        differing += !agrees(manager, device, scene, shallow ? PRECISION_F32 : PRECISION_AUTO);
        differing += shallow && !agrees(manager, device, scene, PRECISION_F64);
        pictures += 1 + shallow;
    }
    printf("  %u of %u pictures differ from the CPU's (target 0)\n", differing, pictures);
    return differing == 0;
}

static bool report_device(struct manager *manager, struct engine *engine)
{
    printf("%s: %s, %s, %u compute units\n", engine->id, engine->name, engine->driver,
           engine->compute_units);
    puts(engine->kind == ENGINE_GPU ? "  The targets are 70% on the frame and 50% on the tiles."
                                    : "  This is not a GPU, and these figures say nothing of one.");
    must(selftest_speed(manager, engine, PRECISION_F32, stdout, &err));
    if (engine->f64)
        must(selftest_speed(manager, engine, PRECISION_F64, stdout, &err));
    report_overlap(engine);
    return report_bytes(manager, engine);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct manager *manager;
    must(manager_create(&(struct manager_options){0}, &manager, &err));
    if (manager_opencl_absence(manager))
        printf("Nothing to measure: %s\n", manager_opencl_absence(manager));
    bool same = true;
    struct engine *device;
    for (size_t i = 1; (device = manager_engine(manager, i)); i++)
        same &= report_device(manager, device);
    manager_destroy(manager);
    return !same;
}
