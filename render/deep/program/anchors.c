#include "render/deep/program/anchors.h"

#include "render/deep/program/critical.h"
#include "render/deep/program/matrix.h"

enum {
    FIRST_DEPTH = 40, /* of a search, until its point proves to be new */
    GUARD_BITS = 32,
    MOST_SEARCHES = 1024, /* they all fail along a whole curve of critical points */
    /* A step this far from an anchor shows its lowest term that does not cancel. */
    TRIAL_DEPTH = 48,
    MOST_BITS_LOST = 20,
};

enum status anchors_init(struct anchors *anchors, const struct deep_form *form,
                         const struct precise *c, long depth, struct error *err)
{
    anchors->form = form;
    anchors->depth = depth;
    precise_init(&anchors->c);
    precise_init(&anchors->trial);
    precise_copy(&anchors->c, c);
    for (unsigned phase = 0; phase < form->period; phase++)
        anchors_add(anchors, &anchors->trial, phase);
    return evaluator_init(&anchors->evaluator, form, true, err);
}

void anchors_clear(struct anchors *anchors)
{
    if (!anchors->form)
        return;
    while (anchors->count)
        precise_clear(&anchors->items[--anchors->count].z);
    precise_clear(&anchors->c);
    precise_clear(&anchors->trial);
    evaluator_clear(&anchors->evaluator);
    anchors->form = NULL;
}

unsigned anchors_add(struct anchors *anchors, const struct precise *z, unsigned phase)
{
    struct anchor *anchor = &anchors->items[anchors->count];
    *anchor = (struct anchor){.phase = phase};
    precise_init(&anchor->z);
    precise_copy(&anchor->z, z);
    return anchors->count++;
}

struct nearest anchors_nearest(const struct anchors *anchors, const struct precise *z,
                               unsigned phase)
{
    struct nearest best = {phase, .apart = {ext_from_mpfr(z->re), ext_from_mpfr(z->im)}};
    best.distance = vector_size(best.apart);
    for (unsigned i = anchors->form->period; i < anchors->count; i++) {
        struct nearest rival = {.anchor = i};
        if (anchors->items[i].phase != phase)
            continue;
        precise_apart(rival.apart, z, &anchors->items[i].z);
        rival.distance = vector_size(rival.apart);
        if (ext_less(rival.distance, best.distance))
            best = rival;
    }
    return best;
}

enum status anchors_search(struct anchors *anchors, const struct precise *z, unsigned phase,
                           struct ext distance, struct error *err)
{
    /* Mild approaches leave room for those that matter. */
    bool very_near = ext_to_double(distance) < VERY_NEAR;
    if (anchors->searches >= (very_near ? MOST_SEARCHES : MOST_FOUND / 2))
        return STATUS_OK;
    struct precise *trial = &anchors->trial;
    unsigned step = anchors->form->step_at[phase];
    long depth = MIN(anchors->depth, MAX(0, -ext_log2(distance))) + FIRST_DEPTH;
    bool found = false;
    precise_copy(trial, z);
    TRY(critical_point_find(&anchors->evaluator, step, &anchors->c, depth, trial, &found, err));
    if (found &&
        ext_log2(anchors_nearest(anchors, trial, phase).distance) > GUARD_BITS / 2 - depth) {
        TRY(critical_point_find(&anchors->evaluator, step, &anchors->c, anchors->depth + GUARD_BITS,
                                trial, &found, err));
        if (found && anchors->found++ == MOST_FOUND)
            return fail(err, STATUS_INVALID, "formula",
                        "this view's orbits pass more than %d of the formula's critical points, "
                        "which is more than deep zoom can follow",
                        MOST_FOUND);
        if (found)
            anchors_add(anchors, trial, phase);
    }
    anchors->searches++;
    return STATUS_OK;
}

/* The most that the step moves by, for a change of z of 2^-TRIAL_DEPTH in three directions. */
static struct ext greatest_change(struct anchors *anchors, const struct anchor *anchor,
                                  unsigned step, const struct precise *next)
{
    static const double directions[][2] = {{1, 0}, {0, 1}, {-0.6, -0.8}};
    struct evaluator *evaluator = &anchors->evaluator;
    struct ext greatest = ext_of(0), apart[2];
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        precise_copy(&anchors->trial, &anchor->z);
        precise_move(&anchors->trial, ext_make(directions[i][0], -TRIAL_DEPTH),
                     ext_make(directions[i][1], -TRIAL_DEPTH), evaluator->bits);
        evaluator_set(evaluator, Z_TERMS, &anchors->trial);
        evaluator_run(evaluator, step, EXTENT_NEXT);
        evaluator_get(evaluator, anchors->form->steps[step].next, &anchors->trial);
        precise_apart(apart, &anchors->trial, next);
        greatest = ext_max(greatest, vector_size(apart));
    }
    return greatest;
}

/* Rounding goes by the sizes of the terms, which the bound adds up whether they cancel or not. */
static bool loses_precision(struct anchors *anchors, const struct anchor *anchor, unsigned step,
                            struct term_bounds *scratch)
{
    struct evaluator *evaluator = &anchors->evaluator;
    evaluator_set_bits(evaluator, 2 * TRIAL_DEPTH * (anchors->form->degree + 1));
    evaluator_set(evaluator, C_TERMS, &anchors->c);
    evaluator_set(evaluator, Z_TERMS, &anchor->z);
    evaluator_run(evaluator, step, EXTENT_NEXT);
    struct ext terms =
        bounds_of_step(evaluator, step, ext_make(1, -TRIAL_DEPTH), ext_of(0), scratch).remainder;
    struct precise next;
    precise_init(&next);
    evaluator_get(evaluator, anchors->form->steps[step].next, &next);
    struct ext change = greatest_change(anchors, anchor, step, &next);
    precise_clear(&next);
    long spare = MOST_BITS_LOST + (long)anchors->form->degree;
    return change.mantissa != 0 && ext_log2(change) + spare < ext_log2(terms);
}

enum status anchors_check(struct anchors *anchors, unsigned index, struct error *err)
{
    struct anchor *anchor = &anchors->items[index];
    unsigned step = anchors->form->step_at[anchor->phase];
    if (anchor->checked || !anchors->form->steps[step].cancels)
        return STATUS_OK;
    struct term_bounds *scratch = calloc(anchors->form->graph.count, sizeof *scratch);
    if (!scratch)
        return fail_memory(err);
    anchor->checked = !loses_precision(anchors, anchor, step, scratch);
    free(scratch);
    if (anchor->checked)
        return STATUS_OK;
    return fail(err, STATUS_INVALID, "formula",
                "this view's orbits pass the critical point at %.6g%+.6gi, where the formula's "
                "terms cancel too far for deep zoom: write it with a factor, as (z - 1)^3 + c in "
                "place of z^3 - 3*z^2 + 3*z - 1 + c",
                mpfr_get_d(anchor->z.re, MPFR_RNDN), mpfr_get_d(anchor->z.im, MPFR_RNDN));
}
