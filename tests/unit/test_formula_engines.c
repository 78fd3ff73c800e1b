/* Programs give the same bytes on every engine. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/formula/backend/native.h"
#include "render/formula/evaluate.h"
#include "render/formula/iteration.h"
#include "render/formula/trace.h"
#include "render/util.h"
#include "tests/support/device.h"

/* The device, then the CPU with each instruction set that it has. */
static struct engine *engines[1 + ISA_COUNT];
static size_t engine_count;

static int open_engines(void **state)
{
    (void)state;
    engines[0] = must_open_device(NULL);
    engine_count = 1;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            engines[engine_count++] = cpu_engine_create(isa, 1);
    return 0;
}

static int close_engines(void **state)
{
    (void)state;
    for (size_t i = 0; i < engine_count; i++)
        engines[i]->ops->destroy(engines[i]);
    return 0;
}

/* Renders on engines[first] and those after it, with shortcuts and without. Returns how many values
 * differ from their neighbour, for a measure of how much the picture tells. */
static size_t assert_engines_agree(struct view view, enum output output, size_t first)
{
    struct plan *plan = must_plan(&view);
    size_t words = output_words(plan, output);
    plan_release(plan);
    uint32_t *expected = render_view(engines[1], &view, output);
    for (size_t i = 2 * first; i < 2 * engine_count; i++) {
        view.shortcuts = i % 2;
        uint32_t *actual = render_view(engines[i / 2], &view, output);
        for (size_t k = 0; k < words; k++)
            if (actual[k] != expected[k])
                fail_msg("%s, %s, shortcuts %d: value %zu is %#x, not %#x\n%s\n%s",
                         engines[i / 2]->driver, precision_names[view.precision], view.shortcuts, k,
                         actual[k], expected[k], view.formula, view.color ?: "");
        free(actual);
    }
    size_t changes = 0;
    for (size_t k = 1; k < words; k++)
        changes += expected[k] != expected[k - 1];
    free(expected);
    return changes;
}

/* In a production, C stands for a complex expression, P for a polynomial, R for a real, B
 * for a boolean and N for one that depends on n alone. */
struct grammar {
    char symbol;
    const char *leaves[12], *branches[24];
};

static const struct grammar grammars[] = {
    {'C',
     {"z", "z", "z", "z", "c", "c", "0.3i", "(0.4 - 0.7i)", "i"},
     {"(C + C)",       "(C - C)",
      "(C * C)",       "(C / C)",
      "(C * R)",       "(R + C)",
      "(C / R)",       "(-C)",
      "(C^2)",         "(C^3)",
      "(C^-5)",        "(C^C)",
      "(C^1.5)",       "conj(C)",
      "complex(R, R)", "sqrt(C)",
      "exp(C)",        "log(C)",
      "sin(C)",        "cos(C)",
      "floor(C)",      "(if B then C else R*i)",
      "(C * C + C)"}},
    {'R',
     {"re(z)", "im(z)", "re(z)", "im(z)", "re(c)", "im(c)", "0.7", "2", "(1/3)", "(n/9)"},
     {"(R + R)",
      "(R - R)",
      "(R * R)",
      "(R / R)",
      "(-R)",
      "(abs(R)^R)",
      "((re(z) * R)^floor(R))",
      "re(C)",
      "im(C)",
      "abs(C)",
      "norm(C)",
      "arg(C)",
      "sqrt(abs(R))",
      "exp(R)",
      "log(abs(R))",
      "sin(R)",
      "cos(R)",
      "sin(1e30 * R)",
      "min(R, R)",
      "max(R, R)",
      "floor(R)",
      "(if B then R else R)",
      "(1e-30 * R * 1e-12 * 1e30 * 1e12)"}},
    {'P',
     {"z", "z", "z", "c", "previous", "0.3i", "(0.4 - 0.7i)", "(n/99)"},
     {"(P + P)", "(P - P)", "(P * P)", "(P * P + P)", "(P^2)", "(P^2 - P)", "(P^3)", "(P^3 + P)",
      "(P^5)", "(P / 3)", "(0.7*P)", "(-P)", "conj(P)", "complex(abs(re(P)), im(P))",
      "complex(im(P), norm(P))", "(if N then P else P)", "(if N then P else P)",
      "(P * (if N then 1 else -1))"}},
    {'N',
     {"(n - 2*floor(n/2) == 0)", "(n - 3*floor(n/3) < 2)", "(n < 9)", "(sin(n) > 0)"},
     {"(N and N)", "(not N)", "(n == 1)"}},
    {'B',
     {"(re(z) < im(c))", "(norm(z) > 1)"},
     {"(R < R)", "(R >= R)", "(C == C)", "(R != R)", "(B and B)", "(B or B)", "(not B)",
      "(log(re(z) * R) <= R)"}},
};

