#include "render/deep/params.h"

#include <float.h>

/* From this |d|, its square is 2^200 above the least f64, which leaves room for a sample that
 * passes 0 more closely than it follows Z. */
#define EXTENDED_BELOW 0x1p-400
/* From this |d|, samples near the escape radius differ by far more than the rounding of |z|^2. */
#define EXTENDED_BELOW_GRAZING 0x1p-20
/* With this spacing or more, dc alone keeps d in range, as every step adds it. */
#define EXTENDED_SPACING 0x1p-900

static void add_levels(struct deep_params *params, const struct reference *reference,
                       const struct bla *bla)
{
    uint32_t top = params->level_count;
    for (uint32_t i = bla->level_count; i-- > 0; params->level_count++) {
        struct deep_level *level = &params->levels[params->level_count];
        *level = bla->levels[i];
        level->rebase = reference->critical ? params->level_count : top + bla->level_count;
        level->limit = reference->view->limit;
    }
    /* A sample that keeps close to the whole of a settled orbit falls into the same cycle. */
    if (reference->end == REFERENCE_SETTLED)
        params->levels[top].limit = 0;
}

static void add_minibrot(struct deep_minibrot *minibrot, const struct bla *bla, uint32_t limit)
{
    bla_find_minibrot(bla, minibrot);
    if (!minibrot->period)
        return;
    minibrot->loop.limit = limit / minibrot->period;
    minibrot->loop.tolerance = cycle_tolerance(minibrot->loop.limit);
}

void params_add_reference(struct deep_params *params, const struct reference *reference,
                          const struct bla *bla)
{
    const struct deep_view *view = reference->view;
    const struct orbit_key *key = &view->orbit;
    add_levels(params, reference, bla);
    params->extended_below =
        MAX(params->extended_below, reference->grazes ? EXTENDED_BELOW_GRAZING : EXTENDED_BELOW);
    params->starts_extended |=
        reference->grazes ||
        ext_to_double(view->spacing) < (key->julia ? EXTENDED_BELOW : EXTENDED_SPACING);
    if (!reference->critical)
        return;

    params->c_re = mpfr_get_d(key->c_re, MPFR_RNDN);
    params->c_im = mpfr_get_d(key->c_im, MPFR_RNDN);
    params->exponent = deep_view_exponent(view);
    params->origin = reference->first;
    params->julia = key->julia;
    params->shortcuts = view->shortcuts;
    params->direct_above = settling_direct_above(&reference->settling, deep_view_samples(view));

    double radius2 = key->escape_radius * key->escape_radius;
    bool may_return =
        key->julia && params->c_re * params->c_re + params->c_im * params->c_im > radius2;
    params->loop = (struct deep_loop){
        .radius2 = radius2,
        .tolerance = cycle_tolerance(view->limit),
        .unit = key->julia || params->exponent < DBL_MIN_EXP ? 0 : shifted(1, params->exponent),
        .limit = view->limit,
        .run = may_return ? 1 : DEEP_RUN};
    if (key->folds == FOLD_NONE && !key->julia && reference->end == REFERENCE_PERIODIC)
        add_minibrot(&params->minibrot, bla, view->limit);
}
