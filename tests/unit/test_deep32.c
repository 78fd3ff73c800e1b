/* precision=deep32 against direct iteration in MPFR. It promises 99% of the stable samples. */
#include "render/cpu/engine.h"
#include "tests/support/descent.h"
#include "tests/support/random_view.h"

static struct engine *cpu;
static uint64_t seed = 1;

static struct view in_deep32(struct view view)
{
    view.precision = PRECISION_DEEP32;
    view.width = 65; /* odd, so that one row and one column pass through the centre */
    view.height = 49;
    return view;
}

static void judge(struct verdict *verdict, struct view view, unsigned tries)
{
    view = in_deep32(view);
    uint32_t *counts = render_view(cpu, &view, OUTPUT_COUNTS);
    judge_counts(verdict, &view, counts, &seed, tries);
    free(counts);
}

static void check(struct verdict verdict, unsigned least_stable, const char *what)
{
    if (verdict.wrong * 100 > verdict.stable || verdict.stable < least_stable)
        fail_msg("%s: %u of %u wrong", what, verdict.wrong, verdict.stable);
}

static void scenes_have_their_exact_counts(void **state)
{
    (void)state;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        struct view view = scene->view;
        view.precision = PRECISION_DEEP32;
        uint32_t *counts = render_view(cpu, &view, OUTPUT_COUNTS);
        struct verdict verdict = {.stable = (unsigned)scene->exact_count};
        for (const struct exact_sample *exact = scene->exact;
             exact < scene->exact + scene->exact_count; exact++)
            verdict.wrong += counts[exact->row * view.width + exact->column] != exact->count;
        check(verdict, 1, scene->name);
        free(counts);
    }
}

static void descents_are_right(void **state)
{
    (void)state;
    struct verdict counts = {0}, measures = {0};
    for (uint64_t i = 0; i < 24; i++) {
        uint64_t own = i;
        struct descent place;
        descent_init_random(&place, builtin_formulas[i % 3], i % 2, cpu, &own,
                            4 + random_below(&own, i % 5 ? 60 : 160));
        place.view.rotate = i % 4 == 2 ? random_between(&own, 0, 360) : 0;
        place.view.shortcuts = i % 7;
        judge(&counts, place.view, 60);
        struct view view = in_deep32(place.view);
        judge_measures(&measures, &view, cpu, &seed, 10);
        descent_clear(&place);
    }
    check(counts, 700, "counts");
    check(measures, 100, "measures");
}

/* Across the depths at which samples start extended, and at which f32 and f64 end. */
static void every_depth_is_right(void **state)
{
    (void)state;
    static const char *const spans[] = {"1e-11", "1e-13", "1e-26", "1e-28",
                                        "1e-37", "1e-46", "1e-330"};
    for (size_t i = 0; i < 3 * COUNT_OF(spans); i++) {
        struct view view = view_defaults;
        view.formula = builtin_formulas[i % 3];
        view.re = "-2";
        view.im = "0";
        view.span = spans[i / 3];
        view.iterations = 1500;
        view.escape_radius = i % 2 ? 2 : 256;
        struct verdict verdict = {0};
        judge(&verdict, view, 20);
        view.re = i % 4 ? "0" : "2";
        view.julia_re = "-2";
        view.julia_im = "0";
        judge(&verdict, view, 20);
        check(verdict, 20, view.span);
    }
}

static void minibrots_are_right(void **state)
{
    (void)state;
    static const uint32_t periods[] = {14, 40, 130, 300};
    struct verdict verdict = {0};
    for (size_t i = 0; i < 3 * COUNT_OF(periods); i++) {
        struct view start = view_defaults;
        start.formula = builtin_formulas[i % 3];
        start.iterations = 25 * periods[i / 3];
        struct descent minibrot;
        descent_init_minibrot(&minibrot, &start, periods[i / 3], 4);
        judge(&verdict, minibrot.view, 15);
        descent_move(&minibrot, -0.33, -0.22, 0.02); /* the edge, away from the nucleus */
        judge(&verdict, minibrot.view, 15);
        descent_clear(&minibrot);
    }
    check(verdict, 200, "minibrots");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_have_their_exact_counts),
        cmocka_unit_test(descents_are_right),
        cmocka_unit_test(every_depth_is_right),
        cmocka_unit_test(minibrots_are_right),
    };
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->ops->destroy(cpu);
    return failed;
}
