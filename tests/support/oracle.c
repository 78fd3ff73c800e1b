#include "tests/support/oracle.h"

#include <math.h>
#include <string.h>

#include <mpfr.h>

#include "render/util.h"
#include "tests/support/oracle_program.h"

static bool is_formula(const struct view *view, const char *name)
{
    return view->formula && strcmp(view->formula, name) == 0;
}

static bool is_builtin(const struct view *view)
{
    return !view->start && (!view->formula || is_formula(view, "mandelbrot") ||
                            is_formula(view, "burning_ship") || is_formula(view, "tricorn"));
}

static long degree_of(const struct view *view)
{
    return is_builtin(view) ? 2 : oracle_program_degree(view->formula);
}

/* The power to which a step may raise the distance between samples, with no c to restore it. In
 * these tests the powers of critical points multiply to at most 4, and in a hybrid to 8. */
static long power_of(const struct view *view)
{
    if (is_builtin(view) || !view->formula)
        return view->julia_re ? 2 : 1;
    if (!view->julia_re && strstr(view->formula, "+ c") && !strstr(view->formula, "c^"))
        return 1;
    return MAX(degree_of(view), strstr(view->formula, "if ") ? 8 : 4);
}

static mpfr_prec_t bits_for(const struct view *view)
{
    MPFR_DECL_INIT(span, 53);
    mpfr_set_str(span, view->span ?: view->span_y, 10, MPFR_RNDN);
    return MAX(0, -mpfr_get_exp(span)) * power_of(view) + 120;
}

static void locate(mpfr_t x, mpfr_t y, const struct view *view, double column, double row)
{
    mpfr_t pixel, right, up, sine, cosine;
    mpfr_inits2(mpfr_get_prec(x), pixel, right, up, sine, cosine, NULL);
    mpfr_set_str(pixel, view->span ?: view->span_y, 10, MPFR_RNDN);
    mpfr_div_ui(pixel, pixel, view->span ? view->width : view->height, MPFR_RNDN);
    mpfr_div_ui(pixel, pixel, view->samples, MPFR_RNDN);
    mpfr_mul_d(right, pixel, column + 0.5 - view->width * view->samples / 2.0, MPFR_RNDN);
    mpfr_mul_d(up, pixel, view->height * view->samples / 2.0 - row - 0.5, MPFR_RNDN);
    if (view->flip)
        mpfr_neg(up, up, MPFR_RNDN);

    mpfr_const_pi(pixel, MPFR_RNDN);
    mpfr_mul_d(pixel, pixel, view->rotate, MPFR_RNDN);
    mpfr_div_ui(pixel, pixel, 180, MPFR_RNDN);
    mpfr_sin_cos(sine, cosine, pixel, MPFR_RNDN);
    mpfr_fmms(x, right, cosine, up, sine, MPFR_RNDN);
    mpfr_fmma(y, right, sine, up, cosine, MPFR_RNDN);

    mpfr_set_str(right, view->re, 10, MPFR_RNDN);
    mpfr_set_str(up, view->im, 10, MPFR_RNDN);
    mpfr_add(x, x, right, MPFR_RNDN);
    mpfr_add(y, y, up, MPFR_RNDN);
    mpfr_clears(pixel, right, up, sine, cosine, NULL);
}

