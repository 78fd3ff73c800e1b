/* render/image/stops.h: colour stops as text, and the closed curve through them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/shading.h"
#include "render/error.h"

enum { PALETTE_MAX_STOPS = 1024 };

struct stops {
    size_t count;
    bool positioned; /* or else evenly spread */
    struct stop {
        double position; /* from 0 to 1, in order */
        uint8_t rgba[4];
    } stops[PALETTE_MAX_STOPS];
};

/* Reads `length` bytes of CSS's hexadecimal forms, with or without the #. They have 3 or 6 digits,
 * or 4 or 8 with alpha. False if they are something else. */
bool colour_parse(const char *text, size_t length, uint8_t rgba[4]);

/* text is such as "000764,206bcb" or "0:000764,0.16:206bcb".
 * STATUS_NOT_FOUND: it does not even begin with a stop, and err is untouched. */
MUST_USE enum status stops_parse(const char *text, struct stops *out, struct error *err);

/* The curve at each entry of a palette: red, green and blue, from 0 to 255. */
void stops_curve(const struct stops *stops, double curve[PALETTE_SIZE][3]);
