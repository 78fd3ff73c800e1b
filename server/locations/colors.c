#include "server/locations/colors.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/place.h"

void add_stop(struct reading *reading, struct stops *stops, uint32_t color, double position)
{
    if (stops->count < PALETTE_MAX_STOPS) {
        stops->stops[stops->count++] =
            (struct stop){position, {color >> 16 & 0xff, color >> 8 & 0xff, color & 0xff}};
    } else {
        fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "a palette has at most %d colours",
             PALETTE_MAX_STOPS);
    }
}

int read_color_byte(const char **text)
{
    *text += strspn(*text, BLANKS);
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    if (!isdigit((unsigned char)**text) || value > UINT8_MAX || *end == '.')
        return -1;
    *text = end;
    return (int)value;
}

void place_palette(struct reading *reading, const struct stops *stops)
{
    if (!stops->count) {
        refuse(reading, 0, "the palette has no colours");
        return;
    }
    char text[PALETTE_MAX_STOPS * (SCALAR_TEXT_SIZE + sizeof ":rrggbb,")], *end = text;
    for (size_t i = 0; i < MAX(stops->count, 2); i++) { /* one colour is written twice */
        const struct stop *stop = &stops->stops[i % stops->count];
        char buffer[SCALAR_TEXT_SIZE];
        if (stops->positioned && stops->count > 1)
            end = stpcpy(stpcpy(end, real_text(stop->position, buffer)), ":");
        end += sprintf(end, "%02x%02x%02x,", stop->rgba[0], stop->rgba[1], stop->rgba[2]);
    }
    end[-1] = 0;
    place_text(reading, "palette", text);
}

static bool is_overridden(const struct reading *reading)
{
    static const char *const replaced[] = {"palette_scale", "palette_period", "palette_offset",
                                           "interior"};
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        if (json_object_get(reading->options.overrides, replaced[i]))
            return true;
    return false;
}

void place_coloring(struct reading *reading, struct coloring coloring)
{
    uint32_t interior = coloring.interior;
    place_text(reading, "palette_scale", coloring.scale);
    if (coloring.period > 0) {
        place_number(reading, "palette_period", coloring.period);
        place_number(reading, "palette_offset", coloring.offset);
    }
    place_text(reading, "interior", compose(reading, "%06x", interior));
    if (coloring.cycles && !is_overridden(reading))
        place_text(reading, "color",
                   compose(reading,
                           "%sif escaped then palette(%s) else rgb(%u/255, %u/255, %u/255)",
                           coloring.lets, coloring.cycles, interior >> 16, interior >> 8 & 0xff,
                           interior & 0xff));
}
