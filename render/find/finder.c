#include "render/find/finder.h"

#include "render/deep/program/critical.h"
#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"

enum {
    REPORT_COST = 1 << 19, /* in products of limbs */
    GUARD_BITS = 64,
    AUTO_TIMES = 16, /* a render's probe would raise an automatic limit too */
};

static struct ext_matrix view_matrix(const struct plan *plan)
{
    const struct geometry *g = &plan->geometry;
    double columns = plan->f64.columns, rows = plan->f64.rows;
    return matrix_of_entries((struct ext[]){
        ext_scale(ext_from_mpfr(g->re_u), columns), ext_scale(ext_from_mpfr(g->re_v), rows),
        ext_scale(ext_from_mpfr(g->im_u), columns), ext_scale(ext_from_mpfr(g->im_v), rows)});
}

enum status finder_form(const struct plan *plan, struct deep_form **out, struct error *err)
{
    if (plan->f64.julia)
        return fail(err, STATUS_INVALID, "julia_re",
                    "a Julia set has no miniature sets: leave out julia_re and julia_im");
    struct error why;
    enum status status = form_create(plan->formula, out, &why);
    if (status == STATUS_INVALID)
        return fail(err, status, "formula",
                    "finding needs a formula that has deep zoom, and this one has none, since %s",
                    why.detail);
    return status == STATUS_OK ? status : fail_memory(err);
}

/* Newton's method may begin where it has no direction, and then begins again a little way off. */
static enum status seek_critical_point(struct finder *finder, const struct precise *start,
                                       long depth, struct error *err)
{
    static const double nudges[][2] = {{0, 0}, {0.375, 0.125}, {-0.625, 0.25}};
    for (size_t i = 0; i < COUNT_OF(nudges); i++) {
        bool found = false;
        precise_copy(&finder->critical, start);
        precise_move(&finder->critical, ext_of(nudges[i][0]), ext_of(nudges[i][1]), depth);
        TRY(critical_point_find(&finder->evaluator, finder->form->step_at[0], &finder->centre,
                                depth, &finder->critical, &found, err));
        if (found)
            return STATUS_OK;
    }
    return fail(err, STATUS_INVALID, "formula",
                "miniature sets come from a critical point, where the derivative of the first step "
                "is 0, and none was found: give one as start");
}

/* Whether the step that the evaluator has just run leaves z where it was. */
static bool stays(struct finder *finder, unsigned step, const struct precise *z, long depth,
                  struct precise *next)
{
    struct ext apart[2];
    evaluator_get(&finder->evaluator, finder->form->steps[step].next, next);
    precise_apart(apart, next, z);
    return ext_log2(vector_size(apart)) <= -depth;
}

/* A hybrid may begin with steps such as conj(z), which take the start to the next as it is. */
static enum status choose_origin(struct finder *finder, struct orbit_point *start,
                                 struct precise *next, struct error *err)
{
    const struct deep_form *form = finder->form;
    long depth = finder->view_depth + GUARD_BITS;
    struct evaluator *evaluator = &finder->evaluator;
    finder->start_is_origin = true;
    TRY(finder_begin(finder, &finder->centre, depth, start, err));
    evaluator_set_bits(evaluator, mpfr_get_prec(start->z.re) + GUARD_BITS);
    evaluator_set(evaluator, C_TERMS, &finder->centre);
    evaluator_set(evaluator, Z_TERMS, &start->z);
    for (unsigned phase = 0; phase < form->period; phase++) {
        unsigned step = form->step_at[phase];
        evaluator_run(evaluator, step, EXTENT_DERIVATIVES);
        if (ext_log2(matrix_most(evaluator_matrix(evaluator, form->steps[step].by_z))) < -depth)
            return STATUS_OK;
        if (form->steps[step].degree > 1 || !stays(finder, step, &start->z, depth, next))
            break;
    }
    finder->start_is_origin = false;
    return seek_critical_point(finder, &start->z, depth, err);
}

/* Tried a little way from the view's centre, since that may be a special value of c. */
static enum status count_head_and_tail(struct finder *finder, struct orbit_point *origin,
                                       struct precise *next, struct error *err)
{
    const struct deep_form *form = finder->form;
    struct evaluator *evaluator = &finder->evaluator;
    precise_copy(next, &finder->centre);
    precise_move(next, ext_of(0.0123), ext_of(0.0345), GUARD_BITS);
    TRY(finder_begin(finder, next, 2 * GUARD_BITS, origin, err));
    evaluator_set_bits(evaluator, 4 * GUARD_BITS);
    evaluator_set(evaluator, C_TERMS, next);
    evaluator_set(evaluator, Z_TERMS, &origin->z);
    bool moves[1 + FORM_MAX_STEPS] = {0};
    for (unsigned phase = 0; phase < form->period; phase++) {
        unsigned step = form->step_at[phase];
        evaluator_run(evaluator, step, EXTENT_NEXT);
        moves[step] = !stays(finder, step, &origin->z, GUARD_BITS, next);
    }
    while (finder->head + 1 < form->period && !moves[form->step_at[finder->head]])
        finder->head++;
    while (finder->head + finder->tail + 1 < form->period &&
           !moves[form->step_at[form->period - 1 - finder->tail]])
        finder->tail++;
    if (finder_most_order(finder) <= FORM_MAX_DEGREE)
        return STATUS_OK;
    return fail(err, STATUS_INVALID, "formula",
                "%u of its steps in a row add no c, so with the next they make a power above %d, "
                "which is the highest that finding can measure",
                finder->head + finder->tail, FORM_MAX_DEGREE);
}

