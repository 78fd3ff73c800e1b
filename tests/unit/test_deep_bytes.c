/* A deep picture has the same bytes on every engine, at every vector width, and in any crop. */
#include <string.h>

#include "render/cpu/engine.h"
#include "tests/support/descent.h"
#include "tests/support/device.h"
#include "tests/support/random_view.h"

enum { DESCENTS = 18, MINIBROTS = 9, SCENES = 4, VIEWS = DESCENTS + MINIBROTS + SCENES };

static struct engine *cpu;
static struct descent places[VIEWS];

static void find_descent(struct descent *place, uint64_t number)
{
    uint64_t seed = number;
    struct view start = view_defaults;
    start.formula = builtin_formulas[number % 3];
    start.im = "0";
    start.re = number / 3 == 4 ? "-2" : "0";
    start.span = (const char *[]){"4", "4", "4", "4", "1e-290", "1e-130"}[number / 3];
    start.iterations = 1000;
    start.escape_radius = number % 4 ? 256 : 2;
    if (number / 3 % 2) {
        start.julia_re = number / 3 == 1 ? "-0.12" : "-2";
        start.julia_im = number / 3 == 1 ? "0.74" : number / 3 == 3 ? "0.3" : "0";
    }
    descent_init(place, &start);
    descend(place, cpu, &seed, number < 3 ? 0 : 60);
}

/* Between them the places take every path of the kernels. */
static int find_places(void **state)
{
    (void)state;
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    struct descent *place = places;
    for (uint64_t i = 0; i < DESCENTS; i++)
        find_descent(place++, i);
    for (uint32_t i = 0; i < MINIBROTS; i++) {
        uint32_t period = (uint32_t[]){20, 120, 300}[i / 3];
        struct view start = view_defaults;
        start.formula = builtin_formulas[i % 3];
        start.iterations = 12 * period + i;
        descent_init_minibrot(place, &start, period, 4);
        descent_move(place++, -0.1, 0.05 * (i % 2), 1);
    }
    static const char *const names[SCENES] = {"deep-14", "deep-84", "deep-157", "ship-deep"};
    for (size_t i = 0; i < SCENES; i++)
        descent_init(place++, &scene_named(names[i])->view);

    uint64_t seed = 1;
    for (place = places; place < places + VIEWS; place++) {
        place->view.channels = "count,z,distance,slope";
        place->view.width = 1 + random_below(&seed, 70);
        place->view.height = 1 + random_below(&seed, 40);
        place->view.samples = random_below(&seed, 4) ? 1 : 2;
        place->view.rotate = random_below(&seed, 3) ? 0 : random_between(&seed, 0, 360);
        place->view.shortcuts = place->view.iterations > 5000 || random_below(&seed, 5);
    }
    return 0;
}

static int forget_places(void **state)
{
    (void)state;
    for (size_t i = 0; i < VIEWS; i++)
        descent_clear(&places[i]);
    cpu->ops->destroy(cpu);
    return 0;
}

/* The engine works in the shortest slices that it can. */
static void check_engine(struct engine *engine)
{
    for (size_t i = 0; i < 4 * VIEWS; i++) {
        struct view view = places[i / 4].view;
        view.precision = i / 2 % 2 ? PRECISION_DEEP32 : PRECISION_DEEP;
        enum output output = i % 2 ? OUTPUT_PIXELS : OUTPUT_RECORDS;
        struct plan *plan = must_plan(&view);
        size_t words = output_words(plan, output);
        uint32_t *expected = calloc(2 * words, sizeof *expected), *actual = expected + words;
        render_into(cpu, plan, output, 100000, expected);
        render_into(engine, plan, output, 0, actual);
        if (memcmp(expected, actual, words * sizeof *expected) != 0)
            fail_msg("view %zu differs on %s in %s, output %d", i / 4, engine->driver,
                     precision_names[view.precision], output);
        free(expected);
        plan_release(plan);
    }
}

static void every_instruction_set_agrees(void **state)
{
    (void)state;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        struct engine *engine = cpu_engine_create(isa, 1);
        check_engine(engine);
        engine->ops->destroy(engine);
    }
}

static void opencl_agrees(void **state)
{
    (void)state;
    struct engine *device = must_open_device(NULL);
    check_engine(device);
    device->ops->destroy(device);
}

static void crops_agree(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t i = 0; i < 2 * VIEWS; i++) {
        struct view view = places[i / 2].view;
        view.precision = i % 2 ? PRECISION_DEEP32 : PRECISION_DEEP;
        view.samples = 1;
        view.width = 150; /* several chunks */
        view.height = 90;
        uint32_t *whole = render_view(cpu, &view, OUTPUT_COUNTS);
        for (int round = 0; round < 3; round++) {
            struct rect crop = view.crop = random_crop(&seed, view.width, view.height);
            uint32_t *part = render_view(cpu, &view, OUTPUT_COUNTS);
            for (size_t row = 0; row < crop.height; row++)
                assert_memory_equal(part + row * crop.width,
                                    whole + (crop.y + row) * view.width + crop.x,
                                    crop.width * sizeof *part);
            free(part);
        }
        free(whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_agrees),
        cmocka_unit_test(opencl_agrees),
        cmocka_unit_test(crops_agree),
    };
    return cmocka_run_group_tests(tests, find_places, forget_places);
}
