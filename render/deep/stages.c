/* A step is nearly linear while |d| is far below |Z|, so the small Z limit a segment, except as its
 * first point. Each stage therefore ends its segments at all points below some size, and each
 * coarser stage at fewer. */
#include "render/deep/stages.h"

#include <string.h>

#include "render/deep/series.h"

enum {
    SLICE_POSITIONS = 2048,
    /* A stage has about this many times fewer segments than the next, and each of them has at most
     * this many parts. Segments of a few points would be no quicker than their steps. */
    POINTS_RATIO = 8,
    POINTS_PARTS = 16,
    SEGMENTS_RATIO = 3,
    SEGMENTS_PARTS = 8,
};

/* How much of the sample spacing a segment may misplace the furthest sample by, through the terms
 * that its series leaves out, and through taking a step as linear. Far more would do, but for views
 * where the limit cuts through chaos: there many a sample is unescaped like its neighbours by mere
 * chance, and so counts as stable. The first recurs in every segment, and costs little to shrink.
 */
#define SERIES_ERROR 0x1p-28
#define LINEAR_ERROR 0x1p-17
#define LEAST_SAMPLES 128

/* A segment while it grows. */
struct join {
    struct wide_matrix a, b;
    struct series series;
    struct wide dc_risk; /* it is valid where |w| * series.risk + |dc| * dc_risk < 1 */
    bool barred;         /* it is valid nowhere */
    uint32_t start, end;
};

