/* Deep zoom of programs: the accuracy promise against direct iteration in MPFR, and the same bytes
 * on every engine. Two arguments, FIRST and COUNT, try those random programs and nothing else. */
#include <string.h>

#include "render/cpu/engine.h"
#include "render/deep/view.h"
#include "render/find/find.h"
#include "tests/support/descent.h"
#include "tests/support/device.h"
#include "tests/support/oracle.h"
#include "tests/support/random_program.h"
#include "tests/support/random_view.h"

static struct engine *cpu;
static uint64_t first_program = 0, program_count = 48;

static struct view view_of(const char *formula, const char *re, const char *im, const char *span,
                           uint32_t limit)
{
    struct view view = view_defaults;
    view.formula = formula;
    view.re = re;
    view.im = im;
    view.span = span;
    view.iterations = limit;
    view.width = 33; /* odd, so that one row and one column pass through the centre */
    view.height = 25;
    view.precision = PRECISION_DEEP;
    return view;
}

static bool is_right(const struct view *view, const char *what, struct verdict verdict)
{
    if (verdict.wrong)
        print_error("%u of %u %s wrong: --formula '%s' --start '%s' --re %s --im %s --span %s "
                    "--iterations %lu --escape-radius %g --shortcuts=%d, Julia %s %s\n",
                    verdict.wrong, verdict.stable, what, view->formula, view->start ?: "0",
                    view->re, view->im, view->span, (unsigned long)view->iterations,
                    view->escape_radius, view->shortcuts, view->julia_re ?: "-",
                    view->julia_im ?: "-");
    return !verdict.wrong;
}

static struct verdict judge(const struct view *view, unsigned tries)
{
    uint64_t seed = 1;
    struct verdict verdict = {0};
    uint32_t *counts = render_view(cpu, view, OUTPUT_COUNTS);
    judge_counts(&verdict, view, counts, &seed, tries);
    free(counts);
    return verdict;
}

/* So few samples allow no wrong one, and a quarter of them must be stable, or right anyway. */
static void check(struct view view, unsigned tries)
{
    for (int round = 0; round < 2; round++, view.shortcuts = false, tries = howmany(tries, 4)) {
        struct verdict verdict = judge(&view, tries);
        assert_true(is_right(&view, "counts", verdict));
        assert_true(verdict.stable >= howmany(tries, 4));
    }
}

static void check_measures(struct view view, unsigned tries)
{
    uint64_t seed = 2;
    struct verdict verdict = {0};
    judge_measures(&verdict, &view, cpu, &seed, tries);
    assert_true(is_right(&view, "measures", verdict) && verdict.stable > 0);
}

/* A deep view on the boundary of a random program's set, or of one of its Julia sets. */
struct place {
    struct random_program program;
    struct descent constant, descent;
};

static void place_init(struct place *place, uint64_t number)
{
    uint64_t seed = number;
    place->program = random_program(&seed);
    struct view start = view_of(place->program.formula, "0.01", "0.02", "3", 200);
    start.start = place->program.start;
    start.precision = PRECISION_AUTO;
    start.escape_radius = (double[]){256, 256, 4, 1e6}[random_below(&seed, 4)];
    descent_init(&place->constant, &start);
    if (number % 4 == 3) {
        descend(&place->constant, cpu, &seed, 3 + random_below(&seed, 12));
        start = julia_of(start, place->constant.re, place->constant.im);
        start.start = NULL;
    }
    descent_init(&place->descent, &start);
    descend(&place->descent, cpu, &seed, 42 + random_below(&seed, 50));
    place->descent.view.rotate = random_below(&seed, 4) ? 0 : random_between(&seed, 0, 360);
}

static void place_clear(struct place *place)
{
    descent_clear(&place->descent);
    descent_clear(&place->constant);
}

static void random_programs_are_right(void **state)
{
    (void)state;
    unsigned failures = 0, stable = 0, measured = 0;
    for (uint64_t number = first_program; number < first_program + program_count; number++) {
        struct place place;
        place_init(&place, number);
        struct view *view = &place.descent.view;
        uint64_t seed = number;
        struct verdict counts = judge(view, 24), measures = {0};
        bool right = is_right(view, "counts", counts);
        view->escape_radius = fmin(view->escape_radius, 256); /* so that the last z fits in f32 */
        judge_measures(&measures, view, cpu, &seed, 3);
        if (!right || !is_right(view, "measures", measures)) {
            print_error("That was program %lu.\n", (unsigned long)number);
            failures++;
        }
        stable += counts.stable;
        measured += measures.stable;
        place_clear(&place);
    }
    assert_int_equal(failures, 0);
    assert_true(stable > 18 * program_count && measured > program_count);
}

