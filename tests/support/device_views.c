#include "tests/support/device_views.h"

#include "render/util.h"

#define EVERY_FUNCTION "sin(z)*cos(c) + exp(z/c) + log(z + 1)*sqrt(z) + c^z + abs(c)^re(z) + arg(z)"

static const struct view views[] = {
    {.formula = "mandelbrot", .precision = PRECISION_F32},
    {.formula = "burning_ship", .precision = PRECISION_F64, .julia_re = "-1", .julia_im = "0.1"},
    {.formula = EVERY_FUNCTION, .precision = PRECISION_F32, .iterations = 6},
    {.formula = EVERY_FUNCTION,
     .precision = PRECISION_F64,
     .iterations = 6,
     .color = "hsv(arg(z), sin(smooth), log(n))"},
};

/* The size fills no work-group in either direction. */
bool device_view(size_t index, struct view *view)
{
    if (index >= COUNT_OF(views))
        return false;
    *view = views[index];
    view->width = 5;
    view->height = 3;
    view->samples = 3;
    view->iterations = view->iterations ? view->iterations : 70;
    view->escape_radius = view_defaults.escape_radius;
    view->shortcuts = true;
    return true;
}
