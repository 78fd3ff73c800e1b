#include "render/deep/program/choice.h"

#include <complex.h>

#include "render/deep/program/matrix.h"
#include "render/deep/program/method.h"
#include "render/deep/program/newton.h"
#include "render/deep/program/separation.h"
#include "render/deep/program/stepper.h"
#include "render/formula/evaluate.h"
#include "render/formula/iteration.h"
#include "render/precision.h"

enum { PROBE_STEPS = 256, CRITICAL_STEPS = 2048, PROBE_COST = 1 << 18 };
/* As powers of two: the least that counts beside c in f64, and how much wider than a disc a view
 * may be for the disc and its preimages to take a thousandth of the samples. */
enum { LEAST_BESIDE_C = -45, DISCS_ACROSS = 7 };

/* log2 of the view's span, where its samples start so far apart. */
static long first_span_log2(const struct plan *plan, struct ext first)
{
    const struct geometry *g = &plan->geometry;
    return ext_log2(first) + mpfr_get_exp(g->span) - mpfr_get_exp(g->spacing);
}

/* A step by a critical point raises the distances between a Julia set's samples to a power, and no
 * c of their own restores them. At worst the view itself holds that point. */
static bool may_be_squeezed(const struct plan *plan, struct ext first, double power)
{
    double shrinking = (power - 1) * (double)MIN(0, first_span_log2(plan, first));
    return (double)ext_log2(first) + shrinking < FINEST_RIGHT_F64;
}

/* Above the square, the disc about 0 whose power is lost beside c can be large enough to see. */
static bool may_show_lost_disc(const struct plan *plan, struct ext first, double power)
{
    return power > 2 &&
           (double)first_span_log2(plan, first) < LEAST_BESIDE_C / power + DISCS_ACROSS;
}

/* Whether c is weak in the first step, as in z^2 + c/1e6 + i or z^2 + i. */
static bool may_lose_c(const struct plan *plan)
{
    double complex z = USUAL_Z_RE + USUAL_Z_IM * I, c = plan->f64.re + plan->f64.im * I;
    double span = mpfr_get_d(plan->geometry.span, MPFR_RNDN);
    double complex moved = formula_evaluate(plan->formula, z, c + z * span, 1) -
                           formula_evaluate(plan->formula, z, c, 1);
    double effect = (fabs(creal(moved)) + fabs(cimag(moved))) / span;
    return effect < ldexp(1, WEAK_C_LOG2);
}

/* Only the form tells how powers multiply. Until it is made, a hybrid's may be any, and another
 * formula may take one critical point to a second. */
static bool is_in_doubt(const struct plan *plan)
{
    if (!plan->f64.julia)
        return may_lose_c(plan);
    double degree = plan->formula->degree;
    double power = plan->formula->counts->code.step->reads_n ? FORM_MAX_CHAIN_DEGREE
                   : degree > 2                              ? degree * degree
                                                             : degree;
    struct ext spacing = ext_from_mpfr(plan->geometry.spacing);
    return may_be_squeezed(plan, spacing, power) || may_show_lost_disc(plan, spacing, power);
}

/* Follows the view's centre, with a bound on how far its samples are from it. */
static bool is_squeezed(const struct plan *plan, struct ext first, struct stepper *stepper,
                        struct orbit_point *at)
{
    const struct deep_form *form = plan->form;
    double samples = MAX(plan->f64.columns, plan->f64.rows) * plan->geometry.stretch;
    struct ext spread = ext_scale(first, samples / 2);
    precise_copy(&at->z, &(struct precise){{*plan->geometry.re}, {*plan->geometry.im}});
    if (form->has_start)
        stepper_try(stepper, START_STEP, at);
    for (long n = 0, cost = 0; n < PROBE_STEPS && cost < PROBE_COST; n++) {
        unsigned step = form->step_at[n % form->period];
        stepper_try(stepper, step, at);
        cost += evaluator_cost(&stepper->evaluator, step);
        spread = ext_add(ext_mul(matrix_most(stepper->by_z), spread),
                         stepper_bounds(stepper, step, spread, ext_of(0)).remainder);
        if (ext_log2(ext_scale(spread, 2 / samples)) < FINEST_RIGHT_F64)
            return true;
        if (ext_less(ext_of(1), spread) ||
            ext_less(ext_of(plan->view.escape_radius), precise_size(&at->z)))
            break;
    }
    return false;
}