static enum status go_on(void *context, double progress, struct error *err)
{
    (void)context;
    (void)progress;
    (void)err;
    return STATUS_OK;
}

/* Orbits there pass the critical point again and again, which a dive along the boundary never makes
 * them do. */
static void miniatures_of_random_programs_are_right(void **state)
{
    (void)state;
    unsigned failures = 0, tried = 0;
    for (uint64_t number = first_program; number < first_program + program_count / 4; number++) {
        uint64_t seed = number;
        struct random_program program = random_program(&seed);
        struct view view = view_of(program.formula, "0.01", "0.02", "3", 200);
        view.precision = PRECISION_AUTO;
        struct descent descent;
        descent_init(&descent, &view);
        descend(&descent, cpu, &seed, 6 + random_below(&seed, 18));
        struct plan *plan = must_plan(&descent.view);
        struct miniature found = {0};
        struct error err;
        if (!find_miniature(&(struct find_params){plan, 1, .report = go_on}, &found, &err) &&
            found.period < 400) {
            view = view_of(program.formula, found.re, found.im, found.span, 10 * found.period);
            struct descent beside;
            descent_init(&beside, &view);
            descent_move(&beside, 0.2 * (double)(number % 3), 0.1, 1);
            failures += !is_right(&beside.view, "counts", judge(&beside.view, 16));
            descent_clear(&beside);
            tried++;
        }
        miniature_clear(&found);
        plan_release(plan);
        descent_clear(&descent);
    }
    assert_int_equal(failures, 0);
    assert_true(tried >= program_count / 12);
}

static void scenes_are_right_without_shortcuts_and_in_their_measures(void **state)
{
    (void)state;
    for (const struct scene *scene = formula_scenes(); scene->name; scene++) {
        struct view view = scene->view;
        check_measures(view, 3);
        view.shortcuts = false;
        for (size_t i = 0; i < 4; i++) {
            view.crop = (struct rect){scene->exact[i].column, scene->exact[i].row, 1, 1};
            uint32_t *count = render_view(cpu, &view, OUTPUT_COUNTS);
            assert_int_equal(*count, scene->exact[i].count);
            free(count);
        }
    }
}

/* Each scene is the top left of a tile in the corner of a square that shares a reference. */
static void tiles_are_right_far_from_their_reference(void **state)
{
    (void)state;
    enum { ZOOM = 13, MIDDLE = 1 << (ZOOM - 1) };
    for (const struct scene *scene = formula_scenes(); scene->name; scene++) {
        const struct view *view = &scene->view;
        unsigned away = tiles_per_reference(-halvings_of(view->span) - 1 - ilogb(view->width)) / 2;
        char index[16];
        snprintf(index, sizeof index, "%u", MIDDLE - away + 1);
        double side = TILE_SIDE, width = view->width;
        struct descent tile;
        descent_init(&tile, view);
        descent_move(&tile, (side - width) / 2 / width, (view->height - side) / 2 / width,
                     side / width);
        descent_move(&tile, away - 1.5, 1.5 - away, 1 << ZOOM);
        tile.view.width = tile.view.height = TILE_SIDE;
        tile.view.tile_z = ZOOM;
        tile.view.tile_x = tile.view.tile_y = index;
        uint32_t *counts = render_view(cpu, &tile.view, OUTPUT_COUNTS);
        for (const struct exact_sample *at = scene->exact; at < scene->exact + scene->exact_count;
             at++)
            assert_int_equal(counts[at->row * TILE_SIDE + at->column], at->count);
        free(counts);
        descent_clear(&tile);
    }
}

/* In each of these the orbits pass a critical point that is not 0, more nearly than f64 can tell.
 */
