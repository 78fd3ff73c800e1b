/* Reference orbits: shared, resumable and bounded. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/deep/array.h"
#include "render/deep/cache.h"
#include "render/deep/deep.h"
#include "render/memory.h"
#include "render/util.h"
#include "tests/support/descent.h"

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

/* The orbit of the cusp creeps towards its fixed point for ever. */
static struct view cusp_of(uint64_t iterations)
{
    struct view view = view_defaults;
    view.re = "0.25";
    view.span = "1e-25";
    view.iterations = iterations;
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
    uint64_t oldest = reference_for(view), recent = 0;
    for (int i = 0; i < CACHE_IDLE_ENTRIES; i++) {
        view.iterations++;
        uint64_t reference = reference_for(view);
        recent = i == 1 ? reference : recent; /* their orbit is an entry too */
    }
    view.iterations -= CACHE_IDLE_ENTRIES - 2;
    assert_int_equal(reference_for(view), recent);
    view.iterations -= 2;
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

static unsigned slices_for(struct view view)
{
    struct plan *plan = unprepared(view);
    unsigned slices = slices_to_prepare(plan);
    plan_release(plan);
    return slices;
}

/* Copying an orbit takes a small part of the slices that computing it does. */
static void views_about_one_centre_share_its_orbit(void **state)
{
    (void)state;
    struct view picture = scene_named("deep-321")->view, timed = picture;
    cache_drop_idle();
    unsigned cold = slices_for(picture);
    timed.timed = true;
    assert_int_equal(slices_for(timed), cold);

    struct descent frame;
    descent_init(&frame, &picture);
    frame.view.span = "3e-321";
    frame.view.width = 300;
    frame.view.iterations += 100;
    assert_true(slices_for(frame.view) < cold / 3);
    picture.tile_x = picture.tile_y = "1";
    picture.tile_z = 1;
    picture.width = picture.height = TILE_SIDE;
    assert_true(slices_for(picture) < cold / 3);
    descent_clear(&frame);
}

/* Each view finds the orbit too short, or longer than it needs, and leaves it to the next. */
static void no_byte_depends_on_who_computed_the_orbit(void **state)
{
    (void)state;
    static const char *const names[] = {"deep-28", "ship-deep", "julia-critical"};
    static const double factors[] = {30, 1, 0.01, 4, 0.3};
    struct engine *cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(factors); i++) {
        struct descent frame;
        descent_init(&frame, &scene_named(names[i / COUNT_OF(factors)])->view);
        char *span = decimal_sum("0", factors[i % COUNT_OF(factors)], frame.view.span, 64);
        frame.view.span = span;
        frame.view.width = frame.view.height = 32;
        frame.view.precision = PRECISION_DEEP;
        frame.view.channels = "count,z";
        uint32_t *shared = render_view(cpu, &frame.view, OUTPUT_RECORDS);
        frame.view.timed = true;
        uint32_t *alone = render_view(cpu, &frame.view, OUTPUT_RECORDS);
        assert_memory_equal(shared, alone, (size_t)32 * 32 * 16);
        free(shared);
        free(alone);
        free(span);
        descent_clear(&frame);
    }
    cpu->ops->destroy(cpu);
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

static enum status prepare_whole(struct view view, uint32_t budget_us, struct error *err)
{
    struct plan *plan = unprepared(view);
    double progress = 0;
    enum status status = deep_method.prepare(plan, budget_us, &progress, err);
    plan_release(plan);
    return status;
}

/* The second try has time for one slice. */
static void check_refused(struct view view, const char *cause)
{
    cache_drop_idle();
    struct view tile = tile_of("deep-28", "127", "127");
    uint64_t cached = reference_for(tile);
    size_t reserved = memory_reserved();
    for (int attempt = 0; attempt < 2; attempt++) {
        struct error err;
        assert_int_equal(prepare_whole(view, attempt ? 0 : UINT32_MAX, &err), STATUS_TOO_LARGE);
        assert_string_equal(err.field, "iterations");
        assert_non_null(strstr(err.detail, cause));
    }
    assert_int_equal(memory_reserved(), reserved);
    assert_int_equal(reference_for(tile), cached);
}

/* The budget holds more steps than are ever kept whole. */
static void an_endless_orbit_is_refused_once(void **state)
{
    (void)state;
    memory_set_limit(352 << 20);
    check_refused(cusp_of(2000000000), "--max-memory-mb");
    memory_set_limit(SIZE_MAX);
}

static void references_keep_within_the_budget(void **state)
{
    (void)state;
    const size_t limit = 8 << 20;
    memory_set_limit(limit);
    check_refused(cusp_of(1000000), "--max-memory-mb");

    struct error err;
    struct reservation other = {0};
    assert_int_equal(reservation_set(&other, limit, "a picture", &err), STATUS_OK);
    assert_int_equal(prepare_whole(cusp_of(50000), UINT32_MAX, &err), STATUS_BUSY);
    reservation_release(&other);
    assert_int_equal(prepare_whole(cusp_of(50000), UINT32_MAX, &err), STATUS_OK);
    assert_true(memory_reserved() > 0);
    cache_drop_idle();
    assert_int_equal(memory_reserved(), 0);
    memory_set_limit(SIZE_MAX);
}

/* A cached orbit keeps pointers into its arrays. */
static void an_array_that_cannot_grow_does_not_move(void **state)
{
    (void)state;
    struct error err;
    struct array array = {0};
    memory_set_limit(8 << 20);
    assert_int_equal(array_resize(&array, 100, 1, &err), STATUS_OK);
    const void *items = array.bytes.data;
    assert_int_equal(array_resize(&array, 9 << 20, 1, &err), STATUS_TOO_LARGE);
    assert_ptr_equal(array.bytes.data, items);
    assert_int_equal(array.count, 100);
    array_clear(&array);
    memory_set_limit(SIZE_MAX);
}

/* The orbit stays in the cache as far as it got, and the second try goes on from there. */
static void a_view_that_lacked_memory_is_right_when_tried_again(void **state)
{
    (void)state;
    const size_t limit = 64 << 20;
    memory_set_limit(limit);
    struct engine *cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    const struct scene *scene = scene_named("deep-114");
    struct view view = scene->view;
    view.crop = (struct rect){scene->exact->column, scene->exact->row, 1, 1};
    enum status status = STATUS_BUSY;
    size_t room = 8 << 10;
    for (; status == STATUS_BUSY; room += room / 4) {
        cache_drop_idle();
        struct error err;
        struct reservation other = {0};
        assert_int_equal(reservation_set(&other, limit - room, "a picture", &err), STATUS_OK);
        status = prepare_whole(view, UINT32_MAX, &err);
        reservation_release(&other);
        uint32_t *count = render_view(cpu, &view, OUTPUT_COUNTS);
        assert_int_equal(*count, scene->exact->count);
        free(count);
    }
    assert_int_equal(status, STATUS_OK);
    assert_true(room > 1 << 20);
    cpu->ops->destroy(cpu);
    memory_set_limit(SIZE_MAX);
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
        cmocka_unit_test(views_about_one_centre_share_its_orbit),
        cmocka_unit_test(no_byte_depends_on_who_computed_the_orbit),
        cmocka_unit_test(another_tile_carries_on_after_a_cancel),
        cmocka_unit_test(simultaneous_tiles_do_the_work_once),
        cmocka_unit_test(an_endless_orbit_is_refused_once),
        cmocka_unit_test(references_keep_within_the_budget),
        cmocka_unit_test(an_array_that_cannot_grow_does_not_move),
        cmocka_unit_test(a_view_that_lacked_memory_is_right_when_tried_again),
        cmocka_unit_test(a_trace_ends_at_the_exact_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
