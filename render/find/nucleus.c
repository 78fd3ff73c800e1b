/* Each round doubles the digits that are right, and works with no more than it can gain. While that
 * is little, the derivative in f64 that comes with an orbit will do. Later two more orbits give it.
 */
#include "render/find/nucleus.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"
#include "render/formula/formula.h"

enum {
    MOST_ROUNDS = 64,
    ROUGH_GAIN = 44, /* bits, of a round with the derivative in f64 */
    GUARD_BITS = 32,
    /* It ends with a step below both 2^-this of the set's size, and 2^-that. */
    LAST_STEP_OF_SIZE = 28,
    LAST_STEP = 80,
    LAST_GAIN = 22,
    CAPTURE_PERIODS = 8,
};

#define BULB_STEP 0x1p-6
#define BULB_RATE 0.4

struct refiner {
    struct finder *finder;
    struct nucleus *nucleus;
    struct orbit_point origin;
    struct precise trial, misses[NEWTON_VALUES], step;
    unsigned order;
    bool lost; /* an orbit escaped, or Newton's method had no direction */
    /* Of the periods that divide the one sought, that whose own nucleus is nearest, and how near.
     */
    uint32_t divisor;
    struct ext divisor_distance;
};

void nucleus_init(struct nucleus *nucleus)
{
    *nucleus = (struct nucleus){0};
    precise_init(&nucleus->c);
    precise_init(&nucleus->origin);
}

void nucleus_swap(struct nucleus *a, struct nucleus *b)
{
    struct nucleus held = *a;
    *a = *b;
    *b = held;
}

void nucleus_clear(struct nucleus *nucleus)
{
    precise_clear(&nucleus->c);
    precise_clear(&nucleus->origin);
}

/* As the picture sees it. Only the exponents are read, since this comes at every step. */
static bool has_escaped(const struct finder *finder)
{
    const struct ext *z = finder->trial.z;
    long outside = exponent_of(finder->params->plan->view.escape_radius) + 4;
    return MAX(ext_log2(z[0]), ext_log2(z[1])) >= outside;
}

static void note_divisor(struct refiner *refiner, uint32_t steps, struct ext_matrix by_c)
{
    struct ext miss[2], stretch = matrix_most(by_c);
    trial_apart(&refiner->finder->trial, &refiner->origin.z, miss);
    struct ext distance = stretch.mantissa != 0 ? ext_div(vector_size(miss), stretch) : ext_of(1);
    /* A multiple of the true period is about as near. */
    if (!refiner->divisor || ext_less(distance, ext_scale(refiner->divisor_distance, 0x1p-8))) {
        refiner->divisor = steps;
        refiner->divisor_distance = distance;
    }
}

/* Takes one period at c, and gives how far it ends from the origin. */
static enum status go_round(struct refiner *refiner, const struct precise *c, long depth,
                            struct precise *miss, struct error *err)
{
    struct finder *finder = refiner->finder;
    struct nucleus *nucleus = refiner->nucleus;
    struct trial *trial = &finder->trial;
    TRY(finder_begin(finder, c, depth, &refiner->origin, err));
    TRY(trial_begin(trial, &refiner->origin, err));
    precise_copy(&nucleus->origin, &refiner->origin.z);
    struct ext_matrix against_origin = matrix_scale(trial->derivative, ext_of(-1)),
                      later = MATRIX_ONE;
    refiner->divisor = 0;
    for (uint32_t taken = 0; taken + finder->tail < nucleus->period && !refiner->lost; taken++) {
        uint32_t period = taken + finder->tail;
        if (taken && nucleus->period % period == 0 && period % finder->form->period == 0)
            note_divisor(refiner, period, matrix_add(trial->derivative, against_origin));
        TRY(finder_step(finder, taken, EXTENT_DERIVATIVES, err));
        later = taken > finder->head ? matrix_mul(trial->by_z, later) : later;
        refiner->lost = has_escaped(finder);
    }
    nucleus->cycle = (struct cycle){matrix_add(trial->derivative, against_origin),
                                    refiner->origin.derivative, later};
    trial_get(trial, miss);
    newton_take(miss, &nucleus->origin, 1, 0);
    return STATUS_OK;
}

