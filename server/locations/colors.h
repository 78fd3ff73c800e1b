/* server/locations/colors.h: a file's colours, as a request's fields. A colour is 0xRRGGBB. */
#pragma once
#include <stdint.h>

#include "render/image/stops.h"
#include "server/locations/reading.h"

/* Refuses the file if there is no room. */
void add_stop(struct reading *reading, struct stops *stops, uint32_t color, double position);

/* Reads a number from 0 to 255 at *text, after any blanks, and moves past it; or gives -1. */
int read_color_byte(const char **text);

static inline uint32_t swap_red_and_blue(uint32_t color)
{
    return (color & 0xff) << 16 | (color & 0xff00) | (color >> 16 & 0xff);
}

void place_palette(struct reading *reading, const struct stops *stops);

/* How counts run through the palette. The fields say it as nearly as they can. Where that is not
 * exact, a colour program says it too. */
struct coloring {
    const char *scale;     /* palette_scale */
    double period, offset; /* as palette_period and palette_offset; a period of 0 leaves out both */
    uint32_t interior;
    const char *lets, *cycles; /* a program for the place in the palette, or NULL */
};

void place_coloring(struct reading *reading, struct coloring coloring);
