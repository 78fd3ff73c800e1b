#include "render/deep/reference.h"

/* From this |d|, not even its square leaves the range of f64. */
#define NARROW_ABOVE 0x1p-400
/* From this |d|, f64 can tell on which side of the escape radius a sample is. */
#define NARROW_ABOVE_GRAZING 0x1p-20
/* With this spacing or more, dc alone keeps d in range. */
#define NARROW_SPACING 0x1p-900

void reference_init(struct reference *reference, const struct site *site)
{
    *reference = (struct reference){.site = *site};
    site = &reference->site;
    if (mpfr_zero_p(site->z_re) && mpfr_zero_p(site->z_im))
        orbit_init_critical(reference->current = &reference->critical, site, NULL);
    else
        orbit_init_centre(reference->current = &reference->centre, site);
}

void reference_clear(struct reference *reference)
{
    orbit_clear(&reference->centre);
    orbit_clear(&reference->critical);
    tables_clear(&reference->tables);
    site_clear(&reference->site);
}

/* An orbit that moves by t in a step takes about 1 / sqrt(t) steps to get away, so one that returns
 * within this cannot escape in time. */
static double cycle_tolerance(double limit)
{
    return MIN(0x1p-34, 1 / (limit * limit));
}

/* Appends the current orbit's stages to the guide. */
static void list_stages(struct reference *reference)
{
    const struct stages *stages = &reference->stages;
    bool critical = reference->current == &reference->critical;
    uint32_t top = reference->stage_count;
    for (uint32_t i = stages->count; i-- > 0; reference->stage_count++) {
        struct deep_stage *stage = &reference->guide.stages[reference->stage_count];
        *stage = stages->list[i];
        stage->restart = critical ? reference->stage_count : top + stages->count;
        stage->limit = reference->site.limit;
    }
    /* A sample that keeps close to the whole of a settled orbit falls into the same cycle. */
    if (reference->current->end == ORBIT_SETTLED)
        reference->guide.stages[top].limit = 0;
}

static void complete_guide(struct reference *reference)
{
    const struct site *site = &reference->site;
    const struct orbit *critical = &reference->critical;
    struct deep_guide *guide = &reference->guide;
    guide->c_re = mpfr_get_d(site->c_re, MPFR_RNDN);
    guide->c_im = mpfr_get_d(site->c_im, MPFR_RNDN);
    guide->exponent = site_exponent(site);
    guide->origin = critical->first;

    double radius2 = site->escape_radius * site->escape_radius;
    bool may_return =
        site->julia && guide->c_re * guide->c_re + guide->c_im * guide->c_im > radius2;
    guide->rule = (struct deep_rule){.radius2 = radius2,
                                     .tolerance = cycle_tolerance(site->limit),
                                     .limit = site->limit,
                                     .run = may_return ? 1 : DEEP_RUN};

    bool grazes = reference->centre.grazes || critical->grazes;
    guide->narrow_above = grazes ? NARROW_ABOVE_GRAZING : NARROW_ABOVE;
    guide->wide =
        grazes || wide_to_double(site->spacing) < (site->julia ? NARROW_ABOVE : NARROW_SPACING);
    /* Neighbours are |d| / samples apart, and rounding must stay 2^-11 of that. */
    guide->direct_above = MAX(0x1p-8, critical->noise * site_samples(site) * 0x1p-41);

    struct deep_minibrot *minibrot = &guide->minibrot;
    if (site->formula == FORMULA_MANDELBROT && !site->julia && critical->end == ORBIT_PERIODIC)
        stages_find_minibrot(&reference->stages, &reference->tables, minibrot);
    if (minibrot->period) {
        minibrot->rule.limit = site->limit / minibrot->period;
        minibrot->rule.tolerance = cycle_tolerance(minibrot->rule.limit);
    }
    reference->complete = true;
}

enum status reference_advance(struct reference *reference, struct error *err)
{
    struct orbit *orbit = reference->current;
    if (orbit->end == ORBIT_UNFINISHED) {
        TRY(orbit_advance(orbit, &reference->tables, err));
        if (orbit->end != ORBIT_UNFINISHED)
            stages_init(&reference->stages, &reference->site, orbit);
        return STATUS_OK;
    }
    if (!reference->stages.complete)
        return stages_advance(&reference->stages, &reference->tables, err);
    list_stages(reference);
    if (orbit == &reference->centre)
        orbit_init_critical(reference->current = &reference->critical, &reference->site, orbit);
    else
        complete_guide(reference);
    return STATUS_OK;
}

double reference_progress(const struct reference *reference)
{
    if (reference->complete)
        return 1;
    double orbits = orbit_progress(reference->current);
    if (reference->centre.site)
        orbits = (orbits + (reference->current == &reference->critical)) / 2;
    return 0.95 * orbits;
}
