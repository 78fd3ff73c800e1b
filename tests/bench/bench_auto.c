/* A warmed `auto` against the best fixed engine for each request of a mixed workload. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "tests/bench/jobs.h"
#include "tests/support/harness.h"
#include "tests/support/simulated.h"

enum { MOST_REQUESTS = 128, WARMING_ROUNDS = 5, ROUNDS = 8 };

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
    struct timed_job job = {manager, *view, .params = {.engine = engine, .encoder = &json_encoder}};
    run_timed_job(&job);
    *on_device = strncmp(job.report.engine, "opencl", strlen("opencl")) == 0;
    return job.report.timing.total - job.report.timing.compile;
}

enum { AUTO, SINGLE, POOL, DEVICE, RIVALS };

/* The sum over requests of one rival's times, and of the best fixed engine's for each. */
static double total(double ms[][RIVALS], size_t count, int rival)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ms[i][rival];
    return sum;
}

static double ideal(double ms[][RIVALS], size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fmin(ms[i][SINGLE], fmin(ms[i][POOL], ms[i][DEVICE]));
    return sum;
}

/* The fixed engines have a manager of their own, so that `auto` learns from its own choices alone.
 * Means include its trials. Each request's fastest round sheds those, and the machine's noise. */
static void measure(const char *name, struct manager *learner, struct manager *fixed,
                    const struct mix *mix)
{
    static const char *const engines[RIVALS] = {"auto", "single", "cpu", "opencl"};
    bool on_device;
    for (size_t i = 0; i < mix->count; i++) /* builds the device's programs */
        run(fixed, &mix->views[i], "opencl", &on_device);
    for (size_t i = 0; i < WARMING_ROUNDS * mix->count; i++)
        run(learner, &mix->views[i % mix->count], "auto", &on_device);

    double least[MOST_REQUESTS][RIVALS], mean[MOST_REQUESTS][RIVALS] = {0};
    size_t count = mix->count, sent = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            for (int turn = 0; turn < RIVALS; turn++) {
                int e = (turn + round) % RIVALS;
                double ms =
                    run(e == AUTO ? learner : fixed, &mix->views[i], engines[e], &on_device);
                least[i][e] = round ? fmin(least[i][e], ms) : ms;
                mean[i][e] += ms / ROUNDS;
                sent += e == AUTO && on_device;
            }
        }
    }
    printf("%-22.22s %8zu %8.1f %8.1f %8.1f %8.1f %8.1f %9.0f%% %9.3f %9.3f\n", name, count,
           total(mean, count, SINGLE), total(mean, count, POOL), total(mean, count, DEVICE),
           ideal(mean, count), total(mean, count, AUTO),
           100.0 * (double)sent / (double)(ROUNDS * count),
           total(mean, count, AUTO) / ideal(mean, count),
           total(least, count, AUTO) / ideal(least, count));
    manager_destroy(learner);
    manager_destroy(fixed);
}

static struct manager *host_manager(void)
{
    struct manager *manager = NULL;
    struct error err;
    if (manager_create(&(struct manager_options){0}, &manager, &err))
        fail_msg("%s", err.detail);
    return manager;
}

static void measure_this_host(void)
{
    struct manager *manager = host_manager();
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
    measure(device->name, manager, host_manager(), &mix);
}

/* Where one engine is best at everything, a fixed rule would do. This card loses on small requests
 * and wins on large ones, whatever the host. */
static struct manager *card_manager(void)
{
    struct simulated *device = simulated_create(16);
    device->steps_per_ms = 5e8;
    device->launch_ms = 1;
    return simulated_manager(device, 2);
}

static void measure_simulated(void)
{
    struct view view = view_defaults;
    view.re = "-0.1";
    view.span = "0.1";
    view.shortcuts = false;
    struct mix mix = {0};
    for (view.iterations = 20; view.iterations <= 200000; view.iterations *= 6)
        for (uint32_t side = 16; side <= 128; side *= 2)
            for (enum precision precision = PRECISION_F32; precision <= PRECISION_F64; precision++)
                add(&mix, view, side, precision);
    measure("a simulated card", card_manager(), card_manager(), &mix);
}

int main(void)
{
    printf("Mean milliseconds for a mixed workload. Target: auto/best at most 1.10\n"
           "%-22s %8s %8s %8s %8s %8s %8s %10s %9s %9s\n",
           "device", "requests", "single", "cpu", "device", "best", "auto", "to device",
           "auto/best", "quietest");
    measure_this_host();
    measure_simulated();
    return 0;
}
