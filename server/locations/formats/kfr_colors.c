/* Kalles Fraktaler's colours. It spreads Colors over a table of 1,024, and looks up
 * f(count)/IterDiv + ColorOffset, where ColorMethod chooses f. It writes blue first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/colors.h"
#include "server/locations/formats/kfr.h"
#include "server/locations/place.h"
#include "server/locations/program_text.h"

enum { TABLE_SIZE = 1024, STRETCHED = 4 };

/* By their numbers. x is the count, or for `distance` how steeply the count rises. */
static const struct method {
    const char *scale, *function;
    bool exact; /* the scale is that function */
} methods[] = {
    {"linear", "x", true},
    {"sqrt", "sqrt(x)", true},
    {"sqrt", "x^(1/3)", false},
    {"log", "log(max(x, 1))", true},
    {"histogram", "x", true},
    {"distance", "min(x, 1024)", false},
    {"distance", "(if sqrt(x) > $1 then smooth else sqrt(x))", false},
    {"distance", "log(1 + x)", false},
    {"distance", "min(sqrt(x), 1024)", false},
    {"log", "log(1 + log(1 + x))", false},
    {"log", "arg(complex(1, x))", false},
    {"sqrt", "sqrt(sqrt(x))", false},
};

/* Reads one colour and the comma after it. */
static bool read_color(const char **text, uint32_t *color)
{
    *color = 0;
    for (int part = 0; part < 3; part++) {
        int byte = read_color_byte(text);
        *text += strspn(*text, BLANKS);
        if (byte < 0 || !strchr(",", **text))
            return false;
        *text += **text == ',';
        *color |= (uint32_t)byte << 8 * part;
    }
    return true;
}

static void refuse_color(struct reading *reading, const struct setting *setting)
{
    refuse(reading, setting->line, "%s needs three numbers from 0 to 255 for each colour",
           setting->key);
}

void kfr_read_palette(struct reading *reading)
{
    const struct setting *setting = take(reading, "Colors");
    if (!setting)
        return;
    struct stops stops = {0};
    for (const char *text = setting->value; *text;) {
        uint32_t color;
        if (!read_color(&text, &color)) {
            refuse_color(reading, setting);
            return;
        }
        add_stop(reading, &stops, color, 0);
    }
    place_palette(reading, &stops);
}

/* Differences chooses how the program measures steepness, which it scales to a width of 640. Its
 * differences of the count come to these multiples of 1/distance. */
static const char *steepness(struct reading *reading)
{
    enum { TRADITIONAL = 0, ANALYTIC = 7 };
    double kind = take_integer(reading, "Differences", TRADITIONAL);
    double gain = kind == ANALYTIC ? 1 : kind == TRADITIONAL ? 5.2 : 4.08;
    const char *given = json_string_value(json_object_get(reading->options.overrides, "width"));
    long width = (given ? strtol(given, NULL, 10) : 0) ?: view_defaults.width;
    return compose(reading, "%s*%ld/640/distance", number_text(reading, gain), width);
}

static void read_slopes(struct reading *reading)
{
    double angle = take_number(reading, "SlopeAngle", 45);
    double percent = take_number(reading, "SlopeRatio", 20);
    if (!take_flag(reading, "Slopes"))
        return;
    place_text(reading, "shading", "relief");
    place_number(reading, "light", fmod(540 - fmod(angle, 360), 360)); /* clockwise from the left */
    place_number(reading, "shading_strength", fmin(fmax(percent / 100, 0), 1));
}

void kfr_read_coloring(struct reading *reading)
{
    double number = take_integer(reading, "ColorMethod", 0);
    const size_t known = COUNT_OF(methods);
    const struct method *method = &methods[number < (double)known ? (size_t)number : 0];
    double divisor = take_number(reading, "IterDiv", 1);
    divisor = divisor > 0 ? divisor : 1;
    struct coloring coloring = {
        .scale = method->scale,
        .period = TABLE_SIZE * divisor,
        .offset = fmod(take_number(reading, "ColorOffset", 0), TABLE_SIZE) / TABLE_SIZE,
    };
    if (number == STRETCHED) {
        coloring.period = divisor;
        add_warning(reading, "ColorMethod 4 spreads the palette over the counts in view; here it "
                             "is spread over equal areas");
    }
    const struct setting *interior = take_or(reading, "InteriorColor", "0,0,0");
    if (!read_color(&(const char *){interior->value}, &coloring.interior))
        refuse_color(reading, interior);

    bool flat = take_flag(reading, "Flat");
    double shortest = strcmp(method->scale, "linear") ? 1e-6 : 1; /* that palette_period takes */
    bool fits = method->exact && coloring.period >= shortest && coloring.period <= 1e9;
    if ((flat || !fits) && number != STRETCHED) {
        const char *x = !strcmp(method->scale, "distance") ? steepness(reading)
                        : flat                             ? "floor(max(smooth, 0))"
                                                           : "max(smooth, 0)";
        const char *function = fill_pattern(reading, method->function,
                                            (const char *[]){number_text(reading, divisor)});
        coloring.lets = compose(reading, "let x = %s; ", x);
        coloring.cycles =
            compose(reading, "%s/%s + %s", function, number_text(reading, coloring.period),
                    complex_text(reading, coloring.offset, 0));
    }
    coloring.period = fits ? coloring.period : 0;
    place_coloring(reading, coloring);
    read_slopes(reading);
}

void kfr_write_colors(FILE *file, const struct plan *plan)
{
    enum { KEYS = 64, USUAL_PERIOD = 512 };
    const struct view *view = &plan->view;
    size_t number = 0;
    for (size_t i = COUNT_OF(methods); i-- > 0;)
        if (methods[i].exact && !strcmp(methods[i].scale, palette_scale_names[view->palette_scale]))
            number = i;
    fprintf(file, "ColorMethod: %zu" KFR_LINE_END, number);
    save_real(file, "IterDiv: ", (view->palette_period ?: USUAL_PERIOD) / TABLE_SIZE, KFR_LINE_END);
    fprintf(file, "ColorOffset: %.0f" KFR_LINE_END "Colors: ",
            floor((view->palette_offset - floor(view->palette_offset)) * TABLE_SIZE));
    for (size_t i = 0; i < KEYS; i++) {
        uint32_t color =
            plan->palette.colours[i * PALETTE_SIZE / KEYS]; /* red is its lowest byte */
        fprintf(file, "%u,%u,%u,", color >> 16 & 0xff, color >> 8 & 0xff, color & 0xff);
    }
    fprintf(file,
            KFR_LINE_END "Slopes: %d" KFR_LINE_END "SlopeAngle: %.0f" KFR_LINE_END
                         "SlopeRatio: %.0f" KFR_LINE_END,
            !!(view->shading & SHADING_RELIEF), fmod(540 - fmod(view->light, 360), 360),
            view->shading_strength * 100);
}
