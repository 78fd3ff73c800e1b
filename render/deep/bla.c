/* A step is nearly linear while |d| is far below |Z|, so the small Z limit a segment, except as its
 * first point. Each level therefore ends its segments at all points below some size, and each
 * coarser level at fewer. */
#include "render/deep/bla.h"

#include <string.h>

#include "render/crew.h"

enum {
    SLICE_POSITIONS = 2048,
    SLICE_TASKS = 8,
    /* A level has about this many times fewer segments than the next, and each of them has at most
     * this many parts. Segments of a few points would be no quicker than their steps. A compressed
     * reference does without its two finest levels, which would be many times its own size. */
    POINTS_RATIO = 8,
    COMPRESSED_POINTS_RATIO = 64,
    PARTS_PER_RATIO = 2,
    SEGMENTS_RATIO = 3,
    SEGMENTS_PARTS = 8,
};

#define LEAST_SAMPLES 128

/* A segment while it grows. It takes w to a series(w) + b dc. */
struct join {
    struct ext_matrix a, b;
    struct series series;
    struct ext dc_inverse_radius; /* it is valid where |w| / radius + |dc| / dc radius < 1 */
    bool barred;                  /* it is valid nowhere */
    uint32_t start, end;
};

/* A relative error e in d moves a sample by e times its distance from the reference. The first term
 * that a series leaves out is at most ratio^4 of d. */
void bla_init(struct bla *bla, const struct reference *reference, struct deep_points points,
              struct array *segments)
{
    _Static_assert(DEEP_TERMS == 3, "the ratio is a fourth root");
    double samples = MAX(LEAST_SAMPLES, deep_view_samples(reference->view) * reference->widening);
    uint32_t first = reference->first;
    *bla = (struct bla){
        .complete = !reference->view->shortcuts,
        .levels = {{.first = first, .end = first + reference->length, .plain = 1}},
        .level_count = 1,
        .view = reference->view,
        .points = points,
        .segments = segments,
        .error = reference->view->margins->linear_error / samples,
        .ratio = sqrt(sqrt(reference->view->margins->series_error / samples)),
        .ratio_of_points =
            points_are_whole(reference->length) ? POINTS_RATIO : COMPRESSED_POINTS_RATIO,
        .near_axis = axis_is_near(reference->view),
        .next = first + 1,
    };
}

static const struct deep_segment *segment_at(const struct bla *bla, uint32_t position)
{
    return (const struct deep_segment *)bla->segments->bytes.data + position;
}

