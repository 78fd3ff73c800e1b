/* Fraktaler 3's .f3.toml, which leaves out whatever has its default value. */
#include <string.h>

#include "server/locations/place.h"
#include "server/locations/toml.h"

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

    take(reading, "transform.stretch_angle"); /* nothing without an amount */
    refuse_nonzero(reading, "transform.stretch_amount", "stretches the view");
    if (take_flag(reading, "transform.exponential_map"))
        refuse(reading, 0, "transform.exponential_map bends the view, which Fractile cannot draw");
}

/* What a formula does to z before the power. */
enum { ABS_X = 1, ABS_Y = 2, NEG_X = 4, NEG_Y = 8, FOLD_STEPS = 4 };
static const struct {
    const char *key, *opcode;
} fold_steps[FOLD_STEPS] = {{"formula.abs_x", "absx"},
                            {"formula.abs_y", "absy"},
                            {"formula.neg_x", "negx"},
                            {"formula.neg_y", "negy"}};

static bool place_folded(struct reading *reading, unsigned steps, double power)
{
    if (steps && steps != (ABS_X | ABS_Y) && steps != NEG_Y)
        return false;
    place_formula(reading,
                  !steps           ? FOLD_NONE
                  : steps == NEG_Y ? FOLD_CONJUGATE
                                   : FOLD_ABSOLUTE,
                  power);
    return true;
}

static bool accept_opcode(const char **at, const char *opcode)
{
    size_t length = strlen(opcode);
    if (strncmp(*at, opcode, length) || !strchr(SPACES, (*at)[length]))
        return false;
    *at += length + strspn(*at + length, SPACES);
    return true;
}

/* Follows opcodes that fold z, raise it to a power and add c. */
static bool read_opcodes(struct reading *reading, const char *at)
{
    unsigned steps = accept_opcode(&at, "absy") ? ABS_Y : 0;
    for (unsigned i = 0; i < FOLD_STEPS; i++)
        steps |= (unsigned)accept_opcode(&at, fold_steps[i].opcode) << i;

    double power = 1, stored = 0;
    while (!accept_opcode(&at, "add")) {
        if (accept_opcode(&at, "sqr"))
            power *= 2;
        else if (accept_opcode(&at, "store"))
            stored = power;
        else if (stored > 0 && accept_opcode(&at, "mul"))
            power += stored;
        else
            return false;
    }
    return !*at && place_folded(reading, steps, power);
}

static void read_fold_keys(struct reading *reading)
{
    unsigned steps = 0;
    char names[80] = "";
    for (unsigned i = 0; i < FOLD_STEPS; i++) {
        if (take_flag(reading, fold_steps[i].key)) {
            snprintf(strchr(names, 0), sizeof names - strlen(names), " %s", fold_steps[i].key);
            steps |= 1U << i;
        }
    }
    if (!place_folded(reading, steps, take_integer(reading, "formula.power", 2)))
        refuse(reading, 0,
               "Fractile cannot draw a formula with%s; it reads abs_x with abs_y, or neg_y alone",
               names);
}

static void read_formula(struct reading *reading)
{
    size_t count = 0;
    for (size_t i = 0; i < reading->setting_count; i++)
        count += !strcmp(reading->settings[i].key, "formula");
    const struct setting *last = take(reading, "formula");
    if (last && (count > 1 || *last->value)) {
        if (count > 1)
            refuse(reading, last->line, "Fractile cannot draw a hybrid of %zu formulas", count);
        else
            refuse(reading, last->line, "formula must be a table, headed [[formula]]");
        return;
    }

    const struct setting *name = take(reading, "formula.name"); /* before version 2 */
    const struct setting *opcodes = take(reading, "formula.opcodes");
    if (opcodes) {
        if (!read_opcodes(reading, opcodes->value))
            refuse(reading, opcodes->line, "Fractile cannot draw the formula of opcodes \"%.80s\"",
                   opcodes->value);
    } else if (!name || !strcasecmp(name->value, "Mandelbrot")) {
        read_fold_keys(reading);
    } else if (!strcasecmp(name->value, "Burning Ship")) {
        place_formula(reading, FOLD_ABSOLUTE, 2);
    } else {
        refuse(reading, name->line, "Fractile cannot draw the formula %.60s", name->value);
    }
}

static void read_f3(struct reading *reading, char *text)
{
    toml_cut_settings(reading, text);
    if (refused(reading))
        return;
    bool ours = take(reading, "program") || take(reading, "location.real") ||
                take(reading, "location.imag") || take(reading, "location.zoom") ||
                take(reading, "formula") || take(reading, "bailout.iterations") ||
                take(reading, "bailout.escape_radius");
    if (!ours) {
        refuse(reading, 0, "the file holds no location: it has none of Fraktaler 3's settings");
        return;
    }
    take(reading, "version");
    place_view(reading, take_or(reading, "location.real", "0"),
               take_or(reading, "location.imag", "0"), take_or(reading, "location.zoom", "1"));
    place_size(reading, "image.width", 1024, "image.height", 576);
    read_transform(reading);
    read_formula(reading);
    place_iterations(reading, "bailout.iterations", 1024);
    place_escape_radius(reading, take_number(reading, "bailout.escape_radius", 625));
}

const struct location_format f3_format = {
    .name = "f3", .comment = '#', .needs_lines = true, recognises, read_f3};
