/* Every CPU kernel gives the counts of the plain loop, and the same pixels as every other. */
#include <math.h>

#include "render/cpu/engine.h"
#include "render/method.h"
#include "render/util.h"
#include "tests/support/random_view.h"

struct result {
    uint32_t count;
    float x, y;
};

/* One sample, one step at a time, in the operations that the design prescribes. */
#define DEFINE_PLAIN_LOOP(name, T, frame_type, FMA)                                         \
    static struct result name(const struct frame_type *f, uint32_t column, uint32_t row)    \
    {                                                                                       \
        T u = (T)(2 * (int)column + 1 - f->columns), v = (T)(f->rows - 2 * (int)row - 1);   \
        T re = FMA(u, f->re_u, FMA(v, f->re_v, f->re_low)) + f->re;                         \
        T im = FMA(u, f->im_u, FMA(v, f->im_v, f->im_low)) + f->im;                         \
        T x = f->julia ? re : 0, y = f->julia ? im : 0;                                     \
        re = f->julia ? f->julia_re : re;                                                   \
        im = f->julia ? f->julia_im : im;                                                   \
        for (uint32_t step = 1; step <= f->limit; step++) {                                 \
            T next_x = FMA(x, x, FMA(-y, y, re));                                           \
            bool negate =                                                                   \
                f->folds == FOLD_CONJUGATE || (f->folds == FOLD_ABS && (x < 0) != (y < 0)); \
            y = FMA(negate ? -2 * x : 2 * x, y, im);                                        \
            x = next_x;                                                                     \
            if (!(FMA(x, x, y * y) <= f->radius2))                                          \
                return (struct result){step, (float)x, (float)y};                           \
        }                                                                                   \
        return (struct result){0, (float)x, (float)y};                                      \
    }
DEFINE_PLAIN_LOOP(plain_f32, float, frame_f32, fmaf)
DEFINE_PLAIN_LOOP(plain_f64, double, frame_f64, fma)

static struct result plain(const struct plan *plan, uint32_t column, uint32_t row)
{
    return plan->view.precision == PRECISION_F32 ? plain_f32(&plan->f32, column, row)
                                                 : plain_f64(&plan->f64, column, row);
}

static struct engine *engines[ISA_COUNT];
static size_t engine_count;
static int views = 800; /* CPU_BYTES_VIEWS lowers it for an emulator */

static void assert_plain_counts(const struct view *view)
{
    struct plan *plan = must_plan(view);
    struct rect crop = plan->view.crop;
    size_t size = output_words(plan, OUTPUT_COUNTS) * sizeof(uint32_t);
    uint32_t *expected = malloc(size), *counts = malloc(size), *next = expected;
    uint64_t total = 0;
    for (uint32_t row = 0; row < crop.height * view->samples; row++) {
        for (uint32_t column = 0; column < crop.width * view->samples; column++) {
            *next =
                plain(plan, crop.x * view->samples + column, crop.y * view->samples + row).count;
            total += *next++ ?: view->iterations;
        }
    }
    for (size_t i = 0; i < engine_count; i++) {
        assert_int_equal(render_into(engines[i], plan, OUTPUT_COUNTS, 0, counts), total);
        assert_memory_equal(counts, expected, size);
    }
    free(expected);
    free(counts);
    plan_release(plan);
}

static void random_views_have_the_plain_counts(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < views; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        assert_plain_counts(&view);
    }
}

static void pixels_depend_on_neither_width_nor_shortcuts_nor_crop(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < views / 3; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.crop = (struct rect){0};
        uint32_t *whole = render_view(engines[0], &view, OUTPUT_PIXELS);
        for (size_t e = 0; e < engine_count; e++) {
            view.shortcuts = !view.shortcuts;
            struct rect crop = view.crop = random_crop(&seed, view.width, view.height);
            uint32_t *part = render_view(engines[e], &view, OUTPUT_PIXELS);
            for (size_t y = 0; y < crop.height; y++)
                assert_memory_equal(part + y * crop.width,
                                    whole + (crop.y + y) * view.width + crop.x, crop.width * 4);
            free(part);
        }
        free(whole);
    }
}