double finder_most_order(const struct finder *finder)
{
    const struct deep_form *form = finder->form;
    double order = 1;
    for (unsigned n = form->period - finder->tail; n <= form->period + finder->head; n++)
        order *= form->steps[form->step_at[n % form->period]].degree;
    return fmax(order, form->degree);
}

enum status finder_init(struct finder *finder, const struct find_params *params, struct error *err)
{
    const struct geometry *g = &params->plan->geometry;
    finder->params = params;
    precise_init(&finder->centre);
    precise_init(&finder->critical);
    precise_copy(&finder->centre, &(struct precise){{*g->re}, {*g->im}});
    uint64_t times = params->plan->asked.iterations ? 1 : AUTO_TIMES;
    finder->most_period = (uint32_t)MIN(params->plan->view.iterations * times, INT32_MAX);
    finder->view = view_matrix(params->plan);
    finder->view_depth = MAX(0, -ext_log2(matrix_least(finder->view)));
    TRY(finder_form(params->plan, &finder->form, err));
    TRY(trial_init(&finder->trial, params->plan, finder->form, err));
    TRY(evaluator_init(&finder->evaluator, finder->form, true, err));

    struct orbit_point start;
    struct precise scratch;
    precise_init(&start.z);
    precise_init(&scratch);
    enum status status = choose_origin(finder, &start, &scratch, err);
    if (status == STATUS_OK && finder->form->period > 1)
        status = count_head_and_tail(finder, &start, &scratch, err);
    precise_clear(&start.z);
    precise_clear(&scratch);
    return status;
}

void finder_clear(struct finder *finder)
{
    evaluator_clear(&finder->evaluator);
    trial_clear(&finder->trial);
    form_release(finder->form);
    precise_clear(&finder->centre);
    precise_clear(&finder->critical);
}

/* The critical point moves with c, and two more at small distances tell how. */
static enum status follow_critical_point(struct finder *finder, const struct precise *c, long depth,
                                         struct precise scratch[2], struct orbit_point *origin,
                                         struct error *err)
{
    struct ext moved[NEWTON_VALUES][2];
    for (unsigned k = 0; k < NEWTON_VALUES; k++) {
        bool found = false;
        struct precise *z = k ? &scratch[1] : &origin->z;
        newton_point(&scratch[0], c, k, depth);
        precise_copy(z, k ? &origin->z : &finder->critical);
        TRY(critical_point_find(&finder->evaluator, finder->form->step_at[0], &scratch[0],
                                depth + GUARD_BITS, z, &found, err));
        if (!found)
            precise_copy(z, &finder->critical);
        precise_apart(moved[k], z, &origin->z);
    }
    struct ext_matrix by_step =
        matrix_of_entries((struct ext[]){moved[1][0], moved[2][0], moved[1][1], moved[2][1]});
    origin->derivative = matrix_scale(by_step, ext_make(1, depth));
    return STATUS_OK;
}

enum status finder_begin(struct finder *finder, const struct precise *c, long depth,
                         struct orbit_point *origin, struct error *err)
{
    TRY(stepper_aim(&finder->trial.stepper, c, depth, err));
    mpfr_set_zero(origin->z.re, 1);
    mpfr_set_zero(origin->z.im, 1);
    origin->derivative = MATRIX_ZERO;
    if (finder->start_is_origin) {
        stepper_take(&finder->trial.stepper, START_STEP, EXTENT_DERIVATIVES, origin);
        return STATUS_OK;
    }
    struct precise scratch[2];
    precise_init(&scratch[0]);
    precise_init(&scratch[1]);
    enum status status = follow_critical_point(finder, c, depth, scratch, origin, err);
    precise_clear(&scratch[0]);
    precise_clear(&scratch[1]);
    return status;
}

enum status finder_step(struct finder *finder, uint32_t taken, enum extent extent,
                        struct error *err)
{
    finder->cost += trial_step(&finder->trial, taken, extent);
    finder->steps++;
    if (finder->cost < REPORT_COST)
        return STATUS_OK;
    finder->cost = 0;
    return finder->params->report(finder->params->context, finder->progress, err);
}

struct ext finder_bound(const struct finder *finder)
{
    struct ext c = precise_size(&finder->centre),
               added = ext_mul(c, trial_stretch_of_c(&finder->trial));
    return ext_scale(ext_max(ext_of(0.5), ext_max(c, added)), 4);
}

double finder_extent(const struct finder *finder, const struct ext offset[2])
{
    struct ext place[2];
    matrix_apply(place, matrix_inverse(finder->view), offset);
    return ext_to_double(ext_max(ext_abs(place[0]), ext_abs(place[1])));
}
