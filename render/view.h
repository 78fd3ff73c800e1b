/* render/view.h: a picture as its user describes it. docs/api.md says what each field means. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "kernels/shading.h"
#include "render/error.h"

/* Raised by every release that changes any picture. */
enum { RENDER_VERSION = 2 };

/* What the library can do at all. A server sets tighter limits of its own. */
enum {
    VIEW_MAX_SIDE = 1 << 19, /* pixels */
    VIEW_MAX_SAMPLES = 16,
    VIEW_AUTO_SAMPLES =
        4, /* what samples=auto counts as, for limits and where each sample is shown */
    VIEW_MAX_ZOOM = 200000,          /* a tile's z */
    VIEW_MIN_SPAN_EXPONENT = -61000, /* of ten */
    TILE_SIDE = 256,
};

#define VIEW_MAX_ITERATIONS UINT64_C(1000000000000000) /* in precision=deep */

enum precision {
    PRECISION_AUTO,
    PRECISION_F32,
    PRECISION_F64,
    PRECISION_DEEP,
    PRECISION_DEEP32,
    PRECISION_COUNT
};
enum shading_kind { SHADING_NONE, SHADING_OUTLINE, SHADING_RELIEF, SHADING_BOTH };
enum math { MATH_STRICT, MATH_RELAXED };

/* Indexed by the enums above, and ended by NULL. */
extern const char *const precision_names[];
extern const char *const math_names[];
extern const char *const shading_names[];
extern const char *const palette_scale_names[];

struct rect {
    uint32_t x, y, width, height;
};

/* In place of a grid, a picture's columns go round its centre and its rows are circles. The
 * outermost is `radius` pixels from the centre, and a pixel has the size that the span gives it.
 * Further in, distances are measured as they would be once a zoom had brought that row so far out.
 */
struct exponential_map {
    double radius; /* 0: the picture is a grid */
    double rows_per_halving;
    bool outward; /* its first row is the innermost */
};

/* Text is borrowed, and NULL where a field is not given. The macros below list it. */
struct view {
    const char *re, *im;       /* NULL: -0.5 and 0; for a tile, 0 and 0 */
    const char *span, *span_y; /* both NULL: a span of 3.5; for a tile, 4 */
    /* With tile_x and tile_y, the fields above describe tile 0/0/0 and the picture is this tile. */
    uint32_t tile_z;
    const char *tile_x, *tile_y;

    double rotate;
    bool flip;
    const char *transform; /* NULL: 1,0,0,1 */
    uint32_t width, height;
    struct rect crop; /* all zero: the whole */
    uint32_t samples; /* 0: auto */
    bool jitter;
    struct exponential_map map; /* for a video */
    uint64_t iterations;        /* 0: auto */
    uint64_t most_iterations;   /* to which auto may rise; 0: as far as the precision allows */
    double escape_radius;
    const char *formula; /* NULL: mandelbrot */
    const char *start, *stop;
    const char *julia_re, *julia_im;

    const char *palette;   /* NULL: classic */
    double palette_period; /* 0: auto */
    double palette_offset;
    enum palette_scale palette_scale;
    const char *interior; /* NULL: 000000 */
    const char *color;
    enum shading_kind shading;
    double light, shading_strength;
    uint32_t bits;
    double dpi;           /* 0: none */
    const char *channels; /* of OUTPUT_RECORDS; NULL: count,smooth */

    enum precision precision;
    enum precision default_precision; /* what auto prefers, where that suits the view */
    enum math math;
    bool shortcuts;
    bool timed; /* its time will be compared with others, so it takes no work from a cache */
};

/* The view of an empty request. */
extern const struct view view_defaults;

/* Checks all that needs no arithmetic on text. plan_create() calls it. */
MUST_USE enum status view_check(const struct view *view, struct error *err);

/* The addresses of a view's text, which a plan copies: first the text that decides its samples, and
 * then the rest, but for a tile's x and y. */
#define VIEW_SAMPLE_TEXTS(view)                                                   \
    &(view)->re, &(view)->im, &(view)->span, &(view)->span_y, &(view)->transform, \
        &(view)->formula, &(view)->start, &(view)->stop, &(view)->julia_re, &(view)->julia_im
#define VIEW_OTHER_TEXTS(view) \
    &(view)->palette, &(view)->interior, &(view)->color, &(view)->channels
