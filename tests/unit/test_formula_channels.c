/* What a program's samples tell beside their counts: distance, slope and the smooth count. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "tests/support/random_view.h"

enum { SIDE = 16, EXACT_BITS = 192 };

struct record {
    uint64_t count;
    double smooth;
    float distance, slope;
};

static struct engine *cpu;

static struct record *must_record(struct view view)
{
    view.channels = "count,smooth,distance,slope";
    return (struct record *)render_view(cpu, &view, OUTPUT_RECORDS);
}

static struct view square(const char *formula, const char *span, uint32_t iterations)
{
    struct view view = view_defaults;
    view.formula = formula;
    view.re = "0.013";
    view.im = "0.029";
    view.span = span;
    view.width = view.height = SIDE;
    view.iterations = iterations;
    return view;
}

/* ln |z| after so many steps, for a sample that is moved by a little. */
typedef long double exact_orbit(const void *formula, const struct view *view,
                                long double complex sample, uint64_t steps);

/* Compares each escaped sample with a central difference. Those within a sixteenth of a pixel of
 * the boundary are not stable. */
static void judge_gradients(const struct view *view, exact_orbit *orbit, const void *formula)
{
    struct record *records = must_record(*view);
    long double pixel = strtold(view->span, NULL) / SIDE, shift = 0x1p-24L;
    long double complex right = pixel * cexpl(view->rotate * M_PI / 180 * I);
    long double complex up = right * (view->flip ? -I : I);
    long double complex centre = strtold(view->re, NULL) + strtold(view->im, NULL) * I;
    int judged = 0, wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        uint64_t steps = records[i].count;
        div_t place = div(i, SIDE);
        long double complex sample = centre + (place.rem + 0.5L - SIDE / 2.0L) * right +
                                     (SIDE / 2.0L - place.quot - 0.5L) * up;
        long double complex gradient = 0;
        for (int k = 0; steps && k < 4; k++) {
            long double complex way = (k % 2 ? up : right) * (k / 2 ? -shift : shift);
            gradient += orbit(formula, view, sample + way, steps) * (k % 2 ? I : 1) /
                        (k / 2 ? -2 * shift : 2 * shift);
        }
        long double distance = orbit(formula, view, sample, steps) / cabsl(gradient);
        if (!steps || !(distance > 1.0L / 16))
            continue;
        judged++;
        wrong += !(fabsl(records[i].distance / distance - 1) < 0.01L &&
                   fabsl(cargl(gradient * cexpl(-records[i].slope * I))) < 0.01L);
    }
    free(records);
    if (judged < SIDE * SIDE / 8 || wrong * 100 > judged)
        fail_msg("%s: %d of %d are wrong", view->formula, wrong, judged);
}

/* fold(z)^power + c + echo previous */
struct family {
    const char *text;
    unsigned power;
    bool folds_z, folds_result;
    double echo;
};

static long double family_orbit(const void *formula, const struct view *view,
                                long double complex sample, uint64_t steps)
{
    const struct family *family = formula;
    mpfr_t c[2], z[2], previous[2], power[2], re;
    mpfr_init2(re, EXACT_BITS);
    for (int k = 0; k < 2; k++) {
        mpfr_inits2(EXACT_BITS, c[k], z[k], previous[k], power[k], NULL);
        long double part = k ? cimagl(sample) : creall(sample);
        mpfr_set_ld(c[k], part, MPFR_RNDN);
        mpfr_set_ld(z[k], view->julia_re ? part : 0, MPFR_RNDN);
        mpfr_set_zero(previous[k], 1);
        if (view->julia_re)
            mpfr_set_str(c[k], k ? view->julia_im : view->julia_re, 10, MPFR_RNDN);
    }
    while (steps--) {
        for (int k = 0; k < 2; k++) {
            if (family->folds_z)
                mpfr_abs(z[k], z[k], MPFR_RNDN);
            mpfr_set(power[k], z[k], MPFR_RNDN);
        }
        for (unsigned i = 1; i < family->power; i++) {
            mpfr_fmms(re, power[0], z[0], power[1], z[1], MPFR_RNDN);
            mpfr_fmma(power[1], power[0], z[1], power[1], z[0], MPFR_RNDN);
            mpfr_swap(re, power[0]);
        }
        if (family->folds_result)
            mpfr_abs(power[0], power[0], MPFR_RNDN);
        for (int k = 0; k < 2; k++) {
            mpfr_mul_d(previous[k], previous[k], family->echo, MPFR_RNDN);
            mpfr_sum(re, (mpfr_ptr[]){power[k], c[k], previous[k]}, 3, MPFR_RNDN);
            mpfr_swap(previous[k], z[k]);
            mpfr_swap(z[k], re);
        }
    }
    mpfr_hypot(re, z[0], z[1], MPFR_RNDN);
    mpfr_log(re, re, MPFR_RNDN);
    long double logarithm = mpfr_get_ld(re, MPFR_RNDN);
    mpfr_clear(re);
    for (int k = 0; k < 2; k++)
        mpfr_clears(c[k], z[k], previous[k], power[k], NULL);
    return logarithm;
}