/* Colour programs read the last z of unescaped samples too. */
static void every_sample_ends_on_the_plain_z(void **state)
{
    (void)state;
    enum { SIDE = 32 };
    _Alignas(64) static uint32_t count[SIDE * SIDE];
    _Alignas(64) static float x[SIDE * SIDE], y[SIDE * SIDE];
    const struct block block = {.width = SIDE,
                                .height = SIDE,
                                .channels = CHANNELS_Z,
                                .out = {count, {[CHANNEL_Z_RE] = x, [CHANNEL_Z_IM] = y}, SIDE}};
    uint64_t seed = 3;
    for (int i = 0; i < views / 4; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.width = view.height = SIDE;
        view.crop = (struct rect){0};
        view.shortcuts = false;
        struct plan *plan = must_plan(&view);
        void *memory = aligned_alloc(64, roundup(plan->method->state_bytes(plan, &block), 64));
        plan->method->begin(plan, isa_best(random_below(&seed, ISA_COUNT)), &block, memory);
        for (uint64_t steps = 0; !plan->method->advance(memory, &steps);)
            continue;
        for (uint32_t at = 0; at < SIDE * SIDE; at++) {
            struct result expected = plain(plan, at % SIDE, at / SIDE);
            assert_true(count[at] == expected.count && x[at] == expected.x && y[at] == expected.y);
        }
        free(memory);
        plan_release(plan);
    }
}

/* From its second step this orbit sits on the circle, so it never escapes; its neighbours cross the
 * circle by a rounding error, which is where an untested leap could miss an escape. */
static void minus_two_at_radius_two(void **state)
{
    (void)state;
    static const char *const spans[] = {"1", "1e-3", "1e-5", "3e-6", "1e-14"};
    for (size_t i = 0; i < 4 * COUNT_OF(spans); i++) {
        struct view view = view_defaults;
        view.re = "-2";
        view.span = spans[i / 4];
        view.width = view.height = 33;
        view.escape_radius = 2;
        view.iterations = 200;
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        view.shortcuts = i / 2 % 2;
        assert_plain_counts(&view);
        uint32_t *counts = render_view(engines[engine_count - 1], &view, OUTPUT_COUNTS);
        assert_int_equal(counts[33 * 33 / 2], 0);
        free(counts);
    }
}

/* Small views across the rims of the cardioid and the period-2 bulb, where orbits settle slowest.
 */
static void the_bulb_tests_keep_inside_the_bulbs(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int i = 0; i < views / 12; i++) {
        int period = i / 2 + 1; /* of the bulb that touches there */
        double angle = period <= 6 ? 2 * M_PI / period : random_between(&seed, 0, 2 * M_PI);
        struct view_texts texts;
        struct view view = view_defaults;
        view.re =
            number(texts.re, i % 2 ? cos(angle) / 4 - 1 : cos(angle) / 2 - cos(2 * angle) / 4);
        view.im = number(texts.im, i % 2 ? sin(angle) / 4 : sin(angle) / 2 - sin(2 * angle) / 4);
        view.span = "0.002";
        view.width = view.height = 13;
        view.iterations = 20000;
        view.precision = PRECISION_F32;
        assert_plain_counts(&view);
    }
}

/* The narrow views begin so near the axis that x alone repeats, whether y then shrinks or grows. */
static void real_julia_sets_have_the_plain_counts(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (int i = 0; i < views / 8; i++) {
        struct view_texts texts;
        struct view view = view_defaults;
        view.formula = PICK(&seed, builtin_formulas);
        view.re = number(texts.re, random_between(&seed, -1, 1));
        view.span = i % 4 < 2 ? "3" : "1e-25";
        view.width = view.height = 16;
        view.iterations = 1500;
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        view = julia_of(view, number(texts.julia_re, random_between(&seed, -2, 0.26)), "0");
        assert_plain_counts(&view);
    }
}

static bool stays_inside(double re, double im, uint32_t limit)
{
    struct frame_f64 one = {
        .re = re, .im = im, .radius2 = 4, .columns = 1, .rows = 1, .limit = limit};
    return plain_f64(&one, 0, 0).count == 0;
}

/* Bisection from a random point of the set ends on the rim of a bulb or a miniature set. Its
 * attracting cycle is found on one side of the view, and tried on the other. */