static void other_critical_points_cause_no_glitches(void **state)
{
    (void)state;
    check(julia_of(view_of("z^3 - 3*z + c", "1", "0", "1e-30", 600), "0", "0"), 24);
    check(julia_of(view_of("z^3 - 3*z + c", "-1", "1e-41", "1e-40", 600), "0", "0"), 24);
    check(julia_of(view_of("c*z*(1 - z)", "0.5", "0", "1e-50", 900), "4", "0"), 24);
    check(julia_of(view_of("(z - 1)^3 + c", "1", "0", "1e-25", 600), "1", "0"), 8);
    struct view logistic = view_of("c*z*(1 - z)", "4", "0", "1e-60", 600);
    logistic.start = "0.5";
    check(logistic, 24);
    check(view_of("(z - 0.5)^2 + c", "0.25", "0", "1e-40", 600), 8);

    /* This is z^2 + c about a critical point that moves with c, and orbits begin a step after it.
     */
    struct descent minibrot;
    struct view shifted = view_of("(z - c - 1)^2 + 2*c + 1", NULL, NULL, NULL, 800);
    shifted.start = "2*c + 1";
    descent_init_minibrot(&minibrot, &shifted, 40, 4);
    check(minibrot.view, 24);
    descent_move(&minibrot, 0.3, 0.4, 1);
    check(minibrot.view, 24);
    descent_clear(&minibrot);
    check(
        view_of("if n - 2*floor(n/2) == 1 then c else (z - 1)^2*1e60 + 200", "1", "0", "1e-28", 9),
        40);
}

static void julia_sets_are_right_at_the_critical_point(void **state)
{
    (void)state;
    const struct view *cubic = &formula_scenes()->view;
    check(julia_of(view_of("z^3 + c", "0", "0", "1e-23", 7000), cubic->re, cubic->im), 6);
    check(julia_of(view_of("z^4 + c", "1e-101", "0", "1e-100", 2000), "-1", "0"), 6);
    check(julia_of(view_of("z^6 + c", "0.6", "0.8", "1e-200", 400), "0", "0"), 12);
}

/* Each round of these is a step of z^8 + c. The views are a miniature set near its tip, and the
 * middle of that tip's Julia set. */
static void the_powers_of_a_hybrid_multiply(void **state)
{
    (void)state;
    static const char *const formulas[] = {
        "if n - 3*floor(n/3) == 0 then z^2 + c else z^2",
        "if n - 3*floor(n/3) == 1 then z^2 + c else (z - c)^2 + c",
        "let k = n - 3*floor(n/3); if k == 0 then z^2 + c else if k == 1 then z^2 + 1 else (z-1)^2",
    };
    mpfr_t root;
    mpfr_init2(root, 2048);
    mpfr_set_si(root, -2, MPFR_RNDN);
    mpfr_rootn_ui(root, root, 7, MPFR_RNDN);
    char *tip;
    assert_true(mpfr_asprintf(&tip, "%.600Rf", root) > 0);
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        check(view_of(formulas[i], "-1.104089513673721266315384956623", "0", "3e-15", 1000), 48);
        check(julia_of(view_of(formulas[i], "1e-51", "0", "1e-50", 3000), tip, "0"), 6);
        struct view wide = julia_of(view_of(formulas[i], "1e-4", "0", "1e-3", 300), tip, "0");
        wide.precision = PRECISION_AUTO;
        check(wide, 12);
    }
    mpfr_free_str(tip);
    mpfr_clear(root);
}

/* A bound on the product of all these powers would ask for more bits than any view may have. */
static void julia_sets_of_long_hybrids_are_drawn(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"if n - 16*floor(n/16) == 0 then c*z*(1-z) else c*z*(1-conj(z))", "2.9", "0.3"},
        {"if n - 10*floor(n/10) == 0 then z^2 + c else z^3 + c*z", "-0.8", "0.3"},
        {"if n - 16*floor(n/16) == 0 then z^2 + c else z^2", "-0.8", "0.3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct view view = view_of(cases[i][0], "0.1", "0", "3", 300);
        view = julia_of(view, cases[i][1], cases[i][2]);
        view.precision = PRECISION_AUTO;
        check(view, 24);
        struct plan *plan = must_plan(&view);
        assert_int_not_equal(plan->view.precision, PRECISION_DEEP);
        plan_release(plan);
    }
    check(julia_of(view_of(cases[1][0], "0.6", "0.8", "1e-20", 300), "0", "0"), 12);
}

static void check_at_spans(struct view view, const char *const *spans)
{
    view.precision = PRECISION_AUTO;
    for (; (view.span = *spans); spans++)
        check(view, 8);
}

