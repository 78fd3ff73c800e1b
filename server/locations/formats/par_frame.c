/* Fractint's two ways to frame a view. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/par.h"
#include "server/locations/place.h"

/* Files were framed by hand and saved with few digits, so few are exactly 4:3 and square. */
static const double MAX_STRETCH = 1.05, MAX_SKEW_DEGREES = 1;

static void place_shape(struct reading *reading, const struct setting *setting,
                        const double transform[4])
{
    double stretch = fmax(transform[0], 1 / transform[0]);
    double skew = atan(fabs(transform[1]) + fabs(transform[2] / transform[0])) * 180 / M_PI;
    if (stretch > MAX_STRETCH || skew > MAX_SKEW_DEGREES)
        place_transform(reading, transform);
    else if (stretch > 1.005 || skew > 0.1)
        add_warning(reading, "ignored a slight stretch or skew in %s", setting->key);
}

/* x/y/magnification[/x-magnification/rotation/skew] */
static void read_center_mag(struct reading *reading, struct setting *setting)
{
    enum { X, Y, MAGNIFICATION, X_MAGNIFICATION, ROTATION, SKEW, PARTS };
    const char *parts[PARTS] = {[X_MAGNIFICATION] = "1", [ROTATION] = "0", [SKEW] = "0"};
    if (!split_numbers(reading, setting, parts, MAGNIFICATION + 1, PARTS))
        return;
    place_coordinate(reading, "re", setting, parts[X]);
    place_coordinate(reading, "im", setting, parts[Y]);
    place_zoom(reading, setting, parts[MAGNIFICATION], 2);

    double x_magnification = read_double(reading, setting, parts[X_MAGNIFICATION]);
    double shear = tan(read_double(reading, setting, parts[SKEW]) * M_PI / 180);
    place_shape(reading, setting, (double[]){1 / fabs(x_magnification ?: 1), shear, 0, 1});
    /* A mirror from left to right is a flip and half a turn. */
    bool mirrored = x_magnification < 0;
    double rotation = read_double(reading, setting, parts[ROTATION]);
    place_orientation(reading, (mirrored ? 180 : 0) - rotation, mirrored);
}

enum { LEFT, RIGHT, BOTTOM, TOP, THIRD_X, THIRD_Y, CORNER_PARTS };

/* (to - from) / unit */
static double difference_in(const mpfr_t to, const mpfr_t from, const mpfr_t unit)
{
    MPFR_DECL_INIT(difference, HEIGHT_BITS);
    mpfr_sub(difference, to, from, MPFR_RNDN);
    mpfr_div(difference, difference, unit, MPFR_RNDN);
    return mpfr_get_d(difference, MPFR_RNDN);
}

static void place_sides(struct reading *reading, const struct setting *setting, mpfr_t *corners)
{
    MPFR_DECL_INIT(dx, HEIGHT_BITS);
    MPFR_DECL_INIT(height, HEIGHT_BITS);
    mpfr_sub(dx, corners[LEFT], corners[THIRD_X], MPFR_RNDN);
    mpfr_sub(height, corners[TOP], corners[THIRD_Y], MPFR_RNDN);
    mpfr_hypot(height, dx, height, MPFR_RNDN);
    place_height(reading, setting, height);
    if (mpfr_zero_p(height))
        return;

    /* The screen's left and bottom edges, as vectors from their common corner. */
    double up_x = difference_in(corners[LEFT], corners[THIRD_X], height);
    double up_y = difference_in(corners[TOP], corners[THIRD_Y], height);
    double right_x = difference_in(corners[RIGHT], corners[THIRD_X], height);
    double right_y = difference_in(corners[BOTTOM], corners[THIRD_Y], height);
    double across = right_x * up_y - right_y * up_x, along = right_x * up_x + right_y * up_y;
    if (!isfinite(across) || !isfinite(along) || across == 0) {
        refuse(reading, setting->line, "the corners do not make a rectangle");
        return;
    }
    bool flip = across < 0;
    place_shape(reading, setting,
                (double[]){0.75 * fabs(across), 0, 0.75 * (flip ? -along : along), 1});
    double radians = flip ? atan2(up_x, -up_y) : atan2(-up_x, up_y);
    place_orientation(reading, radians / M_PI * 180, flip);
}

static void place_midpoint(struct reading *reading, const char *field, mpfr_t a, const mpfr_t b,
                           size_t digits)
{
    mpfr_add(a, a, b, MPFR_RNDN);
    mpfr_div_2ui(a, a, 1, MPFR_RNDN);
    place_decimal(reading, field, a, digits);
}

/* left/right/bottom/top[/x/y of the bottom left corner] */
static void read_corners(struct reading *reading, struct setting *setting)
{
    const char *parts[CORNER_PARTS];
    size_t count = split_numbers(reading, setting, parts, THIRD_X, CORNER_PARTS);
    if (count == THIRD_X) {
        parts[THIRD_X] = parts[LEFT];
        parts[THIRD_Y] = parts[BOTTOM];
    } else if (count != CORNER_PARTS) {
        if (count)
            refuse(reading, setting->line, "corners has %zu numbers, but needs 4 or 6", count);
        return;
    }

    /* Over twice the digits, so that the centre comes out exact even where a sum cancels. */
    size_t digits = 0;
    for (size_t i = 0; i < CORNER_PARTS; i++)
        digits = MAX(digits, strlen(parts[i]) + 20);
    mpfr_t corners[CORNER_PARTS];
    bool read = true;
    for (size_t i = 0; i < CORNER_PARTS; i++) {
        mpfr_init2(corners[i], (mpfr_prec_t)digits * 7 + 64);
        read = read && read_decimal(reading, setting, parts[i], corners[i]);
    }
    if (read) {
        place_sides(reading, setting, corners);
        place_midpoint(reading, "re", corners[LEFT], corners[RIGHT], digits);
        place_midpoint(reading, "im", corners[BOTTOM], corners[TOP], digits);
    }
    for (size_t i = 0; i < CORNER_PARTS; i++)
        mpfr_clear(corners[i]);
}

void par_read_frame(struct reading *reading, const char *usual_corners)
{
    struct setting *centre = take(reading, "center-mag"), *corners = take(reading, "corners");
    if (centre && (!corners || centre > corners))
        read_center_mag(reading, centre);
    else
        read_corners(reading, take_or(reading, "corners", usual_corners));
}
