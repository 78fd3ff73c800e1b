#include "server/locations/place.h"

#include <math.h>
#include <stdlib.h>

#include "render/view.h"

enum { HEIGHT_DIGITS = 30, MAX_POWER = 64 };

void place_coordinate(struct reading *reading, const char *field, const struct setting *setting,
                      const char *text)
{
    MPFR_DECL_INIT(checked, 64);
    if (read_decimal(reading, setting, text, checked))
        set_member(reading, reading->request, field, json_string(text));
}

void place_decimal(struct reading *reading, const char *field, const mpfr_t value, size_t digits)
{
    char *text = decimal_format(value, digits);
    set_member(reading, reading->request, field, json_string(text));
    free(text);
}

void place_height(struct reading *reading, const struct setting *setting, const mpfr_t height)
{
    if (mpfr_regular_p(height) && !mpfr_signbit(height))
        place_decimal(reading, "span_y", height, HEIGHT_DIGITS);
    else
        refuse(reading, setting->line, "%s must give the view a size above 0", setting->key);
}

void place_zoom(struct reading *reading, const struct setting *setting, const char *zoom,
                unsigned home_height)
{
    MPFR_DECL_INIT(height, HEIGHT_BITS);
    if (!read_decimal(reading, setting, zoom, height))
        return;
    mpfr_ui_div(height, home_height, height, MPFR_RNDN);
    place_height(reading, setting, height);
}

void place_view(struct reading *reading, const struct setting *re, const struct setting *im,
                const struct setting *zoom)
{
    place_coordinate(reading, "re", re, re->value);
    place_coordinate(reading, "im", im, im->value);
    place_zoom(reading, zoom, zoom->value, 4);
}

/* Whole numbers go out without a point, and -0 as 0. Only a refused file has a NaN. */
static void place_number(struct reading *reading, const char *field, double value)
{
    if (refused(reading))
        return;
    bool whole = value == floor(value) && fabs(value) < 0x1p53;
    set_member(reading, reading->request, field,
               whole ? json_integer((json_int_t)value) : json_real(value));
}

void place_orientation(struct reading *reading, double rotate, bool flip)
{
    place_number(reading, "rotate", fmod(rotate, 360));
    set_member(reading, reading->request, "flip", json_boolean(flip));
}

static void place_count(struct reading *reading, const char *field, const char *key, double count,
                        double most)
{
    if (json_object_get(reading->options.overrides, field))
        return;
    if (count == 0 || count > most)
        refuse(reading, take(reading, key)->line, "%s is %.0f, but must be 1 to %.0f", key, count,
               most);
    place_number(reading, field, count);
}

void place_size(struct reading *reading, const char *width_key, double usual_width,
                const char *height_key, double usual_height)
{
    if (!take(reading, width_key) && !take(reading, height_key))
        return;
    place_count(reading, "width", width_key, take_integer(reading, width_key, usual_width),
                VIEW_MAX_SIDE);
    place_count(reading, "height", height_key, take_integer(reading, height_key, usual_height),
                VIEW_MAX_SIDE);
}

void place_iterations(struct reading *reading, const char *key, double absent)
{
    double count = take_integer(reading, key, absent);
    /* People who want no limit give a huge one. */
    if (count > VIEW_MAX_ITERATIONS) {
        count = VIEW_MAX_ITERATIONS;
        if (!json_object_get(reading->options.overrides, "iterations"))
            add_warning(reading, "%s is over Fractile's limit, so %.0f is used", key, count);
    }
    place_count(reading, "iterations", key, count, VIEW_MAX_ITERATIONS);
}

void place_escape_radius(struct reading *reading, double radius)
{
    double allowed = fmin(fmax(radius, 2), MAX_ESCAPE_RADIUS);
    if (allowed != radius)
        add_warning(reading, "the file's escape radius is out of range, so %.0f is used", allowed);
    place_number(reading, "escape_radius", allowed);
}

static bool beyond_f64(const struct reading *reading)
{
    MPFR_DECL_INIT(height, 64);
    struct error err;
    const char *text = json_string_value(json_object_get(reading->request, "span_y"));
    return text && decimal_parse(height, text, "span_y", &err) == STATUS_OK &&
           mpfr_cmp_d(height, 1e-13) < 0;
}

void place_formula(struct reading *reading, enum fold fold, double power)
{
    static const struct {
        const char *square, *base;
    } folds[] = {
        [FOLD_NONE] = {"mandelbrot", "z"},
        [FOLD_ABSOLUTE] = {"burning_ship", "complex(abs(re(z)), abs(im(z)))"},
        [FOLD_CONJUGATE] = {"tricorn", "conj(z)"},
    };
    if (!(power >= 2 && power <= MAX_POWER)) {
        refuse(reading, 0, "the formula has power %.0f; Fractile reads 2 to %d", power, MAX_POWER);
        return;
    }
    set_member(reading, reading->request, "formula",
               power == 2 ? json_string(folds[fold].square)
                          : json_sprintf("%s^%d + c", folds[fold].base, (int)power));
    if (power != 2 && beyond_f64(reading))
        add_warning(reading, "deep zoom is for power 2 alone: power %d will lose detail here",
                    (int)power);
}
