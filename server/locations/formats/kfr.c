/* Kalles Fraktaler's .kfr: one `Key: value` on each line. */
#include <inttypes.h>
#include <string.h>

#include "server/locations/formats.h"
#include "server/locations/formats/kfr.h"
#include "server/locations/place.h"

enum { HIGH, TWO, LOW, CUSTOM }; /* presets of the escape radius */

static bool recognises(const char *text)
{
    return has_line_starting(
        text, (const char *[]){"Re:", "Im:", "Zoom:", "FractalType:", "Colors:", NULL});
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
    double stretch_angle = take_number(reading, "StretchAngle", 0) - angle; /* it turns first */
    place_orientation(reading, up ? -angle : angle, !up);
    place_stretch(reading, take_number(reading, "StretchAmount", 0),
                  up ? -stretch_angle : stretch_angle);
    if (take_number(reading, "Rotate", 0) != 0)
        add_warning(reading, "ignored the old key Rotate, so the picture may be turned");
    if (take_number(reading, "ExponentialMap", 0) != 0)
        refuse(reading, 0, "ExponentialMap bends the view, which Fractile cannot draw");
}

static void read_limits(struct reading *reading)
{
    if (!take(reading, "Iterations"))
        add_warning(reading, "the file has no Iterations, so 200 is used; was it cut short?");
    place_iterations(reading, "Iterations", 200);

    /* Older files have SmoothMethod alone, whose values imply the same presets. */
    double preset = take_integer(reading, "SmoothMethod", HIGH);
    preset = take_integer(reading, "BailoutRadiusPreset", preset);
    double custom = take_number(reading, "BailoutRadiusCustom", 2);
    place_escape_radius(reading, preset == CUSTOM ? custom : preset == HIGH ? 10000 : 2);
}

/* A .kfp is a .kfr that was saved for its colours, from whatever was on the screen. */
static bool serves_as_palette(struct reading *reading)
{
    if (!peek(reading, "Colors"))
        return false;
    if (!peek(reading, "Re") && !peek(reading, "Im") && !peek(reading, "Zoom"))
        return true;
    if (reading->options.colors != COLORS_FILE || kfr_can_draw(reading))
        return false;
    add_warning(reading, "Fractile cannot draw FractalType %.20s, so only the colours are read",
                peek(reading, "FractalType")->value);
    return true;
}

static void read_kfr(struct reading *reading, char *text)
{
    cut_settings(reading, text);
    if (refused(reading))
        return;
    take(reading, "Version");
    if (reading->options.colors == COLORS_ONLY || serves_as_palette(reading)) {
        set_member(reading, reading->answer, "format", json_string("kfp"));
        kfr_read_palette(reading);
        clear_settings(reading);
        return;
    }
    read_position(reading);
    read_transform(reading);
    kfr_read_formula(reading);
    read_limits(reading);
    if (peek(reading, "Fractile")) { /* we saved it, and all else is a rough copy of this */
        place_extras(reading, "Fractile");
        clear_settings(reading);
    } else if (reading->options.colors == COLORS_FILE) {
        kfr_read_palette(reading);
        kfr_read_coloring(reading);
    }
}

static enum status write_kfr(FILE *file, const struct saved_view *saved, struct error *err)
{
    const struct view *view = &saved->plan->view;
    double sign = saved->flip ? 1 : -1;
    fprintf(file, "Re: %s" KFR_LINE_END "Im: %s" KFR_LINE_END "Zoom: %s" KFR_LINE_END, saved->re,
            saved->im, saved->zoom);
    fprintf(file, "Iterations: %" PRIu64 KFR_LINE_END, view->iterations);
    fprintf(file, "BailoutRadiusPreset: %d" KFR_LINE_END, CUSTOM);
    save_real(file, "BailoutRadiusCustom: ", view->escape_radius, KFR_LINE_END);
    fprintf(file, "ImagPointsUp: %d" KFR_LINE_END, !saved->flip);
    save_real(file, "RotateAngle: ", sign * saved->rotate, KFR_LINE_END);
    save_real(file, "StretchAngle: ", sign * (saved->stretch_angle + saved->rotate), KFR_LINE_END);
    save_real(file, "StretchAmount: ", saved->stretch_log2, KFR_LINE_END);
    TRY(kfr_write_formula(file, saved, err));
    kfr_write_colors(file, saved->plan);
    fprintf(file, "Fractile: %s" KFR_LINE_END, saved->extras);
    return STATUS_OK;
}

const struct location_format kfr_format = {.name = "kfr",
                                           .comment = '#',
                                           .needs_lines = true,
                                           .recognises = recognises,
                                           .read = read_kfr,
                                           .ending = ".kfr",
                                           .write = write_kfr};
