#include "render/video/zoom.h"

#include <math.h>
#include <stdlib.h>

#include "render/util.h"

enum {
    LEAST_COLUMNS = 16,
    LEAST_RADIUS = 3,       /* of any level but the last */
    MOST_STRIP_SHIFT = 3,   /* a strip spans 2^level halvings, up to this level */
    FIRST_SMOOTH_LEVEL = 3, /* from here on levels are so cheap that they get twice the samples */
};

/* Columns for each pixel round a level's circle. Blending four to eight of a map's pixels leaves
 * less noise than one sample has, so they need not be quite as dense as a frame's. */
#define DENSITY 0.85

static enum status span_log2(const char *text, const char *field, double *out, struct error *err)
{
    MPFR_DECL_INIT(span, 64);
    TRY(decimal_parse(span, text, field, err));
    if (mpfr_sgn(span) <= 0 || mpfr_cmp_d(span, 1e20) > 0)
        return fail(err, STATUS_INVALID, field, "%s must be greater than 0, and at most 1e20",
                    field);
    mpfr_log2(span, span, MPFR_RNDN);
    *out = mpfr_get_d(span, MPFR_RNDN);
    if (*out < (VIEW_MIN_SPAN_EXPONENT + 10) * M_LN10 / M_LN2)
        return fail(err, STATUS_TOO_LARGE, field, "%s must be at least 1e%d", field,
                    VIEW_MIN_SPAN_EXPONENT + 10);
    return STATUS_OK;
}

static double whole_log2(uint32_t value)
{
    MPFR_DECL_INIT(result, 53);
    mpfr_set_ui(result, value, MPFR_RNDN);
    mpfr_log2(result, result, MPFR_RNDN);
    return mpfr_get_d(result, MPFR_RNDN);
}

static void set_levels(struct zoom *zoom, const struct view *view)
{
    double radius =
        sqrt((double)view->width * view->width + (double)view->height * view->height) / 2;
    for (bool last = false; !last; zoom->level_count++) {
        double index = (double)zoom->level_count, own = ldexp(radius, -(int)zoom->level_count);
        uint32_t columns =
            MAX(roundup((uint32_t)(2 * M_PI * DENSITY * own), LEAST_COLUMNS), LEAST_COLUMNS);
        last = own < LEAST_RADIUS;
        zoom->levels[zoom->level_count] = (struct zoom_level){
            own, columns, columns * M_LN2 / (2 * M_PI), MAX(index - 1, 0), index + 1 + last};
    }
}

enum status zoom_init(struct zoom *zoom, const struct plan *last, const struct zoom_params *params,
                      struct error *err)
{
    const struct view *view = &last->view;
    double first = 0, final = 0;
    TRY(span_log2(params->from_span ?: "3.5", "from_span", &first, err));
    TRY(span_log2(view->span ?: view->span_y, view->span ? "span" : "span_y", &final, err));
    first -= whole_log2(view->width);
    final -= whole_log2(view->span ? view->width : view->height);

    double halvings = fabs(first - final);
    double frames = params->seconds != 0 ? round(params->seconds * params->fps)
                                         : fmax(round(halvings * params->fps), 1);
    if (frames < 1)
        return fail(err, STATUS_INVALID, "seconds",
                    "seconds times fps must come to at least one frame");
    if (frames > ZOOM_MAX_FRAMES)
        return fail(err, STATUS_TOO_LARGE, "seconds",
                    "a video may have at most %d frames, and this has %.0f: lower seconds or fps",
                    ZOOM_MAX_FRAMES, frames);
    *zoom = (struct zoom){.frames = (uint32_t)frames, .first_log2 = final};
    if (frames > 1)
        *zoom = (struct zoom){.frames = (uint32_t)frames,
                              .first_log2 = first,
                              .halvings = halvings,
                              .outward = final > first};
    set_levels(zoom, view);
    return STATUS_OK;
}

/* Row 0 begins at the circle that the first frame has at the level's own radius. */
double zoom_row_at(const struct zoom *zoom, size_t level, uint32_t frame, double depth)
{
    double passed = frame ? zoom->halvings * frame / (zoom->frames - 1) : 0;
    double further = zoom->outward ? (double)level - depth : depth - (double)level;
    return (passed + further) * zoom->levels[level].rows_per_halving - 0.5;
}

/* With a row to spare at each end, since the kernel finds them in f32. */
struct row_range zoom_rows_needed(const struct zoom *zoom, size_t level, uint32_t frame)
{
    double outer = zoom_row_at(zoom, level, frame, zoom->levels[level].least_depth);
    double inner = zoom_row_at(zoom, level, frame, zoom->levels[level].most_depth);
    return (struct row_range){(int64_t)floor(fmin(outer, inner)) - 1,
                              (int64_t)floor(fmax(outer, inner)) + 3};
}

struct row_range zoom_next_strip(const struct zoom *zoom, size_t level, int64_t done)
{
    uint32_t frame = 0;
    for (uint32_t end = zoom->frames; frame < end;) {
        uint32_t middle = frame + (end - frame) / 2;
        if (zoom_rows_needed(zoom, level, middle).end > done)
            end = middle;
        else
            frame = middle + 1;
    }
    if (frame == zoom->frames)
        return (struct row_range){done, done};

    struct row_range needed = zoom_rows_needed(zoom, level, frame);
    bool gap =
        frame + 1 < zoom->frames && zoom_rows_needed(zoom, level, frame + 1).first > needed.end;
    int64_t first = MAX(done, needed.first);
    int64_t rows =
        (int64_t)ldexp(zoom->levels[level].rows_per_halving, MIN((int)level, MOST_STRIP_SHIFT));
    return (struct row_range){
        first,
        MIN(first + rows, gap ? needed.end : zoom_rows_needed(zoom, level, zoom->frames - 1).end)};
}

enum status zoom_plan_strip(const struct zoom *zoom, const struct plan *last, size_t level,
                            struct row_range rows, uint32_t skipped, struct plan **out,
                            struct error *err)
{
    const struct zoom_level *own = &zoom->levels[level];
    double passed = (double)(zoom->outward ? -rows.end : rows.first) / own->rows_per_halving;
    MPFR_DECL_INIT(span, 64);
    mpfr_set_d(span, zoom->first_log2 - passed, MPFR_RNDN);
    mpfr_exp2(span, span, MPFR_RNDN);
    mpfr_mul_ui(span, span, own->columns, MPFR_RNDN);
    char *text = decimal_format(span, 17);
    if (!text)
        return fail_memory(err);

    struct view view = last->asked;
    view.span = text;
    view.span_y = NULL;
    view.width = own->columns;
    view.height = (uint32_t)(rows.end - rows.first);
    view.crop = (struct rect){0, skipped, view.width, view.height - skipped};
    view.map = (struct exponential_map){own->radius, own->rows_per_halving, zoom->outward};
    view.samples =
        level >= FIRST_SMOOTH_LEVEL ? MIN(2 * view.samples, VIEW_MAX_SAMPLES) : view.samples;
    view.iterations = last->view.iterations;
    view.bits = 8;
    enum status status = plan_create(&view, out, err);
    free(text);
    return status;
}
