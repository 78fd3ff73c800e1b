/* Each round doubles the digits that are right, and works with no more than it can gain. While that
 * is little, the derivative in f64 that comes with an orbit will do. Later two more orbits give it.
 */
#include "render/find/nucleus.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"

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

struct refiner {
    struct finder *finder;
    struct nucleus *nucleus;
    struct orbit_point at;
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

void nucleus_clear(struct nucleus *nucleus)
{
    precise_clear(&nucleus->c);
    precise_clear(&nucleus->origin);
}

/* As the picture sees it. Only the exponents are read, since this comes at every step. */
static bool has_escaped(const struct refiner *refiner)
{
    const struct precise *z = &refiner->at.z;
    long outside = ilogb(refiner->finder->params->plan->view.escape_radius) + 4;
    return (!mpfr_zero_p(z->re) && mpfr_get_exp(z->re) > outside) ||
           (!mpfr_zero_p(z->im) && mpfr_get_exp(z->im) > outside);
}

static void note_divisor(struct refiner *refiner, uint32_t steps, struct ext_matrix by_c)
{
    struct ext miss[2], stretch = matrix_most(by_c);
    precise_apart(miss, &refiner->at.z, &refiner->nucleus->origin);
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
    struct orbit_point *at = &refiner->at;
    TRY(finder_begin(finder, c, depth, at, err));
    precise_copy(&nucleus->origin, &at->z);
    struct ext_matrix against_origin = matrix_scale(at->derivative, ext_of(-1)), later = MATRIX_ONE;
    refiner->divisor = 0;
    for (uint32_t taken = 0; taken < nucleus->period && !refiner->lost; taken++) {
        if (taken && nucleus->period % taken == 0 && taken % finder->form->period == 0)
            note_divisor(refiner, taken, matrix_add(at->derivative, against_origin));
        TRY(finder_step(finder, taken, at, err));
        later = taken ? matrix_mul(finder->stepper.by_z, later) : later;
        refiner->lost = has_escaped(refiner);
    }
    nucleus->cycle = (struct cycle){matrix_add(at->derivative, against_origin), later};
    precise_copy(miss, &at->z);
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
    for (unsigned k = gain > ROUGH_GAIN ? NEWTON_VALUES : 1; k-- > 0;) {
        newton_point(&refiner->trial, &refiner->nucleus->c, k, known);
        TRY(go_round(refiner, &refiner->trial, depth, &refiner->misses[k], err));
    }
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
        gain = gain > NEWTON_VALUES * ROUGH_GAIN ? gain : ROUGH_GAIN;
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
    TRY(stepper_aim(&finder->stepper, &nucleus->c, nucleus->depth, err));
    refiner->at.derivative = MATRIX_ZERO;
    stepper_take(&finder->stepper, START_STEP, EXTENT_DERIVATIVES, &refiner->at);
    uint64_t steps = MIN((uint64_t)CAPTURE_PERIODS * nucleus->period + 256, VIEW_MAX_ITERATIONS);
    for (uint32_t taken = 0; taken < steps && (*captured = !has_escaped(refiner)); taken++)
        TRY(finder_step(finder, taken, &refiner->at, err));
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
    return *found && !refiner->finder->start_is_origin ? check_capture(refiner, found, err)
                                                       : STATUS_OK;
}

enum status nucleus_refine(struct finder *finder, struct nucleus *nucleus, bool *found,
                           struct error *err)
{
    struct refiner refiner = {.finder = finder, .nucleus = nucleus};
    struct precise *points[] = {&refiner.at.z,      &refiner.trial,     &refiner.step,
                                &refiner.misses[0], &refiner.misses[1], &refiner.misses[2]};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_init(points[i]);
    enum status status = refine(&refiner, found, err);
    for (size_t i = 0; i < COUNT_OF(points); i++)
        precise_clear(points[i]);
    return status;
}
