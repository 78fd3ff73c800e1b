#include "render/deep/program/reference.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"

/* A reference ends where an anchor is within this many reaches, as the orbit magnifies them. */
#define PERIOD_REACHES 4
#define LEAST_SAMPLES 128
/* A sample rebases only where Z is within 2.5 |d| of an anchor, by the sum of their parts. */
#define REBASE_WITHIN 4
/* An anchor that is further than this many times the step's linear range is not what limits it. */
#define OTHER_CAUSE 16
#define SAME_RETURN 0x1p-48
/* From this degree, over 1 in 20,000 of the points of the unit disc have a power below 2^-50. */
#define HOLDING_DEGREE 7

static enum status append_row(struct references *references, struct program_row row, unsigned step,
                              enum path path, struct error *err)
{
    row.routine = routine_index(step, path);
    row.numbers = references->numbers->count;
    row.segment = NO_SEGMENT;
    const struct row_terms *terms = &references->view->form->row_terms[row.routine];
    for (uint32_t i = 0; i < terms->count && row.exit == EXIT_NONE; i++) {
        struct table_number number =
            table_number_of(evaluator_value(&references->stepper.evaluator, terms->terms[i]));
        TRY(array_append(references->numbers, &number, sizeof number, err));
    }
    return array_append(references->rows, &row, sizeof row, err);
}

/* Their numbers are the formula's constants, so any z will do. */
static enum status add_direct_rows(struct references *references, struct error *err)
{
    const struct deep_form *form = references->view->form;
    struct evaluator *evaluator = &references->stepper.evaluator;
    evaluator_set(evaluator, Z_TERMS, &references->z);
    for (unsigned phase = 0; phase < form->period; phase++) {
        evaluator_run(evaluator, form->step_at[phase], EXTENT_ALL);
        TRY(append_row(references, (struct program_row){.phase = phase}, form->step_at[phase],
                       PATH_DIRECT, err));
    }
    return STATUS_OK;
}

/* A sample comes as near an anchor as its neighbours are to it, and its difference is then raised
 * to a power. Unless its own c outweighs that, it acts from there on as a change of c does. */
static enum status begin_at_anchor(struct references *references, unsigned index, struct error *err)
{
    const struct deep_view *view = references->view;
    struct anchor *anchor = &references->anchors.items[index];
    long depth = view->separation.depth;
    references->now = (struct program_reference){
        .phase = anchor->phase,
        .reach = view->separation.power > 1 ? ext_make(1, -depth - GMP_NUMB_BITS) : view->reach,
        .from_anchor = true,
    };
    precise_copy(&references->next.z, &anchor->z);
    references->next.derivative = MATRIX_ZERO;
    references->first_rows[index] = references->rows->count;
    return stepper_aim(&references->stepper, &references->c, depth, err);
}

static enum status begin_at_centre(struct references *references, struct error *err)
{
    const struct deep_view *view = references->view;
    const struct precise centre = {{*view->orbit.z_re}, {*view->orbit.z_im}};
    struct orbit_point *next = &references->next;
    if (!view->form->has_start && precise_size(&centre).mantissa == 0)
        return begin_at_anchor(references, 0, err);
    references->now = (struct program_reference){.reach = view->reach};
    precise_copy(&next->z, &centre);
    next->derivative = view->orbit.julia ? MATRIX_ONE : MATRIX_ZERO;
    if (!view->form->has_start)
        return STATUS_OK;
    stepper_take(&references->stepper, START_STEP, EXTENT_ALL, next);
    TRY(append_row(references, (struct program_row){0}, START_STEP, PATH_DIFFERENCE, err));
    references->first_rows[anchors_add(&references->anchors, &next->z, 0)] =
        references->rows->count;
    references->anchors.items[0].wanted = true; /* which the start may equal at this c */
    return STATUS_OK;
}

/* A step by a critical point raises d to a power, and neighbours must still differ after that. */
static double least_direct(const struct deep_view *view)
{
    int needed = ilogb(deep_view_samples(view) * view->margins->direct_error);
    return fmax(view->margins->least_direct, ldexp(1, needed / (int)view->form->chain_degree));
}

/* A high power of much of the disc vanishes beside c. So a sample that is anywhere in it may yet
 * need a reference, and goes without one only further out, before that power can pass e^22. A
 * large c is the sign of a formula whose disc is as large. */
static double held_within2(const struct deep_view *view)
{
    if (view->form->chain_degree < HOLDING_DEGREE)
        return 0;
    double re = mpfr_get_d(view->orbit.c_re, MPFR_RNDN),
           im = mpfr_get_d(view->orbit.c_im, MPFR_RNDN);
    return fmax(1, re * re + im * im) * (1 + 44.0 / view->form->degree);
}

/* No orbit gains more than the square of the limit. A high power magnifies a difference so much
 * that its terms would overflow. */
