/* The accuracy promise in deep zoom, against direct iteration in MPFR. */
#include <string.h>

#include "render/cpu/engine.h"
#include "render/deep/view.h"
#include "render/util.h"
#include "tests/support/descent.h"
#include "tests/support/oracle.h"
#include "tests/support/random_view.h"

static struct engine *cpu;

static struct view view_at(const char *re, const char *im, const char *span, uint32_t limit)
{
    struct view view = view_defaults;
    view.re = re;
    view.im = im;
    view.span = span;
    view.iterations = limit;
    view.width = 65; /* odd, so that one row and one column pass through the centre */
    view.height = 49;
    view.precision = PRECISION_DEEP;
    return view;
}

/* So few samples allow no wrong one, and a quarter of them must be stable, or right anyway. */
static void check_counts(const struct view *view, const uint32_t *counts, unsigned tries)
{
    static uint64_t seed = 1;
    struct verdict verdict = {0};
    judge_counts(&verdict, view, counts, &seed, tries);
    if (verdict.wrong || verdict.stable < howmany(tries, 4))
        fail_msg("%u of %u wrong: %s, shortcuts %d, radius %g, limit %" PRIu64
                 ", at %s %s span %s, Julia %s %s",
                 verdict.wrong, verdict.stable, view->formula ?: builtin_formulas[0],
                 view->shortcuts, view->escape_radius, view->iterations, view->re, view->im,
                 view->span, view->julia_re ?: "-", view->julia_im ?: "-");
}

static void check_samples(const struct view *view, unsigned tries)
{
    uint32_t *counts = render_view(cpu, view, OUTPUT_COUNTS);
    check_counts(view, counts, tries);
    free(counts);
}

static void check(struct view view, unsigned tries)
{
    check_samples(&view, tries);
    view.shortcuts = false;
    check_samples(&view, tries / 4);
}

/* The view's crop is the scene, or its top left part. */
static void check_listed(const struct scene *scene, const struct view *view)
{
    uint32_t *counts = render_view(cpu, view, OUTPUT_COUNTS);
    uint32_t width = view->crop.width ?: view->width, height = view->crop.height ?: view->height;
    for (size_t i = 0; i < scene->exact_count; i++) {
        struct exact_sample exact = scene->exact[i];
        if (exact.column >= width || exact.row >= height)
            continue;
        uint32_t ours = counts[exact.row * width + exact.column];
        if (ours != exact.count)
            fail_msg("%s (%u, %u): %u, not %u", scene->name, exact.column, exact.row, ours,
                     exact.count);
    }
    free(counts);
}

static void scenes_have_their_exact_counts(void **state)
{
    (void)state;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        struct view view = scene->view;
        view.precision = strcmp(scene->group, "deep") == 0 ? PRECISION_AUTO : PRECISION_DEEP;
        check_listed(scene, &view);
        view.shortcuts = false;
        if (view.iterations <= 12000)
            check_listed(scene, &view);
    }
}

/* As one tile in the corner of a square that shares a reference, and in the corner of the largest
 * picture. */
static void scenes_are_right_far_from_the_reference(void **state)
{
    (void)state;
    enum { ZOOM = 13, MIDDLE = 1 << (ZOOM - 1) };
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (halvings_of(scene->view.span) < 20 || scene->view.iterations > 300000)
            continue;
        uint32_t side = scene->view.width;
        unsigned away = tiles_per_reference(-halvings_of(scene->view.span) - 1 - ilogb(side)) / 2;
        char index[16];
        snprintf(index, sizeof index, "%u", MIDDLE - away + 1);
        struct descent tile;
        descent_init(&tile, &scene->view);
        descent_move(&tile, away - 1.5, 1.5 - away, 1 << ZOOM);
        tile.view.tile_z = ZOOM;
        tile.view.tile_x = tile.view.tile_y = index;
        check_listed(scene, &tile.view);
        descent_clear(&tile);

        double times = (double)VIEW_MAX_SIDE / side;
        struct descent poster;
        descent_init(&poster, &scene->view);
        descent_move(&poster, (times - 1) / 2, (1 - times) / 2, times);
        poster.view.width = poster.view.height = VIEW_MAX_SIDE;
        poster.view.crop = (struct rect){0, 0, side, side / 2};
        check_listed(scene, &poster.view);
        descent_clear(&poster);
    }
}

