/* Tasks that share their launches each give the CPU's bytes, whenever they end or leave. */
#include <pthread.h>
#include <string.h>

#include "render/util.h"
#include "tests/support/device.h"
#include "tests/support/random_view.h"

struct tile {
    struct plan *plan;
    enum output output;
    uint32_t *out;
    struct task_totals totals;
    struct task *task;
};

static void start(struct tile *tile, const struct view *view, enum output output)
{
    struct error err;
    *tile = (struct tile){must_plan(view), .output = output};
    tile->out = calloc(output_words(tile->plan, output), sizeof *tile->out);
    struct output_layout layout = output_layout(tile->plan, output);
    struct rect crop = tile->plan->view.crop;
    struct task_params params = {.plan = tile->plan,
                                 .rect = crop,
                                 .output = output,
                                 .out = tile->out,
                                 .stride_bytes = (size_t)crop.width * layout.side * layout.bytes,
                                 .totals = &tile->totals,
                                 .shares_launch = true};
    assert_int_equal(AWAITED(test_device->ops->start(test_device, &params, &tile->task, &err)),
                     STATUS_OK);
}

static enum status advance(const struct tile *tile, uint32_t budget_us)
{
    struct error err;
    enum status status = test_device->ops->advance(tile->task, budget_us, &err);
    if (status != STATUS_OK && status != STATUS_AGAIN)
        fail_msg("%s", err.detail);
    return status;
}

static void drop(struct tile *tile)
{
    test_device->ops->finish(tile->task);
    plan_release(tile->plan);
    free(tile->out);
}

static void complete(struct tile *tile, uint32_t budget_us)
{
    while (advance(tile, budget_us) == STATUS_AGAIN)
        continue;
    size_t words = output_words(tile->plan, tile->output);
    uint32_t *expected = calloc(words, sizeof *expected);
    assert_int_equal(tile->totals.iterations,
                     render_into(test_cpu, tile->plan, tile->output, 10000, expected));
    assert_memory_equal(tile->out, expected, words * sizeof *expected);
    free(expected);
    drop(tile);
}

/* They differ in size, limit, place and colours, and there are more than one batch holds. A fifth
 * of them leave unfinished. */
static void *run_random_tiles(void *seed)
{
    static const uint32_t budgets_us[] = {0, 200, 5000};
    struct tile tiles[90];
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        struct view_texts texts;
        struct view view = random_view(seed, &texts);
        view.formula = "mandelbrot";
        view.precision = PRECISION_F32;
        view.iterations = 1 + random_below(seed, 150);
        start(&tiles[i], &view, i % 9 ? OUTPUT_PIXELS : OUTPUT_COUNTS);
    }
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        if (random_below(seed, 5))
            complete(&tiles[i], PICK(seed, budgets_us));
        else
            drop(&tiles[i]);
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}

static void threads_share_each_others_batches(void **state)
{
    (void)state;
    pthread_t threads[3];
    uint64_t seeds[COUNT_OF(threads)] = {30, 31, 32};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_random_tiles, &seeds[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

/* With no budget a launch takes one step, so only a task that has shared them ends at once. */
static void an_endless_task_does_not_hold_back_its_batch(void **state)
{
    (void)state;
    struct view quick = view_defaults;
    quick.width = quick.height = 30;
    quick.iterations = 50;
    struct view endless = quick;
    endless.iterations = MOST_SHORT_COUNT;
    endless.shortcuts = false;
    struct tile tiles[2];
    start(&tiles[0], &endless, OUTPUT_PIXELS);
    start(&tiles[1], &quick, OUTPUT_PIXELS);
    for (int step = 0; step < 50; step++)
        assert_int_equal(advance(&tiles[0], 0), STATUS_AGAIN);
    assert_int_equal(advance(&tiles[1], 0), STATUS_OK);
    complete(&tiles[1], 0);
    drop(&tiles[0]);
}

/* The first two share a reference orbit, and the third has another. */
static void deep_tiles_keep_their_own_places(void **state)
{
    (void)state;
    static const char *const columns[] = {"562949953421312", "562949953421313", "12345"};
    struct tile tiles[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        struct view view = view_defaults;
        view.width = view.height = 16;
        view.iterations = 300;
        view.tile_z = 50;
        view.tile_x = columns[i];
        view.tile_y = "281474976710656"; /* at i */
        start(&tiles[i], &view, OUTPUT_COUNTS);
        assert_int_equal(tiles[i].plan->view.precision, PRECISION_DEEP);
    }
    for (size_t i = 0; i < COUNT_OF(tiles); i++)
        complete(&tiles[i], 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_each_others_batches),
        cmocka_unit_test(an_endless_task_does_not_hold_back_its_batch),
        cmocka_unit_test(deep_tiles_keep_their_own_places),
    };
    return cmocka_run_group_tests(tests, open_test_engines, close_test_engines);
}
