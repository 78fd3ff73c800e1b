/* Fractint's colours: a table of 256, of which counts go round all but the first. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/colors.h"
#include "server/locations/formats/par.h"

enum { COLORS = 256, CYCLE = COLORS - 1, UNSET = 40 };

struct table {
    uint8_t parts[COLORS][3];
    size_t count;
    bool eight_bits; /* otherwise each part has six */
};

/* Three digits of base 64, or # and six of base 16. */
static bool read_color(const char **text, struct table *table)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_`abcdefghijklmnopqrstuvwxyz";
    bool hex = **text == '#';
    *text += hex;
    if (table->count >= COLORS ||
        strspn(*text, hex ? "0123456789ABCDEFabcdef" : digits) < (hex ? 6U : 3U))
        return false;
    for (int part = 0; part < 3; part++, *text += hex ? 2 : 1)
        table->parts[table->count][part] =
            (uint8_t)(hex ? strtol((char[]){(*text)[0], (*text)[1], 0}, NULL, 16)
                          : strchr(digits, **text) - digits);
    table->count++;
    table->eight_bits |= hex;
    return true;
}

/* <n> and a colour: n more lie evenly between that and the one before. */
static bool read_ramp(const char **text, struct table *table)
{
    char *end;
    size_t between = strtoul(*text + 1, &end, 10), first = table->count - 1;
    if (!table->count || *end != '>' || between >= COLORS)
        return false;
    *text = end + 1;
    table->count += between;
    if (!read_color(text, table))
        return false;
    size_t steps = between + 1;
    const uint8_t *from = table->parts[first], *to = table->parts[first + steps];
    for (size_t i = 1; i < steps; i++)
        for (int part = 0; part < 3; part++)
            table->parts[first + i][part] =
                (uint8_t)((i * to[part] + (steps - i) * from[part] + steps / 2) / steps);
    return true;
}

static uint32_t color_at(const struct table *table, size_t index)
{
    uint32_t color = 0;
    for (int part = 0; part < 3; part++) {
        uint32_t value = table->parts[index][part];
        color = color << 8 | (table->eight_bits ? value : value << 2 | value >> 4);
    }
    return color;
}

/* A program for the index in the table of a count, x. `logmap` fits all counts into one round: by
 * their logarithm from its value up, or if it is -2 or less by their square root. */
static const char *read_index(struct reading *reading, const char **scale)
{
    const char *value = take_or(reading, "logmap", "0")->value;
    int word = tolower((unsigned char)*value);
    long flag = word == 'y' ? 1 : word == 'o' ? -1 : strtol(value, NULL, 10);
    if (!flag)
        return "x";
    double limit = fmax(take_integer(reading, "maxiter", 150), 3);
    double skipped = flag >= -1 && flag <= 1 ? 0 : fmin(fabs((double)flag), limit - 2);
    *scale = flag < -1 ? "sqrt" : "log";
    const char *counted = compose(reading, "max(x - %.0f, 1)", skipped);
    const char *curve = compose(reading, "floor(%d*%s(%s)/%s(%.0f)) + 1", CYCLE - (skipped > 0),
                                *scale, counted, *scale, limit - skipped);
    if (flag == -1)
        return curve;
    return compose(reading, "max(min(x - %.0f, %s), 1)", skipped - (flag < 0), curve);
}

static void read_coloring(struct reading *reading, const struct table *table, unsigned count_excess)
{
    struct coloring coloring = {
        .scale = "linear",
        .period = COLORS,
        .offset = (0.5 - count_excess) / COLORS, /* a band's middle is half a count below it */
        .interior = color_at(table, 1),
        .cycles = "(k - 255*floor((k - 0.5)/255))/256",
    };
    coloring.lets = compose(reading, "let x = max(n - %u, 1); let k = %s; ", count_excess,
                            read_index(reading, &coloring.scale));
    if (strcmp(coloring.scale, "linear"))
        coloring.period = 0;

    const struct setting *inside = peek(reading, "inside");
    if (inside && isdigit((unsigned char)*inside->value))
        coloring.interior =
            color_at(table, (size_t)fmod(take_integer(reading, "inside", 1), COLORS));
    place_coloring(reading, coloring);
}

void par_read_colors(struct reading *reading, unsigned count_excess)
{
    const struct setting *setting = take(reading, "colors");
    if (!setting)
        return;
    if (*setting->value == '@') {
        add_warning(reading, "the colours are in another file, %.80s: give it as the palette",
                    setting->value + 1);
        return;
    }
    struct table table = {0};
    memset(table.parts, UNSET, sizeof table.parts);
    for (const char *text = setting->value; *text;) {
        if (!(*text == '<' ? read_ramp(&text, &table) : read_color(&text, &table))) {
            refuse(reading, setting->line, "colors is damaged at \"%.12s\"", text);
            return;
        }
    }
    struct stops stops = {0};
    for (size_t i = 0; i < COLORS; i++)
        add_stop(reading, &stops, color_at(&table, i), 0);
    place_palette(reading, &stops);
    read_coloring(reading, &table, count_excess);
}