/* Stops at the step that escapes or, if `steps` is not 0, at that one. */
static struct oracle_sample iterate(const struct view *view, double column, double row,
                                    uint32_t steps)
{
    mpfr_t x, y, re, im, xx, yy, norm;
    mpfr_inits2(bits_for(view), x, y, re, im, xx, yy, norm, NULL);
    if (view->julia_re) {
        locate(x, y, view, column, row);
        mpfr_set_str(re, view->julia_re, 10, MPFR_RNDN);
        mpfr_set_str(im, view->julia_im, 10, MPFR_RNDN);
    } else {
        locate(re, im, view, column, row);
        mpfr_set_zero(x, 1);
        mpfr_set_zero(y, 1);
    }
    MPFR_DECL_INIT(radius2, 106);
    mpfr_set_d(radius2, view->escape_radius, MPFR_RNDN);
    mpfr_sqr(radius2, radius2, MPFR_RNDN);
    bool ship = is_formula(view, "burning_ship");
    bool tricorn = is_formula(view, "tricorn");

    struct oracle_program *program = NULL;
    if (view->start) {
        program = oracle_program_create(view->start, mpfr_get_prec(x));
        oracle_program_step(program, x, y, re, im, 0);
        oracle_program_destroy(program);
    }
    program = is_builtin(view) ? NULL : oracle_program_create(view->formula, mpfr_get_prec(x));

    uint32_t count = 0;
    mpfr_sqr(xx, x, MPFR_RNDN);
    mpfr_sqr(yy, y, MPFR_RNDN);
    for (uint32_t step = 1; step <= view->iterations && !count; step++) {
        if (program) {
            oracle_program_step(program, x, y, re, im, step);
        } else {
            mpfr_mul(y, x, y, MPFR_RNDN);
            mpfr_mul_2ui(y, y, 1, MPFR_RNDN);
            if (ship)
                mpfr_abs(y, y, MPFR_RNDN);
            if (tricorn)
                mpfr_neg(y, y, MPFR_RNDN);
            mpfr_add(y, y, im, MPFR_RNDN);
            mpfr_sub(x, xx, yy, MPFR_RNDN);
            mpfr_add(x, x, re, MPFR_RNDN);
        }
        mpfr_sqr(xx, x, MPFR_RNDN);
        mpfr_sqr(yy, y, MPFR_RNDN);
        mpfr_add(norm, xx, yy, MPFR_RNDN);
        if (steps ? step == steps : mpfr_greater_p(norm, radius2))
            count = step;
    }
    struct oracle_sample sample = {count,
                                   .z = {mpfr_get_d(x, MPFR_RNDN), mpfr_get_d(y, MPFR_RNDN)}};
    oracle_program_destroy(program);
    mpfr_clears(x, y, re, im, xx, yy, norm, NULL);
    return sample;
}

uint32_t oracle_count(const struct view *view, double column, double row)
{
    return iterate(view, column, row, 0).count;
}

static double log_size(struct oracle_sample sample)
{
    return log(hypot(sample.z[0], sample.z[1]));
}

struct oracle_sample oracle_sample(const struct view *view, double column, double row)
{
    struct oracle_sample sample = iterate(view, column, row, 0);
    if (sample.count == 0)
        return sample;
    const double shift = 0x1p-20; /* of a sample */
    double here = log_size(sample);
    double right = log_size(iterate(view, column + shift, row, sample.count)) - here;
    double up = log_size(iterate(view, column, row - shift, sample.count)) - here;
    sample.smooth =
        sample.count + log2(log(view->escape_radius) / here) / log2((double)degree_of(view));
    sample.distance = here / hypot(right, up) * shift / view->samples;
    sample.slope = atan2(up, right);
    return sample;
}

/* Whether orbits may wander chaotically for ever, or nearly, over a whole area of the view. */
static bool may_be_chaotic(const struct view *view)
{
    static const char *const words[] = {"burning_ship", "re(", "im(", "norm(", "conj("};
    for (size_t i = 0; view->formula && i < COUNT_OF(words); i++)
        if (strstr(view->formula, words[i]))
            return true;
    return false;
}

bool oracle_stable(const struct view *view, uint32_t column, uint32_t row, uint32_t *count)
{
    static const double shifts[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    *count = oracle_count(view, column, row);
    if (*count == 0 && may_be_chaotic(view))
        return false;
    for (size_t i = 0; i < COUNT_OF(shifts); i++)
        if (oracle_count(view, column + shifts[i][0] / 16, row + shifts[i][1] / 16) != *count)
            return false;
    return true;
}
