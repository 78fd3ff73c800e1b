/* The queue, the pool and the output. A second CPU engine stands where a device would, so that
 * ThreadSanitizer sees only our own code. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include <xxhash.h>

#include "render/cpu/engine.h"
#include "render/manager/manager.h"
#include "render/util.h"
#include "tests/support/output.h"
#include "tests/support/random_view.h"

enum { THREADS = 4, QUEUE_LIMIT = 24, PATIENCE_MS = 120000 };

static struct manager *manager;
static const char *const engines[] = {"single", "cpu", "opencl", "all", "auto"};

static const struct encoder *const exact_encoders[] = {&png_encoder, &rgba_encoder,
                                                       &iterations_encoder, &json_encoder};

static int open_manager(void **state)
{
    (void)state;
    struct engine *device = cpu_engine_create(isa_best(ISA_AVX512), 2);
    snprintf(device->id, sizeof device->id, "opencl:0");
    device->kind = ENGINE_GPU;
    struct manager_options options = {.threads = THREADS,
                                      .queue_limit = QUEUE_LIMIT,
                                      .without_opencl = true,
                                      .extra_engines = &device,
                                      .extra_engine_count = 1};
    struct error err;
    return (int)manager_create(&options, &manager, &err);
}

static int close_manager(void **state)
{
    (void)state;
    manager_destroy(manager);
    return 0;
}

static struct job_report report_of(struct job *job)
{
    struct job_report report;
    job_report(job, &report);
    return report;
}

/* The job's output is what one thread makes of the view without a manager. */
static struct job_report assert_output(const struct view *view, struct job_params params)
{
    params.encoder = params.encoder ?: &png_encoder;
    struct job *job = must_submit(manager, view, params);
    struct plan *plan = must_plan(view);
    enum output output = params.encoder->input;
    size_t size = output_words(plan, output) * sizeof(uint32_t);
    uint32_t *expected = malloc(size);
    uint64_t total = render_into(manager_engine(manager, 0), plan, output, 1000, expected);

    struct chunk bytes = read_output(job, params.encoder).bytes;
    assert_int_equal(bytes.size, params.encoder == &json_encoder ? 0 : size);
    assert_int_equal(memcmp(bytes.data, expected, bytes.size), 0);
    struct job_report report = report_of(job);
    assert_int_equal(report.state, JOB_DONE);
    assert_int_equal(report.checksum, XXH3_64bits(expected, size));
    assert_int_equal(report.iterations_total, total);
    assert_true(report.progress == 1 && report.timing.compute > 0 && report.timing.queue >= 0);
    assert_true(report.timing.queue + report.timing.compute <= report.timing.total);
    free(bytes.data);
    free(expected);
    plan_release(plan);
    job_release(job);
    return report;
}

static struct job_params random_params(uint64_t *seed)
{
    struct job_params params = {.engine = PICK(seed, engines)};
    params.threads = random_below(seed, THREADS + 2);
    params.encoder = PICK(seed, exact_encoders);
    params.compression = random_below(seed, 2);
    params.stream = random_below(seed, 2);
    params.urgent = random_below(seed, 2);
    return params;
}

/* Hours of work. */
static struct view endless(void)
{
    struct view view = view_defaults;
    view.re = "-0.1";
    view.span = "0.1";
    view.iterations = 1000000000;
    view.shortcuts = false;
    return view;
}

static void wait_until_running(struct job *job)
{
    while (report_of(job).timing.compute < 20)
        usleep(1000);
}

static void pictures_of_many_bands_come_out_whole(void **state)
{
    (void)state;
    static const uint32_t sizes[][3] = {
        {701, 603, 1}, {20011, 19, 1}, {1, 140001, 1}, {131, 17, 16}};
    uint64_t seed = 8;
    for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
        struct view view = view_defaults;
        view.width = sizes[i / 4][0];
        view.height = sizes[i / 4][1];
        view.samples = sizes[i / 4][2];
        view.iterations = 30;
        if (i % 3 == 1)
            view.crop = random_crop(&seed, view.width, view.height);
        struct job_params params = random_params(&seed);
        params.encoder = exact_encoders[i % 4];
        assert_output(&view, params);
    }
}

