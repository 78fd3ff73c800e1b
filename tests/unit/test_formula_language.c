/* What programs mean, and what their authors are told when they mean nothing. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/formula/formula.h"
#include "render/formula/program.h"
#include "render/util.h"
#include "tests/support/harness.h"

static struct program *must_compile(const char *text, enum purpose purpose)
{
    struct program *program = NULL;
    struct error err;
    if (program_compile(text, purpose, &program, &err) != STATUS_OK)
        fail_msg("%s: %u:%u: %s", text, err.line, err.column, err.detail);
    return program;
}

static struct error must_refuse(const char *text, enum purpose purpose)
{
    struct program *program = NULL;
    struct error err;
    if (program_compile(text, purpose, &program, &err) == STATUS_OK)
        fail_msg("%s was accepted", text);
    assert_string_equal(err.field, purpose == PURPOSE_COLOUR ? "color" : "formula");
    return err;
}

static void formulas_mean_what_c_means(void **state)
{
    (void)state;
    const double complex z = 0.3 - 1.2 * I, c = -0.7 + 0.2 * I;
    const double n = 5;
    const struct {
        const char *text;
        double complex value;
    } cases[] = {
        {"1/2", 0.5},
        {"n/2 + 7/2", 6},
        {"1 - 2 - 3 + 8/4/2", -3},
        {"-2^2 + 2^3^2 + 2^-1", 508.5},
        {"-z^2", -z * z},
        {"z^0 + z^1 + z^-2", 1 + z + 1 / (z * z)},
        {"z^5 - c + z^6 + z^12", cpow(z, 5) - c + cpow(z, 6) + cpow(z, 12)},
        {"c - z*c", c - z * c},
        {"z^0.5 + z^1.5 + n^0.5", csqrt(z) + cpow(z, 1.5) + sqrt(n)},
        {"e^z + 2^z + (-2)^z", cexp(z) + cpow(2, z) + cpow(-2, z)},
        {"let w = z*z; w*w + c*0.5i", z * z * z * z + c * 0.5 * I},
        {"i*i + z/2i + 1/i", -1 + z / (2 * I) - I},
        {"complex(im(z), re(z))", cimag(z) + creal(z) * I},
        {"conj(z) + conj(n) + im(n) + re(2i)", conj(z) + n},
        {"abs(-n) + norm(n) + abs(2i) + floor(-0.5)", 31},
        {"sin(c)*z + cos(c*c) + log(c)", csin(c) * z + ccos(c * c) + clog(c)},
        {"sqrt(complex(-1, 0)) + exp(i*pi)", I - 1},
        {"if n > 4 and not n >= 6 then z else c", z},
        {"if n < 4 or z == c then z else if z != c then 2 else c", 2},
        {"if true or false and false then 1 else 2 + 3", 1},
        {"2 * if !(n <= 5) || false then 1 else 2 + 3", 10},
        {"let far = abs(z) > 1 && n == 5; if far then tricorn else 0", conj(z * z) + c},
        {"let e = 2; let unused = log(z); e*z", 2 * z},

        {"Z**3 + C", z * z * z + c},
        {"z = 2z^2 + 3(z - c)(z + c) + c(1 - z);", 2 * z * z + 3 * (z * z - c * c) + c * (1 - z)},
        {"2sin(z) + 2e + 2E-1 + .5 + 1.", 2 * csin(z) + 2 * M_E + 1.7},
        {"\ufeffz\u00b3\u00a0\u2212 2\u00d7c\u00b7z\u207b\u00b9 + \u03c0\u00f72 \u2013 1e\u22121",
         z * z * z - 2 * c / z + M_PI_2 - 0.1},
        {"z\u00b2c", z * z * c},
        {"# two lets\r\nLET A = z*c # a product\r\nlet b = a\r\n  + 1\r\n(b)\r\n", z * c + 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = must_compile(cases[i].text, PURPOSE_FORMULA);
        double inputs[INPUT_COUNT] = {creal(z), cimag(z), creal(c), cimag(c), n};
        double next[2];
        routine_kernel_scalar_f64.evaluate(&program->code.routine, inputs, next);
        if (!(cabs(next[0] + next[1] * I - cases[i].value) < 1e-12))
            fail_msg("%s is %g + %gi", cases[i].text, next[0], next[1]);
        program_free(program);
    }
}

struct mistake {
    const char *text;
    unsigned line, column;
    const char *advice;
};

static void assert_refused(const struct mistake *mistakes, size_t count, enum purpose purpose)
{
    for (const struct mistake *mistake = mistakes; count--; mistake++) {
        struct error err = must_refuse(mistake->text, purpose);
        if (err.status != STATUS_INVALID || err.line != mistake->line ||
            err.column != mistake->column || !strstr(err.detail, mistake->advice))
            fail_msg("%s: %u:%u: %s", mistake->text, err.line, err.column, err.detail);
    }
}

static void mistakes_are_placed_and_explained(void **state)
{
    (void)state;
    static const struct mistake formulas[] = {
        {"", 1, 1, "expected a number, a name or `(`"},
        {"z^2 + \n", 1, 6, "the program ended"},
        {"(z + c", 1, 7, "expected `)`"},
        {"z + c)", 1, 6, "expected an operator or the end"},
        {"z^2 c", 1, 5, "write + or *"},
        {"z (c)", 1, 3, "write + or *"},
        {"z + 1e 5", 1, 8, "write + or *"},
        {"let w = z;\r\n\r\n\u00a0w\u00b2 + q", 3, 7, "expected one of z, c, n"},
        {"let w = z;\rw $", 2, 3, "`$` is not part"},
        {"z + \u221ac", 1, 5, "`\u221a` is not part"},
        {"na\u00efve + c", 1, 3, "ASCII letters"},
        {"mandlebrot", 1, 1, "did you mean `mandelbrot`"},
        {"Burning Ship", 1, 1, "burning_ship"},
        {"sqr(z)", 1, 1, "a^2"},
        {"sqtr(z) + c", 1, 1, "sqrt"},
        {"z + 0.5j", 1, 8, "write i"},
        {"zz + c", 1, 1, "z*z"},
        {"|z| + c", 1, 1, "abs(z)"},
        {"z.x", 1, 2, "re(z)"},
        {"z*0,5", 1, 4, "0.5"},
        {"z + 1.2.3", 1, 5, "1.2.3"},
        {"z + 1e999", 1, 5, "1e999"},
        {"n // 2", 1, 3, "floor(a/b)"},
        {"1/2z", 1, 4, "two readings"},
        {"z^2c", 1, 4, "two readings"},
        {"z(n)^2 + c", 1, 2, "two readings"},
        {"Z(n+1) = Z(n)^2 + C", 1, 2, "the next z alone"},
        {"z_{n+1} = z_n^2 + c", 1, 3, "the next z alone"},
        {"z -> z^2 + c", 1, 3, "the next z alone"},
        {"z^2 + (-0.8, 0.156)", 1, 12, "complex(x, y)"},
        {"if n > 2 then z elif n > 1 then c else z", 1, 17, "else if"},
        {"Mandelbar", 1, 1, "tricorn"},
        {"sin z", 1, 5, "brackets"},
        {"min(n)", 1, 1, "expected 2 arguments"},
        {"w = z*z; w", 1, 1, "let w ="},
        {"z = z*z; z = z + c", 1, 10, "only `let`"},
        {"let z = c; z", 1, 5, "taken"},
        {"let a = 1; let A = 2; z", 1, 16, "taken"},
        {"let a = a; z", 1, 9, "unknown name `a`"},
        {"let a = z", 1, 10, "then the result"},
        {"if n > 1 then z", 1, 16, "expected `else`"},
        {"if n = 1 then z else c", 1, 6, "=="},
        {"if 1 < n < 3 then z else c", 1, 10, "do not chain"},
        {"if n then z else c", 1, 1, "expected a boolean"},
        {"if z < 2 then z else c", 1, 6, "abs()"},
        {"if n < 2 then z else true", 1, 1, "complex and boolean"},
        {"z + (n < 2)", 1, 3, "if a then 1 else 0"},
        {"n < 2", 1, 1, "the next z"},
        {"z + smooth", 1, 5, "`color`"},
        {"z*sqrt(-1)", 1, 3, "complex(x, 0)"},
    };
    static const struct mistake colours[] = {
        {"sin(n/50)", 1, 1, "rgb(...) or hsv(...)"},
        {"rgb(z, 0, 0)", 1, 1, "expected a real"},
        {"rgb(0,5, 0, 0)", 1, 1, "0.5"},
        {"rgb(1, 0, 0)/2", 1, 13, "inside rgb()"},
        {"hsl(1, 0, 0)", 1, 1, "`hsv`"},
        {"#ff0000", 1, 1, "`palette`"},
        {"fire", 1, 1, "`palette`"},
    };
    assert_refused(formulas, COUNT_OF(formulas), PURPOSE_FORMULA);
    assert_refused(colours, COUNT_OF(colours), PURPOSE_COLOUR);
}

/* `before` so many times, `middle`, then `after` as many times. A @ is the repetition's number. */
static const char *repeated(int times, const char *before, const char *middle, const char *after)
{
    static char text[4 * PROGRAM_MAX_BYTES];
    char *end = text;
    for (int i = 0; i <= 2 * times; i++)
        for (const char *from = i < times ? before : i == times ? middle : after; *from; from++)
            end += *from == '@' ? sprintf(end, "%d", i) : sprintf(end, "%c", *from);
    return text;
}

