/* What `auto` does with a fast, a slow and a failing device. Speeds differ a hundredfold, so that a
 * busy machine changes no outcome. */
#include <string.h>
#include <unistd.h>

#include <xxhash.h>

#include "render/util.h"
#include "server/history/history.h"
#include "tests/support/harness.h"
#include "tests/support/output.h"
#include "tests/support/simulated.h"

enum {
    MODEST = 1,           /* compute units: on paper no match for the pool in f64 */
    BOASTFUL = 5000,      /* on paper far ahead of it */
    FIRST_REST_MS = 1000, /* of a device that has failed */
    PATIENCE_MS = 120000,
    ENDLESS_SIDE = 512,
    ENDLESS_STEPS = 1000000000,
};
static const double FAST = 1e10, SLOW = 1e4; /* steps in a millisecond */

struct rig {
    struct simulated *device;
    struct manager *manager;
};

static struct rig rig_open(unsigned compute_units, double steps_per_ms)
{
    struct simulated *device = simulated_create(compute_units);
    device->steps_per_ms = steps_per_ms;
    return (struct rig){device, simulated_manager(device, 2)};
}

/* No sample escapes, and each takes every step. */
static struct view interior(uint32_t iterations)
{
    struct view view = view_defaults;
    view.re = "-0.1";
    view.span = "0.1";
    view.width = view.height = 64;
    view.iterations = iterations;
    view.shortcuts = false;
    return view;
}

/* Many tasks' worth, with no two alike. */
static struct view detailed(void)
{
    struct view view = view_defaults;
    view.width = 600;
    view.height = 400;
    view.iterations = 300;
    view.shortcuts = false;
    return view;
}

static struct job *submit(struct rig rig, struct view view, const char *engine)
{
    struct job_params params = {.engine = engine, .encoder = &iterations_encoder};
    return must_submit(rig.manager, &view, params);
}

static struct job_report render(struct rig rig, struct view view, const char *engine)
{
    struct job *job = submit(rig, view, engine);
    struct job_report report;
    assert_true(job_wait(job, PATIENCE_MS));
    job_report(job, &report);
    job_release(job);
    return report;
}

static void assert_ran(const struct job_report *report, const char *engine, const char *reason)
{
    if (report->state != JOB_DONE || strcmp(report->engine, engine) ||
        !strstr(report->reason, reason))
        fail_msg("wanted %s because \"%s\", but it was %s on %s because \"%s\"", engine, reason,
                 job_state_names[report->state], report->engine, report->reason);
}

static void assert_right(struct rig rig, struct view view, const struct job_report *report)
{
    struct plan *plan = must_plan(&view);
    size_t size = output_words(plan, OUTPUT_COUNTS) * sizeof(uint32_t);
    uint32_t *counts = malloc(size);
    uint64_t total = render_into(manager_engine(rig.manager, 0), plan, OUTPUT_COUNTS, 1000, counts);
    assert_int_equal(report->checksum, XXH3_64bits(counts, size));
    assert_int_equal(report->iterations_total, total);
    free(counts);
    plan_release(plan);
}

/* How many of so many `auto` jobs the device gets. */
static int device_share(struct rig rig, struct view view, int jobs)
{
    int share = 0;
    for (int i = 0; i < jobs; i++) {
        struct job_report report = render(rig, view, "auto");
        assert_int_equal(report.state, JOB_DONE);
        share += strcmp(report.engine, "opencl:0") == 0;
    }
    return share;
}

static void a_fast_device_gets_the_work_and_the_record_says_why(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST);
    struct job_report report = render(rig, interior(1000000), "auto");
    assert_ran(&report, "opencl:0", " ms on opencl:0, ");
    assert_ran(&report, "opencl:0", " ms on cpu");
    assert_string_equal(report.device, "Simulated card");
    manager_destroy(rig.manager);
}

static void a_slow_device_that_looks_fast_is_found_out(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, SLOW);
    assert_in_range(device_share(rig, interior(2000), 6), 1, 4);
    assert_int_equal(device_share(rig, interior(2000), 10), 0);
    manager_destroy(rig.manager);
}

static void a_fast_device_that_looks_slow_is_tried(void **state)
{
    (void)state;
    struct rig rig = rig_open(MODEST, FAST);
    struct view view = interior(6000);
    view.precision = PRECISION_F64;
    struct job_report report = render(rig, view, "auto");
    assert_ran(&report, "opencl:0", "measuring opencl:0: predicted ");
    view.iterations *= 2000;
    for (int i = 0; i < 3; i++)
        render(rig, view, "opencl"); /* a forced job teaches too */
    assert_int_equal(device_share(rig, view, 5), 5);
    manager_destroy(rig.manager);
}