static void polynomials_have_the_gradients_of_mpfr(void **state)
{
    (void)state;
    static const struct family families[] = {
        {"z^3 + c", 3, false, false, 0},
        {"z^5 + c", 5, false, false, 0},
        {"z^24 + c", 24, false, false, 0}, /* which leaves the range of f32 */
        {"complex(abs(re(z)), abs(im(z)))^3 + c", 3, true, false, 0},
        {"let w = z^2; complex(abs(re(w)), im(w)) + c", 2, false, true, 0},
        {"z^2 + c - 0.5*previous", 2, false, false, -0.5},
        {"let w = z^2; complex(abs(re(w)), im(w)) + c + previous/4", 2, false, true, 0.25},
    };
    for (size_t i = 0; i < 4 * COUNT_OF(families); i++) {
        struct view view = square(families[i / 4].text, "3", 200);
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        view.rotate = 25.0 * (double)(i % 3);
        view.flip = i % 5 == 0;
        if (i / 2 % 2) {
            view.julia_re = "0.55";
            view.julia_im = "0.2";
        }
        judge_gradients(&view, family_orbit, &families[i / 4]);
    }
}

/* X(name, a program, the same in C with x + iy = z) */
#define FUNCTIONS(X)                                                                              \
    X(quotient, "(z^3 + c)/(1 + 0.1z) + 1/(c + 4)",                                               \
      (z * z * z + c) / (1 + 0.1L * z) + 1 / (c + 4))                                             \
    X(conjugate, "conj(z)^2*(1 + c/9) - c", conjl(z *z) * (1 + c / 9) - c)                        \
    X(waves, "z^2 + c + sin(c)*cos(z/99)", z *z + c + csinl(c) * ccosl(z / 99))                   \
    X(roots, "z^2 + sqrt(z) + exp(c) + log(c + 4)", z *z + csqrtl(z) + cexpl(c) + clogl(c + 4))   \
    X(powers, "z^2.5 + c + z^(1 + c/9)", (z == 0 ? 0 : cpowl(z, 2.5L) + cpowl(z, 1 + c / 9)) + c) \
    X(sizes, "z*abs(z) + c + norm(z)/5 + arg(z)/3",                                               \
      z *cabsl(z) + c + (x * x + y * y) / 5 + cargl(z) / 3)                                       \
    X(real_waves, "z^2 + c + complex(sin(re(z))*cos(im(z)), exp(-abs(re(z))))",                   \
      z *z + c + sinl(x) * cosl(y) + expl(-fabsl(x)) * I)                                         \
    X(real_roots,                                                                                 \
      "let a = abs(re(z)); z^2 + c + sqrt(a) + log(a + 1)/(2 + a) + a^(1.5 + im(c)/9)",           \
      z *z + c + sqrtl(fabsl(x)) + logl(fabsl(x) + 1) / (2 + fabsl(x)) +                          \
          powl(fabsl(x), 1.5L + cimagl(c) / 9))                                                   \
    X(choices,                                                                                    \
      "(if im(z) < 0 then z^2 else z^3) + c + min(re(z), 1) - max(im(z), 0) + fract(re(c))",      \
      (y < 0 ? z * z : z * z * z) + c + fminl(x, 1) - fmaxl(y, 0) + creall(c) - floorl(creall(c)))

typedef long double complex exact_step(long double complex z, long double complex c);

