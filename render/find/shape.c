#include "render/find/shape.h"

#include <complex.h>

#include "render/deep/program/matrix.h"

enum {
    TRIAL_DEPTH = 48,  /* this near the origin, the first step is its lowest power alone */
    DIRECTIONS = 7,    /* which few symmetries share */
    FIRST_ANGLES = 24, /* for each of the power's turns */
    REFINEMENTS = 26,
};

/* A match must be better by this to beat one of a smaller angle. */
#define CLEARLY_BETTER 1e-9

/* The first step near the origin, with the finder's tail and head before it. */
struct core {
    struct finder *finder;
    unsigned order;
    const struct precise *origin;
    struct precise value, trial; /* the first is the step's at the origin */
    struct ext_matrix by_c;
};

static void take_step(struct core *core, const struct precise *from, enum extent extent,
                      struct precise *to)
{
    struct finder *finder = core->finder;
    const struct deep_form *form = finder->form;
    for (unsigned n = form->period - finder->tail; n <= form->period + finder->head; n++) {
        unsigned step = form->step_at[n % form->period];
        evaluator_set(&finder->evaluator, Z_TERMS, from);
        evaluator_run(&finder->evaluator, step, extent);
        evaluator_get(&finder->evaluator, form->steps[step].next, to);
        from = to;
    }
}

/* How far the step moves for a change of v 2^-TRIAL_DEPTH. */
static void change_for(struct core *core, double complex v, struct ext change[2])
{
    precise_copy(&core->trial, core->origin);
    precise_move(&core->trial, ext_make(creal(v), -TRIAL_DEPTH), ext_make(cimag(v), -TRIAL_DEPTH),
                 core->finder->evaluator.bits);
    take_step(core, &core->trial, EXTENT_NEXT, &core->trial);
    precise_apart(change, &core->trial, &core->value);
}

static void core_init(struct core *core, struct finder *finder, const struct precise *c,
                      const struct precise *origin)
{
    const struct deep_form *form = finder->form;
    struct evaluator *evaluator = &finder->evaluator;
    *core = (struct core){finder, .origin = origin};
    precise_init(&core->value);
    precise_init(&core->trial);
    evaluator_set_bits(evaluator, TRIAL_DEPTH * ((long)finder_most_order(finder) + 2));
    evaluator_set(evaluator, C_TERMS, c);
    take_step(core, origin, EXTENT_DERIVATIVES, &core->value);
    core->by_c = evaluator_matrix(evaluator, form->steps[form->step_at[finder->head]].by_c);

    struct ext near[2], far[2];
    change_for(core, 0.8 + 0.6 * I, near);
    change_for(core, 1.6 + 1.2 * I, far);
    struct ext growth =
        ext_div(vector_size(far), ext_max(vector_size(near), ext_make(1, EXT_NEGLIGIBLE)));
    core->order = (unsigned)fmax(2, round(log2(growth.mantissa) + (double)growth.exponent));
}

static void core_clear(struct core *core)
{
    precise_clear(&core->value);
    precise_clear(&core->trial);
}

/* g(v). */
static double complex power_at(struct core *core, double complex v)
{
    struct ext change[2], scale = ext_make(1, TRIAL_DEPTH * (long)core->order);
    change_for(core, v, change);
    return ext_to_double(ext_mul(change[0], scale)) + ext_to_double(ext_mul(change[1], scale)) * I;
}

unsigned shape_order(struct finder *finder, const struct precise *c, const struct precise *origin)
{
    struct core core;
    core_init(&core, finder, c, origin);
    core_clear(&core);
    return core.order;
}

struct ext ext_power(struct ext a, double power)
{
    if (a.mantissa == 0)
        return a;
    double exponent = (double)a.exponent * power, whole = floor(exponent);
    return ext_make(pow(a.mantissa, power) * exp2(exponent - whole), (long)whole);
}

struct ext mean_stretch(struct ext_matrix m)
{
    return ext_power(ext_abs(matrix_determinant(m)), 0.5);
}