static void limits_are_where_they_are_said_to_be(void **state)
{
    (void)state;
    static const struct {
        int most;
        const char *before, *middle, *after, *limit;
    } limits[] = {
        {PROGRAM_MAX_BYTES - 1, " ", "z", "", "8192 bytes"},
        {PROGRAM_MAX_NESTING, "(", "z", ")", "64 deep"},
        {PROGRAM_MAX_NESTING, "-", "z", "", "64 deep"},
        {PROGRAM_MAX_NESTING, "1^", "1", "", "64 deep"},
        {PROGRAM_MAX_NESTING, "if n > @ then c else ", "z", "", "64 deep"},
        {PROGRAM_MAX_LETS, "let a@ = z + @;", "z", "", "64 lets"},
        {PROGRAM_MAX_COST / 80, "sin(", "z", ")", "4096 operations"},
        {ROUTINE_MAX_VALUES - 1, "", "z", "+@", "512 constants"},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        typeof(*limits) at = limits[i];
        program_free(
            must_compile(repeated(at.most, at.before, at.middle, at.after), PURPOSE_FORMULA));
        struct error err =
            must_refuse(repeated(at.most + 1, at.before, at.middle, at.after), PURPOSE_FORMULA);
        assert_int_equal(err.status, STATUS_TOO_LARGE);
        assert_non_null(strstr(err.detail, at.limit));
    }
    struct error err = must_refuse(repeated(4000, "z+", "c", ""), PURPOSE_FORMULA);
    assert_non_null(strstr(err.detail, "2048 different values"));
}