static const char *pick(uint64_t *seed, const char *const *choices)
{
    uint32_t count = 0;
    while (choices[count])
        count++;
    return choices[random_below(seed, count)];
}

static char *expand(uint64_t *seed, const char *production, int depth, char *out)
{
    for (; *production; production++) {
        const struct grammar *grammar = NULL;
        for (size_t i = 0; i < COUNT_OF(grammars); i++)
            if (grammars[i].symbol == *production)
                grammar = &grammars[i];
        if (grammar)
            out = expand(seed, pick(seed, depth ? grammar->branches : grammar->leaves),
                         depth && random_below(seed, 4) ? depth - 1 : 0, out);
        else
            *out++ = *production;
    }
    *out = '\0';
    return out;
}

static struct view random_view(uint64_t *seed)
{
    struct view view = view_defaults;
    view.re = "0.1";
    view.span = "5";
    view.width = 1 + random_below(seed, 70);
    view.height = 1 + random_below(seed, 40);
    view.samples = 1 + random_below(seed, 2);
    view.iterations = 1 + random_below(seed, 70);
    view.escape_radius = random_below(seed, 2) ? 4 : 1e6;
    if (random_below(seed, 3)) {
        view.julia_re = "-0.4";
        view.julia_im = "0.6";
    }
    return view;
}

/* Shows the low bits of z, so that no difference hides behind an equal count. */
#define REVEALING_COLOUR \
    "let w = z*4096; rgb(re(w - floor(w)), im(w - floor(w)), if escaped then n/70 else 1)"

static void random_programs_agree_at_every_width(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t lively = 0;
    for (int round = 0; round < 200; round++) {
        char formula[4096];
        char colour[4096];
        expand(&seed, "let a = C; let r = R; C*0.3 + a*(r - r + 0.3) + c", 3, formula);
        expand(&seed, round % 4 ? REVEALING_COLOUR : "hsv(R, R, smooth/9)", 2, colour);
        struct view view = random_view(&seed);
        view.formula = formula;
        view.color = colour;
        view.precision = round % 2 ? PRECISION_F32 : PRECISION_F64;
        assert_engines_agree(view, OUTPUT_COUNTS, 1);
        lively += assert_engines_agree(view, OUTPUT_PIXELS, 1) > 50;
    }
    assert_in_range(lively, 100, 200);
}

/* The scalar engine interprets what the others run as machine code. */
static void random_polynomials_agree_with_the_interpreter(void **state)
{
    (void)state;
    uint64_t seed = 4;
    size_t lively = 0;
    for (int round = 0; round < 120; round++) {
        char formula[4096];
        expand(&seed, "let a = P; z*z + P*0.1 + a*a/9 + c", 1 + round % 3, formula);
        struct view view = random_view(&seed);
        view.width = view.height = 24;
        view.formula = formula;
        view.precision = round % 2 ? PRECISION_F32 : PRECISION_F64;
        view.channels = round / 2 % 2 ? "count,smooth,distance,slope" : "count,smooth";
        lively += assert_engines_agree(view, OUTPUT_RECORDS, 1) > 500;
    }
    assert_in_range(lively, 100, 120);
}