static void *submit_and_abandon_at_random(void *seed)
{
    for (int i = 0; i < 60; i++) {
        struct view_texts texts;
        struct view view = random_view(seed, &texts);
        view.iterations = MIN(view.iterations, 100);
        struct job_params params = random_params(seed);
        params.exclusive = random_below(seed, 40) == 0;
        if (random_below(seed, 3)) {
            assert_output(&view, params);
            continue;
        }
        view = random_below(seed, 2) ? endless() : view;
        struct job *job = must_submit(manager, &view, params);
        usleep(random_below(seed, 3000));
        job_release(job);
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}

static void many_clients_come_and_go(void **state)
{
    (void)state;
    pthread_t threads[6];
    uint64_t seeds[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        seeds[i] = 10 + i;
        pthread_create(&threads[i], NULL, submit_and_abandon_at_random, &seeds[i]);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    struct manager_state left = manager_state(manager);
    assert_int_equal(left.queued + left.running, 0);
}

static void nothing_waits_behind_endless_work(void **state)
{
    (void)state;
    struct view hours = endless(), small = view_defaults;
    small.width = small.height = 64;
    for (int i = 0; i < 4; i++) {
        struct job *job =
            must_submit(manager, &hours, (struct job_params){.engine = "all", .urgent = i / 2});
        wait_until_running(job);
        assert_output(&small, (struct job_params){.engine = "cpu", .urgent = i % 2});
        assert_output(&small, (struct job_params){.engine = "opencl", .urgent = i % 2});
        job_cancel(job, &(struct error){.status = STATUS_CANCELLED});
        struct chunk chunk;
        struct error err;
        assert_int_equal(job_read(job, &chunk, &err), STATUS_CANCELLED);
        assert_int_equal(report_of(job).state, JOB_CANCELLED);
        job_release(job);
    }
}

static void a_full_queue_refuses_until_a_job_leaves(void **state)
{
    (void)state;
    struct view view = endless();
    struct job *jobs[QUEUE_LIMIT];
    for (int i = 0; i < QUEUE_LIMIT; i++)
        jobs[i] = must_submit(manager, &view, (struct job_params){0});
    struct job *extra = NULL;
    assert_int_equal(try_submit(manager, &view, (struct job_params){0}, &extra), STATUS_BUSY);
    job_release(jobs[0]);
    jobs[0] = must_submit(manager, &view, (struct job_params){0});
    for (int i = 0; i < QUEUE_LIMIT; i++)
        job_release(jobs[i]);
}

static void the_time_limit_ends_a_job(void **state)
{
    (void)state;
    struct view view = endless();
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        struct job *job = must_submit(
            manager, &view, (struct job_params){.engine = engines[i], .time_limit_ms = 20});
        assert_true(job_wait(job, PATIENCE_MS));
        assert_int_equal(report_of(job).error.status, STATUS_TIMEOUT);
        job_release(job);
    }
}

static void an_unread_stream_stops_and_holds_up_nobody(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.width = view.height = 16384;
    view.iterations = 1;
    struct job *job =
        must_submit(manager, &view,
                    (struct job_params){.engine = "cpu", .encoder = &rgba_encoder, .stream = true});
    assert_true(job_wait(job, PATIENCE_MS));
    for (double before = -1; report_of(job).progress > before; usleep(200000))
        before = report_of(job).progress;
    double stalled = report_of(job).progress;
    assert_true(stalled < 0.02);
    assert_output(&view_defaults, (struct job_params){.encoder = &json_encoder});

    while (report_of(job).progress < 2 * stalled) {
        struct chunk chunk;
        struct error err;
        assert_true(job_wait(job, PATIENCE_MS));
        assert_int_equal(job_read(job, &chunk, &err), STATUS_OK);
        chunk_free(&chunk);
    }
    job_release(job);
}

static void an_exclusive_job_has_the_engines_to_itself(void **state)
{
    (void)state;
    struct view view = endless();
    struct job *alone =
        must_submit(manager, &view, (struct job_params){.engine = "single", .exclusive = true});
    wait_until_running(alone);
    struct job *tile = must_submit(manager, &view_defaults, (struct job_params){.urgent = true});
    assert_false(job_wait(tile, 100));
    assert_int_equal(report_of(tile).state, JOB_QUEUED);
    job_release(alone);
    assert_true(job_wait(tile, PATIENCE_MS));
    assert_int_equal(report_of(tile).state, JOB_DONE);
    job_release(tile);
}

static void see_a_job_stay_queued(void *job)
{
    *(struct job **)job = must_submit(manager, &view_defaults, (struct job_params){.urgent = true});
    assert_false(job_wait(*(struct job **)job, 50));
    assert_int_equal(report_of(*(struct job **)job).state, JOB_QUEUED);
}

static void work_run_alone_has_them_too(void **state)
{
    (void)state;
    struct view view = endless();
    struct job *running = must_submit(manager, &view, (struct job_params){0}), *tile = NULL;
    wait_until_running(running);
    manager_run_alone(manager, see_a_job_stay_queued, &tile);
    assert_true(job_wait(tile, PATIENCE_MS));
    job_release(tile);
    job_release(running);
}

static void compute_time_advances_while_a_job_runs(void **state)
{
    (void)state;
    double before = manager_state(manager).compute_ms;
    struct view view = endless();
    struct job *job = must_submit(manager, &view, (struct job_params){0});
    wait_until_running(job);
    double during = manager_state(manager).compute_ms;
    job_release(job);
    assert_true(during > before && manager_state(manager).compute_ms >= during);
}

/* Ended jobs give their memory back on a worker's thread. */
static void assert_nothing_reserved(void)
{
    for (double end = now_ms() + PATIENCE_MS; memory_reserved() > 0 && now_ms() < end;)
        usleep(1000);
    assert_int_equal(memory_reserved(), 0);
}

static int lift_memory_limit(void **state)
{
    (void)state;
    memory_set_limit(SIZE_MAX);
    return 0;
}

static void a_picture_is_made_in_the_least_memory_that_can_hold_it(void **state)
{
    (void)state;
    enum { STRIP = 512 << 10 };
    struct view view = view_defaults;
    view.width = view.height = 1024;
    view.iterations = 20;
    for (size_t i = 0; i < 4 * COUNT_OF(engines); i++) {
        struct job_params params = {.engine = engines[i / 4],
                                    .encoder = i % 2 ? &png_encoder : &rgba_encoder,
                                    .stream = i / 2 % 2};
        size_t least = params.stream ? STRIP * (1 + i % 2) : 4 * view.width * view.height;
        assert_nothing_reserved();
        memory_set_limit(least * 3 / 4);
        struct job *job;
        assert_int_equal(try_submit(manager, &view, params, &job), STATUS_TOO_LARGE);
        memory_set_limit(least);
        assert_output(&view, params);
    }
}

static void unread_output_keeps_its_memory_from_others(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.width = view.height = 256;
    assert_nothing_reserved();
    memory_set_limit(400 << 10);
    struct job_params params = {.encoder = &rgba_encoder};
    struct job *job = must_submit(manager, &view, params);
    assert_true(job_wait(job, PATIENCE_MS));
    struct chunk chunk;
    struct error err;
    assert_int_equal(job_read(job, &chunk, &err), STATUS_OK);
    job_release(job);
    assert_int_equal(try_submit(manager, &view, params, &job), STATUS_BUSY);
    chunk_free(&chunk);
    assert_output(&view, params);
    assert_nothing_reserved();
}

static void assert_reuses(const struct view *view, struct job_params params, bool reused)
{
    assert_int_equal(assert_output(view, params).reused, reused);
}

static void kept_samples_take_other_colours_and_give_way_to_work(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (size_t i = 0; i < 2 * COUNT_OF(engines); i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.iterations = 40 + i;
        view.shading = SHADING_NONE;
        view.palette_scale = PALETTE_LINEAR;
        view.crop = random_crop(&seed, view.width, view.height);
        struct job_params params = {.engine = engines[i / 2], .encoder = &rgba_encoder};
        params.reuse = i % 2 ? REUSE_ALWAYS : REUSE_RECOLOURED;
        assert_reuses(&view, params, false);
        assert_reuses(&view, params, params.reuse == REUSE_ALWAYS);
        view.palette_offset += 0.25;
        assert_reuses(&view, params, true);
        view.shading = SHADING_RELIEF; /* it needs another channel */
        assert_reuses(&view, params, false);
        view.iterations += 100;
        assert_reuses(&view, params, false);
    }
    assert_true(memory_reserved() > 0);
    memory_set_limit(1 << 20);
    struct reservation all = {0};
    struct error err;
    for (double end = now_ms() + PATIENCE_MS; reservation_set(&all, 1 << 20, "all", &err);)
        assert_true(now_ms() < end);
    reservation_release(&all);
}

/* Appends the job's output up to its next checkpoint, which it returns, or to its end. */
static struct chunk read_to_checkpoint(struct job *job, FILE *file)
{
    for (struct chunk chunk;; chunk_free(&chunk)) {
        struct error err;
        assert_true(job_wait(job, PATIENCE_MS));
        assert_int_equal(job_read(job, &chunk, &err), STATUS_OK);
        if (chunk.data)
            fwrite(chunk.data, chunk.size, 1, file);
        struct chunk checkpoint = job_checkpoint(job);
        if (checkpoint.data || !chunk.data) {
            chunk_free(&chunk);
            return checkpoint;
        }
    }
}

static void a_job_that_stops_at_every_checkpoint_gives_the_same_picture(void **state)
{
    (void)state;
    static const struct encoder *const formats[] = {&png_encoder, &jpeg_encoder, &npy_encoder,
                                                    &iterations_encoder};
    struct view view = view_defaults, other = view_defaults;
    view.width = 333;
    view.height = 77;
    view.iterations = 50;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct job_params params = {.engine = engines[i], .encoder = formats[i], .stream = true};
        struct job *job = must_submit(manager, &view, params);
        struct chunk expected = read_output(job, formats[i]).bytes, got = {0};
        struct job_report unbroken = report_of(job), last;
        job_release(job);

        FILE *file = open_memstream((char **)&got.data, &got.size);
        params.resumable = true;
        int stops = 0;
        do {
            job = must_submit(manager, &view, params);
            chunk_free(&params.checkpoint);
            params.checkpoint = read_to_checkpoint(job, file);
            last = report_of(job);
            job_release(job);
            if (stops++ == 0)
                assert_int_equal(try_submit(manager, &other, params, &job), STATUS_CONFLICT);
        } while (params.checkpoint.data);
        fclose(file);

        got = formats[i] == &png_encoder ? decode_png(got) : got;
        assert_true(stops >= 10 && last.state == JOB_DONE && last.progress == 1);
        assert_int_equal(last.checksum, unbroken.checksum);
        assert_int_equal(last.iterations_total, unbroken.iterations_total);
        assert_int_equal(got.size, expected.size);
        assert_memory_equal(got.data, expected.data, got.size);
        chunk_free(&got);
        chunk_free(&expected);
    }
}

