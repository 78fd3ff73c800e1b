/* Who gets the engines, and who a place in the queue. Shares are counted in tasks of one size on a
 * device with one worker, and jobs are submitted while nothing runs, so the machine's load changes
 * little. */
#include "render/util.h"
#include "tests/support/harness.h"
#include "tests/support/output.h"
#include "tests/support/simulated.h"

enum { PATIENCE_MS = 120000, MOST_JOBS = 8, TASKS = 200 };

/* Jobs of TASKS tasks each. `progress` is noted when the last one ends. */
struct race {
    struct manager *manager;
    struct job_params params[MOST_JOBS];
    struct job *jobs[MOST_JOBS];
    size_t count;
    double progress[MOST_JOBS];
};

static struct view tall_picture(void)
{
    struct view view = view_defaults;
    view.width = 128;
    view.height = 128 * TASKS;
    view.iterations = 1;
    return view;
}

static void submit_all(void *context)
{
    struct race *race = context;
    struct view view = tall_picture();
    for (size_t i = 0; i < race->count; i++) {
        race->params[i].engine = "opencl";
        race->params[i].encoder = &json_encoder;
        race->jobs[i] = must_submit(race->manager, &view, race->params[i]);
    }
}

static void note_progress(struct race *race)
{
    for (size_t i = 0; i < race->count; i++) {
        struct job_report report;
        job_report(race->jobs[i], &report);
        race->progress[i] = report.progress;
        job_release(race->jobs[i]);
    }
}

static void run_race(struct race *race, bool promote_last)
{
    struct simulated *device = simulated_create(1);
    device->engine.workers = 1;
    device->steps_per_ms = 1e9;
    device->launch_ms = 0.5;
    race->manager = simulated_manager(device, 2);
    manager_run_alone(race->manager, submit_all, race);
    if (promote_last)
        job_promote(race->jobs[race->count - 1]);
    assert_true(job_wait(race->jobs[race->count - 1], PATIENCE_MS));
    note_progress(race);
    manager_destroy(race->manager);
}

/* What the other jobs got, in units of the last one's work. */
static double others_progress(const struct race *race)
{
    double sum = 0;
    for (size_t i = 0; i + 1 < race->count; i++)
        sum += race->progress[i];
    return sum;
}

static struct job_params guest(uint64_t client)
{
    return (struct job_params){.priority = PRIORITY_GUEST, .client = client, .urgent = true};
}

static void a_members_picture_goes_before_guests_tiles_and_starves_none(void **state)
{
    (void)state;
    struct race race = {.params = {guest(1), guest(2), guest(3), guest(4), {0}}, .count = 5};
    run_race(&race, false);
    assert_true(others_progress(&race) > 0 && others_progress(&race) < 2);
}

static void so_does_a_promoted_tile(void **state)
{
    (void)state;
    struct race race = {.params = {guest(1), guest(2), guest(3), guest(4), guest(1)}, .count = 5};
    run_race(&race, true);
    assert_true(others_progress(&race) < 2);
}

static void background_work_yields_to_a_guest(void **state)
{
    (void)state;
    struct job_params later = {.priority = PRIORITY_BACKGROUND};
    struct race race = {.params = {later, later, later, later, guest(1)}, .count = 5};
    run_race(&race, false);
    assert_true(others_progress(&race) < 2);
}

static void a_guest_gains_nothing_by_asking_for_more(void **state)
{
    (void)state;
    struct race race = {.count = MOST_JOBS};
    for (size_t i = 0; i < MOST_JOBS; i++)
        race.params[i] = guest(i == MOST_JOBS - 1);
    run_race(&race, false);
    assert_true(others_progress(&race) < MOST_JOBS / 2.0);
}

/* The pool's one thread has an orbit that outlasts the test, for a job that goes first. */
static void a_device_is_fed_while_a_reference_orbit_is_computed(void **state)
{
    (void)state;
    struct simulated *device = simulated_create(1);
    device->steps_per_ms = 1e9;
    struct manager *manager = simulated_manager(device, 1);
    struct view deep = view_defaults, picture = tall_picture();
    deep.re = "0.25";
    deep.im = "1e-30";
    deep.span = "1e-30000";
    deep.iterations = 10000000;
    deep.shortcuts = false;
    struct job_params params = {.engine = "opencl", .urgent = true};
    struct job *orbit;
    struct error err;
    assert_int_equal(plan_create(&deep, &params.plan, &err), STATUS_OK);
    assert_int_equal(job_submit(manager, &params, &orbit, &err), STATUS_OK);
    plan_release(params.plan);
    for (int i = 0; i < MOST_JOBS; i++) {
        struct job *job = must_submit(
            manager, &picture, (struct job_params){.engine = "opencl", .encoder = &json_encoder});
        struct job_report report;
        assert_true(job_wait(job, PATIENCE_MS));
        job_report(job, &report);
        assert_int_equal(report.state, JOB_DONE);
        job_release(job);
    }
    assert_false(job_wait(orbit, 0));
    job_release(orbit);
    manager_destroy(manager);
}

static void fill_the_queue(void *manager)
{
    struct view view = view_defaults;
    struct job *greedy[4], *others[3], *refused;
    for (size_t i = 0; i < COUNT_OF(greedy); i++)
        greedy[i] = must_submit(manager, &view, guest(1));
    struct job_params background = {.priority = PRIORITY_BACKGROUND};
    assert_int_equal(try_submit(manager, &view, guest(1), &refused), STATUS_BUSY);
    assert_int_equal(try_submit(manager, &view, background, &refused), STATUS_BUSY);
    others[0] = must_submit(manager, &view, guest(2));
    others[1] = must_submit(manager, &view, (struct job_params){0});
    struct error err;
    assert_int_equal(manager_check_room(manager, PRIORITY_GUEST, 2, &err), STATUS_BUSY);
    assert_int_equal(manager_check_room(manager, PRIORITY_GUEST, 3, &err), STATUS_OK);
    others[2] = must_submit(manager, &view, guest(3));

    for (size_t i = 0; i < COUNT_OF(greedy); i++) {
        struct job_report report;
        job_report(greedy[i], &report);
        assert_int_equal(report.error.status, i == 0 ? STATUS_OK : STATUS_BUSY);
        job_release(greedy[i]);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        job_release(others[i]);
}

static void a_guest_cannot_keep_others_out_of_the_queue(void **state)
{
    (void)state;
    struct manager *manager;
    struct manager_options options = {.threads = 1, .queue_limit = 4, .without_opencl = true};
    struct error err;
    assert_int_equal(manager_create(&options, &manager, &err), STATUS_OK);
    manager_run_alone(manager, fill_the_queue, manager);
    manager_destroy(manager);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_members_picture_goes_before_guests_tiles_and_starves_none),
        cmocka_unit_test(so_does_a_promoted_tile),
        cmocka_unit_test(background_work_yields_to_a_guest),
        cmocka_unit_test(a_guest_gains_nothing_by_asking_for_more),
        cmocka_unit_test(a_device_is_fed_while_a_reference_orbit_is_computed),
        cmocka_unit_test(a_guest_cannot_keep_others_out_of_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
