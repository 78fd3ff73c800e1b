/* The language's functions keep to the error bounds of docs/formulas.md, against MPFR. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "render/formula/program.h"
#include "render/util.h"
#include "tests/support/harness.h"

enum { EXACT_BITS = 200, ROUNDS = 6000 };

struct parts {
    mpfr_t re, im;
};

/* Sets out->re, and out->im unless it is 0. */
typedef void exact_function(struct parts *out, const struct parts *z, const struct parts *c);

#define EXACT(name)                                            \
    static void name(struct parts *out, const struct parts *z, \
                     const struct parts *c __attribute__((unused)))
#define EXACT_REAL(name)                        \
    EXACT(exact_##name)                         \
    {                                           \
        mpfr_##name(out->re, z->re, MPFR_RNDN); \
    }

EXACT_REAL(sqrt)
EXACT_REAL(exp)
EXACT_REAL(log)
EXACT_REAL(sin)
EXACT_REAL(cos)

EXACT(exact_pow)
{
    mpfr_pow(out->re, z->re, c->re, MPFR_RNDN);
}

EXACT(exact_abs)
{
    mpfr_hypot(out->re, z->re, z->im, MPFR_RNDN);
}

EXACT(exact_arg)
{
    mpfr_atan2(out->re, z->im, z->re, MPFR_RNDN);
}

EXACT(exact_product)
{
    mpfr_fmms(out->re, z->re, c->re, z->im, c->im, MPFR_RNDN);
    mpfr_fmma(out->im, z->re, c->im, z->im, c->re, MPFR_RNDN);
}

EXACT(exact_quotient)
{
    MPFR_DECL_INIT(norm, EXACT_BITS);
    mpfr_fmma(norm, c->re, c->re, c->im, c->im, MPFR_RNDN);
    mpfr_fmma(out->re, z->re, c->re, z->im, c->im, MPFR_RNDN);
    mpfr_fmms(out->im, z->im, c->re, z->re, c->im, MPFR_RNDN);
    mpfr_div(out->re, out->re, norm, MPFR_RNDN);
    mpfr_div(out->im, out->im, norm, MPFR_RNDN);
}

EXACT(exact_complex_exp)
{
    MPFR_DECL_INIT(size, EXACT_BITS);
    mpfr_exp(size, z->re, MPFR_RNDN);
    mpfr_sin_cos(out->im, out->re, z->im, MPFR_RNDN);
    mpfr_mul(out->re, out->re, size, MPFR_RNDN);
    mpfr_mul(out->im, out->im, size, MPFR_RNDN);
}

EXACT(exact_complex_log)
{
    mpfr_hypot(out->re, z->re, z->im, MPFR_RNDN);
    mpfr_log(out->re, out->re, MPFR_RNDN);
    mpfr_atan2(out->im, z->im, z->re, MPFR_RNDN);
}

static void number_init(struct parts *number, double re, double im)
{
    mpfr_inits2(EXACT_BITS, number->re, number->im, NULL);
    mpfr_set_d(number->re, re, MPFR_RNDN);
    mpfr_set_d(number->im, im, MPFR_RNDN);
}

static void number_clear(struct parts *number)
{
    mpfr_clears(number->re, number->im, NULL);
}

EXACT(exact_complex_pow)
{
    struct parts product;
    number_init(&product, 0, 0);
    exact_complex_log(out, z, NULL);
    exact_product(&product, out, c);
    exact_complex_exp(out, &product, NULL);
    number_clear(&product);
}

static void exact_constant_power(struct parts *out, const struct parts *z, double exponent)
{
    struct parts k;
    number_init(&k, exponent, 0);
    exact_complex_pow(out, z, &k);
    number_clear(&k);
}

EXACT(exact_complex_sqrt)
{
    exact_constant_power(out, z, 0.5);
}

EXACT(exact_cube)
{
    exact_constant_power(out, z, 3);
}

EXACT(exact_power_minus_7)
{
    exact_constant_power(out, z, -7);
}

static void exact_sine(struct parts *out, const struct parts *z, bool cosine)
{
    MPFR_DECL_INIT(odd, EXACT_BITS);
    MPFR_DECL_INIT(even, EXACT_BITS);
    mpfr_sinh_cosh(odd, even, z->im, MPFR_RNDN);
    mpfr_sin_cos(cosine ? out->im : out->re, cosine ? out->re : out->im, z->re, MPFR_RNDN);
    mpfr_mul(out->re, out->re, even, MPFR_RNDN);
    mpfr_mul(out->im, out->im, odd, MPFR_RNDN);
    mpfr_mul_si(out->im, out->im, cosine ? -1 : 1, MPFR_RNDN);
}

EXACT(exact_complex_sin)
{
    exact_sine(out, z, false);
}

EXACT(exact_complex_cos)
{
    exact_sine(out, z, true);
}

enum scale {
    RELATIVE,   /* to the size of the result */
    ANGLE,      /* the same, but to at least 1 where re(z) is huge */
    REAL_POWER, /* the bound grows by |c| */
    POWER,      /* the bound is multiplied by 1 + |c log z| */
};

/* Bounds are in units of 2^-23 in f32, and 2^-52 in f64. */
static const struct bounded {
    const char *formula;
    exact_function *exact;
    double bound;
    enum scale scale;
} functions[] = {
    {"sqrt(re(z))", exact_sqrt, 0.5, RELATIVE},   {"exp(re(z))", exact_exp, 1.5, RELATIVE},
    {"log(re(z))", exact_log, 1.5, RELATIVE},     {"sin(re(z))", exact_sin, 2, ANGLE},
    {"cos(re(z))", exact_cos, 2, ANGLE},          {"re(z)^re(c)", exact_pow, 2, REAL_POWER},
    {"abs(z)", exact_abs, 1.5, RELATIVE},         {"arg(z)", exact_arg, 3, RELATIVE},
    {"z*c", exact_product, 1.5, RELATIVE},        {"z/c", exact_quotient, 3, RELATIVE},
    {"z^3", exact_cube, 1.5 * 3, RELATIVE},       {"z^-7", exact_power_minus_7, 1.5 * 7, RELATIVE},
    {"sqrt(z)", exact_complex_sqrt, 3, RELATIVE}, {"exp(z)", exact_complex_exp, 3, RELATIVE},
    {"log(z)", exact_complex_log, 3, RELATIVE},   {"sin(z)", exact_complex_sin, 3, ANGLE},
    {"cos(z)", exact_complex_cos, 3, ANGLE},      {"z^c", exact_complex_pow, 3, POWER},
};

struct format {
    const struct routine_kernel *kernel;
    int max_exponent;
    double epsilon, huge_angle;
};

static struct format format_of(bool narrow)
{
    enum isa isa = isa_best(ISA_AVX512);
    if (narrow)
        return (struct format){PICK_VARIANT(routine_kernel, f32, isa), 127, FLT_EPSILON, 0x1p16};
    return (struct format){PICK_VARIANT(routine_kernel, f64, isa), 1023, DBL_EPSILON, 0x1p40};
}

/* Ordinary numbers, numbers of any size, and those where functions cancel: 1, and k pi/2. */
static double random_part(uint64_t *seed, const struct format *format)
{
    double value = random_between(seed, -2, 2);
    switch (random_below(seed, 6)) {
    case 0:
        return ldexp(value,
                     (int)random_between(seed, 2 - format->max_exponent, format->max_exponent - 2));
    case 1:
        return ldexp(value, (int)random_between(seed, -30, 45));
    case 2:
        return 1 + ldexp(value, -(int)random_below(seed, 40));
    case 3:
        return M_PI_2 * floor(ldexp(value, (int)random_below(seed, 16)));
    default:
        return value * (1 << random_below(seed, 6));
    }
}

static double allowance(const struct bounded *function, const struct format *format,
                        const double *inputs, double size)
{
    double x = inputs[INPUT_Z_RE];
    double y = inputs[INPUT_Z_IM];
    double bound = function->bound;
    if (function->scale == ANGLE && fabs(x) > format->huge_angle)
        size = fmax(size, 1);
    if (function->scale == REAL_POWER)
        bound += fabs(inputs[INPUT_C_RE]);
    if (function->scale == POWER)
        bound *= 1 + hypot(inputs[INPUT_C_RE], inputs[INPUT_C_IM]) *
                         hypot(log(hypot(x, y)), atan2(y, x));
    return bound * format->epsilon * size;
}

/* The error as a share of what is allowed, or NaN if the bounds do not cover these inputs. */
static double error_share(const struct bounded *function, const struct format *format,
                          const double *inputs, const double *actual)
{
    struct parts z, c, exact;
    number_init(&z, inputs[INPUT_Z_RE], inputs[INPUT_Z_IM]);
    number_init(&c, inputs[INPUT_C_RE], inputs[INPUT_C_IM]);
    number_init(&exact, 0, 0);
    function->exact(&exact, &z, &c);
    double size = hypot(mpfr_get_d(exact.re, MPFR_RNDN), mpfr_get_d(exact.im, MPFR_RNDN));
    mpfr_sub_d(exact.re, exact.re, actual[0], MPFR_RNDN);
    mpfr_sub_d(exact.im, exact.im, actual[1], MPFR_RNDN);
    double error = hypot(mpfr_get_d(exact.re, MPFR_RNDN), mpfr_get_d(exact.im, MPFR_RNDN));
    number_clear(&z);
    number_clear(&c);
    number_clear(&exact);

    double allowed = allowance(function, format, inputs, size);
    if (!(fabs(log2(size)) < format->max_exponent - 27) || allowed > size / 100)
        return NAN;
    return isnan(error) ? INFINITY : error / allowed;
}

static struct program *must_compile(const char *formula)
{
    struct program *program = NULL;
    struct error err;
    if (program_compile(formula, PURPOSE_FORMULA, &program, &err) != STATUS_OK)
        fail_msg("%s: %s", formula, err.detail);
    return program;
}

static void assert_bounded(const struct bounded *function, bool narrow)
{
    struct format format = format_of(narrow);
    struct program *program = must_compile(function->formula);
    uint64_t seed = 1;
    int covered = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double inputs[INPUT_COUNT] = {0};
        for (int i = INPUT_Z_RE; i <= INPUT_C_IM; i++) {
            inputs[i] = random_part(&seed, &format);
            inputs[i] = (narrow ? (float)inputs[i] : inputs[i]) + 0.0;
        }
        double actual[2];
        format.kernel->evaluate(&program->code.routine, inputs, actual);
        double share = error_share(function, &format, inputs, actual);
        covered += !isnan(share);
        if (share > 1)
            fail_msg("%s in f%d at z = %a + %ai, c = %a + %ai: %g times the bound",
                     function->formula, narrow ? 32 : 64, inputs[0], inputs[1], inputs[2],
                     inputs[3], share);
    }
    assert_true(covered > ROUNDS / 5);
    program_free(program);
}