static void a_missing_engine_is_refused(void **state)
{
    (void)state;
    struct job *job = NULL;
    assert_int_equal(
        try_submit(manager, &view_defaults, (struct job_params){.engine = "opencl:1"}, &job),
        STATUS_UNSUPPORTED);
    assert_int_equal(
        try_submit(manager, &view_defaults, (struct job_params){.engine = "cuda"}, &job),
        STATUS_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_of_many_bands_come_out_whole),
        cmocka_unit_test(many_clients_come_and_go),
        cmocka_unit_test(nothing_waits_behind_endless_work),
        cmocka_unit_test(a_full_queue_refuses_until_a_job_leaves),
        cmocka_unit_test(the_time_limit_ends_a_job),
        cmocka_unit_test(an_unread_stream_stops_and_holds_up_nobody),
        cmocka_unit_test(an_exclusive_job_has_the_engines_to_itself),
        cmocka_unit_test(work_run_alone_has_them_too),
        cmocka_unit_test(compute_time_advances_while_a_job_runs),
        cmocka_unit_test_teardown(a_picture_is_made_in_the_least_memory_that_can_hold_it,
                                  lift_memory_limit),
        cmocka_unit_test_teardown(unread_output_keeps_its_memory_from_others, lift_memory_limit),
        cmocka_unit_test_teardown(kept_samples_take_other_colours_and_give_way_to_work,
                                  lift_memory_limit),
        cmocka_unit_test(a_job_that_stops_at_every_checkpoint_gives_the_same_picture),
        cmocka_unit_test(a_missing_engine_is_refused),
    };
    return cmocka_run_group_tests(tests, open_manager, close_manager);
}