#define AS_STEP(name, text, expression)                                           \
    static long double complex name(long double complex z, long double complex c) \
    {                                                                             \
        __attribute__((unused)) long double x = creall(z), y = cimagl(z);         \
        return expression;                                                        \
    }
FUNCTIONS(AS_STEP)

struct function {
    const char *text;
    exact_step *step;
};

static long double function_orbit(const void *formula, const struct view *view,
                                  long double complex sample, uint64_t steps)
{
    long double complex z = view->start ? conjl(sample) / 2 : 0;
    while (steps--)
        z = ((const struct function *)formula)->step(z, sample);
    return logl(cabsl(z));
}

static void every_function_has_its_derivative(void **state)
{
    (void)state;
#define AS_FUNCTION(name, text, expression) {text, name},
    static const struct function functions[] = {FUNCTIONS(AS_FUNCTION)};
    for (size_t i = 0; i < 2 * COUNT_OF(functions); i++) {
        struct view view = square(functions[i / 2].text, "4", 20);
        view.start = i % 2 ? "conj(c)/2" : NULL;
        judge_gradients(&view, function_orbit, &functions[i / 2]);
    }
}

/* Along a line that crosses several bands and no boundary. */
static void assert_continuous(struct view view, const char *re, const char *span, double jump)
{
    view.re = re;
    view.im = "0";
    view.span = span;
    view.width = 4096;
    view.height = 1;
    struct record *records = must_record(view);
    assert_true(records[0].count && records[0].count != records[view.width - 1].count);
    for (size_t i = 1; i < view.width; i++)
        if (!(fabs(records[i].smooth - records[i - 1].smooth) < jump))
            fail_msg("%s: smooth goes from %g to %g at sample %zu", view.formula,
                     records[i - 1].smooth, records[i].smooth, i);
    free(records);
}

static void smooth_is_continuous_for_any_power_and_radius(void **state)
{
    (void)state;
    static const char *const formulas[] = {"z^5 + c", "z^9 + c", "3z^20 + c", "z^64 + c",
                                           "z^200 + c"};
    for (size_t i = 0; i < 4 * COUNT_OF(formulas); i++) {
        struct view view = square(formulas[i / 4], NULL, 50);
        view.precision = i % 2 ? PRECISION_F32 : PRECISION_F64;
        view.escape_radius = i / 2 % 2 ? 1e6 : 256;
        assert_continuous(view, "11.01", "20", 0.1);
    }
}

static void smooth_is_continuous_where_orbits_stop(void **state)
{
    (void)state;
    static const char *const stops[] = {"abs(z - previous) < 1e-6", "not norm(z - 1) > 1e-8",
                                        "abs(z + 1) < 0.1 or abs(z - 1) <= 1e-4",
                                        "re(z) < 1.01 and abs(z) < 3", "-re(z) > -1.5"};
    for (size_t i = 0; i < 2 * COUNT_OF(stops); i++) {
        struct view view = square(i % 2 ? "z - (z^3 - 1)/(3*z^2)" : "(z + 1)/2", NULL, 50);
        view.start = "c";
        view.stop = stops[i / 2];
        assert_continuous(view, "14", "20", 0.05);
    }
}

/* ln |z - previous|, negated so that it rises away from the boundary. */
static long double newton_orbit(const void *formula, const struct view *view,
                                long double complex sample, uint64_t steps)
{
    (void)formula;
    (void)view;
    long double complex z = sample, step = 0;
    for (; steps--; z -= step)
        step = (z * z * z - 1) / (3 * z * z);
    return -logl(cabsl(step));
}

static void an_orbit_that_converges_has_the_distance_of_its_last_step(void **state)
{
    (void)state;
    struct view view = square("z - (z^3 - 1)/(3*z^2)", "3", 50);
    view.start = "c";
    view.stop = "abs(z - previous) < 1e-3";
    view.escape_radius = 1e6;
    view.precision = PRECISION_F64;
    judge_gradients(&view, newton_orbit, NULL);
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polynomials_have_the_gradients_of_mpfr),
        cmocka_unit_test(every_function_has_its_derivative),
        cmocka_unit_test(smooth_is_continuous_for_any_power_and_radius),
        cmocka_unit_test(smooth_is_continuous_where_orbits_stop),
        cmocka_unit_test(an_orbit_that_converges_has_the_distance_of_its_last_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
