#include "render/plan.h"

#include <stdlib.h>
#include <string.h>

#include "render/deep/deep.h"
#include "render/deep/program/choice.h"
#include "render/deep/program/method.h"
#include "render/formula/deep/form.h"
#include "render/formula/program.h"
#include "render/image/palette.h"
#include "render/image/shading.h"
#include "render/method.h"
#include "render/precision.h"
#include "render/records.h"
#include "render/util.h"

static void apply_defaults(struct view *view)
{
    bool tile = view->tile_x != NULL;
    view->re = view->re ?: tile ? "0" : "-0.5";
    view->im = view->im ?: "0";
    if (!view->span && !view->span_y)
        view->span = tile ? "4" : "3.5";
    if (view->crop.width == 0)
        view->crop = (struct rect){0, 0, view->width, view->height};
    view->formula = view->formula ?: "mandelbrot";
    view->transform = view->transform ?: PLAIN_TRANSFORM;
    view->interior = view->interior ?: "000000";
    view->channels = view->channels ?: "count,smooth";
    view->palette = view->palette ?: palette_name(0);
}

static void adopt_tile_square(struct view *view, const struct geometry *geometry)
{
    view->re = geometry->tile_re;
    view->im = geometry->tile_im;
    *(view->span ? &view->span : &view->span_y) = geometry->tile_span;
    view->tile_x = view->tile_y = NULL;
    view->tile_z = 0;
}

/* Detail needs more steps at each halving of the span. The growth is quadratic at first, as it is
 * on a dive past minibrots, then linear, so that the deepest reference orbits stay affordable. */
static uint32_t auto_iterations(const struct geometry *geometry)
{
    uint32_t depth = (uint32_t)MAX(0, 3 - mpfr_get_exp(geometry->span));
    uint32_t early = MIN(depth, 256);
    return 512 + 128 * depth + early * early / 2;
}

/* Repoints the views' strings at a copy that the plan owns. */
static enum status keep_text(struct plan *plan, struct error *err)
{
    const char **texts[] = {VIEW_SAMPLE_TEXTS(&plan->view),
                            VIEW_OTHER_TEXTS(&plan->view),
                            VIEW_SAMPLE_TEXTS(&plan->asked),
                            VIEW_OTHER_TEXTS(&plan->asked),
                            &plan->asked.tile_x,
                            &plan->asked.tile_y};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    char *next = plan->text = malloc(size);
    if (!next)
        return fail_memory(err);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *texts[i];
        if (text) {
            *texts[i] = next;
            next = stpcpy(next, text) + 1;
        }
    }
    return STATUS_OK;
}

/* What each name of a precision stands for: a method for quadratic formulas, one for others if
 * there is one, and a number type. */
static const struct {
    const struct method *quadratic, *general;
    unsigned real_bits;
} ways[PRECISION_COUNT] = {
    [PRECISION_F32] = {&direct_method, &program_method, 32},
    [PRECISION_F64] = {&direct_method, &program_method, 64},
    [PRECISION_DEEP] = {&deep_method, &deep_program_method, 64},
    [PRECISION_DEEP32] = {&deep_method, NULL, 32},
};

static enum status choose_method(struct plan *plan, struct error *err)
{
    struct view *view = &plan->view;
    bool automatic = view->precision == PRECISION_AUTO;
    if (automatic) {
        TRY(precision_needed(plan, &view->precision, err));
        view->precision = precision_preferred(plan, view->precision);
    }
    if (!plan->formula->quadratic)
        TRY(deep_program_choose(plan, automatic, err));
    plan->precision_exhausted = !precision_resolves(plan, view->precision);
    plan->method =
        plan->formula->quadratic ? ways[view->precision].quadratic : ways[view->precision].general;
    if (!plan->method)
        return fail(err, STATUS_INVALID, "precision",
                    "precision=%s needs a built-in formula; programs run in f32, f64 or deep",
                    precision_names[view->precision]);
    if (view->iterations > precision_most_iterations(view->precision))
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "%s counts to at most %d iterations: lower them, or give precision=deep",
                    precision_names[view->precision], MOST_SHORT_COUNT);
    plan->channels |= view->iterations > MOST_SHORT_COUNT ? CHANNELS_LAPS : 0;
    plan->real_bits = ways[view->precision].real_bits;
    return STATUS_OK;
}