static void built_in_formulas_are_known_in_disguise(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        const char *name;
        double degree;
    } cases[] = {
        {"z^2 + c", "mandelbrot", 2},
        {" Mandelbrot\n", "mandelbrot", 2},
        {"let w = z; c + w*w", "mandelbrot", 2},
        {"(z + 1)(z - 1) + 2/2 + 2c/2", "mandelbrot", 2},
        {"let x = re(z); let y = im(z); complex(x*x - y*y, 2x*y) + c", "mandelbrot", 2},
        {"(abs(re(z)) + i*abs(im(z)))^2 + c", "burning_ship", 2},
        {"complex(re(z^2), abs(2re(z)*im(z))) + c", "burning_ship", 2},
        {"let w = z^2; complex(re(w), abs(im(w))) + c", "burning_ship", 2},
        {"conj(z)^2 + c", "tricorn", 2},
        {"conj(z^2) + c", "tricorn", 2},

        {"z^2 - c", "", 2},
        {"z^2 + c + 1e-300", "", 2},
        {"z^2 + conj(c)", "", 2},
        {"z^2 + c*n", "", 2},
        {"complex(abs(re(z)), im(z))^2 + c", "", 2},
        {"complex(abs(re(z) + 9) - 9, im(z))^2 + c", "", 2},
        {"if n < 1e9 then z^2 + c else c", "", 2},
        {"z^2 + c + 0*log(z)", "", 2},
        {"z^3 + c", "", 3},
        {"(z^7 + c)/(z^2 + 1)", "", 5},
        {"z^2.5 + sin(c)", "", 2.5},
        {"z^3 + exp(z)", "", 2},
        {"z + c", "", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct step_formula *formula = NULL;
        struct error err;
        assert_int_equal(formula_create(&(struct view){.formula = cases[i].text}, &formula, &err),
                         STATUS_OK);
        const char *name = formula->name ?: "";
        if (strcmp(name, cases[i].name) != 0 || formula->degree != cases[i].degree ||
            formula->quadratic != (*name != 0))
            fail_msg("%s is `%s`, of degree %g", cases[i].text, name, formula->degree);
        formula_release(formula);
    }
}

