#include "render/image/palette.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"

static const struct {
    const char *name, *stops;
} named[] = {
    {"classic", "000764,206bcb,86c5f0,edffff,ffd35c,f28500,6b2408,060212"},
    {"fire", "120207,5e0a12,b9230e,f26b0c,ffc43a,fff6d0,e08a2c,6d1c1c"},
    {"ocean", "02102b,063a6b,0b7a9e,2fc0c0,d6fbef,6fb6d9,24549c,0b1d52"},
    {"forest", "07170f,14452a,3b8137,a3c64e,f6f0b8,c29544,6c4322,23200f"},
    {"sunset", "150b38,4b1873,a02b7d,ea5560,ffa45c,ffecb0,b06f9c,3d2f7a"},
    {"ice", "0a1226,27477d,6f9fd3,cde8fa,ffffff,b3b8e8,5d5aa6,211e4d"},
    {"rainbow", "e8384a,f58f29,f7df3e,4fc65a,22bfc9,2f6fe0,7a43d1,d23fb0"},
    {"grey", "101010,f8f8f8"},
};
static uint32_t named_colours[COUNT_OF(named)][PALETTE_SIZE];

const char *palette_name(size_t index)
{
    return index < COUNT_OF(named) ? named[index].name : NULL;
}

/* Reads stops as 0xRRGGBB, from CSS's forms with or without the #. Returns 0 if text is not that.
 */
static size_t parse_stops(const char *text, uint32_t stops[PALETTE_MAX_STOPS])
{
    static const char separators[] = ", \t\r\n#";
    size_t count = 0;
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        if ((length != 3 && length != 6) || strspn(text, "0123456789abcdefABCDEF") != length ||
            count == PALETTE_MAX_STOPS)
            return 0;
        uint32_t rgb = (uint32_t)strtoul(text, NULL, 16);
        if (length == 3)
            rgb = ((rgb & 0xf00) << 8 | (rgb & 0xf0) << 4 | (rgb & 0xf)) * 0x11;
        stops[count++] = rgb;
        text += length;
    }
    return count;
}

/* A closed Catmull-Rom curve through the stops: straight lines would show a ridge at each one. */
static void interpolate(uint32_t colours[PALETTE_SIZE], const uint32_t *stops, size_t count)
{
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        size_t stop = i * count / PALETTE_SIZE;
        double t = (double)(i * count % PALETTE_SIZE) / PALETTE_SIZE;
        uint32_t near[4];
        for (size_t k = 0; k < 4; k++)
            near[k] = stops[(stop + k + count - 1) % count];
        colours[i] = 0xff000000;
        for (int channel = 0; channel < 3; channel++) {
            double p[4];
            for (size_t k = 0; k < 4; k++)
                p[k] = near[k] >> (16 - 8 * channel) & 255;
            double cubic = 3 * (p[1] - p[2]) + p[3] - p[0];
            double square = 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3];
            double value = p[1] + t / 2 * (p[2] - p[0] + t * (square + t * cubic));
            colours[i] |= (uint32_t)MIN(MAX(value + 0.5, 0), 255) << 8 * channel;
        }
    }
}

static void fill_named(void)
{
    uint32_t stops[PALETTE_MAX_STOPS];
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        size_t count = parse_stops(named[i].stops, stops);
        if (count)
            interpolate(named_colours[i], stops, count);
    }
}

static enum status fail_unknown(const char *text, struct error *err)
{
    char names[128];
    char *end = names;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        end = stpcpy(stpcpy(end, named[i].name), ", ");
    return fail(err, STATUS_INVALID, "palette",
                "palette must be one of %sor 2 to %d colours such as 000764,206bcb,edffff, "
                "not \"%.40s\"",
                names, PALETTE_MAX_STOPS, text);
}

enum status palette_fill(uint32_t colours[PALETTE_SIZE], const char *text, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_named);
    const char *name = strcasecmp(text, "gray") == 0 ? "grey" : text;
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcasecmp(name, named[i].name) == 0) {
            memcpy(colours, named_colours[i], sizeof named_colours[i]);
            return STATUS_OK;
        }
    }
    uint32_t stops[PALETTE_MAX_STOPS];
    size_t count = parse_stops(text, stops);
    if (count < 2)
        return fail_unknown(text, err);
    interpolate(colours, stops, count);
    return STATUS_OK;
}

/* A log2 good to 2^-24 from exactly rounded operations: each squaring gives one more bit. */
static double exact_log2(double value)
{
    int exponent = 0;
    double mantissa = 2 * frexp(value, &exponent);
    double result = exponent - 1;
    for (int bit = 1; bit <= 24; bit++) {
        mantissa *= mantissa;
        if (mantissa >= 2) {
            mantissa /= 2;
            result += 1.0 / (1 << bit);
        }
    }
    return result;
}

static uint32_t phase_of(double cycles)
{
    return (uint32_t)llround((cycles - floor(cycles)) * 0x1p32);
}

/* By default the logarithm spreads out the low counts of a shallow view, and the linear part keeps
 * colour moving at depth, where counts differ by a tiny fraction of themselves. */
struct shading palette_shading(const struct view *view, double degree)
{
    bool automatic = view->palette_period == 0;
    double cycles_per_count = 1 / (automatic ? 512 : view->palette_period);
    double log_radius2 = exact_log2(view->escape_radius * view->escape_radius);
    return (struct shading){
        .phase_offset = phase_of(view->palette_offset + (automatic ? 0.4 : 0)),
        .phase_per_count = phase_of(cycles_per_count),
        .cycles_per_count = (float)cycles_per_count,
        .cycles_per_doubling = automatic ? 0.22F : 0,
        .log_log_radius2 = (float)exact_log2(log_radius2),
        .degree_scale = (float)(1 / exact_log2(fmax(degree, 1.5))),
    };
}