static void polynomials_and_hybrids_become_machine_code(void **state)
{
    (void)state;
    static const struct {
        const char *formula;
        unsigned branches;
    } cases[] = {
        {"z^3 + c", 1},
        {"conj(z)^5 + 0.3previous + c/n", 1},
        {"if n - 2*floor(n/2) == 0 then z^3 + c else z^2 + c", 2},
        {"if n == 1 then c else if sin(n) > 0 then z^3 + c else z^2 + c", 4},
        {"sin(z) + c", 0},
        {"if re(z) > 0 then z^3 + c else z^2 + c", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct view view = view_defaults;
        view.formula = cases[i].formula;
        struct plan *plan = must_plan(&view);
        struct native_step *native =
            native_compile(&plan->formula->counts->step.routine, ISA_AVX2, 32);
        assert_int_equal(native ? native->conditions.branches : 0, cases[i].branches);
        native_free(native);
        plan_release(plan);
    }
}

/* A build is slow, so each holds four random programs, one for each quarter of the plane. */
static void random_programs_agree_with_the_device(void **state)
{
    (void)state;
    uint64_t seed = 2;
    size_t changes = 0;
    for (int round = 0; round < 4; round++) {
        char formula[8192];
        expand(&seed,
               "z*z + c + 0.1*(if re(z) < 0 then (if im(z) < 0 then C else C) "
               "else (if im(z) < 0 then C else C))",
               3, formula);
        struct view view = random_view(&seed);
        view.width = view.height = 47;
        view.julia_re = view.julia_im = "0.3";
        view.formula = formula;
        view.color = REVEALING_COLOUR;
        view.precision = round % 2 ? PRECISION_F32 : PRECISION_F64;
        changes += assert_engines_agree(view, OUTPUT_PIXELS, 0);
    }
    assert_true(changes > 4000);
}

/* z wanders over the unit square, and a and b over every size, zero, infinity and NaN. */
static const char every_operation[] =
    "let u = z - complex(0.5, 0.5)\n"
    "let s = if re(u) < 0 then 5*sin(n) else (if im(u) < 0 then 100 else 780)*sin(n)\n"
    "let a = complex(re(u)*exp(s), im(u)*exp(s*cos(7n)))\n"
    "let b = if sin(3n) > 0.9 then a - a else complex(8im(u), floor(9re(u)))\n"
    "let x = re(a); let y = im(b)\n"
    "let r1 = complex(sqrt(x), exp(x)); let r2 = complex(log(x), x^y)\n"
    "let r3 = complex(sin(x), cos(x)); let r4 = complex(min(x, y), max(y, x))\n"
    "let r5 = complex(x/y, floor(x)); let r6 = complex(abs(a), arg(a))\n"
    "let r7 = complex(norm(a), abs(x)); let t = x <= y or a == b\n"
    "let c1 = a*b; let c2 = a*b + u; let c3 = a^2; let c4 = a^2 + b; let c5 = a^3\n"
    "let c6 = a^3 - b; let c7 = b/a; let c8 = sqrt(a); let c9 = exp(a); let c10 = log(a)\n"
    "let c11 = sin(a); let c12 = cos(a); let c13 = a^b\n"
    "let w = z*(3.3 + 1.7i) + c; w - floor(w)";

static struct trace must_trace(struct engine *engine, const struct plan *plan)
{
    struct trace orbit;
    struct error err;
    struct trace_params params = {plan, engine, .steps = TRACE_MAX_STEPS};
    if (AWAITED(trace_orbit(&params, &orbit, &err)) != STATUS_OK)
        fail_msg("%s", err.detail);
    return orbit;
}

static void every_operation_agrees_with_the_device_to_the_bit(void **state)
{
    (void)state;
    for (enum precision precision = PRECISION_F32; precision <= PRECISION_F64; precision++) {
        struct view view = view_defaults;
        view.formula = every_operation;
        view.precision = precision;
        struct plan *plan = must_plan(&view);
        struct trace device = must_trace(engines[0], plan);
        struct trace cpu = must_trace(engines[1], plan);
        size_t values = cpu.steps * cpu.width;
        size_t infinities = 0, nans = 0;
        for (size_t i = 0; i < values; i++) {
            double a = cpu.values[i], b = device.values[i];
            if (isnan(a) ? !isnan(b) : a != b || signbit(a) != signbit(b))
                fail_msg("%s: part %zu of step %zu is %a on the CPU, and %a on the device",
                         precision_names[precision], i % cpu.width, i / cpu.width, a, b);
            infinities += isinf(a) != 0;
            nans += isnan(a) != 0;
        }
        assert_in_range(infinities, 1000, values / 4);
        assert_in_range(nans, 1000, values / 4);
        trace_clear(&device);
        trace_clear(&cpu);
        plan_release(plan);
    }
}

static void random_colours_agree_with_the_device(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 2; round++) {
        char colour[8192];
        expand(&seed,
               "if n < 6 then hsv(R, R, R) else if B then rgb(R, R, R) else rgb(R, smooth/40, R)",
               3, colour);
        struct view view = random_view(&seed);
        view.width = view.height = 61;
        view.iterations = 40;
        view.color = colour;
        assert_true(assert_engines_agree(view, OUTPUT_PIXELS, 0) > 200);
    }
}

static void long_orbits_resume_and_find_their_cycles(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.formula = "z^3 + c";
    view.re = "0";
    view.span = "2.5";
    view.width = 75;
    view.height = 51;
    view.iterations = 3001;
    assert_true(assert_engines_agree(view, OUTPUT_COUNTS, 0) > 500);

    /* Only a cycle can end this in time. */
    view.span = "0.2";
    view.iterations = MOST_SHORT_COUNT;
    for (size_t i = 0; i < engine_count; i++) {
        uint32_t *counts = render_view(engines[i], &view, OUTPUT_COUNTS);
        for (size_t k = 0; k < (size_t)view.width * view.height; k++)
            assert_int_equal(counts[k], 0);
        free(counts);
    }
}