static void step_roughly(struct refiner *refiner)
{
    struct ext_matrix by_c = refiner->nucleus->cycle.by_c;
    struct ext step[2] = {ext_from_mpfr(refiner->misses[0].re),
                          ext_from_mpfr(refiner->misses[0].im)};
    refiner->lost |= matrix_determinant(by_c).mantissa == 0;
    if (refiner->lost)
        return;
    matrix_apply(step, matrix_inverse(by_c), step);
    ext_to_mpfr(refiner->step.re, step[0]);
    ext_to_mpfr(refiner->step.im, step[1]);
}

/* From a c that is right to 2^-known, finds the step that gains so many more bits. */
static enum status find_step(struct refiner *refiner, long known, long gain, struct error *err)
{
    long depth = known + gain + GUARD_BITS;
    bool holomorphic = refiner->finder->params->plan->formula->holomorphic;
    for (unsigned k = gain > ROUGH_GAIN ? NEWTON_VALUES - holomorphic : 1; k-- > 0;) {
        newton_point(&refiner->trial, &refiner->nucleus->c, k, known);
        TRY(go_round(refiner, &refiner->trial, depth, &refiner->misses[k], err));
    }
    if (gain > ROUGH_GAIN && holomorphic)
        newton_turn(refiner->misses, gain + 4 * GUARD_BITS);
    if (gain <= ROUGH_GAIN)
        step_roughly(refiner);
    else if (!refiner->lost)
        refiner->lost = !newton_step(&refiner->step, refiner->misses, known, gain + 4 * GUARD_BITS);
    return STATUS_OK;
}

/* Whether c is outside the view by more than its next steps could take it back. */
static bool has_left_view(const struct refiner *refiner)
{
    const struct finder *finder = refiner->finder;
    struct ext offset[2],
        step[2] = {ext_from_mpfr(refiner->step.re), ext_from_mpfr(refiner->step.im)};
    precise_apart(offset, &refiner->nucleus->c, &finder->centre);
    return !(finder_extent(finder, offset) <=
             1 + 0x1p-30 + fmin(4 * finder_extent(finder, step), 2));
}

static enum status check_depth(const struct finder *finder, const struct nucleus *nucleus,
                               struct ext size, struct error *err)
{
    double digits = (double)-ext_log2(size) * M_LN2 / M_LN10, most = -VIEW_MIN_SPAN_EXPONENT;
    most = finder->params->most_digits ? fmin(most, (double)finder->params->most_digits) : most;
    if (digits <= most)
        return STATUS_OK;
    return fail(err, STATUS_TOO_LARGE, "span",
                "the miniature set of period %u in this view is about 1e-%.0f across, and a view "
                "may be only as deep as 1e-%.0f: search from a wider view",
                nucleus->period, digits, most);
}

/* Depths are in bits: a distance of 2^-depth. */
static enum status converge(struct refiner *refiner, bool *converged, struct error *err)
{
    struct finder *finder = refiner->finder;
    struct nucleus *nucleus = refiner->nucleus;
    long view = finder->view_depth, known = view, last = view + ROUGH_GAIN;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        long gain = MIN(known - view, last + LAST_GAIN - known);
        gain = gain > 2 * ROUGH_GAIN ? gain : ROUGH_GAIN;
        TRY(find_step(refiner, known, gain, err));
        if (refiner->lost)
            break;
        newton_take(&nucleus->c, &refiner->step, 1, known + gain + 4 * GUARD_BITS);
        if (has_left_view(refiner))
            break;

        refiner->order = refiner->order ?: shape_order(finder, &nucleus->c, &nucleus->origin);
        struct ext size = shape_least_size(&nucleus->cycle, refiner->order);
        long step = MIN(-ext_log2(precise_size(&refiner->step)), known + gain + GUARD_BITS);
        if (step > view + GUARD_BITS)
            TRY(check_depth(finder, nucleus, size, err));
        last = MAX(MAX(view, -ext_log2(size)) + LAST_STEP_OF_SIZE, LAST_STEP);
        nucleus->depth = last + LAST_GAIN;
        nucleus->least_size = size;
        if ((*converged = step >= last))
            break;
        known = MAX(view, MIN(MIN(2 * step - view, step + gain), last));
        double share = (double)(known - view) / (double)(last - view);
        finder->progress =
            fmax(finder->progress, SEARCH_SHARE + (0.95 - SEARCH_SHARE) * share * share);
    }
    return STATUS_OK;
}