static void set_thresholds(struct references *references)
{
    const struct deep_view *view = references->view;
    double samples = deep_view_samples(view), limit = (double)view->limit;
    double scale = fmax(1, ext_to_double(precise_size(&references->c)));
    double least = least_direct(view);
    double most = fmax(least, deep_view_direct_above(view, limit * limit));
    references->most_direct_above = scale * fmin(most, 1.0 / view->form->degree);
    references->direct_above = fmin(scale * least, references->most_direct_above);
    references->held_within2 = held_within2(view);
    references->error = view->margins->linear_error / fmax(LEAST_SAMPLES, samples);
}

enum status references_init(struct references *references, const struct deep_view *view,
                            struct array *rows, struct array *numbers, struct array *segments,
                            struct ext least_radius, struct error *err)
{
    references->view = view;
    references->rows = references->joiner.rows = rows;
    references->numbers = numbers;
    references->joiner.segments = segments;
    references->joiner.reach = view->orbit.julia ? ext_of(0) : view->reach;
    references->joiner.least_radius = least_radius;
    precise_init(&references->c);
    precise_init(&references->z);
    precise_init(&references->next.z);
    precise_copy(&references->c, &(struct precise){{*view->orbit.c_re}, {*view->orbit.c_im}});
    set_thresholds(references);

    long depth = view->separation.depth / view->separation.power;
    TRY(anchors_init(&references->anchors, view->form, &references->c, depth, err));
    TRY(stepper_init(&references->stepper, view->form, view->orbit.julia, err));
    TRY(stepper_aim(&references->stepper, &references->c, depth, err));
    TRY(add_direct_rows(references, err));
    return begin_at_centre(references, err);
}

void references_clear(struct references *references)
{
    if (!references->view)
        return;
    anchors_clear(&references->anchors);
    stepper_clear(&references->stepper);
    precise_clear(&references->c);
    precise_clear(&references->z);
    precise_clear(&references->next.z);
    references->view = NULL;
}

/* The gap is (R - |Z|)(R + |Z|), so Z is at least gap / 2R inside the escape radius, and d may take
 * half of that. */
static struct ext room_to_escape(const struct references *references,
                                 const struct deep_point *point)
{
    double radius = references->view->orbit.escape_radius;
    return point->gap > 0 ? ext_make(point->gap / (4 * radius), point->gap_exponent) : ext_of(0);
}

static bool is_far_outside(const struct references *references, const struct precise *z)
{
    return ext_less(ext_of(2 * references->view->orbit.escape_radius), precise_size(z));
}

/* How far from Z the step that was just taken is linear. */
struct linearity {
    struct ext radius; /* to within the error, for d and dc alike */
    struct ext range;  /* where its other terms are as large as its linear ones; 0 if not known */
};

/* Whether the step's higher powers of dc matter beside the difference that samples have by then. */
static bool is_curved_in_c(struct references *references, unsigned step)
{
    struct ext reach = references->joiner.reach;
    if (references->view->form->steps[step].degree_in_c <= 1 || reach.mantissa == 0)
        return false;
    struct ext spread = ext_mul(references->now.reach, matrix_least(references->next.derivative));
    return ext_less(ext_scale(spread, references->error),
                    stepper_bounds(&references->stepper, step, ext_of(0), reach).remainder);
}

/* What the linear part leaves out grows at least as the square, and a fold's share as the first
 * power, so one trial radius tells how much smaller the right one is. */
static struct linearity linearity_of(struct references *references, unsigned step,
                                     struct ext distance)
{
    struct stepper *stepper = &references->stepper;
    struct ext trial = ext_scale(distance, 2 * references->error);
    struct step_bounds bounds = stepper_bounds(stepper, step, trial, trial);
    struct linearity linearity = {.radius = trial};
    if (bounds.remainder.mantissa != 0) {
        struct ext per_stretch = ext_div(ext_mul(trial, trial), bounds.remainder);
        linearity.range = ext_mul(per_stretch, matrix_most(stepper->by_z));
        struct ext range = ext_mul(per_stretch, matrix_least(stepper->by_z));
        linearity.radius = ext_min(trial, ext_scale(range, references->error));
    }
    if (bounds.crossing.mantissa != 0)
        linearity.radius = ext_min(linearity.radius, ext_div(trial, ext_scale(bounds.crossing, 2)));
    if (ext_less(linearity.radius, references->joiner.reach) || is_curved_in_c(references, step))
        linearity.radius = ext_of(0);
    return linearity;
}

/* Whether the step is so far from linear that an unknown critical point must be near. */
static bool suggests_critical_point(const struct references *references, struct ext range,
                                    struct ext distance)
{
    double near = fmin(references->most_direct_above, 0x1p-5) * REBASE_WITHIN;
    return distance.mantissa != 0 && ext_to_double(range) < near &&
           ext_less(ext_scale(range, OTHER_CAUSE * references->view->form->degree), distance);
}

/* A multiplier can also shrink by one pass of another critical point, so the orbit must be seen to
 * return. Samples lose least if they rebase where it is nearest to an anchor. */