static void small_jobs_avoid_a_costly_launch_and_large_ones_pay_it(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST);
    rig.device->launch_ms = 50;
    for (int i = 0; i < 2; i++) {
        render(rig, interior(10), "opencl");
        render(rig, interior(100000000), "opencl");
    }
    assert_int_equal(device_share(rig, interior(10), 5), 0);
    assert_int_equal(device_share(rig, interior(100000000), 2), 2);
    manager_destroy(rig.manager);
}

static void a_busy_device_is_passed_over(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, SLOW);
    struct view poster = interior(2000000000);
    poster.width = poster.height = 2048;
    struct job *endless = submit(rig, poster, "opencl");
    while (rig.device->tasks_started == 0)
        usleep(1000);
    struct job_report report = render(rig, interior(10000), "auto");
    assert_ran(&report, "cpu", "queued)");
    job_release(endless);
    manager_destroy(rig.manager);
}

static void auto_never_waits_for_a_build(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST);
    rig.device->readiness = STATUS_WAIT;
    struct job_report report = render(rig, interior(20000), "auto");
    assert_ran(&report, "cpu", "opencl:0 is still building");
    assert_true(report.timing.compile == 0);
    rig.device->readiness = STATUS_OK;
    assert_int_equal(device_share(rig, interior(1000000), 1), 1);
    manager_destroy(rig.manager);
}

/* The pool begins it, and alone would need hours. */
static struct job *begin_during_a_build(struct rig rig)
{
    rig.device->readiness = STATUS_WAIT;
    struct view view = interior(ENDLESS_STEPS);
    view.width = view.height = ENDLESS_SIDE;
    struct job *job = submit(rig, view, "auto");
    struct job_report report;
    do
        job_report(job, &report);
    while (!job_wait(job, 10) && !report.engine[0]);
    assert_string_equal(report.engine, "cpu");
    return job;
}

static void a_device_takes_over_once_its_program_is_built(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST * 1e3);
    struct job *job = begin_during_a_build(rig);
    rig.device->readiness = STATUS_OK;
    assert_true(job_wait(job, PATIENCE_MS));
    struct job_report report;
    job_report(job, &report);
    assert_ran(&report, "opencl:0", "opencl:0 took over at 0%");
    assert_int_equal(report.iterations_total,
                     (uint64_t)ENDLESS_SIDE * ENDLESS_SIDE * ENDLESS_STEPS);
    job_release(job);
    manager_destroy(rig.manager);
}

static void a_build_that_fails_leaves_the_job_on_the_pool_and_says_so(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST * 1e3);
    struct job *job = begin_during_a_build(rig);
    rig.device->readiness = STATUS_FAILED;
    struct job_report report;
    double end = now_ms() + PATIENCE_MS;
    do
        job_report(job, &report);
    while (!job_wait(job, 10) && !strstr(report.reason, "opencl:0 failed") && now_ms() < end);
    assert_non_null(strstr(report.reason, "opencl:0 failed"));
    assert_string_equal(report.engine, "cpu");
    assert_int_equal(report.state, JOB_RUNNING);
    job_cancel(job, &(struct error){.status = STATUS_CANCELLED});
    job_release(job);
    manager_destroy(rig.manager);
}

static void work_that_a_device_cannot_do_is_no_failure(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST);
    rig.device->readiness = STATUS_UNSUPPORTED;
    struct job_report report = render(rig, interior(20000), "auto");
    assert_ran(&report, "cpu", "opencl:0 cannot");
    assert_int_equal(render(rig, interior(10), "opencl").error.status, STATUS_UNSUPPORTED);
    assert_false(manager_state(rig.manager).set_aside[1]);
    manager_destroy(rig.manager);
}

static void nor_is_a_task_that_it_has_no_room_for(void **state)
{
    (void)state;
    static const enum status refusals[] = {STATUS_UNSUPPORTED, STATUS_BUSY, STATUS_TOO_LARGE};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        struct rig rig = rig_open(BOASTFUL, 0);
        rig.device->refusal = refusals[i];
        struct job_report report = render(rig, detailed(), "auto");
        assert_ran(&report, "cpu", "opencl:0 cannot do it: ");
        assert_right(rig, detailed(), &report);
        assert_int_equal(render(rig, detailed(), "opencl").error.status, refusals[i]);
        assert_false(manager_state(rig.manager).set_aside[1]);
        manager_destroy(rig.manager);
    }
}

static void work_that_fails_part_way_finishes_on_the_pool(void **state)
{
    (void)state;
    static const char *const engines[] = {"auto", "all"};
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        for (int tasks = -1; tasks <= 3; tasks++) {
            struct rig rig = rig_open(BOASTFUL, 0);
            rig.device->refusal = tasks < 0 ? STATUS_FAILED : STATUS_OK;
            rig.device->tasks_until_failure = tasks;
            double before_ms = now_ms();
            struct job_report report = render(rig, detailed(), engines[i]);
            bool set_aside = manager_state(rig.manager).set_aside[1];
            bool may_have_rested = now_ms() - before_ms >= FIRST_REST_MS;
            assert_right(rig, detailed(), &report);
            /* With `all`, the pool may have left it no task to fail. */
            if (i == 0 || (int)rig.device->tasks_started > MAX(tasks, 0)) {
                assert_ran(&report, i == 0 ? "cpu" : "all", "opencl:0 failed: the card ");
                assert_true(set_aside || may_have_rested);
            }
            manager_destroy(rig.manager);
        }
    }
}

