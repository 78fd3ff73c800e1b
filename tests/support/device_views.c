#include "tests/support/device_views.h"

#include "render/util.h"

#define EVERY_FUNCTION "sin(z)*cos(c) + exp(z/c) + log(z + 1)*sqrt(z) + c^z + abs(c)^re(z) + arg(z)"

static const struct view views[] = {
    {.formula = "mandelbrot", .precision = PRECISION_F32, .samples = 2},
    {.formula = "burning_ship", .precision = PRECISION_F64, .julia_re = "-1", .julia_im = "0.1"},
    {.formula = "burning_ship",
     .precision = PRECISION_F64,
     .shading = SHADING_BOTH,
     .bits = 16,
     .jitter = true},
    {.formula = EVERY_FUNCTION, .precision = PRECISION_F32, .iterations = 6},
    {.formula = EVERY_FUNCTION,
     .precision = PRECISION_F64,
     .iterations = 6,
     .color = "hsv(arg(z), sin(smooth), log(n))"},
    /* Deep: past the range of f64, beside a minibrot, and the formulas that need matrices. */
    {.formula = "mandelbrot", .re = "0", .im = "1", .span = "1e-320", .iterations = 1000},
    {.formula = "mandelbrot", .precision = PRECISION_DEEP, .re = "-1.7549", .span = "0.05"},
    {.formula = "burning_ship", .re = "-2", .span = "1e-30"},
    {.formula = "tricorn",
     .julia_re = "-2",
     .julia_im = "0",
     .re = "0",
     .span = "1e-20",
     .iterations = 120},
};

/* The size fills no work-group in either direction. */
bool device_view(size_t index, struct view *view)
{
    if (index >= COUNT_OF(views))
        return false;
    *view = views[index];
    view->width = 3;
    view->height = 3;
    view->samples = MAX(view->samples, 1);
    view->iterations = view->iterations ? view->iterations : 60;
    view->escape_radius = view_defaults.escape_radius;
    view->bits = view->bits ?: view_defaults.bits;
    view->shading_strength = view_defaults.shading_strength;
    view->shortcuts = true;
    return true;
}
