/* The accuracy promise in f32 and f64, against MPFR. ACCURACY_VIEWS=N widens the search. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "tests/support/oracle.h"
#include "tests/support/random_view.h"

enum { SIDE = 64 };

static struct engine *cpu;

static void scenes_have_their_exact_counts(void **state)
{
    (void)state;
    int checked = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (strcmp(scene->group, "deep") == 0)
            continue;
        uint32_t *counts = render_view(cpu, &scene->view, OUTPUT_COUNTS);
        for (size_t i = 0; i < scene->exact_count; i++, checked++) {
            struct exact_sample exact = scene->exact[i];
            uint32_t count = counts[exact.row * scene->view.width + exact.column];
            if (count != exact.count)
                fail_msg("%s (%u, %u): %u, not %u", scene->name, exact.column, exact.row, count,
                         exact.count);
        }
        free(counts);
    }
    assert_true(checked > 2000);
}

static enum precision precision_of(const struct view *view)
{
    struct plan *plan = NULL;
    struct error err;
    assert_int_equal(plan_create(view, &plan, &err), STATUS_OK);
    enum precision precision = plan->view.precision;
    plan_release(plan);
    return precision;
}

/* Judges random samples, until `wanted` were stable or it has tried ten times as many. Each view
 * must keep the promise by itself; it may have one wrong sample more, for the luck of the draw.
 * Returns whether there were enough to judge. */
static bool judge_view(const struct view *view, uint64_t *seed, int wanted)
{
    /* Of a large picture, the middle is enough. */
    struct view part = *view;
    part.crop.height = MIN(view->height, 2 * SIDE);
    part.crop.width = MIN(view->width, 4 * SIDE * SIDE / part.crop.height);
    part.crop.x = (view->width - part.crop.width) / 2;
    part.crop.y = (view->height - part.crop.height) / 2;
    uint32_t *counts = render_view(cpu, &part, OUTPUT_COUNTS);
    uint32_t side = view->samples;
    uint32_t columns = part.crop.width * side;
    int stable = 0, wrong = 0;
    for (int tries = 0; stable < wanted && tries < 10 * wanted; tries++) {
        uint32_t column = random_below(seed, columns);
        uint32_t row = random_below(seed, part.crop.height * side);
        uint32_t exact = 0;
        if (oracle_stable(view, part.crop.x * side + column, part.crop.y * side + row, &exact)) {
            stable++;
            wrong += counts[row * columns + column] != exact;
        }
    }
    free(counts);
    if (wrong > stable / 1000 + (stable >= 100))
        fail_msg("%d of %d are wrong in %s at %s, %s, span %s, Julia point %s, %s", wrong, stable,
                 view->formula, view->re, view->im, view->span ?: view->span_y, view->julia_re,
                 view->julia_im);
    return stable == wanted;
}

static int views_to_try(int usual)
{
    const char *wider = getenv("ACCURACY_VIEWS");
    return wider ? (int)strtol(wider, NULL, 10) : usual;
}

/* The burning ship has no symmetry to hide a picture that is turned or mirrored the wrong way. */
static void samples_lie_where_the_contract_says(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int judged = 0, i = 0; judged < 80; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.formula = i % 2 ? "burning_ship" : view.formula;
        view.iterations = MIN(view.iterations, 65);
        view.precision = PRECISION_AUTO;
        if (i % 3 == 0) {
            view.span_y = view.span;
            view.span = NULL;
        }
        judged += judge_view(&view, &seed, 40);
    }
}

/* Moves the centre to a slow sample of the view, which keeps a descent on the boundary. */
static void step_towards_boundary(struct view *view, struct view_texts *texts, uint64_t *seed)
{
    struct view coarse = *view;
    coarse.width = coarse.height = 16;
    coarse.precision = PRECISION_F64;
    coarse.iterations = view->iterations / 2;
    uint32_t *counts = render_view(cpu, &coarse, OUTPUT_COUNTS);
    uint32_t best = random_below(seed, 256);
    for (int tries = 0; tries < 40; tries++) {
        uint32_t other = random_below(seed, 256);
        best = counts[other] > counts[best] ? other : best;
    }
    free(counts);
    double pixel = strtod(view->span, NULL) / 16;
    div_t place = div((int)best, 16);
    view->re = number(texts->re, strtod(view->re, NULL) + (place.rem - 7.5) * pixel);
    view->im = number(texts->im, strtod(view->im, NULL) + (7.5 - place.quot) * pixel);
}

