/* Fraktaler 3's .f3.toml, which leaves out whatever has its default value. */
#include <inttypes.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats.h"
#include "server/locations/formats/f3.h"
#include "server/locations/place.h"
#include "server/locations/toml.h"

static const char *const limits[] = {"bailout.iterations", "bailout.maximum_reference_iterations",
                                     "bailout.maximum_perturb_iterations",
                                     "bailout.maximum_bla_steps"};

static bool recognises(const char *text)
{
    const char *program = toml_peek(text, "program"), *table = toml_peek(text, "location");
    if (toml_is_string(program))
        return !strncasecmp(program + 1, "fraktaler", strlen("fraktaler"));
    if ((table && *table == '{') || toml_peek(text, "bailout.iterations") ||
        toml_peek(text, "bailout.escape_radius") ||
        has_line_starting(text, (const char *[]){"[[formula]]", "location.real", "location.imag",
                                                 "location.zoom", "[transform]", NULL}))
        return true;
    /* DeepDrill's [location] has bare numbers, and a depth. */
    return !toml_peek(text, "location.depth") &&
           (toml_is_string(toml_peek(text, "location.real")) ||
            toml_is_string(toml_peek(text, "location.zoom")));
}

static void read_transform(struct reading *reading)
{
    bool reflect = take_flag(reading, "transform.reflect");
    double angle = take_number(reading, "transform.rotate", 0);
    bool upside_down = take_flag(reading, "transform.vertical_flip"); /* the finished picture */
    place_orientation(reading, reflect ? -angle : angle, reflect != upside_down);

    double stretch_angle = take_number(reading, "transform.stretch_angle", 0);
    place_stretch(reading, take_number(reading, "transform.stretch_amount", 0) / 100,
                  stretch_angle);
    if (take_flag(reading, "transform.exponential_map"))
        refuse(reading, 0, "transform.exponential_map bends the view, which Fractile cannot draw");
}

static void read_f3(struct reading *reading, char *text)
{
    toml_cut_settings(reading, text);
    if (refused(reading))
        return;
    bool ours = take(reading, "program") || take(reading, "location.real") ||
                take(reading, "location.imag") || take(reading, "location.zoom") ||
                peek(reading, "formula") || take(reading, "bailout.iterations") ||
                take(reading, "bailout.escape_radius");
    if (!ours) {
        refuse(reading, 0, "the file holds no location: it has none of Fraktaler 3's settings");
        return;
    }
    take(reading, "version");
    for (size_t i = 1; i < COUNT_OF(limits); i++) /* they only save it time */
        take(reading, limits[i]);
    place_view(reading, take_or(reading, "location.real", "0"),
               take_or(reading, "location.imag", "0"), take_or(reading, "location.zoom", "1"));
    place_size(reading, "image.width", 1024, "image.height", 576);
    read_transform(reading);
    f3_read_formula(reading);
    place_iterations(reading, "bailout.iterations", 1024);
    place_escape_radius(reading, take_number(reading, "bailout.escape_radius", 625));
    place_extras(reading, "fractile.request");
}

static enum status write_f3(FILE *file, const struct saved_view *saved, struct error *err)
{
    (void)err;
    const struct view *view = &saved->plan->view;
    fprintf(file, "program = \"fraktaler-3\"\nversion = \"3\"\n");
    fprintf(file, "location.real = \"%s\"\nlocation.imag = \"%s\"\nlocation.zoom = \"%s\"\n",
            saved->re, saved->im, saved->zoom);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        fprintf(file, "%s = %" PRIu64 "\n", limits[i], view->iterations);
    save_real(file, "bailout.escape_radius = ", view->escape_radius, "\n");
    fprintf(file, "image.width = %u\nimage.height = %u\n", view->width, view->height);
    fprintf(file, "transform.reflect = %s\n", saved->flip ? "true" : "false");
    save_real(file, "transform.rotate = ", saved->flip ? -saved->rotate : saved->rotate, "\n");
    save_real(file, "transform.stretch_angle = ", saved->stretch_angle, "\n");
    save_real(file, "transform.stretch_amount = ", 100 * saved->stretch_log2, "\n");
    fprintf(file, "fractile.request = '%s'\n", saved->extras);
    f3_write_formula(file, saved);
    return STATUS_OK;
}

const struct location_format f3_format = {.name = "f3",
                                          .comment = '#',
                                          .needs_lines = true,
                                          .recognises = recognises,
                                          .read = read_f3,
                                          .ending = ".toml",
                                          .write = write_f3};