#define SET_IN_FRAMES(plan, member, value) \
    (plan)->f32.member = (float)((plan)->f64.member = (value))

static void choose_sampler(struct plan *plan)
{
    const struct view *view = &plan->view;
    struct exponential_map map = view->map;
    plan->f32.sampler = plan->f64.sampler = map.radius != 0 ? SAMPLER_EXPONENTIAL
                                            : view->jitter  ? SAMPLER_JITTER
                                                            : SAMPLER_GRID;
    if (map.radius == 0)
        return;
    double step = 1 / (map.rows_per_halving * view->samples);
    SET_IN_FRAMES(plan, radius, map.radius * plan->f64.pixel);
    SET_IN_FRAMES(plan, first_halvings, (map.outward ? plan->f64.rows - 0.5 : 0.5) * step);
    SET_IN_FRAMES(plan, halvings_per_row, map.outward ? -step : step);
    SET_IN_FRAMES(plan, turns_per_column, 1.0 / plan->f64.columns);
}

static enum status decide(struct plan *plan, struct error *err)
{
    struct view *view = &plan->view;
    plan->asked = *view;
    plan->provisional = view->iterations == 0 || view->palette_scale == PALETTE_HISTOGRAM;
    plan->adaptive = view->samples == 0;
    view->samples = view->samples ?: VIEW_AUTO_SAMPLES;
    TRY(geometry_init(&plan->geometry, view, err));
    if (plan->geometry.tile)
        adopt_tile_square(view, &plan->geometry);
    if (view->iterations == 0)
        view->iterations = auto_iterations(&plan->geometry);

    TRY(formula_create(view, &plan->formula, err));
    if (plan->formula->shared)
        view->formula = plan->formula->name;

    bool needs_last_z = false;
    plan->channels = formula_smooth_channels(plan->formula, view->escape_radius);
    TRY(shading_init(plan, &needs_last_z, err));
    TRY(records_parse(view->channels, &plan->records, err));
    frames_init(plan, view->shortcuts && !needs_last_z);
    choose_sampler(plan);
    TRY(choose_method(plan, err));
    TRY(keep_text(plan, err));
    return plan->method->create ? plan->method->create(plan, &plan->method_data, err) : STATUS_OK;
}

enum status plan_create(const struct view *view, struct plan **out, struct error *err)
{
    TRY(view_check(view, err));
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return fail_memory(err);
    atomic_init(&plan->references, 1);
    plan->view = *view;
    apply_defaults(&plan->view);
    enum status status = decide(plan, err);
    if (status == STATUS_OK)
        *out = plan;
    else
        plan_release(plan);
    return status;
}

/* A deep tile's reference orbit depends on its place among its neighbours. */
XXH128_hash_t plan_samples_key(const struct plan *plan)
{
    const struct view *view = &plan->view;
    const struct geometry *geometry = &plan->geometry;
    const char *const *texts[] = {VIEW_SAMPLE_TEXTS(view)};
    struct rect crop = view->crop;
    const double numbers[] = {view->rotate,
                              view->flip,
                              view->precision,
                              view->math,
                              crop.x,
                              crop.y,
                              crop.width,
                              crop.height,
                              geometry->tile,
                              geometry->tile_z,
                              (uint32_t)mpz_get_ui(geometry->tile_x),
                              (uint32_t)mpz_get_ui(geometry->tile_y)};
    XXH128_hash_t parts[COUNT_OF(texts) + 2] = {XXH3_128bits(numbers, sizeof numbers),
                                                XXH3_128bits(&plan->f64, sizeof plan->f64)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        parts[2 + i] = XXH3_128bits(*texts[i], *texts[i] ? strlen(*texts[i]) : 0);
    return XXH3_128bits(parts, sizeof parts);
}

struct plan *plan_retain(struct plan *plan)
{
    atomic_fetch_add(&plan->references, 1);
    return plan;
}

void plan_release(struct plan *plan)
{
    if (!plan || atomic_fetch_sub(&plan->references, 1) > 1)
        return;
    if (plan->method_data)
        plan->method->destroy(plan->method_data);
    if (plan->shader_data)
        plan->shader->destroy(plan->shader_data);
    form_release(plan->form);
    formula_release(plan->formula);
    geometry_clear(&plan->geometry);
    free(plan->text);
    free(plan);
}