/* A view on the boundary, at the deepest span for which `auto` still chooses this precision. */
static struct view last_view_in(enum precision precision, int kind, uint64_t *seed,
                                struct view_texts *texts)
{
    struct view view = view_defaults;
    view.formula = builtin_formulas[kind % 3];
    view.re = view.im = "0";
    view.span = "4";
    view.width = view.height = precision == PRECISION_F32 && kind % 5 == 0 ? 4000 : 4 * SIDE;
    view.iterations = 1200;
    if (kind % 4 == 3) {
        for (int i = 0; i < 2; i++) {
            step_towards_boundary(&view, texts, seed);
            view.span = "0.5";
        }
        view.julia_re = memcpy(texts->julia_re, texts->re, sizeof texts->re);
        view.julia_im = memcpy(texts->julia_im, texts->im, sizeof texts->im);
        view.re = view.im = "0";
    }
    double span = 4.001;
    for (view.span = number(texts->span, span); precision_of(&view) <= precision;) {
        step_towards_boundary(&view, texts, seed);
        view.span = number(texts->span, span /= 2);
    }
    view.span = number(texts->span, span * 2);
    return view;
}

static void check_hand_over(enum precision precision, int views)
{
    uint64_t seed = 6;
    for (int judged = 0, i = 0; judged < views_to_try(views); i++) {
        struct view_texts texts;
        struct view view = last_view_in(precision, i, &seed, &texts);
        judged += precision_of(&view) == precision && judge_view(&view, &seed, 150);
    }
}

static void f32_is_right_to_its_last_zoom(void **state)
{
    (void)state;
    check_hand_over(PRECISION_F32, 36);
}

static void f64_is_right_to_its_last_zoom(void **state)
{
    (void)state;
    check_hand_over(PRECISION_F64, 18);
}

/* Far from the origin a spacing that would do for f32 is below its rounding. */
static void a_distant_centre_gets_the_precision_it_needs(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.re = "999.50012498";
    view.im = "0";
    view.span = "0.002";
    view.width = view.height = SIDE;
    view.escape_radius = 1e6;
    view.iterations = 10;
    uint64_t seed = 7;
    assert_true(judge_view(&view, &seed, 2000));
}

static struct view julia_view(const char *re, const char *im, const char *span, uint32_t width,
                              uint32_t height, uint32_t iterations)
{
    struct view view = view_defaults;
    view.julia_re = re;
    view.julia_im = im;
    view.re = view.im = "0";
    view.span = span;
    view.width = width;
    view.height = height;
    view.iterations = iterations;
    return view;
}

/* Past the cusp by d, an orbit takes about pi / sqrt(d) steps. */
static void a_julia_point_beside_a_cusp_is_not_rounded(void **state)
{
    (void)state;
    const struct view views[] = {julia_view("0.25000001", "0", "0.1", 1, 1, 40000),
                                 julia_view("0.250000000001", "0", "0.01", 1, 1, 3200000),
                                 julia_view("-0.75", "0.0001", "0.5", 1, 1, 40000)};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        uint32_t *count = render_view(cpu, &views[i], OUTPUT_COUNTS);
        assert_int_equal(*count, oracle_count(&views[i], 0, 0));
        assert_true(*count > 30000);
        free(count);
    }
}

static void fine_samples_about_the_critical_point_are_right(void **state)
{
    (void)state;
    struct view view = julia_view("-0.8", "0.156", "0.25", 4096, 2, 1000);
    uint64_t seed = 8;
    assert_true(judge_view(&view, &seed, 1000));
}