/* In each of these the orbit of 0 ends on a repelling cycle, which magnifies whatever is lost. */
static void samples_that_c_hardly_moves_stay_apart(void **state)
{
    (void)state;
    static const char *const spans[] = {"1e-5", "1e-9", "1e-20", "1e-200", NULL};
    static const char *const formulas[] = {"z^2 + c^2 + i", "z^2 + c^3 + i", "z^2 + c/1e6 + i"};
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        check_at_spans(view_of(formulas[i], "0", "0", NULL, 4000), spans);

    struct view julia_by_start = view_of("z^2 + i", "0", "0", NULL, 4000);
    julia_by_start.start = "c";
    check_at_spans(julia_by_start, spans);
    julia_by_start.formula = "1 - 2*z^8";
    check_at_spans(julia_by_start, (const char *[]){"0.02", "1e-30", NULL});
}

static void one_critical_point_may_lead_to_another(void **state)
{
    (void)state;
    static const char *const spans[] = {"1e-4", "1e-70", "1e-100", NULL};
    const char *hybrid = "if n - 2*floor(n/2) == 1 then z^2 + c else 1 - 2*z^2 + c";
    check_at_spans(julia_of(view_of(hybrid, "0", "0", NULL, 3000), "0", "0"), spans);
    check_at_spans(julia_of(view_of("3*z^3 - 4.5*z^2 + c", "0", "0", NULL, 3000), "1", "0"), spans);
}

static void a_wide_view_of_another_critical_point_is_right(void **state)
{
    (void)state;
    struct view view = julia_of(view_of("2 - 2*(z - 1)^24 + c", "1", "0", NULL, 200), "0", "0");
    check_at_spans(view, (const char *[]){"0.3", "0.5", "1", NULL});
}

static void wide_views_need_no_deep_zoom_where_c_is_weak_at_one_place(void **state)
{
    (void)state;
    static const char *const formulas[] = {"z^2 + c^8", "z^2 + c*(1 - norm(z))"};
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        struct view view = view_of(formulas[i], "0", "0", "3", 100);
        view.precision = PRECISION_AUTO;
        view.width = view.height = 1024;
        struct plan *plan = must_plan(&view);
        assert_int_not_equal(plan->view.precision, PRECISION_DEEP);
        plan_release(plan);
    }
}

static void a_weak_c_spares_a_long_hybrid_the_bits_of_its_powers(void **state)
{
    (void)state;
    struct view view =
        view_of("if n - 16*floor(n/16) == 0 then z^2 + c/100 else z^2 - 1",
                "0.368918325577041176538205", "0.383801729806473985058955", "1e-16", 440);
    view.start = "c";
    check(view, 20);
}

/* The formulas keep the tip at -2, where orbits graze a radius of 2. */
static void every_depth_is_right(void **state)
{
    (void)state;
    static const char *const spans[] = {"1e-12", "1e-268", "1e-272", "1e-310", "1e-1000"};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        struct view view = view_of("if n - 2*floor(n/2) == 0 then tricorn else mandelbrot", "-2",
                                   "0", spans[i], 100 + (uint32_t)halvings_of(spans[i]));
        view.escape_radius = i % 2 ? 2 : 256;
        check(view, 8);
        check_measures(view, 2);
    }
}

static void odd_views_are_right(void **state)
{
    (void)state;
    check(view_of("z^3 + c", "0", "0", "1e-500", 100), 4);
    check(view_of("z^3 + c", "1e29", "-1e29", "1e-50", 100), 4);
    check(view_of("z^3 + c", "0", "0", "1e30", 100), 24);
    check(view_of("z^100 + c", "0", "0", "3", 50), 24);
    check(view_of("z + c", "1", "0", "1e-30", 300), 24);
    check(view_of("c", "256", "0", "1e-30", 300), 24);
    check(view_of("z^3 + 1", "0", "0", "1e-30", 300), 4);
    for (uint32_t limit = 1; limit < 20; limit++)
        check(view_of("z^3 + c", "0", "0", "3", limit), 24);
}

/* These rebase at every step, with a difference that is 0, or has only been halved or doubled. */
static void no_orbit_is_mistaken_for_a_cycle(void **state)
{
    (void)state;
    check(view_of("if n - 4*floor(n/4) == 0 then z^3 + c else z", "0.39", "0", "1e-20", 400), 4);
    check(julia_of(view_of("z^2 + 2*z + c", "0", "0", "1e-400", 2000), "0", "0"), 8);
    check(julia_of(view_of("if n - 2*floor(n/2) == 1 then z/2 else z^2 + 8*z + c", "0", "0",
                           "1e-30", 400),
                   "0", "0"),
          8);
}

