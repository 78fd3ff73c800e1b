#include "render/image/gamma.h"

#include <math.h>
#include <pthread.h>

#include <mpfr.h>

static struct gamma tables;

/* The sRGB curve of IEC 61966-2-1. MPFR rounds correctly everywhere; pow() need not. */
static double linear_of(double code)
{
    const double white = (1 << LINEAR_BITS) - 1;
    double value = code / 255;
    if (value <= 0.04045)
        return value / 12.92 * white;
    MPFR_DECL_INIT(base, 53);
    MPFR_DECL_INIT(power, 53);
    mpfr_set_d(base, (value + 0.055) / 1.055, MPFR_RNDN);
    mpfr_set_d(power, 2.4, MPFR_RNDN);
    mpfr_pow(base, base, power, MPFR_RNDN);
    return mpfr_get_d(base, MPFR_RNDN) * white;
}

static void fill_tables(void)
{
    int light = 0;
    for (int code = 0; code < 256; code++) {
        tables.to_linear[code] = (uint32_t)lround(linear_of(code));
        double next = linear_of(code + 0.5);
        for (; light < next && light < 1 << LINEAR_BITS; light++)
            tables.to_srgb[light] = (unsigned char)code;
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

const struct gamma *gamma_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return &tables;
}
