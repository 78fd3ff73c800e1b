/* The OpenCL engine's tasks, programs and tables, on a real runtime. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "render/opencl/once.h"
#include "render/opencl/task/pace.h"
#include "render/opencl/task/tables.h"
#include "render/opencl/transfer.h"
#include "render/util.h"
#include "tests/support/device.h"

static struct view small_view(void)
{
    struct view view = view_defaults;
    view.width = 40;
    view.height = 30;
    return view;
}

static void the_first_request_starts_a_build_and_does_not_wait(void **state)
{
    (void)state;
    struct view view = small_view();
    struct plan *plan = must_plan(&view);
    struct error err;
    assert_int_equal(test_device->ops->ready(test_device, plan, OUTPUT_PIXELS, &err), STATUS_WAIT);
    assert_same_bytes(&view, 5000);
    assert_int_equal(test_device->ops->ready(test_device, plan, OUTPUT_PIXELS, &err), STATUS_OK);
    plan_release(plan);
}

static void an_endless_task_yields_and_can_be_dropped(void **state)
{
    (void)state;
    struct view tile = small_view(), endless = small_view();
    assert_same_bytes(&tile, 5000);
    endless.iterations = MOST_SHORT_COUNT;
    endless.shortcuts = false;
    struct plan *plan = must_plan(&endless);
    uint32_t out[40 * 30] = {0}, untouched[40 * 30] = {0};
    struct task_params params = {.plan = plan,
                                 .rect = plan->view.crop,
                                 .out = out,
                                 .stride_bytes = 40 * sizeof *out,
                                 .totals = &(struct task_totals){0}};

    struct task *task;
    struct error err;
    assert_int_equal(test_device->ops->start(test_device, &params, &task, &err), STATUS_OK);
    for (int slice = 0; slice < 20; slice++) {
        assert_int_equal(test_device->ops->advance(task, 2000, &err), STATUS_AGAIN);
        if (slice == 10)
            assert_same_bytes(&tile, 5000);
    }
    test_device->ops->finish(task);
    plan_release(plan);
    assert_same_bytes(&tile, 5000);
    assert_memory_equal(out, untouched, sizeof out);
}

/* A simulated device, whose launches cost 0.05 ms and then 1 ns for each step of a live sample. */
static void launches_stay_within_the_budget(void **state)
{
    (void)state;
    const double samples = 1e5, budget_ms = 5;
    uint64_t seed = 3;
    double step_ms = 0, longest_first_ms = 0;
    for (int task = 0; task < 200; task++) {
        double live = floor(samples * pow(random_between(&seed, 0, 1.1), 4));
        live = fmin(live, samples);
        struct measured_launch launch = {
            .steps = pace_steps((struct pace){.step_ms = step_ms}, samples, budget_ms)};
        for (int round = 0; round < 8; round++) {
            launch.ms = 0.05 + launch.steps * live * 1e-6;
            assert_true(launch.ms <= budget_ms * 1.02);
            if (round == 0) {
                step_ms = pace_learn(step_ms, launch, samples, live);
                longest_first_ms = fmax(longest_first_ms, launch.ms);
            }
            launch.steps =
                pace_steps((struct pace){step_ms, .last = launch}, fmax(live, 1), budget_ms);
        }
        assert_true(live < 2 || launch.ms > budget_ms / 2);
    }
    assert_true(longest_first_ms > budget_ms / 2);
}

static struct device_code code_of(const char *text)
{
    return (struct device_code){.real_bits = 32, .generated = text};
}

static void one_work_item_sees_the_frame_and_both_buffers(void **state)
{
    (void)state;
    struct device_code code =
        code_of("__kernel void add(const frame_t frame, __global const uint *input,\n"
                "                  __global uint *output)\n"
                "{ output[1] += frame.limit + input[2]; }\n");
    struct view view = small_view();
    view.iterations = 700;
    struct plan *plan = must_plan(&view);
    uint32_t input[] = {0, 0, 50}, output[] = {1, 3};
    struct single_run run = {"add",        plan,   input,
                             sizeof input, output, .output_size = sizeof output};
    struct error err;
    assert_int_equal(AWAITED(opencl_run_once(test_device, &code, &run, &err)), STATUS_OK);
    assert_int_equal(output[0], 1);
    assert_int_equal(output[1], 753);
    assert_int_equal(opencl_run_once(test_cpu, &code, &run, &err), STATUS_UNSUPPORTED);
    plan_release(plan);
}

