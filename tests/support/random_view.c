#include "tests/support/random_view.h"

#include <math.h>

const char *const builtin_formulas[] = {"mandelbrot", "burning_ship", "tricorn"};

const char *number(char text[32], double value)
{
    snprintf(text, 32, "%.17g", value);
    return text;
}

struct rect random_crop(uint64_t *seed, uint32_t width, uint32_t height)
{
    struct rect crop = {.x = random_below(seed, width), .y = random_below(seed, height)};
    crop.width = 1 + random_below(seed, width - crop.x);
    crop.height = 1 + random_below(seed, height - crop.y);
    return crop;
}

struct view random_view(uint64_t *seed, struct view_texts *texts)
{
    static const enum precision precisions[] = {PRECISION_F32, PRECISION_F64};
    static const uint32_t sides[] = {1, 1, 2, 7, 8, 9, 31, 33, 63, 65, 67, 150};
    static const uint32_t limits[] = {1, 7, 8, 9, 15, 16, 17, 65, 97, 300, 300, 1500, 1500};
    static const uint32_t samples[] = {1, 1, 1, 2, 3};
    static const double radii[] = {2, 2, 2.5, 256, 1e6};

    struct view view = view_defaults;
    view.formula = PICK(seed, builtin_formulas);
    view.precision = PICK(seed, precisions);
    view.re = number(texts->re, random_between(seed, -2, 0.5));
    view.im = number(texts->im, random_between(seed, -1, 1));
    view.span = number(texts->span, exp2(random_between(seed, -4, 4)));
    view.width = PICK(seed, sides);
    view.height = PICK(seed, sides);
    view.samples = PICK(seed, samples);
    view.iterations = PICK(seed, limits);
    view.escape_radius = PICK(seed, radii);
    view.shortcuts = random_below(seed, 2);
    view.flip = random_below(seed, 2);
    view.palette_offset = random_between(seed, 0, 1);
    if (random_below(seed, 2))
        view.rotate = random_between(seed, -180, 180);
    if (random_below(seed, 3) == 0)
        view.crop = random_crop(seed, view.width, view.height);
    if (random_below(seed, 3) == 0) {
        double reach = random_below(seed, 4) ? 1 : 4; /* beyond the radius, an orbit may return */
        view.julia_re = number(texts->julia_re, random_between(seed, -reach, reach / 2));
        view.julia_im = number(texts->julia_im, random_between(seed, -reach, reach) / 2);
    }
    return view;
}

struct view julia_of(struct view view, const char *re, const char *im)
{
    view.julia_re = re;
    view.julia_im = im;
    return view;
}