static void the_greatest_limit_is_cheap(void **state)
{
    (void)state;
    const struct view views[] = {
        view_of("z^3 + c", "0.1", "0.3", "1e-300", 2000000000),
        view_of("z^4 + c", "-1.01", "0.01", "1e-20", 2000000000),
        view_of("z^3 - z/2 + c", "0.1", "0", "1e-20", 2000000000),
        julia_of(view_of("z^3 + c", "0.1", "0.1", "1e-100", 2000000000), "0", "1"),
    };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        uint32_t *counts = render_view(cpu, &views[i], OUTPUT_COUNTS);
        for (size_t k = 0; k < (size_t)views[i].width * views[i].height; k++)
            assert_int_equal(counts[k], 0);
        free(counts);
    }
}

/* The engine works in the shortest slices that it can, on a crop. */
static void check_bytes(struct engine *engine, struct view view, uint64_t *seed)
{
    enum { WORDS = 2 + 2 + 2 + 1 + 1 };
    view.channels = "count,smooth,z,distance,slope";
    view.width = 40;
    view.height = 24;
    uint32_t *whole = render_view(cpu, &view, OUTPUT_RECORDS);
    struct rect crop = view.crop = random_crop(seed, view.width, view.height);
    struct plan *plan = must_plan(&view);
    uint32_t *part = calloc(output_words(plan, OUTPUT_RECORDS), sizeof *part);
    render_into(engine, plan, OUTPUT_RECORDS, 0, part);
    for (size_t row = 0; row < crop.height; row++)
        if (memcmp(part + row * crop.width * WORDS,
                   whole + ((crop.y + row) * view.width + crop.x) * WORDS,
                   crop.width * WORDS * sizeof *part) != 0)
            fail_msg("%s differs on %s", view.formula, engine->driver);
    plan_release(plan);
    free(part);
    free(whole);
}

static void every_instruction_set_agrees(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        struct engine *engine = cpu_engine_create(isa, 1);
        for (const struct scene *scene = formula_scenes(); scene->name; scene++)
            check_bytes(engine, scene->view, &seed);
        for (uint64_t number = 0; number < 8; number++) {
            struct place place;
            place_init(&place, 100 + number);
            check_bytes(engine, place.descent.view, &seed);
            place_clear(&place);
        }
        engine->ops->destroy(engine);
    }
}

/* Each formula is a build of some seconds, so there are few: one is extended, and one has phases.
 */
static void opencl_agrees(void **state)
{
    (void)state;
    uint64_t seed = 4;
    struct engine *device = must_open_device(NULL);
    for (const struct scene *scene = formula_scenes(); scene->name; scene++)
        if (strcmp(scene->name, "cubic-deep") == 0 || strcmp(scene->name, "hybrid") == 0)
            check_bytes(device, scene->view, &seed);
    check_bytes(device, julia_of(view_of("z^3 + c", "0", "0", "1e-100", 2000), "0", "1.1"), &seed);
    device->ops->destroy(device);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_are_right),
        cmocka_unit_test(miniatures_of_random_programs_are_right),
        cmocka_unit_test(scenes_are_right_without_shortcuts_and_in_their_measures),
        cmocka_unit_test(tiles_are_right_far_from_their_reference),
        cmocka_unit_test(other_critical_points_cause_no_glitches),
        cmocka_unit_test(julia_sets_are_right_at_the_critical_point),
        cmocka_unit_test(the_powers_of_a_hybrid_multiply),
        cmocka_unit_test(julia_sets_of_long_hybrids_are_drawn),
        cmocka_unit_test(samples_that_c_hardly_moves_stay_apart),
        cmocka_unit_test(one_critical_point_may_lead_to_another),
        cmocka_unit_test(a_wide_view_of_another_critical_point_is_right),
        cmocka_unit_test(wide_views_need_no_deep_zoom_where_c_is_weak_at_one_place),
        cmocka_unit_test(a_weak_c_spares_a_long_hybrid_the_bits_of_its_powers),
        cmocka_unit_test(every_depth_is_right),
        cmocka_unit_test(odd_views_are_right),
        cmocka_unit_test(no_orbit_is_mistaken_for_a_cycle),
        cmocka_unit_test(the_greatest_limit_is_cheap),
        cmocka_unit_test(every_instruction_set_agrees),
        cmocka_unit_test(opencl_agrees),
    };
    if (argc == 3) {
        first_program = strtoull(argv[1], NULL, 10);
        program_count = strtoull(argv[2], NULL, 10);
        cmocka_set_test_filter("*random_programs_are_right");
    }
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->ops->destroy(cpu);
    return failed;
}
