/* Kalles Fraktaler's .kfr: one `Key: value` on each line. */
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/place.h"

static bool recognises(const char *text)
{
    return has_line_starting(text, (const char *[]){"Re:", "Im:", "Zoom:", "FractalType:", NULL});
}

/* A comment follows a blank, since HybridFormula has semicolons of its own. */
static size_t length_before_comment(const char *value)
{
    size_t length = 0;
    while (value[length] &&
           !(length && strchr("#;", value[length]) && strchr(BLANKS, value[length - 1])))
        length++;
    return length;
}

static void cut_settings(struct reading *reading, char *text)
{
    for (unsigned number = 1; text && !refused(reading); number++) {
        const char *line = strsep(&text, "\n");
        line += strspn(line, BLANKS);
        if (strchr("#;", *line)) /* or the line is empty */
            continue;
        const char *colon = strchr(line, ':');
        if (colon)
            add_setting(reading, line, colon - line, colon + 1, length_before_comment(colon + 1),
                        number);
        else if (reading->setting_count) /* before that, it is a title */
            refuse_line(reading, number, "Key: value", line);
    }
}

static void read_position(struct reading *reading)
{
    const struct setting *re = take(reading, "Re"), *im = take(reading, "Im");
    const struct setting *zoom = take(reading, "Zoom");
    if (!re || !im || !zoom) {
        refuse(reading, 0, "the file holds no location: it needs Re, Im and Zoom, and has no %s",
               !re   ? "Re"
               : !im ? "Im"
                     : "Zoom");
        return;
    }
    place_view(reading, re, im, zoom);
}

static void read_transform(struct reading *reading)
{
    bool up = take_flag(reading, "ImagPointsUp");
    double angle = take_number(reading, "RotateAngle", 0);
    place_orientation(reading, up ? -angle : angle, !up);
    if (take_number(reading, "Rotate", 0) != 0)
        add_warning(reading, "ignored the old key Rotate, so the picture may be turned");

    take(reading, "StretchAngle"); /* nothing without an amount */
    refuse_nonzero(reading, "StretchAmount", "stretches the view");
    refuse_nonzero(reading, "ExponentialMap", "bends the view");
    refuse_nonzero(reading, "SeedR", "starts z away from 0");
    refuse_nonzero(reading, "SeedI", "starts z away from 0");
}

static const struct fractal_type {
    const char *name;
    const char *hybrid_flags; /* abs x, abs y, -x, -y; NULL if we cannot draw it */
    enum fold fold;
} types[] = {
    {"Mandelbrot", "0,0,0,0,", FOLD_NONE},
    {"Burning Ship", "1,1,0,0,", FOLD_ABSOLUTE},
    {.name = "Buffalo"},
    {.name = "Celtic"},
    {"Mandelbar", "0,0,0,1,", FOLD_CONJUGATE},
    {.name = "Mandelbar Celtic"},
    {.name = "Perpendicular Mandelbrot"},
    {.name = "Perpendicular Burning Ship"},
    {.name = "Perpendicular Celtic"},
    {.name = "Perpendicular Buffalo"},
};

/* A hybrid is "loop/repeats|line|line/repeats|line...", and a line is two terms and their operator.
 * We draw one line whose first term has factor 1 and whose second is nothing. */
static bool read_plain_hybrid(struct reading *reading, const char *hybrid)
{
    static const char one_stanza[] = "0/1|", nothing_more[] = ",1,0;0,0,0,0,0,0,0;0";
    if (!strncmp(hybrid, one_stanza, strlen(one_stanza)))
        hybrid += strlen(one_stanza);
    for (const struct fractal_type *type = types; type < types + COUNT_OF(types); type++) {
        if (!type->hybrid_flags || strncmp(hybrid, type->hybrid_flags, strlen(type->hybrid_flags)))
            continue;
        char *rest;
        long power = strtol(hybrid + strlen(type->hybrid_flags), &rest, 10);
        if (strcmp(rest, nothing_more))
            return false;
        place_formula(reading, type->fold, (double)power);
        return true;
    }
    return false;
}

static void read_formula(struct reading *reading)
{
    double number = take_integer(reading, "FractalType", 0);
    double power = take_integer(reading, "Power", 2);
    const struct fractal_type *type = NULL;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (number == (double)i)
            type = &types[i];
    bool drawable = type && type->hybrid_flags;

    const struct setting *hybrid =
        take_flag(reading, "UseHybridFormula") ? take(reading, "HybridFormula") : NULL;
    if (hybrid && read_plain_hybrid(reading, hybrid->value))
        return;
    if (hybrid)
        refuse(reading, hybrid->line, "Fractile cannot draw this HybridFormula");
    if (drawable)
        place_formula(reading, type->fold, power);
    else
        refuse(reading, 0,
               "Fractile cannot draw FractalType %.0f (%s), only Mandelbrot, Burning Ship and "
               "Mandelbar",
               number, type ? type->name : "one of the later variants");
}

static void read_limits(struct reading *reading)
{
    enum { HIGH, TWO, LOW, CUSTOM };
    if (!take(reading, "Iterations"))
        add_warning(reading, "the file has no Iterations, so 200 is used; was it cut short?");
    place_iterations(reading, "Iterations", 200);

    /* Older files have SmoothMethod alone, whose values imply the same presets. */
    double preset = take_integer(reading, "SmoothMethod", HIGH);
    preset = take_integer(reading, "BailoutRadiusPreset", preset);
    double custom = take_number(reading, "BailoutRadiusCustom", 2);
    place_escape_radius(reading, preset == CUSTOM ? custom : preset == HIGH ? 10000 : 2);
}

static void read_kfr(struct reading *reading, char *text)
{
    cut_settings(reading, text);
    if (refused(reading))
        return;
    take(reading, "Version");
    read_position(reading);
    read_transform(reading);
    read_formula(reading);
    read_limits(reading);
}

const struct location_format kfr_format = {
    .name = "kfr", .comment = '#', .needs_lines = true, recognises, read_kfr};
