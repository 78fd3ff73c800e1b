#include "render/deep/program/choice.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"
#include "render/deep/program/stepper.h"
#include "render/precision.h"

enum { PROBE_STEPS = 256, PROBE_COST = 1 << 18 };

/* A step by a critical point raises the distances between a Julia set's samples to a power, and no
 * c of their own restores them. At worst the view itself holds that point. */
static bool may_be_squeezed(const struct plan *plan)
{
    const struct geometry *g = &plan->geometry;
    double shrinking = (plan->formula->degree - 1) * MIN(0, mpfr_get_exp(g->span) - 1);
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
        *squeezed = is_squeezed(plan, &stepper, &at);
    stepper_clear(&stepper);
    precise_clear(&at.z);
    return status;
}

enum status deep_program_choose(struct plan *plan, bool automatic, struct error *err)
{
    enum precision *precision = &plan->view.precision;
    bool deep = *precision == PRECISION_DEEP;
    if (!deep && !(automatic && *precision == PRECISION_F64 && may_be_squeezed(plan)))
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
    *precision = plan->form && deep ? PRECISION_DEEP : PRECISION_F64;
    return STATUS_OK;
}