static void attracting_cycles_clear_no_sample_that_escapes(void **state)
{
    (void)state;
    enum { LIMIT = 4000 };
    uint64_t seed = 5;
    for (int i = 0; i < views / 10; i++) {
        double re, im;
        do {
            re = random_between(&seed, -1.8, 0.4);
            im = random_between(&seed, 0, 1.1);
        } while (hypot(re + 0.15, im) < 0.58 || hypot(re + 1, im) < 0.24 ||
                 !stays_inside(re, im, LIMIT));
        double angle = random_between(&seed, 0, 2 * M_PI);
        for (int halving = 0; halving < 40; halving++) {
            double reach = ldexp(0.2, -halving);
            if (stays_inside(re + reach * cos(angle), im + reach * sin(angle), LIMIT)) {
                re += reach * cos(angle);
                im += reach * sin(angle);
            }
        }
        struct view_texts texts;
        struct view view = view_defaults;
        view.re = number(texts.re, re);
        view.im = number(texts.im, im);
        view.span = number(texts.span, exp10(random_between(&seed, -4, -1.5)));
        view.width = 96;
        view.height = 8;
        view.iterations = LIMIT;
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        assert_plain_counts(&view);
    }
}

/* Across the cusp, orbits creep for many slices before they escape or settle. */
static void long_orbits_have_the_plain_counts(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.re = "0.25";
    view.span = "4e-8";
    view.width = 48;
    view.height = 3;
    view.iterations = 70001;
    view.precision = PRECISION_F64;
    assert_plain_counts(&view);
}

static void assert_inside_within(struct view view, int most_slices)
{
    view.width = view.height = 16;
    view.iterations = 2000000000;
    view.precision = PRECISION_F64;
    struct plan *plan = must_plan(&view);
    for (size_t i = 0; i < engine_count; i++) {
        uint32_t counts[16 * 16];
        struct task_totals totals;
        struct task_params params = {.plan = plan,
                                     .rect = plan->view.crop,
                                     .output = OUTPUT_COUNTS,
                                     .out = counts,
                                     .stride_bytes = sizeof counts / 16,
                                     .totals = &totals};
        struct task *task = NULL;
        struct error err;
        assert_int_equal(engines[i]->ops->start(engines[i], &params, &task, &err), STATUS_OK);
        /* The limit is 120,000 slices away. */
        for (int slices = 0; engines[i]->ops->advance(task, 0, &err) == STATUS_AGAIN; slices++)
            assert_in_range(slices, 0, most_slices);
        engines[i]->ops->finish(task);
        assert_int_equal(totals.iterations, COUNT_OF(counts) * view.iterations);
    }
    plan_release(plan);
}

/* The middle of the cardioid's 96/251 bulb, whose cycle takes more than a slice to show. The Julia
 * set of that c has the same cycle, which only an orbit's return reveals. */
static void long_cycles_are_found_long_before_the_limit(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.julia_re = "-0.393192425432";
    view.julia_im = "0.585489089167";
    view.re = view.im = "0";
    view.span = "1e-6";
    assert_inside_within(view, 2000);
    view.re = view.julia_re;
    view.im = view.julia_im;
    view.julia_re = view.julia_im = NULL;
    assert_inside_within(view, 2000);
}

/* The period-3 cycle has the multiplier 8 m, where m^2 - (c + 2) m + c^3 + 2 c^2 + c + 1 = 0. Here
 * that is 0.999999 exp(2 i), so an orbit takes a hundred million steps to settle. */
static void slowly_attracting_cycles_are_found_at_once(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.re = "-0.036942144039";
    view.im = "0.778912858218";
    view.span = "1e-8";
    assert_inside_within(view, 20);
}

int main(void)
{
    const char *fewer = getenv("CPU_BYTES_VIEWS");
    views = fewer ? (int)strtol(fewer, NULL, 10) : views;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            engines[engine_count++] = cpu_engine_create(isa, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_views_have_the_plain_counts),
        cmocka_unit_test(pixels_depend_on_neither_width_nor_shortcuts_nor_crop),
        cmocka_unit_test(every_sample_ends_on_the_plain_z),
        cmocka_unit_test(minus_two_at_radius_two),
        cmocka_unit_test(the_bulb_tests_keep_inside_the_bulbs),
        cmocka_unit_test(real_julia_sets_have_the_plain_counts),
        cmocka_unit_test(attracting_cycles_clear_no_sample_that_escapes),
        cmocka_unit_test(slowly_attracting_cycles_are_found_at_once),
        cmocka_unit_test(long_orbits_have_the_plain_counts),
        cmocka_unit_test(long_cycles_are_found_long_before_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
