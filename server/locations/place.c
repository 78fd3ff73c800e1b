#include "server/locations/place.h"

#include <math.h>
#include <stdlib.h>

#include "render/geometry.h"
#include "render/precision.h"

enum { HEIGHT_DIGITS = 30 };

void place_text(struct reading *reading, const char *field, const char *text)
{
    if (text)
        set_member(reading, reading->request, field, json_text(text));
}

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
void place_number(struct reading *reading, const char *field, double value)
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

void place_transform(struct reading *reading, const double matrix[4])
{
    char parts[4][SCALAR_TEXT_SIZE];
    for (size_t i = 0; i < 4; i++)
        if (!(fabs(matrix[i]) < 1e12) && !refused(reading))
            refuse(reading, 0, "the view is stretched too far");
    place_text(reading, "transform",
               compose(reading, "%s,%s,%s,%s", real_text(matrix[0], parts[0]),
                       real_text(matrix[1] + 0.0, parts[1]), real_text(matrix[2] + 0.0, parts[2]),
                       real_text(matrix[3], parts[3])));
}

void turn_of(double degrees, double *x, double *y)
{
    mpfr_t cosine, sine;
    mpfr_inits2(128, cosine, sine, NULL);
    mpfr_set_ui(cosine, 1, MPFR_RNDN);
    mpfr_set_ui(sine, 0, MPFR_RNDN);
    geometry_turn(cosine, sine, isfinite(degrees) ? degrees : 0);
    *x = mpfr_get_d(cosine, MPFR_RNDN);
    *y = mpfr_get_d(sine, MPFR_RNDN);
    mpfr_clears(cosine, sine, NULL);
}

void place_stretch(struct reading *reading, double amount, double degrees)
{
    if (amount == 0)
        return;
    double x, y, along = exp2(amount), across = 1 / along;
    turn_of(degrees, &x, &y);
    double shear = (along - across) * x * y;
    place_transform(reading, (double[]){along * x * x + across * y * y, shear, shear,
                                        along * y * y + across * x * x});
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

/* Whether auto takes precision=deep for the span that was placed, at any size. */
static bool is_deep(const struct reading *reading)
{
    const json_t *span =
        json_object_get(reading->request, "span") ?: json_object_get(reading->request, "span_y");
    return json_is_string(span) && strtod(json_string_value(span), NULL) < 1e-13;
}

void place_iterations(struct reading *reading, const char *key, double absent)
{
    double count = take_integer(reading, key, absent);
    double most =
        (double)precision_most_iterations(is_deep(reading) ? PRECISION_DEEP : PRECISION_F64);
    /* People who want no limit give a huge one. */
    if (count > most) {
        count = most;
        if (!json_object_get(reading->options.overrides, "iterations"))
            add_warning(reading, "%s is over Fractile's limit, so %.0f is used", key, count);
    }
    place_count(reading, "iterations", key, count, most);
}

void place_escape_radius(struct reading *reading, double radius)
{
    double allowed = fmin(fmax(radius, 2), MAX_ESCAPE_RADIUS);
    if (allowed != radius)
        add_warning(reading, "the file's escape radius is out of range, so %.0f is used", allowed);
    place_number(reading, "escape_radius", allowed);
}

void place_extras(struct reading *reading, const char *key)
{
    const struct setting *setting = take(reading, key);
    json_t *extras = setting ? read_json_object(reading, setting->value) : NULL;
    if (extras && json_object_update(reading->request, extras))
        out_of_memory(reading);
    json_decref(extras);
}