static void descents_are_right(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 30; i++) {
        uint64_t seed = i;
        struct view start = view_at("-0.5", "0", "4", 300);
        start.precision = PRECISION_AUTO;
        start.formula = builtin_formulas[i % 3];
        start.escape_radius = (double[]){256, 2, 256, 1e6, 3.7}[i % 5];
        struct descent constant, descent;
        descent_init(&constant, &start);
        if (i % 2) {
            descend(&constant, cpu, &seed, 3 + random_below(&seed, i % 4 == 1 ? 12 : 70));
            start = julia_of(start, constant.re, constant.im);
            start.iterations = constant.view.iterations;
        }
        descent_init(&descent, &start);
        descend(&descent, cpu, &seed, 45 + random_below(&seed, 90));
        descent.view.rotate = i % 4 == 2 ? random_between(&seed, 0, 360) : 0;
        descent.view.flip = i % 7 == 3;
        descent.view.samples = 1 + (i % 8 == 4);
        check_samples(&descent.view, 100);
        descent_clear(&descent);
        descent_clear(&constant);
    }
}

/* Checks one place at each of a run of depths. */
static void check_descent(struct view start, long from, long to, long stride)
{
    uint64_t seed = (uint64_t)from;
    struct descent descent;
    descent_init(&descent, &start);
    for (long halvings = from; halvings <= to; halvings += stride) {
        descend(&descent, cpu, &seed, halvings);
        check(descent.view, 24);
    }
    descent_clear(&descent);
}

static void f64_hands_over_to_deep(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(builtin_formulas); i++) {
        struct view view = view_at("-0.5", "0", "4", 300);
        view.precision = PRECISION_AUTO;
        view.formula = builtin_formulas[i];
        check_descent(view, 30, 48, 3);
        check_descent(julia_of(view, "-0.1", "0.9"), 9, 30, 3);
    }
}

/* Samples start wide below a spacing of 2^-900, or 2^-400 for a Julia set, and f64 itself ends at
 * 2^-1022. */
static void the_exponent_is_extended_in_time(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(builtin_formulas); i++) {
        struct view view = view_at("-2", "0", "1e-262", 800);
        view.formula = builtin_formulas[i];
        check_descent(view, 888, 900, 6);
        view.span = "1e-300";
        check_descent(view, 1010, 1090, 40);
        view = julia_of(view_at("0", "0", "1e-112", 1500), i ? "-2" : "0", i ? "0" : "1");
        view.formula = builtin_formulas[i];
        check_descent(view, 388, 400, 6);
    }
    check(view_at("0", "1", "1e-700", 4000), 20);
}

static void minibrots_are_right_inside_and_beside(void **state)
{
    (void)state;
    static const uint32_t periods[] = {14, 60, 130, 260, 530};
    for (size_t i = 0; i < 3 * COUNT_OF(periods); i++) {
        uint32_t period = periods[i / 3];
        struct view start = view_at(NULL, NULL, NULL, 25 * period);
        start.formula = builtin_formulas[i % 3];
        start.escape_radius = i % 2 ? 2 : 256;
        unsigned tries = 8 + 1000 / period;
        struct descent minibrot;
        descent_init_minibrot(&minibrot, &start, period, 4);
        assert_true(oracle_count(&minibrot.view, 32, 24) == 0 &&
                    oracle_count(&minibrot.view, 0, 0));
        check(minibrot.view, tries);
        descent_move(&minibrot, 0.3, 0.4, 1); /* the centre escapes early */
        check(minibrot.view, tries);
        descent_move(&minibrot, -0.33, -0.22, 0.02); /* the edge, away from the nucleus */
        check(minibrot.view, tries);
        descent_clear(&minibrot);
    }
}

static void julia_sets_are_right_at_the_critical_point(void **state)
{
    (void)state;
    check(julia_of(view_at("0", "0", "1e-30", 2000), "0", "1"), 40);
    check(julia_of(view_at("2e-201", "-1e-201", "1e-200", 4000), "0", "1"), 40);
    check(julia_of(view_at("4e-199", "0", "1e-200", 4000), "0", "1"), 40);
    /* These centres reach the critical point at their first step. */
    check(julia_of(view_at("1", "0", "1e-40", 2000), "-1", "0"), 20);
    check(julia_of(view_at("1.4142135623730950488016887242096980785696718", "0", "1e-35", 2000),
                   "-2", "0"),
          40);
    /* Around it lies a whole small Julia set, as wide as the root of the minibrot's size. */
    for (size_t i = 0; i < COUNT_OF(builtin_formulas); i++) {
        struct descent minibrot;
        descent_init_minibrot(&minibrot, &view_defaults, 60, 1);
        descent_move(&minibrot, -0.7, -0.2, 1);
        struct view view = julia_of(view_at("0", "0", "3e-35", 2500), minibrot.re, minibrot.im);
        view.formula = builtin_formulas[i];
        check(view, 40);
        descent_clear(&minibrot);
    }
}

/* Centred on the axis, above it and below it, where samples leave the fold at once and where they
 * linger. */
