#include "render/image/stops.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "render/decimal.h"
#include "render/util.h"

#define SPACES " \t\r\n"

bool colour_parse(const char *text, size_t length, uint8_t rgba[4])
{
    if (length && *text == '#') {
        text++;
        length--;
    }
    size_t digits = length > 4 ? 2 : 1, parts = length / digits;
    if (length % digits || parts < 3 || parts > 4)
        return false;
    rgba[3] = 255;
    for (size_t part = 0; part < parts; part++, text += digits) {
        char pair[] = {text[0], text[digits - 1], 0};
        if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
            return false;
        rgba[part] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return true;
}

/* A fraction, or a percentage. */
static bool position_parse(const char *text, size_t length, double *position)
{
    char copy[40];
    struct error ignored;
    bool percent = length && text[length - 1] == '%';
    if (length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length - percent, text);
    if (decimal_to_double(position, copy, "palette", &ignored) != STATUS_OK)
        return false;
    *position /= percent ? 100 : 1;
    return *position >= 0 && *position <= 1;
}

/* Stops at one position stay in their order, and make a hard edge. */
static void insert(struct stops *out, struct stop stop)
{
    size_t at = out->count++;
    for (; at > 0 && out->stops[at - 1].position > stop.position; at--)
        out->stops[at] = out->stops[at - 1];
    out->stops[at] = stop;
}

enum status stops_parse(const char *text, struct stops *out, struct error *err)
{
    out->count = 0;
    while (*(text += strspn(text, ",#" SPACES))) {
        struct stop stop = {0};
        size_t length = strcspn(text, ",#:" SPACES);
        const char *colon = text + length + strspn(text + length, SPACES);
        bool positioned = *colon == ':';
        if (positioned && !position_parse(text, length, &stop.position))
            return fail(err, STATUS_INVALID, "palette",
                        "a stop's position must be from 0 to 1, not \"%.*s\"", (int)MIN(length, 40),
                        text);
        if (positioned) {
            text = colon + 1 + strspn(colon + 1, "#" SPACES);
            length = strcspn(text, ",#" SPACES);
        }
        if (length % 3 || !colour_parse(text, length, stop.rgba))
            return !out->count && !positioned
                       ? STATUS_NOT_FOUND
                       : fail(err, STATUS_INVALID, "palette",
                              "a stop's colour must have 3 or 6 hexadecimal digits, not \"%.*s\"",
                              (int)MIN(length, 40), text);
        if (out->count && positioned != out->positioned)
            return fail(err, STATUS_INVALID, "palette",
                        "give every stop a position, as in 0:000764,0.16:206bcb, or none");
        if (out->count == PALETTE_MAX_STOPS)
            return fail(err, STATUS_INVALID, "palette", "a palette may have at most %d stops",
                        PALETTE_MAX_STOPS);
        out->positioned = positioned;
        insert(out, stop);
        text += length;
    }
    return out->count < 2 ? STATUS_NOT_FOUND : STATUS_OK;
}

/* A Catmull-Rom curve: straight lines would show a ridge at each stop. */
static void even_curve(const struct stops *stops, double curve[PALETTE_SIZE][3])
{
    size_t count = stops->count;
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        size_t stop = i * count / PALETTE_SIZE;
        double t = (double)(i * count % PALETTE_SIZE) / PALETTE_SIZE;
        const uint8_t *near[4];
        for (size_t k = 0; k < 4; k++)
            near[k] = stops->stops[(stop + k + count - 1) % count].rgba;
        for (int part = 0; part < 3; part++) {
            double p[4] = {near[0][part], near[1][part], near[2][part], near[3][part]};
            double cubic = 3 * (p[1] - p[2]) + p[3] - p[0];
            double square = 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3];
            double value = p[1] + t / 2 * (p[2] - p[0] + t * (square + t * cubic));
            curve[i][part] = MIN(MAX(value, 0), 255);
        }
    }
}

/* The stops repeat in every cycle, and are numbered from the first of the cycle before this. */
static struct stop stop_at(const struct stops *stops, size_t number)
{
    size_t cycle = number / stops->count;
    struct stop stop = stops->stops[number % stops->count];
    stop.position += (double)cycle - 1;
    return stop;
}

/* The harmonic mean of the slopes on either side, or 0 at a peak. It is never more than twice the
 * lesser, so the curve cannot overshoot (Fritsch and Butland). */
static double tangent(const struct stop near[3], int part)
{
    double rise = near[1].rgba[part] - near[0].rgba[part];
    double next_rise = near[2].rgba[part] - near[1].rgba[part];
    double runs = rise * (near[2].position - near[1].position) +
                  next_rise * (near[1].position - near[0].position);
    return rise * next_rise > 0 && runs != 0 ? 2 * rise * next_rise / runs : 0;
}

/* A monotone cubic, since Catmull-Rom would swing wide beside two stops that are close. */
static void positioned_curve(const struct stops *stops, double curve[PALETTE_SIZE][3])
{
    size_t from = stops->count - 1;
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        double position = (double)i / PALETTE_SIZE;
        while (stop_at(stops, from + 1).position <= position)
            from++;
        struct stop near[4];
        for (size_t k = 0; k < 4; k++)
            near[k] = stop_at(stops, from + k - 1);
        double width = near[2].position - near[1].position,
               t = (position - near[1].position) / width;
        for (int part = 0; part < 3; part++) {
            double rise = near[2].rgba[part] - near[1].rgba[part];
            double start = tangent(near, part) * width, end = tangent(near + 1, part) * width;
            double value =
                near[1].rgba[part] +
                t * (start + t * (3 * rise - 2 * start - end + t * (start + end - 2 * rise)));
            curve[i][part] = MIN(MAX(value, 0), 255);
        }
    }
}

void stops_curve(const struct stops *stops, double curve[PALETTE_SIZE][3])
{
    (stops->positioned ? positioned_curve : even_curve)(stops, curve);
}