static void functions_are_within_their_bounds(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        assert_bounded(&functions[i], true);
        assert_bounded(&functions[i], false);
    }
}

/* x is re(z) and y is im(z). */
static const struct {
    const char *formula;
    double x, y, re, im;
} specials[] = {
    {"exp(re(z))", 0, 0, 1, 0},
    {"exp(re(z))", 1e4, 0, INFINITY, 0},
    {"exp(re(z))", -INFINITY, 0, 0, 0},
    {"exp(re(z))", NAN, 0, NAN, 0},
    {"log(re(z))", 1, 0, 0, 0},
    {"log(re(z))", 0, 0, -INFINITY, 0},
    {"log(re(z))", -0.0, 0, -INFINITY, 0},
    {"log(re(z))", -1, 0, NAN, 0},
    {"log(re(z))", INFINITY, 0, INFINITY, 0},
    {"log(re(z))", -NAN, 0, NAN, 0},
    {"floor(log(re(z)))", 0x1p-140, 0, -98, 0},
    {"complex(sin(re(z)), cos(re(z)))", 0, 0, 0, 1},
    {"complex(sin(re(z)), cos(im(z)))", INFINITY, NAN, NAN, NAN},
    {"re(z)^im(z)", 2, 100, 0x1p100, 0},
    {"re(z)^im(z)", -2, 3, -8, 0},
    {"re(z)^im(z)", -1, 1e6, 1, 0},
    {"re(z)^im(z)", -2, 0.25, NAN, 0},
    {"re(z)^im(z)", 0, 0, 1, 0},
    {"re(z)^im(z)", 0, 2.5, 0, 0},
    {"re(z)^im(z)", 0, -1, INFINITY, 0},
    {"re(z)^im(z)", 3, 1e30, INFINITY, 0},
    {"re(z)^im(z)", 1, NAN, NAN, 0},
    {"re(z)^im(z)", NAN, 0, NAN, 0},
    {"complex(min(re(z), im(z)), max(re(z), im(z)))", 2, -3, -3, 2},
    {"complex(min(re(z), im(z)), max(re(z), im(z)))", NAN, 1, NAN, NAN},
    {"complex(min(re(z), im(z)), max(re(z), im(z)))", 1, NAN, NAN, NAN},
    {"floor(z)", -0.5, 0x1p100, -1, 0x1p100},
    {"abs(z)", 0x3p100, -0x4p100, 0x5p100, 0},
    {"abs(z)", 0x3p-140, 0x4p-140, 0x5p-140, 0},
    {"abs(z)", INFINITY, 1, INFINITY, 0},
    {"arg(z)", 0, 0, 0, 0},
    {"arg(z)", NAN, 1, NAN, 0},
    {"arg(z)", 1, NAN, NAN, 0},
    {"arg(z)/pi", -1, -0.0, 1, 0},
    {"sqrt(z)", 0, 0, 0, 0},
    {"sqrt(z)", -4, -0.0, 0, 2},
    {"sqrt(z)", -3, -4, 1, -2},
    {"log(z)", 0, 0, -INFINITY, 0},
    {"log(z)", 1, NAN, NAN, NAN},
    {"exp(log(z))", 0, 0, 0, 0},
    {"z^2.5", 0, 0, 0, 0},
    {"z^z", 0, 0, 1, 0},
    {"z^-2.5", 0, 0, NAN, 0},
    {"1/z", 0, 0, NAN, NAN},
    {"1/z", 0x1p-100, 0, 0x1p100, 0},
    {"z/z", 0x3p100, 0x4p100, 1, 0},
    {"0*re(z)", INFINITY, 0, NAN, 0},
};

static bool same_value(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b;
}

static void special_values_are_exact(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(specials); i++) {
        typeof(*specials) special = specials[i / 2];
        struct program *program = must_compile(special.formula);
        double actual[2];
        format_of(i % 2).kernel->evaluate(&program->code.routine,
                                          (double[INPUT_COUNT]){special.x, special.y}, actual);
        if (!same_value(actual[0], special.re) || !same_value(actual[1], special.im))
            fail_msg("%s at %g + %gi is %a + %ai", special.formula, special.x, special.y, actual[0],
                     actual[1]);
        program_free(program);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_within_their_bounds),
        cmocka_unit_test(special_values_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