/* Orbits of the later ones come very near 0 and leave again, or only seem to shrink there. */
static void only_orbits_that_stay_at_0_are_dropped(void **state)
{
    (void)state;
    static const struct {
        const char *formula, *start, *span, *julia_re;
    } cases[] = {
        {"c*z*(1 - z)", "0.5", "4", NULL},      {"c*sin(z)", "pi/2", "4", NULL},
        {"c*z^2*(1 + z)", "-2/3", "20", NULL},  {"c*z*(1 - z)", "1e-12", "4", NULL},
        {"c*z*exp(z)", "-40", "4", NULL},       {"c*(exp(z) - 1)", "1e-7", "4", NULL},
        {"c*z*(1 - 1e8*z)", "5e-9", "4", NULL}, {"c*z + conj(z) - z^2", "1e-9i", "4", NULL},
        {"c*z + z^(3 + c)", "1e-9", "6", NULL}, {"z*(0.9 + z/c)", NULL, "4e-9", "1e-9"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct view view = view_defaults;
        view.formula = cases[i / 2].formula;
        view.start = cases[i / 2].start;
        view.span = cases[i / 2].span;
        view.julia_re = cases[i / 2].julia_re;
        view.julia_im = view.julia_re ? "0" : NULL;
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        view.re = "0";
        view.width = 48;
        view.height = 36;
        view.iterations = 500;
        assert_true(assert_engines_agree(view, OUTPUT_COUNTS, 1) > 50);
    }

    struct view view = view_defaults;
    view.formula = "c*z*(1 - z)";
    struct plan *plan = must_plan(&view);
    assert_true(formula_is_linear_at_zero(plan->formula, 0.5, 1));
    plan_release(plan);
}

/* Long enough for several launches, and for the pool to be packed many times. */
static void orbits_that_carry_more_than_z_agree(void **state)
{
    (void)state;
    static const struct {
        const char *formula, *start, *stop;
        enum precision precision;
    } cases[] = {
        {"z^2 + c - 0.5*previous", NULL, NULL, PRECISION_F32},
        {"complex(abs(re(z)), im(z))^20 + c + previous/9", "c/4", NULL, PRECISION_F32},
        {"z - (z^3 - 1)/(3*z^2) + c", "1", "abs(z - previous) < 1e-6 or n > 900", PRECISION_F64},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct view view = view_defaults;
        view.formula = cases[i].formula;
        view.start = cases[i].start;
        view.stop = cases[i].stop;
        view.precision = cases[i].precision;
        view.span = "2.5";
        view.width = 37;
        view.height = 29;
        view.iterations = 2000;
        view.channels = "count,smooth,distance,slope";
        assert_true(assert_engines_agree(view, OUTPUT_RECORDS, 0) > 1000);
    }
}

static void colours_of_distance_and_palette_agree(void **state)
{
    (void)state;
    for (int wide = 0; wide < 2; wide++) {
        struct view view = view_defaults;
        view.width = view.height = 40;
        view.precision = wide ? PRECISION_F64 : PRECISION_F32;
        view.iterations = 300000;
        view.re = "1";
        view.span = "1.3";
        view.color = "mix(palette(smooth/7), hsv(fract(slope), 1, 1), 0.3)*min(distance/9, 1)";
        assert_true(assert_engines_agree(view, OUTPUT_PIXELS, 0) > 800);
    }
}

static void the_first_gpu_program_is_one_picture(void **state)
{
    (void)state;
    const struct scene *scene = scene_named("first-gpu-program");
    assert_engines_agree(scene->view, OUTPUT_PIXELS, 0);

    /* rgb(n/50, n/100, n/200), which integer division would have left black. */
    uint32_t *pixels = render_view(engines[0], &scene->view, OUTPUT_PIXELS);
    for (size_t i = 0; i < scene->exact_count; i++) {
        struct exact_sample exact = scene->exact[i];
        uint32_t pixel = pixels[exact.row * scene->view.width + exact.column];
        double n = exact.count ?: scene->view.iterations;
        for (int k = 0; k < 3; k++)
            assert_true(fabs((pixel >> 8 * k & 255) - 255 * MIN(1, n / (50 << k))) < 0.501);
    }
    free(pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_at_every_width),
        cmocka_unit_test(random_polynomials_agree_with_the_interpreter),
        cmocka_unit_test(polynomials_and_hybrids_become_machine_code),
        cmocka_unit_test(random_programs_agree_with_the_device),
        cmocka_unit_test(every_operation_agrees_with_the_device_to_the_bit),
        cmocka_unit_test(random_colours_agree_with_the_device),
        cmocka_unit_test(long_orbits_resume_and_find_their_cycles),
        cmocka_unit_test(only_orbits_that_stay_at_0_are_dropped),
        cmocka_unit_test(orbits_that_carry_more_than_z_agree),
        cmocka_unit_test(colours_of_distance_and_palette_agree),
        cmocka_unit_test(the_first_gpu_program_is_one_picture),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
