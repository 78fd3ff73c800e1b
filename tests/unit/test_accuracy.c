/* The accuracy promise in f32 and f64, against MPFR. ACCURACY_VIEWS=N widens the search. */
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

struct tally {
    int stable, wrong;
};

static void tally_view(struct tally *tally, const struct view *view, uint64_t *seed, int samples)
{
    /* Of a large picture, the middle is enough. */
    struct view part = *view;
    part.crop.width = MIN(view->width, 2 * SIDE);
    part.crop.height = MIN(view->height, 2 * SIDE);
    part.crop.x = (view->width - part.crop.width) / 2;
    part.crop.y = (view->height - part.crop.height) / 2;
    uint32_t *counts = render_view(cpu, &part, OUTPUT_COUNTS);
    uint32_t side = view->samples;
    uint32_t columns = part.crop.width * side;
    for (int i = 0; i < samples; i++) {
        uint32_t column = random_below(seed, columns);
        uint32_t row = random_below(seed, part.crop.height * side);
        uint32_t exact = 0;
        if (oracle_stable(view, part.crop.x * side + column, part.crop.y * side + row, &exact)) {
            tally->stable++;
            tally->wrong += counts[row * columns + column] != exact;
        }
    }
    free(counts);
}

static void assert_promise(struct tally tally, int least_stable)
{
    print_message("%d of %d stable samples are wrong\n", tally.wrong, tally.stable);
    assert_true(tally.stable >= least_stable);
    assert_true(tally.wrong * 1000 <= tally.stable);
}

/* The burning ship has no symmetry to hide a picture that is turned or mirrored the wrong way. */
static void samples_lie_where_the_contract_says(void **state)
{
    (void)state;
    uint64_t seed = 5;
    struct tally tally = {0};
    for (int i = 0; i < 120; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.formula = i % 2 ? "burning_ship" : view.formula;
        view.iterations = MIN(view.iterations, 65);
        view.precision = PRECISION_AUTO;
        if (i % 3 == 0) {
            view.span_y = view.span;
            view.span = NULL;
        }
        tally_view(&tally, &view, &seed, 40);
    }
    assert_promise(tally, 3000);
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

static enum precision precision_of(const struct view *view)
{
    struct plan *plan = NULL;
    struct error err;
    assert_int_equal(plan_create(view, &plan, &err), STATUS_OK);
    enum precision precision = plan->view.precision;
    plan_release(plan);
    return precision;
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
    const char *wider = getenv("ACCURACY_VIEWS");
    views = wider ? (int)strtol(wider, NULL, 10) : views;
    uint64_t seed = 6;
    struct tally tally = {0};
    for (int i = 0; i < views; i++) {
        struct view_texts texts;
        struct view view = last_view_in(precision, i, &seed, &texts);
        assert_int_equal(precision_of(&view), precision);
        tally_view(&tally, &view, &seed, 200);
    }
    assert_promise(tally, views * 50);
}

static void f32_is_right_to_its_last_zoom(void **state)
{
    (void)state;
    check_hand_over(PRECISION_F32, 48);
}

static void f64_is_right_to_its_last_zoom(void **state)
{
    (void)state;
    check_hand_over(PRECISION_F64, 24);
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
    struct tally tally = {0};
    tally_view(&tally, &view, &seed, 2000);
    assert_promise(tally, 1900);
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_lie_where_the_contract_says),
        cmocka_unit_test(f32_is_right_to_its_last_zoom),
        cmocka_unit_test(f64_is_right_to_its_last_zoom),
        cmocka_unit_test(a_distant_centre_gets_the_precision_it_needs),
        cmocka_unit_test(scenes_have_their_exact_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
