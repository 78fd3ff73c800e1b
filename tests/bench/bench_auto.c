/* A warmed `auto` against the best fixed engine for each request of a mixed workload. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "tests/bench/jobs.h"
#include "tests/support/harness.h"
#include "tests/support/simulated.h"

enum { MOST_REQUESTS = 128, WARMING_ROUNDS = 3, ROUNDS = 5 };

struct mix {
    struct view views[MOST_REQUESTS];
    size_t count;
};

static void add(struct mix *mix, struct view view, uint32_t side, enum precision precision)
{
    view.width = view.height = side;
    view.samples = 1;
    view.precision = precision;
    assert_true(mix->count < MOST_REQUESTS);
    mix->views[mix->count++] = view;
}

static double run(struct manager *manager, const struct view *view, const char *engine,
                  bool *on_device)
{
    struct timed_job job = {manager, *view, .params = {.engine = engine, .format = FORMAT_JSON}};
    run_timed_job(&job);
    *on_device = strncmp(job.report.engine, "opencl", strlen("opencl")) == 0;
    return job.report.timing.total - job.report.timing.compile;
}

/* Each request's best of several rounds, so that both sides shed the machine's noise alike. */
static void measure(const char *name, struct manager *manager, const struct mix *mix)
{
    bool on_device;
    for (int round = 0; round < WARMING_ROUNDS; round++)
        for (size_t i = 0; i < mix->count; i++)
            run(manager, &mix->views[i], "auto", &on_device);

    /* `auto` goes first, so that it has learned from its own choices alone. */
    static const char *const engines[] = {"auto", "single", "cpu", "opencl"};
    double best[COUNT_OF(engines)][MOST_REQUESTS], total[COUNT_OF(engines)] = {0}, ideal = 0;
    size_t sent = 0;
    for (size_t e = 0; e < COUNT_OF(engines); e++) {
        for (int round = 0; round < ROUNDS; round++) {
            for (size_t i = 0; i < mix->count; i++) {
                double ms = run(manager, &mix->views[i], engines[e], &on_device);
                best[e][i] = round ? fmin(best[e][i], ms) : ms;
                sent += e == 0 && on_device;
            }
        }
    }
    for (size_t i = 0; i < mix->count; i++) {
        for (size_t e = 0; e < COUNT_OF(engines); e++)
            total[e] += best[e][i];
        ideal += fmin(best[1][i], fmin(best[2][i], best[3][i]));
    }
    printf("%-22.22s %8zu %8.1f %8.1f %8.1f %8.1f %8.1f %9.0f%% %9.3f\n", name, mix->count,
           total[1], total[2], total[3], ideal, total[0],
           100.0 * (double)sent / (double)(ROUNDS * mix->count), total[0] / ideal);
    manager_destroy(manager);
}

static void measure_this_host(void)
{
    struct manager *manager = NULL;
    struct error err;
    if (manager_create(&(struct manager_options){0}, &manager, &err))
        fail_msg("%s", err.detail);
    if (manager_opencl_absence(manager)) {
        printf("this host has no device: %s\n", manager_opencl_absence(manager));
        manager_destroy(manager);
        return;
    }
    const struct engine *device = manager_engine(manager, 1);
    struct mix mix = {0};
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        for (uint32_t side = 32; side <= 512 && strcmp(scene->group, "shallow") == 0; side *= 4) {
            add(&mix, scene->view, side, PRECISION_F32);
            if (device->f64)
                add(&mix, scene->view, side, PRECISION_F64);
        }
    }
    measure(device->name, manager, &mix);
}

/* Where one engine is best at everything, a fixed rule would do. This card loses on small requests
 * and wins on large ones, whatever the host. */
static void measure_simulated(void)
{
    struct simulated *device = simulated_create(16);
    device->steps_per_ms = 5e8;
    device->launch_ms = 1;
    struct view view = view_defaults;
    view.re = "-0.1";
    view.span = "0.1";
    view.shortcuts = false;
    struct mix mix = {0};
    for (view.iterations = 20; view.iterations <= 200000; view.iterations *= 6)
        for (uint32_t side = 16; side <= 128; side *= 2)
            for (enum precision precision = PRECISION_F32; precision <= PRECISION_F64; precision++)
                add(&mix, view, side, precision);
    measure("a simulated card", simulated_manager(device, 2), &mix);
}

int main(void)
{
    printf("Milliseconds for a mixed workload. Target: auto/best at most 1.10\n"
           "%-22s %8s %8s %8s %8s %8s %8s %10s %9s\n",
           "device", "requests", "single", "cpu", "device", "best", "auto", "to device",
           "auto/best");
    measure_this_host();
    measure_simulated();
    return 0;
}