/* That disc's samples all follow the orbit of 0 in f64, which is wrong if it magnifies rounding. */
static bool magnifies_rounding(const struct plan *plan, struct stepper *stepper,
                               struct orbit_point *at)
{
    const struct deep_form *form = plan->form;
    struct ext error = ext_of(0);
    mpfr_set_zero(at->z.re, 1);
    mpfr_set_zero(at->z.im, 1);
    for (long n = 0, cost = 0; n < CRITICAL_STEPS && cost < PROBE_COST; n++) {
        unsigned step = form->step_at[n % form->period];
        stepper_try(stepper, step, at);
        cost += evaluator_cost(&stepper->evaluator, step);
        struct ext size = precise_size(&at->z);
        /* Nothing is lost until a step adds something to the disc. */
        if (form->steps[step].lowest_power == 0 || error.mantissa != 0)
            error = ext_add(ext_mul(matrix_most(stepper->by_z), error), ext_of(1));
        if (ext_less(ext_of(plan->view.escape_radius), size))
            break;
        if (ext_log2(error) - MAX(0, ext_log2(size)) > -FINEST_RIGHT_F64)
            return true;
    }
    return false;
}

/* For a Julia set, and for a formula whose start alone tells its samples apart. */
static enum status follow_orbits(const struct plan *plan, const struct deep_view *view, bool *deep,
                                 struct error *err)
{
    struct ext first = view->separation.first;
    double power = view->separation.power;
    const struct precise c = {{*view->orbit.c_re}, {*view->orbit.c_im}};
    struct stepper stepper = {0};
    struct orbit_point at;
    precise_init(&at.z);
    enum status status = stepper_init(&stepper, plan->form, true, err);
    if (status == STATUS_OK)
        status = stepper_aim(&stepper, &c, 0, err);
    if (status == STATUS_OK)
        *deep = (may_be_squeezed(plan, first, power) && is_squeezed(plan, first, &stepper, &at)) ||
                (may_show_lost_disc(plan, first, power) && magnifies_rounding(plan, &stepper, &at));
    stepper_clear(&stepper);
    precise_clear(&at.z);
    return status;
}

/* Whether f64 would lose what tells the samples apart. It says no if deep zoom would refuse. */
static enum status needs_deep(const struct plan *plan, bool *deep, struct error *err)
{
    struct deep_view view;
    struct frame_f64 placement;
    deep_view_init(&view, plan, &placement);
    if (!view.orbit.julia) { /* a tile's reference may be far from it */
        mpfr_set(view.orbit.c_re, plan->geometry.re, MPFR_RNDN);
        mpfr_set(view.orbit.c_im, plan->geometry.im, MPFR_RNDN);
    }
    enum status status = separation_measure(&view, &view.separation, err);
    if (status == STATUS_OK && view.separation.least_log2 < FINEST_RIGHT_F64 &&
        deep_program_bits(&view) <= DEEP_PROGRAM_MOST_BITS) {
        *deep = true;
        if (view.separation.power > 1)
            status = follow_orbits(plan, &view, deep, err);
    }
    deep_view_clear(&view);
    return status;
}

enum status deep_program_choose(struct plan *plan, bool automatic, struct error *err)
{
    enum precision *precision = &plan->view.precision;
    bool deep = *precision == PRECISION_DEEP;
    if (!deep && !(automatic && is_in_doubt(plan)))
        return STATUS_OK;

    struct error why;
    enum status status = form_create(plan->formula, &plan->form, &why);
    if (status == STATUS_INVALID && !automatic)
        return fail(err, status, "precision",
                    "this formula has no deep zoom, since %s: use f32 or f64", why.detail);
    if (status != STATUS_OK && status != STATUS_INVALID)
        return fail_memory(err);
    if (plan->form && !deep)
        TRY(needs_deep(plan, &deep, err));
    if (deep)
        *precision = plan->form ? PRECISION_DEEP : PRECISION_F64;
    return STATUS_OK;
}
