/* DeepDrill's .ini: bare values under [location], among sections for its pictures and videos. */
#include <string.h>

#include "render/util.h"
#include "server/locations/formats.h"
#include "server/locations/place.h"
#include "server/locations/program_text.h"
#include "server/locations/toml.h"

/* Fraktaler 3 has a [location] too, but quotes its numbers and has no depth. */
static bool recognises(const char *text)
{
    const char *coordinate = toml_peek(text, "location.real") ?: toml_peek(text, "location.imag");
    return coordinate && (!toml_is_string(coordinate) || toml_peek(text, "location.depth"));
}

static void drop_blanks_and_quotes(char *text)
{
    char *out = text;
    for (; *text; text++)
        if (!strchr(BLANKS "\"", *text))
            *out++ = *text;
    *out = 0;
}

/* A key with a range of video frames before it, `2-9:scale`, stays as it is, and so is ignored. */
static void cut_settings(struct reading *reading, char *text)
{
    const char *section = "";
    for (unsigned number = 1; text && !refused(reading); number++) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "#;")] = 0;
        drop_blanks_and_quotes(line);
        const char *name = strsep(&line, "=");
        char key[128];
        if (line) {
            snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
            add_setting(reading, key, strlen(key), line, strlen(line), number);
        } else if (*name == '[' && strchr(name, ']')) {
            *strchr(name, ']') = 0;
            section = name + 1;
        } else if (*name && *section) { /* before that, it is a title */
            refuse_line(reading, number, "key = value", name);
        }
    }
}

static void read_deepdrill(struct reading *reading, char *text)
{
    reading->last_wins = true;
    cut_settings(reading, text);
    if (refused(reading))
        return;
    place_view(reading, take_or(reading, "location.real", "0"),
               take_or(reading, "location.imag", "0"), take_or(reading, "location.zoom", "1"));
    place_size(reading, "image.width", 1920, "image.height", 1080);
    place_orientation(reading, 0, false); /* its map has the axis down, but is drawn upside down */
    place_formula(reading, 0, 2);
    place_iterations(reading, "location.depth", 800);
    place_escape_radius(reading, take_number(reading, "location.escape", MAX_ESCAPE_RADIUS));
}

const struct location_format deepdrill_format = {.name = "deepdrill",
                                                 .comment = '#',
                                                 .needs_lines = true,
                                                 .recognises = recognises,
                                                 .read = read_deepdrill};