static void the_ship_is_right_on_its_axis(void **state)
{
    (void)state;
    static const char *const places[] = {"-1.99", "-1.9", "-1.7", "-1.55", "-1.43"};
    for (size_t i = 0; i < 3 * COUNT_OF(places); i++) {
        struct view view =
            view_at(places[i / 3], (const char *[]){"0", "2e-41", "-3e-41"}[i % 3], "1e-40", 3000);
        view.formula = "burning_ship";
        check_samples(&view, 40);
        view = julia_of(view, view.re, "0");
        view.re = "0.3";
        check_samples(&view, 20);
    }
}

static void the_escape_radius_is_exact(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(builtin_formulas); i++) {
        char *past_the_tip = decimal_sum("-2", -0.3, "1e-80", 400);
        struct view views[] = {
            view_at("-2", "0", "1e-80", 600),
            view_at(past_the_tip, "0", "1e-80", 600),
            view_at("1.2", "1.6", "1e-400", 10), /* |c| = 2 */
            view_at("1", "0", "1e-50", 10),      /* the second z is 2 */
            julia_of(view_at("2", "0", "1e-50", 600), "-2", "0"),
            julia_of(view_at("0", "0", "5", 50), "-3", "0.1"), /* escaped orbits come back */
        };
        for (size_t j = 0; j < COUNT_OF(views); j++) {
            views[j].formula = builtin_formulas[i];
            views[j].escape_radius = 2;
            check(views[j], 40);
        }
        free(past_the_tip);
    }
}

/* Orbits crawl here, and look as if they had settled. */
static void slow_escapes_are_not_taken_for_interior(void **state)
{
    (void)state;
    check(view_at("0.25000001", "0", "1e-11", 40000), 8);
    check(view_at("-0.75", "0.0001", "1e-14", 40000), 8);
    check(julia_of(view_at("0", "0", "1e-9", 40000), "0.25000001", "0"), 8);
    check_descent(view_at("0.2502", "0", "1e-5", 2000), 48, 48, 1);
}

/* Their counts hang on bits of c that f64 lacks, though their samples are far apart. */
static void wide_views_of_sensitive_julia_sets_are_right(void **state)
{
    (void)state;
    check(julia_of(view_at("0", "0", "0.1", 40000), "0.25000001", "0"), 8);
    check(julia_of(view_at("0.3", "0.4", "1", 40000), "-0.75", "0.0001"), 8);
    check(julia_of(view_at("0", "0", "0.25", 1000), "-0.8", "0.156"), 100);
    struct view cusp = julia_of(view_at("0.2", "0.3", "0.5", 1100000), "0.25000000001", "0");
    cusp.width = cusp.height = 2;
    check_samples(&cusp, 2);
}

static void odd_views_are_right(void **state)
{
    (void)state;
    check(view_at("0", "0", "1e-500", 100), 10);
    check(view_at("1e29", "-1e29", "1e-50", 100), 10);
    check(view_at("0", "0", "1e30", 100), 40);
    check(view_at("3", "3", "12", 100), 100);
    check(julia_of(view_at("1e14", "0", "1e-12", 100), "-1e28", "0"), 40);
    check(julia_of(view_at("0.6", "0.8", "1e-200", 1000), "0", "0"), 40);
    check(julia_of(view_at("0.5", "0", "1e-200", 1000), "0", "0"), 10);
    for (uint32_t limit = 1; limit < 20; limit++)
        check(view_at("-0.5", "0", "4", limit), 40);
    for (uint32_t limit = 168; limit < 178; limit++)
        check(view_at("-2", "0", "1e-100", limit), 20);
}

/* No oracle can take so many steps, but a higher limit changes no count that it can reach. */
static void the_greatest_limit_is_cheap(void **state)
{
    (void)state;
    struct descent minibrot;
    struct view start = view_at(NULL, NULL, NULL, 0);
    descent_init_minibrot(&minibrot, &start, 60, 4);
    struct view views[] = {
        minibrot.view,
        view_at("-0.1", "0.3", "1e-300", 0),
        view_at("-1.76", "0.001", "1e-20", 0),
        julia_of(view_at("0.1", "0.1", "1e-100", 0), "-0.12", "0.74"),
        julia_of(view_at("1.6180339887498948482045868343656", "0", "1e-28", 0), "-1", "0"),
    };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i].iterations = i % 2 ? MOST_SHORT_COUNT : VIEW_MAX_ITERATIONS;
        uint32_t *counts = render_view(cpu, &views[i], OUTPUT_COUNTS);
        views[i].iterations = 3000;
        for (size_t j = 0; j < (size_t)views[i].width * views[i].height; j++)
            counts[j] = counts[j] <= views[i].iterations ? counts[j] : 0;
        check_counts(&views[i], counts, 40);
        free(counts);
    }
    descent_clear(&minibrot);
}