static void a_failed_build_gives_its_log(void **state)
{
    (void)state;
    struct device_code code = code_of("__kernel void broken(void) { no_such_name = 1; }\n");
    double ms;
    struct error err;
    assert_int_equal(opencl_build(test_device, &code, false, MATH_STRICT, &ms, &err), STATUS_WAIT);
    assert_int_equal(AWAITED(opencl_build(test_device, &code, false, MATH_STRICT, &ms, &err)),
                     STATUS_UNSUPPORTED);
    assert_non_null(strstr(err.detail, "no_such_name"));
}

/* Keeps the buffers, so that a new one cannot get an old one's address. */
static void upload(uint64_t key, cl_mem tables[DEVICE_MAX_TABLES])
{
    static const char data[64];
    struct device_code code = {.tables = {{data, 16, 0}, {data, 32, key}, {data, 32, key}}};
    struct context *context = must_take_context(test_device);
    struct error err;
    assert_int_equal(tables_upload(context->tables, &code, tables, &err), STATUS_OK);
    context_release(context, STATUS_OK);
}

static void tables_with_a_key_are_shared_until_they_grow_stale(void **state)
{
    (void)state;
    enum { FIRST, AGAIN, KEYLESS, KEYLESS_AGAIN, FLOOD, LATER = FLOOD + 40, UPLOADS };
    cl_mem tables[UPLOADS][DEVICE_MAX_TABLES] = {0};
    upload(1, tables[FIRST]);
    upload(0, tables[KEYLESS]);
    upload(0, tables[KEYLESS_AGAIN]);
    upload(1, tables[AGAIN]);
    for (int i = FLOOD; i < LATER; i++)
        upload(i, tables[i]);
    upload(1, tables[LATER]);

    assert_ptr_not_equal(tables[FIRST][0], tables[AGAIN][0]);
    assert_ptr_equal(tables[FIRST][1], tables[AGAIN][1]);
    assert_ptr_equal(tables[FIRST][2], tables[AGAIN][2]);
    assert_ptr_not_equal(tables[FIRST][1], tables[FIRST][2]);
    assert_null(tables[FIRST][3]);
    assert_ptr_not_equal(tables[KEYLESS][1], tables[KEYLESS_AGAIN][1]);
    assert_ptr_not_equal(tables[FIRST][1], tables[FLOOD][1]);
    assert_ptr_not_equal(tables[FIRST][1], tables[LATER][1]);
    for (int i = 0; i < UPLOADS; i++)
        for (int j = 0; j < DEVICE_MAX_TABLES; j++)
            buffer_release(&tables[i][j]);
}

/* Small whole numbers keep every product exact. */
static void assert_transfer(size_t count, bool overlap)
{
    static const float matrix[16] = {1, 2, 3, 4, 5, 6, 7, 8, -9, 10, 11, 12, 13, 14, -15, 16};
    struct transfer *transfer;
    struct transfer_times times;
    double build_ms;
    struct error err;
    assert_int_equal(transfer_create(test_device, count, &transfer, &build_ms, &err), STATUS_OK);
    float *input = transfer_input(transfer);
    uint64_t seed = count + overlap;
    for (size_t i = 0; i < 4 * count; i++)
        input[i] = (float)random_below(&seed, 1000);

    assert_int_equal(transfer_run(transfer, matrix, overlap, &times, &err), STATUS_OK);
    for (size_t i = 0; i < 4 * count; i++) {
        float expected = 0;
        for (size_t column = 0; column < 4; column++)
            expected += matrix[i % 4 * 4 + column] * input[i / 4 * 4 + column];
        assert_true(transfer_output(transfer)[i] == expected);
    }
    assert_true(times.upload > 0 && times.compute > 0 && times.download > 0 && times.total > 0);
    transfer_destroy(transfer);
}

static void vectors_are_multiplied_whole_or_in_pieces(void **state)
{
    (void)state;
    static const size_t counts[] = {1, 13, 10007};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++)
        assert_transfer(counts[i / 2], i % 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_request_starts_a_build_and_does_not_wait),
        cmocka_unit_test(an_endless_task_yields_and_can_be_dropped),
        cmocka_unit_test(launches_stay_within_the_budget),
        cmocka_unit_test(one_work_item_sees_the_frame_and_both_buffers),
        cmocka_unit_test(a_failed_build_gives_its_log),
        cmocka_unit_test(tables_with_a_key_are_shared_until_they_grow_stale),
        cmocka_unit_test(vectors_are_multiplied_whole_or_in_pieces),
    };
    return cmocka_run_group_tests(tests, open_test_engines, close_test_engines);
}