static void shortcuts_stay_on_unless_an_unescaped_z_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool needs_last_z;
    } cases[] = {
        {"rgb(n, smooth, re(c))", false},
        {"let a = arg(z); if escaped then hsv(a, 1, 1) else rgb(0, 0, 0)", false},
        {"rgb(if not escaped then 0 else re(z), 0, 0)", false},
        {"rgb(if im(z) > 0 and escaped then 1 else 0, 0, 0)", false},
        {"rgb(if !escaped or im(z) > 0 then 1 else 0, 0, 0)", false},
        {"rgb(0, 0, abs(z))", true},
        {"if escaped then rgb(0, 0, 0) else rgb(0, im(z), 0)", true},
        {"rgb(if escaped or im(z) > 0 then 1 else 0, 0, 0)", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program *program = must_compile(cases[i].text, PURPOSE_COLOUR);
        if (program->needs_last_z != cases[i].needs_last_z)
            fail_msg("%s", cases[i].text);
        program_free(program);
    }
}

/* Of the one sample at c = 1, whose orbit is 1, 2, 5, 26, 677 in the Mandelbrot set. */
static uint32_t render_sample(const char *formula, const char *colour, uint32_t limit)
{
    struct view view = view_defaults;
    view.re = "1";
    view.width = view.height = 1;
    view.iterations = limit;
    view.formula = formula;
    view.color = colour;
    struct engine *engine = cpu_engine_create(isa_best(ISA_AVX512), 1);
    uint32_t *words = render_view(engine, &view, colour ? OUTPUT_PIXELS : OUTPUT_COUNTS);
    uint32_t word = *words;
    free(words);
    engine->ops->destroy(engine);
    return word;
}

static void the_count_is_the_first_step_outside(void **state)
{
    (void)state;
    assert_int_equal(render_sample("z + c", NULL, 1000), 257);
    assert_int_equal(render_sample("z + c", NULL, 257), 257);
    assert_int_equal(render_sample("z + c", NULL, 256), 0);
    /* It would come back at the next step, and has seemed to be in a cycle until now. */
    assert_int_equal(render_sample("if n == 777 then 300 else c", NULL, 1000), 777);
    assert_int_equal(render_sample("if re(z) > 2 then 0/(c - 1) else z + c", NULL, 1000), 4);
    assert_int_equal(render_sample("exp(1000z)", NULL, 1000), 2);
}

static void colours_are_clamped_and_rounded(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint32_t limit, bgr;
    } cases[] = {
        {"rgb(1/2, -1, 1e300)", 9, 0xff0080},
        {"rgb(0/0, 1/0, log(-n))", 9, 0x00ff00},
        {"rgb(n/255, re(z)/677, re(c)/5)", 9, 0x33ff05},
        {"rgb(n/255, smooth/255, if escaped then 1 else re(z)/255)", 4, 0x1a0404},
        /* 5 - log2(log 677 / log 256) is 4.767 */
        {"rgb((smooth - 4)/5.1, 0, 0)", 9, 38},
        {"hsv(0, 1, 1)", 9, 0x0000ff},
        {"hsv(n/15, 1, 1)", 9, 0x00ff00},
        {"hsv(2/3, 2, 0.2)", 9, 0x330000},
        {"hsv(0.1, 1, 1)", 9, 0x0099ff},
        {"hsv(0.9, 0.8, 1)", 9, 0xad33ff},
        {"hsv(7.5, 1, 1)", 9, 0x0000ff},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t colour = render_sample(NULL, cases[i].text, cases[i].limit);
        if (colour != (0xff000000 | cases[i].bgr))
            fail_msg("%s is %#x", cases[i].text, colour);
    }
}

static void the_generated_code_holds_nothing_that_was_typed(void **state)
{
    (void)state;
    struct program *plain = must_compile("z^3 + c*0.1", PURPOSE_FORMULA);
    struct program *named = must_compile(
        "# */ }\nlet kernel = exp(z); let __global = 0.10; z**3 + c*__global", PURPOSE_FORMULA);
    assert_string_equal(plain->code.opencl, named->code.opencl);
    program_free(plain);
    program_free(named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_mean_what_c_means),
        cmocka_unit_test(mistakes_are_placed_and_explained),
        cmocka_unit_test(limits_are_where_they_are_said_to_be),
        cmocka_unit_test(built_in_formulas_are_known_in_disguise),
        cmocka_unit_test(shortcuts_stay_on_unless_an_unescaped_z_is_read),
        cmocka_unit_test(the_count_is_the_first_step_outside),
        cmocka_unit_test(colours_are_clamped_and_rounded),
        cmocka_unit_test(the_generated_code_holds_nothing_that_was_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
