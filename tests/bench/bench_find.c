/* The finder on one core, beside the reference orbit of the miniature set that it finds. */
#include "render/deep/orbit.h"
#include "render/find/find.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/descent.h"

enum { TARGET = 30, BITS = 2048 };

struct hunt {
    struct view view;
    struct miniature found;
    struct orbit_key key;
};

/* A spiral in Seahorse Valley whose orbit lands on a barely repelling fixed point, so that periods
 * there are long for their depth. Newton's method makes step 30 equal step 29. */
static void find_spiral(char **re, char **im)
{
    mpfr_t c[2], z[2], last[2], square;
    mpfr_inits2(BITS, c[0], c[1], z[0], z[1], last[0], last[1], square, NULL);
    mpfr_set_d(c[0], -0.77568377, MPFR_RNDN);
    mpfr_set_d(c[1], 0.13646737, MPFR_RNDN);
    for (int round = 0; round < BITS / 32; round++) {
        _Complex double slope = 0, last_slope = 0;
        mpfr_set_zero(z[0], 1);
        mpfr_set_zero(z[1], 1);
        for (int step = 0; step < 30; step++) {
            last_slope = slope;
            slope =
                2 * slope *
                    __builtin_complex(mpfr_get_d(z[0], MPFR_RNDN), mpfr_get_d(z[1], MPFR_RNDN)) +
                1;
            mpfr_swap(last[0], z[0]);
            mpfr_swap(last[1], z[1]);
            mpfr_fmms(square, last[0], last[0], last[1], last[1], MPFR_RNDN);
            mpfr_add(z[0], square, c[0], MPFR_RNDN);
            mpfr_mul_2ui(square, last[0], 1, MPFR_RNDN);
            mpfr_fma(z[1], square, last[1], c[1], MPFR_RNDN);
        }
        _Complex double inverse = 1 / (last_slope - slope);
        const double matrix[2][2] = {{__real__ inverse, -__imag__ inverse},
                                     {__imag__ inverse, __real__ inverse}};
        for (int i = 0; i < 4; i++) {
            mpfr_sub(square, z[i % 2], last[i % 2], MPFR_RNDN);
            mpfr_mul_d(square, square, matrix[i / 2][i % 2], MPFR_RNDN);
            mpfr_add(c[i / 2], c[i / 2], square, MPFR_RNDN);
        }
    }
    *re = decimal_format(c[0], BITS / 4);
    *im = decimal_format(c[1], BITS / 4);
    mpfr_clears(c[0], c[1], z[0], z[1], last[0], last[1], square, NULL);
}

static enum status go_on(void *context, double progress, struct error *err)
{
    (void)context;
    (void)progress;
    (void)err;
    return STATUS_OK;
}

static void run_find(void *context)
{
    struct hunt *hunt = context;
    struct plan *plan = NULL;
    struct error err;
    miniature_clear(&hunt->found);
    if (plan_create(&hunt->view, &plan, &err) ||
        find_miniature(&(struct find_params){plan, .depth = 1, .report = go_on}, &hunt->found,
                       &err))
        fail_msg("%s", err.detail);
    plan_release(plan);
}

/* One period of the orbit alone, at the precision of a picture of the set. */
static void run_orbit(void *context)
{
    const struct hunt *hunt = context;
    struct orbit *orbit = orbit_acquire(&hunt->key, false);
    struct ext_matrix derivative = MATRIX_ZERO;
    struct deep_point point = {0};
    struct error err;
    for (uint32_t step = 0; step <= hunt->found.period; step++) {
        if (orbit_extend(orbit, matrix_size(derivative), &err))
            fail_msg("%s", err.detail);
        point = points_next(orbit->points.table, step, point);
        derivative = matrix_add(matrix_mul(quadratic_jacobian(0, &point), derivative), MATRIX_ONE);
    }
    cache_release(&orbit->entry);
    cache_drop_idle();
}

static double time_hunt(const char *re, const char *im, const char *span)
{
    struct hunt hunt = {.view = view_defaults};
    hunt.view.re = re;
    hunt.view.im = im;
    hunt.view.span = span;
    run_find(&hunt);
    mpfr_t c_re, c_im, zero;
    mpfr_inits2(BITS, c_re, c_im, zero, NULL);
    mpfr_set_str(c_re, hunt.found.re, 10, MPFR_RNDN);
    mpfr_set_str(c_im, hunt.found.im, 10, MPFR_RNDN);
    mpfr_set_zero(zero, 1);
    hunt.key =
        (struct orbit_key){.escape_radius = hunt.view.escape_radius,
                           .depth = orbit_depth(ext_make(1, -halvings_of(hunt.found.span) - 10))};
    orbit_key_init(&hunt.key, c_re, c_im, zero, zero);

    struct rival rivals[] = {{run_find, &hunt, 0}, {run_orbit, &hunt, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 1);
    double orbits = rivals[0].best_ms / rivals[1].best_ms;
    printf("%-10s %7u %14s %8.1f %9.2f %7.1f\n", span, hunt.found.period, hunt.found.size,
           rivals[0].best_ms, rivals[1].best_ms, orbits);
    orbit_key_clear(&hunt.key);
    mpfr_clears(c_re, c_im, zero, NULL);
    miniature_clear(&hunt.found);
    return orbits;
}

int main(void)
{
    static const char *const spans[] = {"1e-155", "3e-160", "1e-168", "2e-170"};
    char *re = NULL, *im = NULL;
    find_spiral(&re, &im);
    printf("%-10s %7s %14s %8s %9s %7s\n", "from span", "period", "size", "find ms", "orbit ms",
           "orbits");
    double worst = 0;
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        worst = fmax(worst, time_hunt(re, im, spans[i]));
    printf("\nat most %.1f orbits (target %d): %s\n", worst, TARGET,
           worst <= TARGET ? "met" : "MISSED");
    free(re);
    free(im);
}
