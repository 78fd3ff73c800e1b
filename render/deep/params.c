#include "render/deep/params.h"

#include <float.h>

static void add_levels(struct deep_params *params, const struct reference *reference,
                       const struct bla *bla)
{
    uint32_t top = params->level_count;
    for (uint32_t i = bla->level_count; i-- > 0; params->level_count++) {
        struct deep_level *level = &params->levels[params->level_count];
        *level = bla->levels[i];
        level->rebase = reference->critical ? params->level_count : top + bla->level_count;
    }
    /* A sample that keeps close to the whole of a settled orbit falls into the same cycle. */
    params->levels[top].settles = reference->end == REFERENCE_SETTLED && !params->levels[top].plain;
}

static void add_minibrot(struct deep_minibrot *minibrot, const struct bla *bla, uint64_t limit)
{
    bla_find_minibrot(bla, minibrot);
    if (!minibrot->period)
        return;
    minibrot->loop.limit = limit / minibrot->period;
    minibrot->loop.tolerance = cycle_tolerance((double)minibrot->loop.limit);
}

void params_add_reference(struct deep_params *params, const struct reference *reference,
                          const struct bla *bla)
{
    const struct deep_view *view = reference->view;
    const struct orbit_key *key = &view->orbit;
    add_levels(params, reference, bla);
    const struct margins *margins = view->margins;
    double below = reference->grazes ? margins->extended_below_grazing : margins->extended_below;
    double spacing = key->julia ? margins->extended_below : margins->extended_spacing;
    params->extended_below = MAX(params->extended_below, below);
    params->starts_extended |= reference->grazes || ext_to_double(view->spacing) < spacing;
    if (!reference->critical)
        return;

    params->c_re = mpfr_get_d(key->c_re, MPFR_RNDN);
    params->c_im = mpfr_get_d(key->c_im, MPFR_RNDN);
    params->exponent = deep_view_exponent(view);
    params->origin = reference->first;
    params->julia = key->julia;
    params->near_axis = bla->near_axis;
    params->shortcuts = view->shortcuts;
    params->direct_above =
        deep_view_direct_above(view, reference->settling.error_gain * reference->widening);

    double radius2 = key->escape_radius * key->escape_radius;
    bool may_return =
        key->julia && params->c_re * params->c_re + params->c_im * params->c_im > radius2;
    params->loop = (struct deep_loop){
        .radius2 = radius2,
        .tolerance = cycle_tolerance((double)view->limit),
        .unit = key->julia || params->exponent < DBL_MIN_EXP ? 0 : shifted(1, params->exponent),
        .limit = view->limit,
        .run = may_return ? 1 : DEEP_RUN};
    if (key->folds == FOLD_NONE && !key->julia && reference->end == REFERENCE_PERIODIC)
        add_minibrot(&params->minibrot, bla, view->limit);
}
