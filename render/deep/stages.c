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
    struct wide size = matrix_size(point_matrix(point));
    float halvings = (float)(3 - wide_log2(wide_mul(size, size)) / 2.0);
    return (bits_of(MAX(1, halvings)) - bits_of(1)) >> 20;
}

static struct join join_of_step(const struct site *site, const struct tables *tables,
                                uint32_t index)
{
    const struct deep_point *to = &tables->points[index + 1];
    struct join join = {.a = MATRIX_ONE,
                        .b = site->julia ? MATRIX_ZERO : MATRIX_ONE,
                        .barred = to->gap <= 0,
                        .start = index,
                        .end = index + 1};
    /* Z is at least gap / 2R from the escape radius, and d may take half of that. */
    if (!join.barred)
        join.series.risk = wide_make(4 * site->escape_radius / to->gap, -to->gap_exponent);
    if (!site->julia)
        join.dc_risk = join.series.risk;
    return join;
}

static struct join join_of_segment(const struct deep_segment *segment)
{
    struct join join = {.a = matrix_from_table(segment->a, segment->a_exponent),
                        .b = matrix_from_table(segment->b, segment->b_exponent),
                        .barred = segment->bound == 0,
                        .start = segment->start,
                        .end = segment->end};
    if (join.barred)
        return join;
    /* A bound below 1 becomes a greater risk. */
    join.series.risk = wide_make(segment->risk / segment->bound, segment->risk_exponent);
    join.series.bend = (double)segment->bend * segment->bound;
    double power = segment->bound;
    for (int k = 0; k < DEEP_TERMS; k++) {
        join.series.terms[k] =
            __builtin_complex(segment->terms[k][0], segment->terms[k][1]) * power;
        power *= segment->bound;
    }
    return join;
}

/* A step from Z is its derivative times d (1 + d / 2Z), short of the burning ship's folds. The risk
 * is 0 if it holds nowhere. */
static struct series series_of_step(const struct stages *stages, const struct deep_point *point)
{
    struct wide_matrix z = point_matrix(point);
    struct wide twice = wide_scale(matrix_size(z), 2), room = wide_scale(twice, stages->bend);
    if (stages->site->formula == FORMULA_BURNING_SHIP) {
        struct wide x = wide_make(fabs(point->x) / 2, point->x_exponent);
        struct wide y = wide_make(fabs(point->y) / 2, point->y_exponent);
        room = wide_less(x, room) ? x : room;
        room = wide_less(y, room) ? y : room;
    }
    if (room.mantissa == 0)
        return (struct series){0};
    double bend = wide_to_double(wide_div(room, twice));
    double length = sqrt(z.entries[0] * z.entries[0] + z.entries[2] * z.entries[2]);
    return (struct series){
        .risk = wide_div(wide_of(1), room),
        .terms = {__builtin_complex(z.entries[0], -z.entries[2]) * (bend / length)},
        .bend = bend};
}

/* Takes the join on through a series and its matrix. dc has no part in any series, so it must be
 * small enough for this one to be linear. */
static void pass_through(const struct stages *stages, struct join *join,
                         const struct series *series, struct wide_matrix matrix)
{
    struct wide linear_risk = wide_scale(series->risk, 1 + series->bend / stages->error);
    join->dc_risk = wide_add(join->dc_risk, wide_mul(linear_risk, matrix_size(join->b)));
    join->series = series_compose(&join->series, join->a, series);
    join->a = matrix_mul(matrix, join->a);
    join->b = matrix_mul(matrix, join->b);
}

static void extend(const struct stages *stages, const struct tables *tables, struct join *join,
                   const struct join *part)
{
    const struct deep_point *point = &tables->points[part->start];
    struct series step = series_of_step(stages, point);
    join->end = part->end;
    join->barred |= part->barred || step.risk.mantissa == 0;
    if (join->barred)
        return;
    pass_through(stages, join, &step, point_jacobian(stages->site->formula, point));
    pass_through(stages, join, &part->series, part->a);
    join->b = matrix_add(join->b, part->b);
    join->dc_risk = wide_add(join->dc_risk, part->dc_risk);
}

static struct deep_segment segment_of(const struct site *site, const struct join *join)
{
    struct deep_segment segment = {.start = join->start, .end = join->end};
    double bound = 1 - wide_to_double(wide_mul(join->dc_risk, site->reach));
    if (join->barred || bound <= 0)
        return segment;
    matrix_to_table(join->a, segment.a, &segment.a_exponent);
    matrix_to_table(join->b, segment.b, &segment.b_exponent);
    memcpy(segment.terms, join->series.terms, sizeof segment.terms);
    segment.risk = wide_to_table(join->series.risk, &segment.risk_exponent);
    segment.bound = (float)bound;
    segment.bend = (float)join->series.bend;
    return segment;
}

static struct join part_at(const struct stages *stages, const struct tables *tables,
                           uint32_t position)
{
    return stages->count == 1 ? join_of_step(stages->site, tables, position)
                              : join_of_segment(&tables->segments[position]);
}

static enum status add_segment(struct stages *stages, struct tables *tables, struct error *err)
{
    uint32_t most = stages->count == 1 ? POINTS_PARTS : SEGMENTS_PARTS;
    uint32_t end = MIN(stages->list[stages->count - 1].end, stages->next + most);
    uint32_t position = stages->next;
    struct join join = part_at(stages, tables, position++);
    while (position < end && depth_of(&tables->points[join.end]) < stages->threshold) {
        struct join part = part_at(stages, tables, position++);
        extend(stages, tables, &join, &part);
    }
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
    struct wide linear_risk = wide_scale(join.series.risk, 1 + join.series.bend / stages->error);
    double radius2 = wide_to_double(wide_div(a_norm, linear_risk));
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