static void julia_points_near_the_boundary_are_right(void **state)
{
    (void)state;
    uint64_t seed = 9;
    for (int judged = 0, i = 0; judged < views_to_try(12); i++) {
        struct view_texts place, texts;
        struct view edge = julia_view(NULL, NULL, "4", 16, 16, 600);
        edge.formula = builtin_formulas[i % 4 == 3 ? 1 + i / 4 % 2 : 0];
        for (uint32_t left = 2 + random_below(&seed, 5); left; left--) {
            step_towards_boundary(&edge, &place, &seed);
            edge.span = number(place.span, strtod(edge.span, NULL) / 8);
        }
        /* Half are near where f32 ends, and half near where f64 does. */
        double span = exp2(i % 2 ? random_between(&seed, -3, 1) : random_between(&seed, -14, -11));
        struct view view = julia_view(edge.re, edge.im, number(texts.span, span), 4096, 2, 500);
        view.formula = edge.formula;
        judged += judge_view(&view, &seed, 400);
    }
}

static void insensitive_views_keep_f32(void **state)
{
    (void)state;
    static const struct {
        const char *formula, *re, *im;
    } cases[] = {{"mandelbrot", "-1", "0"},       {"mandelbrot", "-0.123", "0.745"},
                 {"mandelbrot", "0", "1"},        {"mandelbrot", "-0.4", "0.65"},
                 {"mandelbrot", "0.285", "0.01"}, {"burning_ship", "0.5", "-1"},
                 {"z^3 + c", "0.4", "0.1"},       {"z^3 + c", NULL, NULL},
                 {"z^9 + c", NULL, NULL},         {"(z^3 + c)/(1 + 0.1z)", NULL, NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct view view = julia_view(cases[i].re, cases[i].im, "3.5", 1024, 768, 0);
        view.formula = cases[i].formula;
        if (precision_of(&view) != PRECISION_F32)
            fail_msg("%s, Julia point %s", view.formula, view.julia_re);
    }
}

static long double complex cosine_of_inverse(long double complex z)
{
    return ccosl(1 / z);
}

static long double complex past_the_cusp(long double complex z)
{
    return z * z + 0.2500001L;
}

static uint32_t count_by(long double complex step(long double complex), long double complex z,
                         uint32_t limit)
{
    for (uint32_t n = 1; n <= limit; n++) {
        z = step(z);
        if (!(creall(z) * creall(z) + cimagl(z) * cimagl(z) <= 256 * 256))
            return n;
    }
    return 0;
}

/* Against long double, as a Julia set of span 2 about 0. */
static void judge_program(const char *formula, long double complex step(long double complex),
                          uint32_t side, uint32_t limit)
{
    struct view view = julia_view("0", "0", "2", side, side, limit);
    view.formula = formula;
    uint32_t *counts = render_view(cpu, &view, OUTPUT_COUNTS);
    uint32_t stable = 0, wrong = 0;
    for (uint32_t i = 0; i < side * side; i++) {
        div_t place = div((int)i, (int)side);
        long double complex z =
            (2.0L * place.rem + 1 - side + (side - 1 - 2.0L * place.quot) * I) / side;
        uint32_t exact = count_by(step, z, limit);
        int same = 0;
        for (long double complex shift = 0.125L / side;
             same < 4 && count_by(step, z + shift, limit) == exact; shift *= I)
            same++;
        stable += same == 4;
        wrong += same == 4 && counts[i] != exact;
    }
    free(counts);
    assert_true(stable >= side * side / 8);
    assert_in_range(wrong, 0, stable / 1000);
}

static void a_sensitive_program_gets_f64(void **state)
{
    (void)state;
    judge_program("cos(1/z)", cosine_of_inverse, 48, 50);
    judge_program("z^2 + 0.2500001", past_the_cusp, 12, 12000);
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_lie_where_the_contract_says),
        cmocka_unit_test(f32_is_right_to_its_last_zoom),
        cmocka_unit_test(f64_is_right_to_its_last_zoom),
        cmocka_unit_test(a_distant_centre_gets_the_precision_it_needs),
        cmocka_unit_test(a_julia_point_beside_a_cusp_is_not_rounded),
        cmocka_unit_test(fine_samples_about_the_critical_point_are_right),
        cmocka_unit_test(julia_points_near_the_boundary_are_right),
        cmocka_unit_test(insensitive_views_keep_f32),
        cmocka_unit_test(a_sensitive_program_gets_f64),
        cmocka_unit_test(scenes_have_their_exact_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
