/* The OpenCL engine gives the bytes that the CPU does. */
#include <pthread.h>

#include "render/util.h"
#include "tests/support/device.h"
#include "tests/support/random_view.h"

static const enum precision precisions[] = {PRECISION_F32, PRECISION_F64};

static void random_views_match(void **state)
{
    (void)state;
    uint64_t seed = 20;
    for (int i = 0; i < 600; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        assert_same_bytes(&view, 5000);
    }
}

/* A budget of nothing gives one step a launch, and small ones end launches within a burst. */
static void slicing_changes_no_byte(void **state)
{
    (void)state;
    static const uint32_t budgets_us[] = {0, 20, 60, 200};
    uint64_t seed = 21;
    for (int i = 0; i < 60; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.iterations = MIN(view.iterations, 100);
        assert_same_bytes(&view, PICK(&seed, budgets_us));
    }
}

/* From its second step this orbit sits on the circle, and so never escapes. */
static void minus_two_stays_inside_radius_two(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        struct view view = view_defaults;
        view.re = "-2";
        view.width = view.height = 3;
        view.span = "0.001";
        view.escape_radius = 2;
        view.iterations = 100;
        view.precision = precisions[i % 2];
        view.shortcuts = i / 2;
        uint32_t *counts = render_view(test_device, &view, OUTPUT_COUNTS);
        assert_int_equal(counts[3], 1);
        assert_int_equal(counts[4], 0);
        free(counts);
        assert_same_bytes(&view, 5000);
    }
}

static struct view seahorse(uint32_t width, uint32_t height)
{
    struct view view = view_defaults;
    view.re = "-0.743643887";
    view.im = "0.131825904";
    view.span = "0.002";
    view.width = width;
    view.height = height;
    view.iterations = 400;
    return view;
}

static void pictures_of_many_tasks_match(void **state)
{
    (void)state;
    struct view view = seahorse(33, 1 + test_device->task_samples / (33 * 256) * 2);
    view.samples = VIEW_MAX_SAMPLES;
    assert_same_bytes(&view, 5000);
}

static void the_far_corner_of_the_largest_picture_matches(void **state)
{
    (void)state;
    struct view view = seahorse(VIEW_MAX_SIDE, VIEW_MAX_SIDE);
    view.samples = VIEW_MAX_SAMPLES;
    view.crop = (struct rect){VIEW_MAX_SIDE - 3, VIEW_MAX_SIDE - 5, 3, 5};
    for (size_t i = 0; i < COUNT_OF(precisions); i++) {
        view.precision = precisions[i];
        assert_same_bytes(&view, 5000);
    }
}

/* These samples lie in the bulb of period 3, so only a cycle can end them in time. */
static void cycles_end_the_largest_limit_and_sum_past_32_bits(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.re = "-0.1225";
    view.im = "0.7449";
    view.span = "0.02";
    view.width = view.height = 99;
    view.iterations = MOST_SHORT_COUNT;
    struct plan *plan = must_plan(&view);
    uint32_t *counts = malloc(output_words(plan, OUTPUT_COUNTS) * sizeof *counts);
    assert_int_equal(render_into(test_device, plan, OUTPUT_COUNTS, 5000, counts),
                     UINT64_C(99) * 99 * MOST_SHORT_COUNT);
    free(counts);
    plan_release(plan);
}

/* Each grid is wider than any before it, which PoCL 3.1 mishandles across queues. */
static void *render_random_views(void *seed)
{
    static atomic_uint width = 1000;
    for (int i = 0; i < 15; i++) {
        struct view_texts texts;
        struct view view = random_view(seed, &texts);
        view.formula = "mandelbrot";
        view.width = atomic_fetch_add(&width, 16);
        view.height = 8;
        view.samples = 1;
        view.crop = (struct rect){0};
        assert_same_bytes(&view, 1000);
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}

static void threads_share_a_device(void **state)
{
    (void)state;
    pthread_t threads[6];
    uint64_t seeds[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        seeds[i] = 100 + i;
        assert_int_equal(pthread_create(&threads[i], NULL, render_random_views, &seeds[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

/* Most of these orbits overflow to NaN within a burst, and must still count as escaped. */
static void relaxed_math_stays_close(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.width = view.height = 100;
    uint32_t *strict = render_view(test_cpu, &view, OUTPUT_COUNTS);
    view.math = MATH_RELAXED;
    uint32_t *relaxed = render_view(test_device, &view, OUTPUT_COUNTS);
    int differing = 0;
    for (int i = 0; i < 100 * 100; i++)
        differing += strict[i] != relaxed[i];
    assert_in_range(differing, 0, 100);
    free(strict);
    free(relaxed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_views_match),
        cmocka_unit_test(slicing_changes_no_byte),
        cmocka_unit_test(minus_two_stays_inside_radius_two),
        cmocka_unit_test(pictures_of_many_tasks_match),
        cmocka_unit_test(the_far_corner_of_the_largest_picture_matches),
        cmocka_unit_test(cycles_end_the_largest_limit_and_sum_past_32_bits),
        cmocka_unit_test(threads_share_a_device),
        cmocka_unit_test(relaxed_math_stays_close),
    };
    return cmocka_run_group_tests(tests, open_test_engines, close_test_engines);
}