/* Where orbits do not start at the critical point, the picture shows its miniature set only if
 * they fall into the same cycle. */
static enum status check_capture(struct refiner *refiner, bool *captured, struct error *err)
{
    struct finder *finder = refiner->finder;
    const struct nucleus *nucleus = refiner->nucleus;
    struct orbit_point *start = &refiner->origin;
    TRY(stepper_aim(&finder->trial.stepper, &nucleus->c, nucleus->depth, err));
    start->derivative = MATRIX_ZERO;
    stepper_take(&finder->trial.stepper, START_STEP, EXTENT_DERIVATIVES, start);
    TRY(trial_begin(&finder->trial, start, err));
    uint64_t steps = MIN((uint64_t)CAPTURE_PERIODS * nucleus->period + 256, INT32_MAX);
    for (uint32_t taken = 0; taken < steps && (*captured = !has_escaped(finder)); taken++)
        TRY(finder_step(finder, taken, EXTENT_DERIVATIVES, err));
    return STATUS_OK;
}

/* How much a matrix changed over a share of the set's size, per size. */
static double rate_of_change(struct ext_matrix from, struct ext_matrix to)
{
    if (matrix_determinant(from).mantissa == 0)
        return 0;
    struct ext_matrix change = matrix_add(to, matrix_scale(from, ext_of(-1)));
    return ext_to_double(ext_div(mean_stretch(change), mean_stretch(from))) / BULB_STEP;
}

/* A period scales the plane by much the same all across a miniature set. Across a bulb, which grows
 * on the set of a lower period, that scale changes by about as much as it is. */
static enum status check_bulb(struct refiner *refiner, struct error *err)
{
    struct nucleus *nucleus = refiner->nucleus;
    const struct cycle cycle = nucleus->cycle;
    struct ext offset[2] = {ext_of(0.6 * BULB_STEP), ext_of(0.8 * BULB_STEP)};
    struct ext_matrix frame;
    if (nucleus->period == refiner->finder->form->period ||
        !shape_rough_frame(&cycle, refiner->order, &frame))
        return STATUS_OK;
    matrix_apply(offset, frame, offset);
    precise_copy(&refiner->trial, &nucleus->c);
    precise_move(&refiner->trial, offset[0], offset[1], nucleus->depth + GUARD_BITS);
    precise_copy(&refiner->step, &nucleus->origin);
    TRY(go_round(refiner, &refiner->trial, nucleus->depth, &refiner->misses[0], err));
    double rate = rate_of_change(cycle.later, nucleus->cycle.later) / (refiner->order - 1) +
                  rate_of_change(cycle.by_c, nucleus->cycle.by_c) / 2;
    nucleus->is_bulb = !refiner->lost && rate > BULB_RATE;
    nucleus->cycle = cycle;
    precise_copy(&nucleus->origin, &refiner->step);
    return STATUS_OK;
}

static enum status refine(struct refiner *refiner, bool *found, struct error *err)
{
    struct nucleus *nucleus = refiner->nucleus;
    *found = false;
    TRY(converge(refiner, found, err));
    if (*found && refiner->divisor &&
        ext_log2(refiner->divisor_distance) < LAST_GAIN + 8 - nucleus->depth) {
        nucleus->period = refiner->divisor;
        return refine(refiner, found, err);
    }
    if (*found && !refiner->finder->start_is_origin)
        TRY(check_capture(refiner, found, err));
    nucleus->is_bulb = false;
    return *found ? check_bulb(refiner, err) : STATUS_OK;
}

enum status nucleus_refine(struct finder *finder, struct nucleus *nucleus, bool *found,
                           struct error *err)
{
    struct refiner refiner = {.finder = finder, .nucleus = nucleus};
    struct precise *points[] = {&refiner.origin.z,  &refiner.trial,     &refiner.step,
                                &refiner.misses[0], &refiner.misses[1], &refiner.misses[2]};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_init(points[i]);
    enum status status = refine(&refiner, found, err);
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_clear(points[i]);
    return status;
}
