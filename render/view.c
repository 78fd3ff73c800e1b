#include "render/view.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>

const char *const precision_names[] = {"auto", "f32", "f64", "deep", "deep32", NULL};
const char *const math_names[] = {"strict", "relaxed", NULL};
const char *const shading_names[] = {"none", "outline", "relief", "both", NULL};
const char *const palette_scale_names[] = {"linear", "sqrt", "log", "distance", "histogram", NULL};

const struct view view_defaults = {
    .width = 1024,
    .height = 768,
    .samples = 1,
    .escape_radius = 256,
    .light = 45,
    .shading_strength = 0.5,
    .bits = 8,
    .shortcuts = true,
};

static enum status check_size(uint64_t value, uint64_t most, const char *field, struct error *err)
{
    if (value >= 1 && value <= most)
        return STATUS_OK;
    return fail(err, value ? STATUS_TOO_LARGE : STATUS_INVALID, field,
                "%s must be from 1 to %" PRIu64, field, most);
}

static enum status check_crop(const struct view *view, struct error *err)
{
    struct rect crop = view->crop;
    if (!(crop.x | crop.y | crop.width | crop.height))
        return STATUS_OK;
    if (crop.width == 0 || crop.height == 0 || (uint64_t)crop.x + crop.width > view->width ||
        (uint64_t)crop.y + crop.height > view->height)
        return fail(err, STATUS_INVALID, "crop",
                    "crop must be x,y,w,h with at least one pixel, inside the %ux%u picture",
                    view->width, view->height);
    return STATUS_OK;
}

static enum status check_colours(const struct view *view, struct error *err)
{
    double period = view->palette_period;
    if (view->palette_scale == PALETTE_LINEAR && period != 0 && !(period >= 1 && period <= 1e9))
        return fail(err, STATUS_INVALID, "palette_period",
                    "palette_period must be auto, or from 1 to 1e9 counts");
    if (period != 0 && !(period >= 1e-6 && period <= 1e9))
        return fail(err, STATUS_INVALID, "palette_period",
                    "palette_period must be auto, or from 1e-6 to 1e9");
    if (!isfinite(view->palette_offset))
        return fail(err, STATUS_INVALID, "palette_offset",
                    "palette_offset must be a fraction of the cycle, such as 0.25");
    if (view->palette_scale == PALETTE_HISTOGRAM && view->tile_x)
        return fail(
            err, STATUS_INVALID, "palette_scale",
            "palette_scale=histogram would give each tile colours of its own: use log or distance");
    if (!isfinite(view->light))
        return fail(err, STATUS_INVALID, "light", "light must be a number of degrees");
    if (!(view->shading_strength >= 0 && view->shading_strength <= 1))
        return fail(err, STATUS_INVALID, "shading_strength",
                    "shading_strength must be from 0 to 1");
    if (view->bits != 8 && view->bits != 16)
        return fail(err, STATUS_INVALID, "bits", "bits must be 8 or 16");
    return STATUS_OK;
}

enum status view_check(const struct view *view, struct error *err)
{
    TRY(check_size(view->width, VIEW_MAX_SIDE, "width", err));
    TRY(check_size(view->height, VIEW_MAX_SIDE, "height", err));
    TRY(check_crop(view, err));
    if (view->iterations)
        TRY(check_size(view->iterations, VIEW_MAX_ITERATIONS, "iterations", err));
    if (view->samples > VIEW_MAX_SAMPLES)
        return fail(err, STATUS_INVALID, "samples", "samples must be auto, or from 1 to %d",
                    VIEW_MAX_SAMPLES);
    if (!(view->escape_radius >= 2 && view->escape_radius <= 1e6))
        return fail(err, STATUS_INVALID, "escape_radius", "escape_radius must be from 2 to 1e6");
    if (!isfinite(view->rotate))
        return fail(err, STATUS_INVALID, "rotate", "rotate must be a number of degrees");
    TRY(check_colours(view, err));
    if (view->span && view->span_y)
        return fail(err, STATUS_INVALID, "span_y", "give span or span_y, not both");
    if (!view->julia_re != !view->julia_im)
        return fail(err, STATUS_INVALID, view->julia_re ? "julia_im" : "julia_re",
                    "a Julia set needs both julia_re and julia_im");
    return STATUS_OK;
}