static void a_forced_device_is_never_swapped(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, 0);
    rig.device->tasks_until_failure = 1;
    struct job_report report = render(rig, detailed(), "opencl");
    assert_int_equal(report.state, JOB_FAILED);
    assert_string_equal(report.engine, "opencl:0");
    assert_string_equal(report.error.detail, "the card fell off the bus");
    manager_destroy(rig.manager);
}

/* Returns how long that took, in milliseconds. */
static double wait_for_retry(struct rig rig, double since_ms)
{
    while (manager_state(rig.manager).set_aside[1] && now_ms() < since_ms + PATIENCE_MS)
        usleep(10000);
    return now_ms() - since_ms;
}

static void a_failed_device_is_set_aside_for_longer_each_time_and_then_retried(void **state)
{
    (void)state;
    struct rig rig = rig_open(BOASTFUL, FAST);
    rig.device->tasks_until_failure = 0;
    for (int failures = 1; failures <= 2; failures++) {
        double before_ms = now_ms();
        struct job_report report = render(rig, interior(10000), "auto");
        assert_ran(&report, "cpu", "opencl:0 failed");
        unsigned tasks = rig.device->tasks_started;
        report = render(rig, interior(10000), "auto");
        if (now_ms() - before_ms < FIRST_REST_MS) { /* else its rest may be over */
            assert_ran(&report, "cpu", "opencl:0 is set aside");
            assert_int_equal(rig.device->tasks_started, tasks);
        }
        assert_true(wait_for_retry(rig, before_ms) >= FIRST_REST_MS * failures);
    }
    rig.device->tasks_until_failure = -1;
    assert_int_equal(device_share(rig, interior(1000000), 1), 1);
    manager_destroy(rig.manager);
}

/* One life of a server whose device is slow. Returns how many jobs it wasted on it. */
static int live_once(const char *dir, const char *host, unsigned compute_units, int jobs)
{
    struct rig rig = rig_open(compute_units, SLOW);
    struct history_options options = {dir, host, .model = manager_model(rig.manager)};
    struct history *history = NULL;
    struct error err;
    assert_int_equal(history_open(&options, &history, &err), STATUS_OK);
    int wasted = device_share(rig, interior(2000), jobs);
    history_close(history);
    manager_destroy(rig.manager);
    return wasted;
}

static void a_lesson_survives_a_restart_but_not_new_hardware(void **state)
{
    (void)state;
    char dir[] = "/tmp/fractile-choice-XXXXXX", file[64];
    assert_non_null(mkdtemp(dir));
    assert_true(live_once(dir, "gpu-3", BOASTFUL, 6) > 0);
    assert_int_equal(live_once(dir, "gpu-4", BOASTFUL, 1), 1);
    assert_int_equal(live_once(dir, "gpu-3", BOASTFUL, 1), 0);
    assert_int_equal(live_once(dir, "gpu-3", BOASTFUL + 1, 1), 1);
    assert_int_equal(live_once(dir, "gpu-3", BOASTFUL, 1), 0);
    snprintf(file, sizeof file, "%s/" HISTORY_FILE, dir);
    assert_int_equal(unlink(file), 0);
    snprintf(file, sizeof file, "%s/" HISTORY_FILE "-ids", dir);
    assert_int_equal(unlink(file), 0);
    assert_int_equal(rmdir(dir), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fast_device_gets_the_work_and_the_record_says_why),
        cmocka_unit_test(a_slow_device_that_looks_fast_is_found_out),
        cmocka_unit_test(a_fast_device_that_looks_slow_is_tried),
        cmocka_unit_test(small_jobs_avoid_a_costly_launch_and_large_ones_pay_it),
        cmocka_unit_test(a_busy_device_is_passed_over),
        cmocka_unit_test(auto_never_waits_for_a_build),
        cmocka_unit_test(a_device_takes_over_once_its_program_is_built),
        cmocka_unit_test(a_build_that_fails_leaves_the_job_on_the_pool_and_says_so),
        cmocka_unit_test(work_that_a_device_cannot_do_is_no_failure),
        cmocka_unit_test(nor_is_a_task_that_it_has_no_room_for),
        cmocka_unit_test(work_that_fails_part_way_finishes_on_the_pool),
        cmocka_unit_test(a_forced_device_is_never_swapped),
        cmocka_unit_test(a_failed_device_is_set_aside_for_longer_each_time_and_then_retried),
        cmocka_unit_test(a_lesson_survives_a_restart_but_not_new_hardware),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
