/* Fractint's .map: a palette with red, green and blue on each line, and perhaps a remark after. */
#include <string.h>

#include "server/locations/colors.h"
#include "server/locations/formats.h"

enum { FRACTINT_COLORS = 256 };

static bool read_line(const char *line, uint32_t *color)
{
    *color = 0;
    for (int part = 0; part < 3; part++) {
        int byte = read_color_byte(&line);
        if (byte < 0)
            return false;
        *color = *color << 8 | (uint32_t)byte;
    }
    return true;
}

/* The first line from `text` on that is neither empty nor a comment. */
static const char *next_line(const char *text, unsigned *number)
{
    for (; *text && strchr("#;" SPACES, *text); text++) {
        if (strchr("#;", *text))
            text += strcspn(text + 1, "\n");
        *number += *text == '\n';
    }
    return text;
}

static bool recognises(const char *text)
{
    unsigned ignored = 0;
    uint32_t color;
    text = next_line(text, &ignored);
    return read_line(text, &color) && read_line(next_line(strchrnul(text, '\n'), &ignored), &color);
}

static void read_map(struct reading *reading, char *text)
{
    struct stops stops = {0};
    unsigned number = 1;
    for (const char *line = text; *(line = next_line(line, &number)) && !refused(reading);) {
        uint32_t color;
        if (read_line(line, &color))
            add_stop(reading, &stops, color, 0);
        else if (stops.count == FRACTINT_COLORS) /* it reads no further, so authors sign here */
            break;
        else
            refuse(reading, number, "expected three numbers from 0 to 255");
        line = strchrnul(line, '\n');
    }
    place_palette(reading, &stops);
}

const struct location_format map_format = {
    .name = "map", .needs_lines = true, .recognises = recognises, .read = read_map};
