/* A deep sample's z, smooth count, distance and slope, against direct iteration in MPFR. */
#include "render/cpu/engine.h"
#include "tests/support/descent.h"
#include "tests/support/random_view.h"

static struct engine *cpu;

/* So few samples allow no wrong one. */
static void check(struct view view, unsigned tries)
{
    static uint64_t seed = 1;
    view.width = 65;
    view.height = 49;
    view.precision = PRECISION_DEEP;
    struct verdict verdict = {0};
    judge_measures(&verdict, &view, cpu, &seed, tries);
    if (verdict.wrong || verdict.stable < howmany(tries, 10))
        fail_msg("%u of %u wrong: %s, shortcuts %d, at %.40s %.40s span %s, Julia %.40s",
                 verdict.wrong, verdict.stable, view.formula ?: "-", view.shortcuts, view.re,
                 view.im, view.span, view.julia_re ?: "-");
}

static void scenes_are_right(void **state)
{
    (void)state;
    static const char *const names[] = {"deep-14",   "deep-28",        "deep-84",   "deep-321",
                                        "ship-deep", "julia-critical", "needle-tip"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct view view = scene_named(names[i])->view;
        check(view, 15);
        view.shortcuts = false;
        check(view, 5);
    }
}

static void descents_are_right(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 18; i++) {
        uint64_t seed = i;
        struct view start = view_defaults;
        start.formula = builtin_formulas[i % 3];
        start.re = start.im = "0";
        start.span = "4";
        start.iterations = 300;
        start.julia_re = i % 2 ? "-0.1" : NULL;
        start.julia_im = i % 2 ? "0.9" : NULL;
        struct descent descent;
        descent_init(&descent, &start);
        descend(&descent, cpu, &seed, i < 6 ? 0 : 30 + random_below(&seed, 90));
        descent.view.rotate = i % 4 == 2 ? random_between(&seed, 0, 360) : 0;
        descent.view.flip = i % 5 == 3;
        descent.view.samples = 1 + (i % 7 == 4);
        check(descent.view, 40);
        descent_clear(&descent);
    }
}

/* The last period's minibrot is far beyond the range of f64. */
static void minibrots_are_right(void **state)
{
    (void)state;
    static const uint32_t periods[] = {14, 130, 300};
    for (size_t i = 0; i < 3 * COUNT_OF(periods); i++) {
        struct view start = view_defaults;
        start.formula = builtin_formulas[i % 3];
        start.iterations = 25 * periods[i / 3];
        struct descent minibrot;
        descent_init_minibrot(&minibrot, &start, periods[i / 3], 4);
        check(minibrot.view, 15);
        descent_clear(&minibrot);
    }
}

static void extended_julia_sets_are_right(void **state)
{
    (void)state;
    for (size_t i = 0; i < 6; i++) {
        struct view view = view_defaults;
        view.formula = builtin_formulas[i % 3];
        view.re = i < 3 ? "0" : "2";
        view.im = view.julia_im = "0";
        view.julia_re = "-2";
        view.span = "1e-330";
        view.iterations = 2000;
        view.escape_radius = i == 3 ? 2 : 256;
        check(view, 15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_are_right),
        cmocka_unit_test(descents_are_right),
        cmocka_unit_test(minibrots_are_right),
        cmocka_unit_test(extended_julia_sets_are_right),
    };
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->ops->destroy(cpu);
    return failed;
}
