#include "render/precision.h"

#include <math.h>

#include "render/sensitivity.h"
#include "render/util.h"

/* log2 of the finest sample spacing that each precision resolves while coordinates are below 8. */
enum { FINEST_F32 = -16, FINEST_F64 = -45, ORDINARY_REACH = 2 };

/* The accuracy promise ends sooner. A view can be all filigree, where orbits are so chaotic that
 * rounding flips 0.5 to 2% of the stable samples at the spacings above. So f32 is kept to spans too
 * wide for that, and f64 to a coarser spacing. tests/unit/test_accuracy.c holds both to it. */
enum { NARROWEST_RIGHT_F32 = -4 };

/* deep32 holds a sample's distance from the reference in 24 bits, at any depth. These are log2 of
 * the furthest at which it tells samples apart, and at which it keeps the accuracy promise. */
enum { FURTHEST_DEEP32 = 18, FURTHEST_RIGHT_DEEP32 = 13 };

static long log2_of(const mpfr_t value)
{
    return mpfr_get_exp(value) - 1;
}

/* log2 of the least difference that the arithmetic must keep. */
static long detail_of(const struct plan *plan)
{
    const struct geometry *geometry = &plan->geometry;
    long detail = log2_of(geometry->spacing) - MAX(0, geometry->reach_log2 - ORDINARY_REACH);
    /* Squaring shrinks the spacing by |z| when an orbit passes the critical point, and no pixel's
     * own c restores it as it does in the Mandelbrot set. Any view may hold such a passage. */
    bool squares = plan->formula->quadratic && plan->view.julia_re;
    return squares ? detail + MIN(0, log2_of(geometry->span)) : detail;
}

/* log2 of how many spacings a sample may be from its reference. Tiles share one, 8 tiles away. */
static long reference_distance(const struct plan *plan)
{
    double side = MAX(plan->f64.columns, plan->f64.rows) * plan->geometry.stretch;
    return ilogb(plan->geometry.tile ? 8 * side : side / 2);
}

bool precision_resolves(const struct plan *plan, enum precision precision)
{
    if (precision == PRECISION_DEEP32)
        return reference_distance(plan) <= FURTHEST_DEEP32;
    return precision == PRECISION_DEEP ||
           detail_of(plan) >= (precision == PRECISION_F32 ? FINEST_F32 : FINEST_F64);
}

uint64_t precision_most_iterations(enum precision precision)
{
    return precision == PRECISION_DEEP ? VIEW_MAX_ITERATIONS : MOST_SHORT_COUNT;
}

enum precision precision_preferred(const struct plan *plan, enum precision needed)
{
    enum precision wanted = plan->view.default_precision;
    if (wanted == PRECISION_AUTO && plan->view.math == MATH_RELAXED && needed == PRECISION_DEEP)
        wanted = PRECISION_DEEP32;
    if (wanted == PRECISION_DEEP32 && !plan->formula->quadratic)
        return needed;
    if (wanted != PRECISION_DEEP32)
        return MAX(needed, wanted);
    bool suits = needed != PRECISION_F32 && reference_distance(plan) <= FURTHEST_RIGHT_DEEP32 &&
                 plan->view.iterations <= precision_most_iterations(PRECISION_DEEP32);
    return suits ? PRECISION_DEEP32 : needed;
}

enum status precision_needed(const struct plan *plan, enum precision *out, struct error *err)
{
    long detail = detail_of(plan);
    bool sensitive = true;
    if (detail >= FINEST_F32 && log2_of(plan->geometry.span) >= NARROWEST_RIGHT_F32)
        TRY(sensitivity_probe(plan, 32, &sensitive, err));
    if (!sensitive) {
        *out = PRECISION_F32;
        return STATUS_OK;
    }
    if (detail >= FINEST_RIGHT_F64)
        TRY(sensitivity_probe(plan, 64, &sensitive, err));
    *out = sensitive ? PRECISION_DEEP : PRECISION_F64;
    return STATUS_OK;
}

static double nearest(const mpfr_t value)
{
    return mpfr_get_d(value, MPFR_RNDN);
}

/* What is left of value after its rounded part. */
static double remainder_of(const mpfr_t value, double rounded)
{
    MPFR_DECL_INIT(rest, 53);
    mpfr_sub_d(rest, value, rounded, MPFR_RNDN);
    return nearest(rest);
}

/* If |z| > R, then |z'| >= R^2 - |c|, which exceeds R while |c| < R^2 - R. A larger c escapes at
 * the first step and grows from there, unless it is a Julia set's. The margin outweighs rounding.
 */
static double safe_c2(const struct view *view)
{
    double radius = view->escape_radius;
    double safe = (radius * radius - radius) * 0.999;
    return !view->julia_re && safe > radius ? INFINITY : safe * safe;
}

#define FRAME_IN(T, tolerance)                                                                  \
    {                                                                                           \
        .re = (T)nearest(g->re), .re_low = (T)remainder_of(g->re, (T)nearest(g->re)),           \
        .im = (T)nearest(g->im), .im_low = (T)remainder_of(g->im, (T)nearest(g->im)),           \
        .re_u = (T)nearest(g->re_u), .re_v = (T)nearest(g->re_v), .im_u = (T)nearest(g->im_u),  \
        .im_v = (T)nearest(g->im_v), .julia_re = (T)nearest(g->julia_re),                       \
        .julia_im = (T)nearest(g->julia_im), .pixel = (T)(2 * view->samples),                   \
        .radius2 = (T)(view->escape_radius * view->escape_radius), .safe_c2 = (T)safe_c2(view), \
        .cycle_tolerance = (T)(tolerance), .columns = (int32_t)(view->width * view->samples),   \
        .rows = (int32_t)(view->height * view->samples),                                        \
        .degree = (T)(plan->formula->grows_as_power ? plan->formula->degree : 0),               \
        .folds = plan->formula->folds, .julia = view->julia_re != NULL, .shortcuts = shortcuts, \
    }

void frames_init(struct plan *plan, bool shortcuts)
{
    const struct view *view = &plan->view;
    const struct geometry *g = &plan->geometry;
    double tolerance = view->math == MATH_RELAXED ? fmin(nearest(g->spacing) / 64, 0x1p-14) : 0;
    plan->f32 = (struct frame_f32)FRAME_IN(float, tolerance);
    plan->f64 = (struct frame_f64)FRAME_IN(double, tolerance);
    frames_set_limit(plan, view->iterations);
}

void frames_set_limit(struct plan *plan, uint64_t limit)
{
    plan->f32.limit_laps = plan->f64.limit_laps = (uint32_t)LAPS_OF(limit);
    plan->f32.limit = plan->f64.limit = (uint32_t)(limit - (LAPS_OF(limit) << LAP_BITS));
}
