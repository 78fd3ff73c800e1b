#include "render/deep/program/choice.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"
#include "render/deep/program/stepper.h"
#include "render/formula/iteration.h"
#include "render/precision.h"

enum { PROBE_STEPS = 256, CRITICAL_STEPS = 2048, PROBE_COST = 1 << 18 };
/* As powers of two: the least that counts beside c in f64, and how many of a disc span a view in
 * which it and its preimages take a thousandth of the samples. */
enum { LEAST_BESIDE_C = -45, DISCS_ACROSS = 7 };

/* Only the form knows how a hybrid's powers multiply, so until it is made they may be any. */
static double degree_of(const struct plan *plan)
{
    if (!plan->formula->counts->code.step->reads_n)
        return plan->formula->degree;
    return plan->form ? plan->form->chain_degree : FORM_MAX_CHAIN_DEGREE;
}

/* A step by a critical point raises the distances between a Julia set's samples to a power, and no
 * c of their own restores them. At worst the view itself holds that point. */
static bool may_be_squeezed(const struct plan *plan)
{
    const struct geometry *g = &plan->geometry;
    double shrinking = (degree_of(plan) - 1) * MIN(0, mpfr_get_exp(g->span) - 1);
    return plan->f64.julia && mpfr_get_exp(g->spacing) - 1 + shrinking < FINEST_RIGHT_F64;
}

/* Follows the view's centre, with a bound on how far its samples are from it. */
static bool is_squeezed(const struct plan *plan, struct stepper *stepper, struct orbit_point *at)
{
    const struct deep_form *form = plan->form;
    double samples = MAX(plan->f64.columns, plan->f64.rows) * plan->geometry.stretch;
    struct ext spread = ext_scale(ext_from_mpfr(plan->geometry.spacing), samples / 2);
    for (long n = 0, cost = 0; n < PROBE_STEPS && cost < PROBE_COST; n++) {
        unsigned step = form->step_at[n % form->period];
        at->derivative = MATRIX_ONE;
        stepper_take(stepper, step, EXTENT_DERIVATIVES, at);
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

/* Above the square, the disc about 0 whose power is lost beside c can be large enough to see. */
static bool may_show_lost_disc(const struct plan *plan)
{
    double degree = degree_of(plan);
    return plan->f64.julia && degree > 2 &&
           (double)mpfr_get_exp(plan->geometry.span) - 1 < LEAST_BESIDE_C / degree + DISCS_ACROSS;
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
        at->derivative = MATRIX_ONE;
        stepper_take(stepper, step, EXTENT_DERIVATIVES, at);
        cost += evaluator_cost(&stepper->evaluator, step);
        error = ext_add(ext_mul(matrix_most(stepper->by_z), error), ext_of(1));
        struct ext size = precise_size(&at->z);
        if (ext_less(ext_of(plan->view.escape_radius), size))
            break;
        if (ext_log2(error) - MAX(0, ext_log2(size)) > -FINEST_RIGHT_F64)
            return true;
    }
    return false;
}

static enum status probe_julia_set(const struct plan *plan, bool *squeezed, struct error *err)
{
    const struct geometry *g = &plan->geometry;
    struct stepper stepper = {0};
    struct orbit_point at;
    precise_init(&at.z);
    precise_copy(&at.z, &(struct precise){{*g->re}, {*g->im}});
    enum status status = stepper_init(&stepper, plan->form, true, err);
    if (status == STATUS_OK)
        status = stepper_aim(&stepper, &(struct precise){{*g->julia_re}, {*g->julia_im}}, 0, err);
    if (status == STATUS_OK)
        *squeezed = (may_be_squeezed(plan) && is_squeezed(plan, &stepper, &at)) ||
                    (may_show_lost_disc(plan) && magnifies_rounding(plan, &stepper, &at));
    stepper_clear(&stepper);
    precise_clear(&at.z);
    return status;
}

enum status deep_program_choose(struct plan *plan, bool automatic, struct error *err)
{
    enum precision *precision = &plan->view.precision;
    bool deep = *precision == PRECISION_DEEP;
    bool in_doubt = may_be_squeezed(plan) || may_show_lost_disc(plan);
    if (!deep && !(automatic && in_doubt))
        return STATUS_OK;

    struct error why;
    enum status status = form_create(plan->formula, &plan->form, &why);
    if (status == STATUS_INVALID && !automatic)
        return fail(err, status, "precision",
                    "this formula has no deep zoom, since %s: use f32 or f64", why.detail);
    if (status != STATUS_OK && status != STATUS_INVALID)
        return fail_memory(err);
    if (plan->form && !deep)
        TRY(probe_julia_set(plan, &deep, err));
    if (deep)
        *precision = plan->form ? PRECISION_DEEP : PRECISION_F64;
    return STATUS_OK;
}
