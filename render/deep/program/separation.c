#include "render/deep/program/separation.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"
#include "render/deep/program/stepper.h"

enum { SPARE_STEPS = 16, MOST_PHASES = 16 };

struct probe {
    const struct deep_view *view;
    struct stepper stepper;
    struct orbit_point at;
};

static void put_at(struct probe *probe, double x, double y)
{
    mpfr_set_d(probe->at.z.re, x, MPFR_RNDN);
    mpfr_set_d(probe->at.z.im, y, MPFR_RNDN);
}

/* How far apart their own c puts neighbours in this step. It is the mean from the reference to the
 * view's corner, since the derivative by c may be 0 at one. */
static struct ext effect_of_c(struct probe *probe, unsigned step)
{
    struct ext reach = probe->view->reach;
    put_at(probe, USUAL_Z_RE, USUAL_Z_IM);
    stepper_try(&probe->stepper, step, &probe->at);
    struct ext change = ext_add(ext_mul(matrix_most(probe->stepper.by_c), reach),
                                stepper_bounds(&probe->stepper, step, ext_of(0), reach).remainder);
    return ext_scale(change, 1 / deep_view_samples(probe->view));
}

/* The product of the powers of the critical points that the orbit hits from here. At some c one
 * leads to another. An orbit that goes on hitting them attracts its neighbours, and counts as 1. */
static unsigned power_from(struct probe *probe, unsigned phase)
{
    const struct deep_view *view = probe->view;
    const struct deep_form *form = view->form;
    unsigned steps = form->period + SPARE_STEPS;
    struct ext flat = ext_min(view->spacing, ext_of(0x1p-64));
    uint64_t power = 1;
    for (unsigned n = 0; n < 2 * steps; n++) {
        unsigned step = form->step_at[(phase + n) % form->period];
        stepper_try(&probe->stepper, step, &probe->at);
        if (ext_less(ext_of(view->orbit.escape_radius), precise_size(&probe->at.z)))
            break;
        if (!ext_less(matrix_most(probe->stepper.by_z), flat))
            continue;
        if (n >= steps)
            return 1;
        power = MIN(power * form->steps[step].degree, FORM_MAX_CHAIN_DEGREE);
    }
    return (unsigned)power;
}

/* From the view's centre, and from 0. */
static unsigned highest_power(struct probe *probe)
{
    const struct deep_view *view = probe->view;
    precise_copy(&probe->at.z, &(struct precise){{*view->orbit.z_re}, {*view->orbit.z_im}});
    if (view->form->has_start)
        stepper_try(&probe->stepper, START_STEP, &probe->at);
    unsigned highest = power_from(probe, 0);
    for (unsigned phase = 0; phase < MIN(view->form->period, MOST_PHASES); phase++) {
        put_at(probe, 0, 0);
        unsigned power = power_from(probe, phase);
        highest = MAX(highest, power);
    }
    return MAX(highest, view->form->chain_degree);
}

static struct separation measure(struct probe *probe)
{
    const struct deep_view *view = probe->view;
    struct ext first = view->spacing, restored = ext_of(0);
    if (!view->orbit.julia) {
        first = effect_of_c(probe, START_STEP);
        for (unsigned step = START_STEP + 1; step < view->form->step_count; step++)
            restored = ext_max(restored, effect_of_c(probe, step));
    }
    bool all_alike = first.mantissa == 0 && restored.mantissa == 0;
    if (all_alike || ext_log2(restored) >= ext_log2(view->spacing) + WEAK_C_LOG2)
        restored = view->spacing;
    struct separation separation = {first, 1, ext_log2(restored), orbit_depth(restored)};
    if (!ext_less(restored, ext_min(first, view->spacing)))
        return separation;

    unsigned power = highest_power(probe);
    long least_log2 = ext_log2(first) * power;
    if (restored.mantissa == 0 || least_log2 > separation.least_log2)
        separation = (struct separation){first, power, least_log2, orbit_depth(first) * power};
    return separation;
}

enum status separation_measure(const struct deep_view *view, struct separation *out,
                               struct error *err)
{
    struct probe probe = {.view = view};
    precise_init(&probe.at.z);
    const struct precise c = {{*view->orbit.c_re}, {*view->orbit.c_im}};
    enum status status = stepper_init(&probe.stepper, view->form, view->orbit.julia, err);
    if (status == STATUS_OK)
        status = stepper_aim(&probe.stepper, &c, orbit_depth(view->spacing), err);
    if (status == STATUS_OK)
        *out = measure(&probe);
    stepper_clear(&probe.stepper);
    precise_clear(&probe.at.z);
    return status;
}