static const struct deep_level *last_level(const struct bla *bla)
{
    return &bla->levels[bla->level_count - 1];
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static long log2_of_norm(const struct deep_point *point)
{
    double norm = point->x * point->x + point->y * point->y;
    if (norm > 0x1p-200)
        return exponent_of(norm);
    struct ext x = ext_make(point->x, point->x_exponent), y = ext_make(point->y, point->y_exponent);
    return ext_log2(ext_add(ext_mul(x, x), ext_mul(y, y)));
}

/* How small the point is. It grows with the logarithm of -log |Z|, by eight for each doubling. */
static unsigned grade_of(const struct deep_point *point)
{
    float halvings = (float)(3 - log2_of_norm(point) / 2.0);
    return (bits_of(MAX(1, halvings)) - bits_of(1)) >> 20;
}

/* The gap is (R - |Z|)(R + |Z|), so Z is at least gap / 2R inside the escape radius, and d may take
 * half of that. */
static struct ext room_to_escape(const struct bla *bla, const struct deep_point *point)
{
    return ext_make(MAX(0, point->gap) / (4 * bla->view->orbit.escape_radius), point->gap_exponent);
}

static struct join join_of_segment(const struct deep_segment *segment)
{
    struct join join = {
        .barred = segment->bound == 0, .start = segment->start, .end = segment->end};
    if (!join.barred) {
        series_from_table(segment, &join.series, &join.a);
        join.b = matrix_from_table(segment->b, segment->b_exponent);
    }
    return join;
}

/* Of taking the series as w alone. That leaves out ratio |t| of it, so it needs
 * |t| < error / ratio as well as |t| < 1. */
static struct ext linear_inverse_radius(const struct bla *bla, const struct series *series)
{
    return ext_scale(series->inverse_radius, 1 + series->ratio / bla->error);
}

/* Takes the join on through a series and its matrix. dc has no part in any series, so b dc must be
 * small enough for this one to be linear. */
static void pass_through(const struct bla *bla, struct join *join, const struct series *series,
                         struct ext_matrix matrix)
{
    join->dc_inverse_radius = ext_add(
        join->dc_inverse_radius, ext_mul(linear_inverse_radius(bla, series), matrix_size(join->b)));
    join->series = series_compose(&join->series, join->a, series);
    join->a = matrix_mul(matrix, join->a);
    join->b = matrix_mul(matrix, join->b);
}

/* Takes the join on through the step from the point at its end, all but that step's own dc. */
static void pass_through_step(const struct bla *bla, struct join *join,
                              const struct deep_point *point)
{
    unsigned folds = bla->view->orbit.folds;
    struct ext room = room_to_escape(bla, point);
    if (bla->near_axis) /* then only the fold at x = 0 bounds the radius */
        room = ext_min(room, ext_make(point->y < 0 ? 0 : fabs(point->x) / 2, point->x_exponent));
    struct series step =
        quadratic_series(bla->near_axis ? FOLD_NONE : folds, point, room, bla->ratio);
    join->barred |= step.inverse_radius.mantissa == 0;
    if (!join->barred)
        pass_through(bla, join, &step, quadratic_jacobian(folds, point));
}

/* Each of these joins the parts of a segment that has only its start, end and finer. */

static struct join join_points(const struct bla *bla, const struct deep_segment *segment)
{
    struct ext_matrix dc = bla->view->orbit.julia ? MATRIX_ZERO : MATRIX_ONE;
    struct join join = {
        .a = MATRIX_ONE, .b = dc, .start = segment->start, .end = segment->start + 1};
    struct deep_point point = points_at(bla->points, join.end);
    for (; join.end < segment->end; point = points_next(bla->points, ++join.end, point)) {
        pass_through_step(bla, &join, &point);
        join.b = matrix_add(join.b, dc);
    }
    struct ext room = room_to_escape(bla, &point);
    join.barred |= room.mantissa == 0;
    if (!join.barred)
        pass_through(bla, &join, &(struct series){.inverse_radius = ext_div(ext_of(1), room)},
                     MATRIX_ONE);
    return join;
}

static struct join join_segments(const struct bla *bla, const struct deep_segment *segment)
{
    uint32_t position = segment->finer;
    struct join join = join_of_segment(segment_at(bla, position++));
    while (join.end < segment->end) {
        struct join part = join_of_segment(segment_at(bla, position++));
        struct deep_point point = points_at(bla->points, join.end);
        join.barred |= part.barred;
        pass_through_step(bla, &join, &point);
        join.end = part.end;
        if (join.barred)
            continue;
        pass_through(bla, &join, &part.series, part.a);
        join.b = matrix_add(join.b, part.b);
    }
    return join;
}

/* The furthest sample's dc takes its share of the radius, and the rest is left for w. */
static struct deep_segment segment_of(const struct bla *bla, const struct join *join)
{
    struct deep_segment segment = {.start = join->start, .end = join->end};
    double bound = 1 - ext_to_double(ext_mul(join->dc_inverse_radius, bla->view->reach));
    if (join->barred || bound <= 0)
        return segment;
    series_to_table(&join->series, join->a, &segment);
    matrix_to_table(join->b, segment.b, &segment.b_exponent);
    segment.bound = (float)bound;
    return segment;
}

/* Segments of a level do not depend on each other, so a crew shares them out. */
static __attribute__((flatten)) void fill_segments(void *context, unsigned task)
{
    const struct bla *bla = context;
    uint32_t share = howmany(bla->segments->count - bla->filled, SLICE_TASKS);
    uint32_t first = bla->filled + task * share, end = MIN(first + share, bla->segments->count);
    for (uint32_t i = first; i < end; i++) {
        struct deep_segment *segment = (struct deep_segment *)bla->segments->bytes.data + i;
        struct join join =
            last_level(bla)->plain ? join_points(bla, segment) : join_segments(bla, segment);
        uint32_t finer = segment->finer;
        *segment = segment_of(bla, &join);
        segment->finer = finer;
    }
}

static bool ends_segments(const struct bla *bla, uint32_t index, const struct deep_point *point)
{
    return grade_of(point) >= bla->threshold || axis_may_fold(&bla->axis, index);
}

/* Each of these finds where the segment from bla->next ends, and the position after its parts. */

static struct deep_segment span_points(const struct bla *bla, uint32_t *position)
{
    uint32_t most = MIN(last_level(bla)->end, bla->next + PARTS_PER_RATIO * bla->ratio_of_points);
    uint32_t end = bla->next + 1;
    for (struct deep_point point = points_at(bla->points, end);
         end < most && !ends_segments(bla, end, &point);)
        point = points_next(bla->points, ++end, point);
    *position = end;
    return (struct deep_segment){.start = bla->next, .end = end, .finer = bla->next};
}

static struct deep_segment span_segments(const struct bla *bla, uint32_t *position)
{
    uint32_t most = MIN(last_level(bla)->end, bla->next + SEGMENTS_PARTS), last = bla->next;
    for (; last + 1 < most; last++) {
        struct deep_point point = points_at(bla->points, segment_at(bla, last)->end);
        if (ends_segments(bla, segment_at(bla, last)->end, &point))
            break;
    }
    *position = last + 1;
    return (struct deep_segment){.start = segment_at(bla, bla->next)->start,
                                 .end = segment_at(bla, last)->end,
                                 .finer = bla->next};
}

static enum status add_segment(struct bla *bla, struct error *err)
{
    uint32_t position;
    struct deep_segment segment =
        (last_level(bla)->plain ? span_points : span_segments)(bla, &position);
    TRY(array_append(bla->segments, &segment, sizeof segment, err));
    bla->next = position;
    return STATUS_OK;
}

static void begin_level(struct bla *bla)
{
    const struct deep_level *finer = last_level(bla);
    uint32_t parts = finer->end - finer->first - bla->axis.fold_count;
    uint32_t ends = parts / (finer->plain ? bla->ratio_of_points : SEGMENTS_RATIO);
    while (bla->smaller[bla->threshold] > ends)
        bla->threshold++;
    bla->complete = parts == 1;
    bla->next = finer->first;
    bla->first = bla->filled = bla->segments->count;
}

static void grade_points(struct bla *bla)
{
    uint32_t end = MIN(bla->levels[0].end, bla->next + 8 * SLICE_POSITIONS);
    for (struct deep_point point = points_at(bla->points, bla->next - 1); bla->next < end;) {
        point = points_next(bla->points, bla->next++, point);
        bla->smaller[grade_of(&point)]++;
        if (bla->near_axis && !bla->view->orbit.julia)
            axis_follow(&bla->axis, bla->next - 1, &point);
    }
    if (end < bla->levels[0].end)
        return;
    for (unsigned grade = SMALLNESS_GRADES - 1; grade > 0; grade--)
        bla->smaller[grade - 1] += bla->smaller[grade];
    bla->graded = true;
    begin_level(bla);
}

enum status bla_advance(struct bla *bla, struct error *err)
{
    if (!bla->graded) {
        grade_points(bla);
        return STATUS_OK;
    }
    uint32_t level_end = last_level(bla)->end;
    for (uint32_t end = MIN(level_end, bla->next + SLICE_POSITIONS); bla->next < end;)
        TRY(add_segment(bla, err));
    crew_share(fill_segments, bla, SLICE_TASKS);
    bla->filled = bla->segments->count;
    if (bla->next == level_end) {
        bla->levels[bla->level_count++] =
            (struct deep_level){.first = bla->first, .end = bla->segments->count};
        begin_level(bla);
    }
    return STATUS_OK;
}

/* Over the period, z becomes Z + A z^2 + B dc. So u = A z becomes u^2 + A (Z + B dc). That holds
 * while the segment is linear in w = z^2, which is while |u|^2 is below |A|^2 times that radius.
 * It is of no use if u must stop before it is sure to escape, or if the minibrot is a mere speck.
 */
void bla_find_minibrot(const struct bla *bla, struct deep_minibrot *minibrot)
{
    if (last_level(bla)->plain)
        return;
    const struct deep_segment *whole = segment_at(bla, last_level(bla)->first);
    struct join join = join_of_segment(whole);
    if (join.barred)
        return;
    struct ext a_size = matrix_size(join.a), a_norm = ext_mul(a_size, a_size);
    struct ext_matrix slope = matrix_mul(join.a, join.b);
    double radius2 = ext_to_double(ext_div(a_norm, linear_inverse_radius(bla, &join.series)));
    bool speck = ext_to_double(ext_mul(matrix_size(slope), bla->view->reach)) > 0x1p24;
    if (radius2 < 16 || speck)
        return;

    struct deep_point last = points_at(bla->points, whole->end);
    struct ext_matrix k = matrix_mul(join.a, point_matrix(&last));
    k = matrix_with_exponent(k, 0);
    slope = matrix_with_exponent(slope, -deep_view_exponent(bla->view));
    *minibrot = (struct deep_minibrot){
        .loop = {.radius2 = MIN(radius2, bla->view->margins->minibrot_radius2),
                 .unit = 1,
                 .run = DEEP_RUN},
        .k = {k.entries[0], k.entries[2]},
        .slope = {slope.entries[0], slope.entries[2]},
        .back = {join.a.entries[0] / a_norm.mantissa, -join.a.entries[2] / a_norm.mantissa},
        .back_exponent = (int32_t)(join.a.exponent - a_norm.exponent),
        .period = whole->end - whole->start,
    };
}
