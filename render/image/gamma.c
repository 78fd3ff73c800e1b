#include "render/image/gamma.h"

#include <math.h>
#include <pthread.h>

static struct gamma tables;

/* x^(1/5), from 0.001 to 1, by Newton's method. It uses only operations that round alike on every
 * machine, which pow() need not. */
static double fifth_root(double x)
{
    double root = sqrt(sqrt(x));
    for (int step = 0; step < 8; step++)
        root = (4 * root + x / (root * root * root * root)) / 5;
    return root;
}

/* The sRGB curve of IEC 61966-2-1, both ways. Its exponent of 2.4 is 12/5. */
static double linear_of(double srgb)
{
    if (srgb <= 0.04045)
        return srgb / 12.92 * WHITE;
    double base = (srgb + 0.055) / 1.055;
    return base * base * fifth_root(base * base) * WHITE;
}

/* *root is the twelfth root of a light just below this one, and becomes this one's. */
static double srgb_of(double linear, double *root)
{
    if (linear <= 0.0031308)
        return linear * 12.92;
    double cube = sqrt(sqrt(linear));
    for (int step = 0; step < 2; step++)
        *root = (2 * *root + cube / (*root * *root)) / 3;
    return 1.055 * cube * *root * *root - 0.055;
}

static void fill_tables(void)
{
    int linear = 0;
    for (int code = 0; code < 256; code++) {
        tables.to_linear[code] = (uint32_t)lround(linear_of(code / 255.0));
        for (double next = linear_of((code + 0.5) / 255); linear < next && linear <= WHITE;
             linear++)
            tables.to_srgb[linear] = (unsigned char)code;
    }
    for (int step = 0; step <= FINE_STEPS + 1; step++)
        tables.to_fine_linear[step] =
            (uint32_t)lround(256 * linear_of(fmin(1, (double)step / FINE_STEPS)));
    double root = 0.618; /* where the curve begins */
    for (linear = 0; linear <= WHITE + 1; linear++)
        tables.to_fine_srgb[linear] =
            (uint32_t)lround(16 * 65535 * srgb_of(fmin(1, (double)linear / WHITE), &root));
}

const struct gamma *gamma_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return &tables;
}

light gamma_light(const double rgba[4], bool fine)
{
    const struct gamma *gamma = gamma_tables();
    double alpha = rgba[3] / 255;
    light result = {0, 0, 0, (float)(alpha * WHITE)};
    for (int part = 0; part < 3; part++)
        result[part] = (float)(alpha * (fine ? linear_of(rgba[part] / 255)
                                             : gamma->to_linear[(int)rgba[part]]));
    return result;
}
