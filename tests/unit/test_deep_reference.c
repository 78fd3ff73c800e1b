/* Reference orbits: shared, resumable and bounded. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/deep/cache.h"
#include "render/deep/deep.h"
#include "tests/support/harness.h"

/* A tile at zoom 8, of a map whose root is the scene. */
static struct view tile_of(const char *scene, const char *x, const char *y)
{
    struct view view = scene_named(scene)->view;
    view.tile_z = 8;
    view.tile_x = x;
    view.tile_y = y;
    view.width = view.height = TILE_SIDE;
    view.crop = (struct rect){100, 100, 24, 16};
    return view;
}

static struct plan *unprepared(struct view view)
{
    struct plan *plan = NULL;
    struct error err;
    assert_int_equal(plan_create(&view, &plan, &err), STATUS_OK);
    return plan;
}

static enum status prepare_a_little(struct plan *plan, double *progress)
{
    struct error err;
    return deep_method.prepare(plan, 0, progress, &err);
}

/* 0 until the reference is complete. */
static uint64_t reference_of(const struct plan *plan)
{
    struct device_code code = {0};
    deep_method.device_code(plan, 0, &code);
    return code.tables[1].key;
}

static uint64_t reference_for(struct view view)
{
    struct plan *plan = must_plan(&view);
    uint64_t reference = reference_of(plan);
    plan_release(plan);
    return reference;
}

static void neighbouring_tiles_share_a_reference(void **state)
{
    (void)state;
    assert_int_equal(reference_for(tile_of("deep-84", "0", "0")),
                     reference_for(tile_of("deep-84", "255", "255")));
    /* At this depth a square is 32 tiles across. */
    uint64_t middle = reference_for(tile_of("deep-28", "127", "127"));
    assert_int_equal(reference_for(tile_of("deep-28", "128", "128")), middle);
    assert_int_equal(reference_for(tile_of("deep-28", "112", "143")), middle);
    assert_int_not_equal(reference_for(tile_of("deep-28", "111", "128")), middle);

    struct view other = tile_of("deep-28", "127", "127");
    other.palette = "000000,ffffff";
    assert_int_equal(reference_for(other), middle);
    other.iterations++;
    assert_int_not_equal(reference_for(other), middle);
}

static void the_cache_is_bounded(void **state)
{
    (void)state;
    struct view view = tile_of("deep-28", "127", "127");
    uint64_t oldest = reference_for(view), second = 0;
    for (int i = 0; i < CACHE_IDLE_ENTRIES; i++) {
        view.iterations++;
        uint64_t reference = reference_for(view);
        second = second ?: reference;
    }
    view.iterations -= CACHE_IDLE_ENTRIES - 1;
    assert_int_equal(reference_for(view), second);
    view.iterations--;
    assert_int_not_equal(reference_for(view), oldest);
}

static unsigned slices_to_prepare(struct plan *plan)
{
    unsigned slices = 1;
    double progress = 0;
    for (double before = 0; prepare_a_little(plan, &progress) == STATUS_AGAIN; slices++) {
        assert_true(progress >= before && progress < 1);
        before = progress;
    }
    assert_true(progress == 1);
    return slices;
}

static void another_tile_carries_on_after_a_cancel(void **state)
{
    (void)state;
    struct engine *cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    struct view wanted = tile_of("deep-114", "130", "125");
    cache_drop_idle();
    struct plan *plan = unprepared(wanted);
    unsigned alone = slices_to_prepare(plan);
    assert_true(alone > 20);
    plan_release(plan);
    uint32_t *expected = render_view(cpu, &wanted, OUTPUT_COUNTS);

    cache_drop_idle();
    struct plan *cancelled = unprepared(tile_of("deep-114", "100", "150"));
    plan = unprepared(wanted);
    double progress = 0;
    for (int i = 0; i < 10; i++)
        assert_int_equal(prepare_a_little(cancelled, &progress), STATUS_AGAIN);
    assert_true(progress > 0);
    plan_release(cancelled);
    assert_int_equal(slices_to_prepare(plan), alone - 10);

    uint32_t *actual = render_view(cpu, &wanted, OUTPUT_COUNTS);
    assert_memory_equal(actual, expected, output_words(plan, OUTPUT_COUNTS) * sizeof *actual);
    free(expected);
    free(actual);
    plan_release(plan);
    cpu->ops->destroy(cpu);
}

struct asker {
    pthread_t thread;
    char x[8];
    struct plan *plan;
    unsigned slices; /* that it worked, short of the last */
};

static void *ask(void *context)
{
    struct asker *asker = context;
    asker->plan = unprepared(tile_of("deep-114", asker->x, "128"));
    double progress = 0;
    for (enum status status; (status = prepare_a_little(asker->plan, &progress)) != STATUS_OK;) {
        asker->slices += status == STATUS_AGAIN;
        sched_yield();
    }
    return NULL;
}

static void simultaneous_tiles_do_the_work_once(void **state)
{
    (void)state;
    cache_drop_idle();
    struct plan *plan = unprepared(tile_of("deep-114", "128", "128"));
    unsigned alone = slices_to_prepare(plan), together = 1;
    plan_release(plan);

    cache_drop_idle();
    struct asker askers[6] = {0};
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        snprintf(askers[i].x, sizeof askers[i].x, "%zu", 125 + i);
        pthread_create(&askers[i].thread, NULL, ask, &askers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        pthread_join(askers[i].thread, NULL);
        together += askers[i].slices;
    }
    assert_int_equal(together, alone);
    for (size_t i = 0; i < COUNT_OF(askers); i++)
        plan_release(askers[i].plan);
}

/* The orbit of the cusp creeps towards its fixed point for ever. */
static void an_endless_orbit_is_refused(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.re = "0.25";
    view.span = "1e-25";
    view.iterations = VIEW_MAX_ITERATIONS;
    struct plan *plan = unprepared(view);
    struct error err;
    double progress = 0;
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_int_equal(deep_method.prepare(plan, UINT32_MAX, &progress, &err), STATUS_TOO_LARGE);
        assert_string_equal(err.field, "iterations");
        assert_non_null(strstr(err.detail, "memory limit"));
    }
    plan_release(plan);
}

static void a_trace_ends_at_the_exact_count(void **state)
{
    (void)state;
    static const char *const names[] = {"deep-28", "deep-321", "ship-deep", "julia-critical"};
    enum { MOST = 6000 };
    double(*z)[2] = calloc(MOST, sizeof *z);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct scene *scene = scene_named(names[i]);
        struct plan *plan = must_plan(&scene->view);
        for (const struct exact_sample *exact = scene->exact; exact < scene->exact + 20; exact++) {
            size_t steps = deep_trace(plan, exact->column, exact->row, MOST, z);
            assert_int_equal(steps, exact->count);
            assert_true(hypot(z[steps - 1][0], z[steps - 1][1]) > 256);
            assert_true(hypot(z[steps - 2][0], z[steps - 2][1]) <= 256);
        }
        assert_int_equal(deep_trace(plan, 0, 0, 3, z), 3);
        const char *c_re = scene->view.julia_re ?: scene->view.re;
        assert_true(fabs(z[0][0] - strtod(c_re, NULL)) < 1e-15);
        plan_release(plan);
    }
    free(z);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbouring_tiles_share_a_reference),
        cmocka_unit_test(the_cache_is_bounded),
        cmocka_unit_test(another_tile_carries_on_after_a_cancel),
        cmocka_unit_test(simultaneous_tiles_do_the_work_once),
        cmocka_unit_test(an_endless_orbit_is_refused),
        cmocka_unit_test(a_trace_ends_at_the_exact_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