/* The view at -2 repeats at a quarter of the span, one step later. That lets the oracle speak for
 * depths at which it would take minutes a sample. */
static void check_tip(const struct view *deepest, struct view shallow, uint32_t quarterings)
{
    uint32_t *counts = render_view(cpu, deepest, OUTPUT_COUNTS);
    for (size_t i = 0; i < (size_t)deepest->width * deepest->height; i++)
        counts[i] -= counts[i] ? quarterings : 0;
    check_counts(&shallow, counts, 200);
    free(counts);
}

static char *power_of_two(long exponent)
{
    MPFR_DECL_INIT(power, 64);
    mpfr_set_ui_2exp(power, 1, exponent, MPFR_RNDN);
    return decimal_format(power, 120);
}

static void the_bottom_is_right(void **state)
{
    (void)state;
    enum { QUARTERINGS = 82900, TILE_ZOOM = 160000, SHALLOW_ZOOM = 200 };
    mpfr_t span;
    mpfr_init_set_str(span, "1e-50000", 10, MPFR_RNDN);
    mpfr_mul_2ui(span, span, 2L * QUARTERINGS, MPFR_RNDN);
    char *shallow_span = decimal_format(span, 17);
    struct view deepest = view_at("-2", "0", "1e-50000", QUARTERINGS + 1000);
    check_tip(&deepest, view_at("-2", "0", shallow_span, 1000), QUARTERINGS);

    mpz_t middle;
    mpz_init(middle);
    mpz_setbit(middle, TILE_ZOOM - 1);
    char *y = mpz_get_str(NULL, 10, middle), *side = power_of_two(2 - SHALLOW_ZOOM);
    uint32_t quarterings = (TILE_ZOOM - SHALLOW_ZOOM) / 2;
    struct view tile = view_at(NULL, NULL, NULL, quarterings + 1000);
    tile.tile_z = TILE_ZOOM;
    tile.tile_x = "0";
    tile.tile_y = y;
    tile.width = tile.height = TILE_SIDE;
    struct view start = view_at("-2", "0", side, 1000);
    start.width = start.height = TILE_SIDE;
    struct descent square;
    descent_init(&square, &start);
    descent_move(&square, 0.5, -0.5, 1);
    check_tip(&tile, square.view, quarterings);

    descent_clear(&square);
    mpz_clear(middle);
    mpfr_clear(span);
    free(y);
    free(side);
    free(shallow_span);
}

static void tiles_are_right(void **state)
{
    (void)state;
    static const char *const indices[] = {"0", "119", "120", "127", "128", "135", "136", "255"};
    for (uint64_t i = 0; i < 24; i++) {
        uint64_t seed = i;
        struct view start = view_at("-0.5", "0", "4", 300);
        start.formula = builtin_formulas[i % 3];
        struct descent root;
        descent_init(&root, &start);
        if (i % 4 == 3)
            root.view = julia_of(root.view, "-0.1", "0.9");
        descend(&root, cpu, &seed, i < 6 ? 0 : 50);
        struct view tile = root.view;
        tile.width = tile.height = TILE_SIDE;
        tile.rotate = i % 5 == 1 ? 33 : 0;
        tile.flip = i % 2;
        tile.tile_z = i < 6 ? i : 8;
        tile.tile_x = i < 6 ? "0" : indices[random_below(&seed, COUNT_OF(indices))];
        tile.tile_y = i < 6 ? i ? "1" : "0" : indices[random_below(&seed, COUNT_OF(indices))];
        struct plan *plan = must_plan(&tile);
        uint32_t *counts = render_view(cpu, &tile, OUTPUT_COUNTS);
        check_counts(&plan->view, counts, 40);
        free(counts);
        plan_release(plan);
        descent_clear(&root);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_have_their_exact_counts),
        cmocka_unit_test(scenes_are_right_far_from_the_reference),
        cmocka_unit_test(descents_are_right),
        cmocka_unit_test(f64_hands_over_to_deep),
        cmocka_unit_test(the_exponent_is_extended_in_time),
        cmocka_unit_test(minibrots_are_right_inside_and_beside),
        cmocka_unit_test(julia_sets_are_right_at_the_critical_point),
        cmocka_unit_test(the_ship_is_right_on_its_axis),
        cmocka_unit_test(the_escape_radius_is_exact),
        cmocka_unit_test(slow_escapes_are_not_taken_for_interior),
        cmocka_unit_test(wide_views_of_sensitive_julia_sets_are_right),
        cmocka_unit_test(odd_views_are_right),
        cmocka_unit_test(the_greatest_limit_is_cheap),
        cmocka_unit_test(the_bottom_is_right),
        cmocka_unit_test(tiles_are_right),
    };
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->ops->destroy(cpu);
    return failed;
}