bool shape_rough_frame(const struct cycle *cycle, unsigned order, struct ext_matrix *frame)
{
    struct ext stretch = mean_stretch(cycle->later);
    if (stretch.mantissa == 0 || matrix_determinant(cycle->by_c).mantissa == 0)
        return false;
    *frame = matrix_scale(matrix_mul(matrix_inverse(cycle->by_c), cycle->later),
                          ext_power(stretch, -(double)order / (order - 1)));
    return !ext_less(stretch, ext_of(0x1p-20));
}

struct ext shape_least_size(const struct cycle *cycle, unsigned order)
{
    struct ext_matrix frame;
    return shape_rough_frame(cycle, order, &frame) ? ext_min(matrix_least(frame), ext_of(1))
                                                   : ext_of(1);
}

struct matching {
    struct core *core;
    double later[4]; /* L, scaled to keep areas */
    double complex directions[DIRECTIONS],
        wanted[2][DIRECTIONS]; /* g(v), and g of its mirror image */
};

/* How unlike the first step a period is, when its plane is turned by this angle. A period that
 * mirrors can only be like that step of the mirror image, as the tricorn is. */
static double mismatch(const struct matching *matching, double angle)
{
    const double *l = matching->later;
    double complex turn = cexp(I * angle);
    double sums[2] = {0};
    for (int i = 0; i < DIRECTIONS; i++) {
        double complex v = matching->directions[i] * turn;
        v = l[0] * creal(v) + l[1] * cimag(v) + (l[2] * creal(v) + l[3] * cimag(v)) * I;
        double complex got = power_at(matching->core, v) / turn;
        for (int mirrored = 0; mirrored < 2; mirrored++)
            sums[mirrored] +=
                cabs(got - matching->wanted[mirrored][i]) / cabs(matching->wanted[0][0]);
    }
    return fmin(sums[0], sums[1]);
}

/* A power of order m turns at most m + 1 times as fast as its plane. */
static double best_angle(const struct matching *matching)
{
    int count = FIRST_ANGLES * (int)MIN(matching->core->order + 1, 16);
    double spacing = 2 * M_PI / count, best = 0, least = mismatch(matching, 0);
    for (int i = 1; i < count; i++) {
        double angle = spacing * (i % 2 ? (i + 1) / 2 : -i / 2), score = mismatch(matching, angle);
        if (score < least - CLEARLY_BETTER) {
            least = score;
            best = angle;
        }
    }
    for (int round = 0; round < REFINEMENTS; round++) {
        double middle = best;
        spacing /= 2;
        for (int side = -1; side <= 1; side += 2) {
            double score = mismatch(matching, middle + side * spacing);
            if (score < least) {
                least = score;
                best = middle + side * spacing;
            }
        }
    }
    return best;
}

struct shape shape_measure(struct finder *finder, const struct precise *c,
                           const struct precise *origin, const struct cycle *cycle)
{
    struct core core;
    core_init(&core, finder, c, origin);
    struct matching matching = {.core = &core};
    double strength = 0;
    for (int i = 0; i < DIRECTIONS; i++) {
        matching.directions[i] = cexp(I * (2 * M_PI * i / DIRECTIONS + 0.3));
        matching.wanted[0][i] = power_at(&core, matching.directions[i]);
        matching.wanted[1][i] = power_at(&core, conj(matching.directions[i]));
        strength = fmax(strength, cabs(matching.wanted[0][i]));
    }
    struct ext_matrix by_c = matrix_add(core.by_c, matrix_scale(cycle->origin_by_c, ext_of(-1)));
    by_c = matrix_determinant(by_c).mantissa != 0 ? by_c : MATRIX_ONE;
    struct shape shape = {MATRIX_ONE, pow(2 / (strength ?: 1), 1.0 / (core.order - 1)) /
                                          ext_to_double(mean_stretch(by_c))};

    struct ext_matrix frame;
    if (shape_rough_frame(cycle, core.order, &frame)) {
        struct ext scale = ext_div(ext_of(1), mean_stretch(cycle->later));
        memcpy(matching.later, matrix_with_exponent(matrix_scale(cycle->later, scale), 0).entries,
               sizeof matching.later);
        double angle = best_angle(&matching);
        struct ext_matrix turn = matrix_of_complex(ext_of(cos(angle)), ext_of(sin(angle)));
        shape.frame = matrix_mul(frame, matrix_mul(turn, by_c));
    }
    core_clear(&core);
    return shape;
}
