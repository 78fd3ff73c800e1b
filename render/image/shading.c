#include "render/image/shading.h"

#include <math.h>

#include "render/formula/program.h"
#include "render/image/palette.h"
#include "render/method.h"

/* A log2 good to 2^-24 from exactly rounded operations: each squaring gives one more bit. */
static double exact_log2(double value)
{
    int exponent = 0;
    double mantissa = 2 * frexp(value, &exponent);
    double result = exponent - 1;
    for (int bit = 1; bit <= 24; bit++) {
        mantissa *= mantissa;
        if (mantissa >= 2) {
            mantissa /= 2;
            result += 1.0 / (1 << bit);
        }
    }
    return result;
}

static uint32_t phase_of(double cycles)
{
    return (uint32_t)llround((cycles - floor(cycles)) * 0x1p32);
}

double shading_period(const struct view *view)
{
    static const double periods[] = {[PALETTE_LINEAR] = 512,
                                     [PALETTE_SQRT] = 16,
                                     [PALETTE_LOG] = 2,
                                     [PALETTE_DISTANCE] = 10,
                                     [PALETTE_HISTOGRAM] = 1};
    return view->palette_period ?: periods[view->palette_scale];
}

/* By default the linear scale has a logarithm added, which spreads out the low counts of a shallow
 * view. The linear part keeps colour moving at depth, where counts differ by a tiny fraction of
 * themselves. */
static void set_scale(struct shading *shading, const struct view *view)
{
    bool blended = view->palette_period == 0 && view->palette_scale == PALETTE_LINEAR;
    double cycles_per_unit = 1 / shading_period(view);
    shading->scale = view->palette_scale;
    shading->phase_offset = phase_of(view->palette_offset + (blended ? 0.4 : 0));
    shading->phase_per_count = phase_of(cycles_per_unit);
    shading->cycles_per_unit = (float)cycles_per_unit;
    shading->cycles_per_doubling = blended ? 0.22F : 0;
}

static void set_lighting(struct shading *shading, const struct view *view)
{
    double strength = view->shading_strength;
    if (view->shading & SHADING_OUTLINE && strength > 0)
        shading->outline = (float)(1 / fmax(strength, 1e-9));
    if (!(view->shading & SHADING_RELIEF))
        return;
    mpfr_t x, y;
    mpfr_inits2(53, x, y, NULL);
    mpfr_set_ui(x, 1, MPFR_RNDN);
    mpfr_set_zero(y, 1);
    geometry_turn(x, y, view->light);
    shading->relief = (float)strength;
    shading->light_x = mpfr_get_flt(x, MPFR_RNDN);
    shading->light_y = mpfr_get_flt(y, MPFR_RNDN);
    mpfr_clears(x, y, NULL);
}

static void shade(const struct plan *plan, enum isa isa, const struct shade_call *call)
{
    (void)plan;
    PICK_VARIANT(shade_kernel, f32, isa)->palette(call);
}

static void shade_code(const struct plan *plan, struct device_code *code)
{
    (void)plan;
    /* It sees only numbers beyond the escape radius, and rounds them to a colour. */
    *code = (struct device_code){.real_bits = 32,
                                 .files = {"kernels/palette.h", "kernels/opencl/palette.cl"},
                                 .survives_flushing = true};
}

const struct shader palette_shader = {.shade = shade, .device_code = shade_code};

enum status shading_init(struct plan *plan, bool *needs_last_z, struct error *err)
{
    const struct view *view = &plan->view;
    struct shading *shading = &plan->shading;
    shading->fine = view->bits == 16;
    TRY(palette_fill(&plan->palette, view->palette, shading->fine, err));
    TRY(palette_set_interior(&plan->palette, view->interior, shading->fine, err));
    shading->own_interior = plan->palette.colours[PALETTE_INTERIOR] == 0xff000000U;
    shading->log_log_radius2 =
        (float)exact_log2(exact_log2(view->escape_radius * view->escape_radius));
    shading->degree_scale = (float)(1 / exact_log2(fmax(plan->formula->degree, 1.5)));
    set_scale(shading, view);
    set_lighting(shading, view);

    plan->channels |= CHANNELS_Z;
    if (plan_is_lit(plan) || (view->palette_scale == PALETTE_DISTANCE && !view->color))
        plan->channels |= CHANNELS_GRADIENT;
    plan->shader = view->color ? &program_shader : &palette_shader;
    if (!view->color)
        return STATUS_OK;
    struct program *colour = NULL;
    TRY(program_compile(view->color, PURPOSE_COLOUR, &colour, err));
    *needs_last_z = colour->needs_last_z;
    if (colour->code.routine.reads_gradient)
        plan->channels |= CHANNELS_GRADIENT;
    plan->shader_data = colour;
    return STATUS_OK;
}
