/* rust-fractal's .toml: a few keys outside any table. */
#include <string.h>

#include "server/locations/formats.h"
#include "server/locations/place.h"
#include "server/locations/program_text.h"
#include "server/locations/toml.h"

static bool recognises(const char *text)
{
    return toml_peek(text, "real") && (toml_peek(text, "imag") || toml_peek(text, "zoom"));
}

static void read_formula(struct reading *reading)
{
    const struct setting *type = take_or(reading, "fractal_type", "mandelbrot");
    double power = take_integer(reading, "fractal_power", 2);
    if (!strcasecmp(type->value, "mandelbrot"))
        place_formula(reading, 0, power);
    else if (!strcasecmp(type->value, "burningship"))
        place_formula(reading, ABS_X | ABS_Y, power);
    else
        refuse(reading, type->line, "Fractile cannot draw the fractal_type %.40s", type->value);
}

static void read_rust_fractal(struct reading *reading, char *text)
{
    toml_cut_settings(reading, text);
    if (refused(reading))
        return;
    struct setting *zoom = take_or(reading, "zoom", "1");
    char *exponent = strpbrk(zoom->value, "eE");
    if (exponent && !exponent[1]) /* the program needs an E, but nothing after it */
        *exponent = 0;
    place_view(reading, take_or(reading, "real", "-0.75"), take_or(reading, "imag", "0"), zoom);
    place_size(reading, "image_width", 1000, "image_height", 1000);
    place_orientation(reading, take_number(reading, "rotate", 0), true);
    read_formula(reading);
    place_iterations(reading, "iterations", 1000);
    place_escape_radius(reading, MAX_ESCAPE_RADIUS);
}

const struct location_format rust_fractal_format = {.name = "rust-fractal",
                                                    .comment = '#',
                                                    .needs_lines = true,
                                                    .recognises = recognises,
                                                    .read = read_rust_fractal};