void stages_init(struct stages *stages, const struct site *site, const struct orbit *orbit)
{
    double samples = MAX(LEAST_SAMPLES, site_samples(site));
    *stages = (struct stages){
        .complete = !site->shortcuts,
        .list = {{.first = orbit->first, .end = orbit->first + orbit->length, .plain = 1}},
        .count = 1,
        .site = site,
        .error = LINEAR_ERROR / samples,
        .bend = sqrt(sqrt(SERIES_ERROR / samples)),
        .next = orbit->first + 1,
    };
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Grows with the logarithm of -log |Z|, by eight for each doubling. */
static unsigned depth_of(const struct deep_point *point)
{
    float halvings = (float)(3 - wide_log2(point_squared_size(point)) / 2.0);
    return (bits_of(MAX(1, halvings)) - bits_of(1)) >> 20;
}

/* Z is at least gap / 2R from the escape radius, and d may take half of that. */
static struct wide room_to_escape(const struct site *site, const struct deep_point *point)
{
    return wide_make(MAX(0, point->gap) / (4 * site->escape_radius), point->gap_exponent);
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

/* A step from Z is its derivative times d (1 + d / 2Z), short of an escape and of the burning
 * ship's folds. The risk is 0 if it holds nowhere. */
static struct series series_of_step(const struct stages *stages, const struct deep_point *point)
{
    struct wide_matrix z = point_matrix(point);
    struct wide twice = wide_scale(matrix_size(z), 2);
    struct wide room =
        wide_min(wide_scale(twice, stages->bend), room_to_escape(stages->site, point));
    if (stages->site->formula == FORMULA_BURNING_SHIP) {
        room = wide_min(room, wide_make(fabs(point->x) / 2, point->x_exponent));
        room = wide_min(room, wide_make(fabs(point->y) / 2, point->y_exponent));
    }
    if (room.mantissa == 0)
        return (struct series){0};
    double bend = wide_to_double(wide_div(room, twice));
    double x = z.entries[0], y = z.entries[2];
    return (struct series){.risk = wide_div(wide_of(1), room),
                           .terms = {__builtin_complex(x, -y) * (bend / sqrt(x * x + y * y))},
                           .bend = bend};
}

/* The risk of taking the series as its first term alone. */
static struct wide linear_risk(const struct stages *stages, const struct series *series)
{
    return wide_scale(series->risk, 1 + series->bend / stages->error);
}

/* Takes the join on through a series and its matrix. dc has no part in any series, so it must be
 * small enough for this one to be linear. */
static void pass_through(const struct stages *stages, struct join *join,
                         const struct series *series, struct wide_matrix matrix)
{
    join->dc_risk =
        wide_add(join->dc_risk, wide_mul(linear_risk(stages, series), matrix_size(join->b)));
    join->series = series_compose(&join->series, join->a, series);
    join->a = matrix_mul(matrix, join->a);
    join->b = matrix_mul(matrix, join->b);
}

/* Takes the join on through the step from its end, all but that step's own dc. */
static void pass_through_step(const struct stages *stages, const struct tables *tables,
                              struct join *join)
{
    const struct deep_point *point = &tables->points[join->end];
    struct series step = series_of_step(stages, point);
    join->barred |= step.risk.mantissa == 0;
    if (!join->barred)
        pass_through(stages, join, &step, point_jacobian(stages->site->formula, point));
}

static bool may_pass(const struct stages *stages, const struct deep_point *point)
{
    return depth_of(point) < stages->threshold;
}

/* Each of these joins the parts from *position to `end` at most, and moves *position past them. */

static struct join join_points(const struct stages *stages, const struct tables *tables,
                               uint32_t *position, uint32_t end)
{
    struct wide_matrix dc = stages->site->julia ? MATRIX_ZERO : MATRIX_ONE;
    struct join join = {.a = MATRIX_ONE, .b = dc, .start = *position, .end = *position + 1};
    for (; join.end < end && may_pass(stages, &tables->points[join.end]); join.end++) {
        pass_through_step(stages, tables, &join);
        join.b = matrix_add(join.b, dc);
    }
    struct wide room = room_to_escape(stages->site, &tables->points[join.end]);
    join.barred |= room.mantissa == 0;
    if (!join.barred)
        pass_through(stages, &join, &(struct series){.risk = wide_div(wide_of(1), room)},
                     MATRIX_ONE);
    *position = join.end;
    return join;
}

static struct join join_segments(const struct stages *stages, const struct tables *tables,
                                 uint32_t *position, uint32_t end)
{
    struct join join = join_of_segment(&tables->segments[(*position)++]);
    while (*position < end && may_pass(stages, &tables->points[join.end])) {
        struct join part = join_of_segment(&tables->segments[(*position)++]);
        join.barred |= part.barred;
        pass_through_step(stages, tables, &join);
        join.end = part.end;
        if (join.barred)
            continue;
        pass_through(stages, &join, &part.series, part.a);
        join.b = matrix_add(join.b, part.b);
        join.dc_risk = wide_add(join.dc_risk, part.dc_risk);
    }
    return join;
}

static struct deep_segment segment_of(const struct site *site, const struct join *join)
{
    struct deep_segment segment = {.start = join->start, .end = join->end};
    double bound = 1 - wide_to_double(wide_mul(join->dc_risk, site->reach));
    if (join->barred || bound <= 0)
        return segment;
    series_to_table(&join->series, join->a, &segment);
    matrix_to_table(join->b, segment.b, &segment.b_exponent);
    segment.bound = (float)bound;
    return segment;
}

static enum status add_segment(struct stages *stages, struct tables *tables, struct error *err)
{
    bool of_points = stages->count == 1;
    uint32_t position = stages->next, most = of_points ? POINTS_PARTS : SEGMENTS_PARTS;
    uint32_t end = MIN(stages->list[stages->count - 1].end, position + most);
    struct join join = (of_points ? join_points : join_segments)(stages, tables, &position, end);
    struct deep_segment segment = segment_of(stages->site, &join);
    segment.finer = stages->next;
    TRY(tables_add_segment(tables, &segment, err));
    stages->next = position;
    return STATUS_OK;
}

static void begin_stage(struct stages *stages, const struct tables *tables)
{
    const struct deep_stage *finer = &stages->list[stages->count - 1];
    uint32_t parts = finer->end - finer->first;
    uint32_t ends = parts / (stages->count == 1 ? POINTS_RATIO : SEGMENTS_RATIO);
    while (stages->deeper[stages->threshold] > ends)
        stages->threshold++;
    stages->complete = parts == 1;
    stages->next = finer->first;
    stages->first = tables->segment_count;
}

static void survey(struct stages *stages, const struct tables *tables)
{
    uint32_t end = MIN(stages->list[0].end, stages->next + 8 * SLICE_POSITIONS);
    for (; stages->next < end; stages->next++)
        stages->deeper[depth_of(&tables->points[stages->next])]++;
    if (end < stages->list[0].end)
        return;
    for (unsigned depth = DEPTH_LEVELS - 1; depth > 0; depth--)
        stages->deeper[depth - 1] += stages->deeper[depth];
    stages->surveyed = true;
    begin_stage(stages, tables);
}

enum status stages_advance(struct stages *stages, struct tables *tables, struct error *err)
{
    if (!stages->surveyed) {
        survey(stages, tables);
        return STATUS_OK;
    }
    uint32_t stage_end = stages->list[stages->count - 1].end;
    for (uint32_t end = MIN(stage_end, stages->next + SLICE_POSITIONS); stages->next < end;)
        TRY(add_segment(stages, tables, err));
    if (stages->next == stage_end) {
        stages->list[stages->count++] =
            (struct deep_stage){.first = stages->first, .end = tables->segment_count};
        begin_stage(stages, tables);
    }
    return STATUS_OK;
}

/* Over the period, z becomes Z + A z^2 + B dc. So u = A z becomes u^2 + A (Z + B dc). */
void stages_find_minibrot(const struct stages *stages, const struct tables *tables,
                          struct deep_minibrot *minibrot)
{
    const struct deep_stage *top = &stages->list[stages->count - 1];
    if (top->plain)
        return;
    const struct deep_segment *whole = &tables->segments[top->first];
    struct join join = join_of_segment(whole);
    if (join.barred)
        return;
    struct wide a_size = matrix_size(join.a), a_norm = wide_mul(a_size, a_size);
    struct wide_matrix slope = matrix_mul(join.a, join.b);
    double radius2 = wide_to_double(wide_div(a_norm, linear_risk(stages, &join.series)));
    bool speck = wide_to_double(wide_mul(matrix_size(slope), stages->site->reach)) > 0x1p24;
    if (radius2 < 16 || speck)
        return;

    struct wide_matrix k = matrix_mul(join.a, point_matrix(&tables->points[whole->end]));
    k = matrix_with_exponent(k, 0);
    slope = matrix_with_exponent(slope, -site_exponent(stages->site));
    *minibrot = (struct deep_minibrot){
        .rule = {.radius2 = MIN(radius2, 0x1p100), .run = DEEP_RUN},
        .k = {k.entries[0], k.entries[2]},
        .slope = {slope.entries[0], slope.entries[2]},
        .back = {join.a.entries[0] / a_norm.mantissa, -join.a.entries[2] / a_norm.mantissa},
        .back_exponent = (int32_t)(join.a.exponent - a_norm.exponent),
        .period = whole->end - whole->start,
    };
}