static bool has_settled(struct references *references, const struct nearest *nearest)
{
    struct program_reference *now = &references->now;
    bool attracted =
        settling_follow(&now->settling, nearest->distance, matrix_most(references->stepper.by_z));
    struct ext moved[2] = {ext_add(nearest->apart[0], ext_scale(now->earlier.apart[0], -1)),
                           ext_add(nearest->apart[1], ext_scale(now->earlier.apart[1], -1))};
    bool returned = nearest->anchor == now->earlier.anchor &&
                    ext_less(vector_size(moved), ext_scale(nearest->distance, SAME_RETURN)) &&
                    ext_less(nearest->distance, ext_scale(now->nearest.distance, 2));
    bool doubled = (now->steps & (now->steps - 1)) == 0;
    if (doubled)
        now->earlier = now->nearest;
    if (doubled || ext_less(nearest->distance, now->nearest.distance))
        now->nearest = *nearest;
    return attracted && returned;
}

/* The step from the row has been taken. Before an escape, samples take their last step directly. */
static enum row_exit exit_at(struct references *references, const struct nearest *nearest,
                             struct ext spread)
{
    bool settled = has_settled(references, nearest);
    if (references->now.steps == 0)
        return EXIT_NONE;
    if (settled || !ext_less(ext_scale(spread, PERIOD_REACHES), nearest->distance))
        return EXIT_REBASE;
    bool last = references->now.steps == references->view->limit;
    return last || is_far_outside(references, &references->next.z) ? EXIT_DIRECT : EXIT_NONE;
}

static enum status end_reference(struct references *references, struct error *err)
{
    TRY(joiner_finish(&references->joiner, err));
    double wanted = deep_view_direct_above(references->view, references->now.settling.error_gain);
    references->direct_above =
        fmin(fmax(references->direct_above, wanted), references->most_direct_above);
    references->finished++;
    for (unsigned i = 0; i < references->anchors.count; i++)
        if (references->anchors.items[i].wanted && !references->first_rows[i])
            return begin_at_anchor(references, i, err);
    references->complete = true;
    return STATUS_OK;
}

static struct program_row row_at(const struct references *references, const struct nearest *nearest,
                                 enum row_exit exit)
{
    struct program_row row = {
        .point =
            orbit_round(references->z.re, references->z.im, references->view->orbit.escape_radius),
        .apart = {table_number_of(nearest->apart[0]), table_number_of(nearest->apart[1])},
        .anchor = nearest->anchor,
        .exit = exit,
        .phase = references->now.phase,
        .steps = references->now.steps,
    };
    if (exit == EXIT_NONE)
        row.quiet = table_number_of(ext_min(room_to_escape(references, &row.point),
                                            ext_scale(nearest->distance, 1.0 / REBASE_WITHIN)));
    return row;
}

static enum status note_approach(struct references *references, const struct nearest *nearest,
                                 enum row_exit exit, struct error *err)
{
    double distance = ext_to_double(nearest->distance);
    if (exit == EXIT_REBASE || references->held_within2 > 0 ||
        distance < REBASE_WITHIN * references->most_direct_above)
        references->anchors.items[nearest->anchor].wanted = true;
    return distance < VERY_NEAR ? anchors_check(&references->anchors, nearest->anchor, err)
                                : STATUS_OK;
}

enum status references_add_row(struct references *references, long *cost, struct error *err)
{
    const struct deep_view *view = references->view;
    struct program_reference *now = &references->now;
    struct stepper *stepper = &references->stepper;
    unsigned step = view->form->step_at[now->phase];
    struct ext spread = ext_mul(now->reach, matrix_most(references->next.derivative));
    precise_copy(&references->z, &references->next.z);
    stepper_take(stepper, step, EXTENT_ALL, &references->next);
    *cost += evaluator_cost(&stepper->evaluator, step);
    if (view->separation.power > 1 && now->from_anchor && now->steps == 0)
        references->next.derivative = MATRIX_ONE;

    struct nearest nearest = anchors_nearest(&references->anchors, &references->z, now->phase);
    struct linearity linearity = linearity_of(references, step, nearest.distance);
    if (suggests_critical_point(references, linearity.range, nearest.distance)) {
        TRY(anchors_search(&references->anchors, &references->z, now->phase, linearity.range, err));
        nearest = anchors_nearest(&references->anchors, &references->z, now->phase);
    }
    struct program_row row = row_at(references, &nearest, exit_at(references, &nearest, spread));
    TRY(note_approach(references, &nearest, row.exit, err));
    TRY(append_row(references, row, step, PATH_DIFFERENCE, err));
    if (row.exit != EXIT_NONE)
        return end_reference(references, err);

    now->steps++;
    now->phase = (now->phase + 1) % view->form->period;
    uint32_t end = references->rows->count;
    struct linear_run run = {stepper->by_z, stepper->by_c,
                             ext_min(linearity.radius, room_to_escape(references, &row.point)),
                             end - 1, end};
    return view->shortcuts ? joiner_add(&references->joiner, run, nearest.distance, err)
                           : STATUS_OK;
}

/* The first reference is usually the longest. */
double references_progress(const struct references *references)
{
    double gained = (double)MAX(0, ext_log2(matrix_size(references->next.derivative)));
    double needed = (double)MAX(1, -ext_log2(references->now.reach));
    double share =
        fmin(1, fmax(gained / needed, (double)references->now.steps / references->view->limit));
    return 1 - shifted(1 - 0.75 * share, -2 * (long)references->finished);
}
