#include "render/deep/rounding.h"

#include <float.h>

#include "render/deep/extended.h"

enum { BOUND = 120 }; /* as kernels/deep_tables.h says */

struct point_f32 {
    DEEP_POINT_FIELDS(float)
};

struct segment_f32 {
    DEEP_SEGMENT_FIELDS(float)
};

struct loop_f32 {
    DEEP_LOOP_FIELDS(float, uint32_t)
};

struct minibrot_f32 {
    DEEP_MINIBROT_FIELDS(float, struct loop_f32)
};

struct params_f32 {
    DEEP_PARAMS_FIELDS(float, struct loop_f32, struct minibrot_f32)
};

/* Never denormal, so that it is the same number to every device. */
static float to_float(double value)
{
    return fabs(value) < FLT_MIN ? 0 : (float)fmax(-FLT_MAX, fmin(value, FLT_MAX));
}

/* Rounds numbers that have one exponent, to within `bound` of 1. Returns their new exponent. */
static int32_t round_numbers(float *to, const double *from, size_t count, int32_t exponent,
                             int bound)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabs(from[i]));
    int32_t whole = largest == 0 ? 0 : exponent + (int32_t)exponent_of(largest);
    int32_t beyond = whole - MAX(-bound, MIN(whole, bound));
    for (size_t i = 0; i < count; i++)
        to[i] = to_float(shifted(from[i], exponent - beyond));
    return beyond;
}

static void round_point(void *to, const void *from)
{
    struct deep_point p;
    memcpy(&p, from, sizeof p);
    struct point_f32 point = {.gap = p.gap, .gap_exponent = p.gap_exponent};
    point.x_exponent = round_numbers(&point.x, &p.x, 1, p.x_exponent, BOUND);
    point.y_exponent = round_numbers(&point.y, &p.y, 1, p.y_exponent, BOUND);
    memcpy(to, &point, sizeof point);
}

static void round_segment(void *to, const void *from)
{
    enum { PARTS = 2 * (DEEP_TERMS + 1) };
    struct deep_segment s;
    memcpy(&s, from, sizeof s);
    struct segment_f32 segment = {
        .bound = s.bound, .mirror = s.mirror, .start = s.start, .end = s.end, .finer = s.finer};
    double parts[PARTS];
    float rounded[PARTS];
    memcpy(parts, s.terms, sizeof parts);
    segment.terms_exponent = round_numbers(rounded, parts, PARTS, s.terms_exponent, BOUND);
    memcpy(segment.terms, rounded, sizeof rounded);
    segment.b_exponent = round_numbers(segment.b, s.b, COUNT_OF(s.b), s.b_exponent, BOUND);
    segment.radius_exponent =
        round_numbers(&segment.inverse_radius, &s.inverse_radius, 1, s.radius_exponent, BOUND);
    memcpy(to, &segment, sizeof segment);
}

static struct loop_f32 round_loop(struct deep_loop loop)
{
    return (struct loop_f32){.radius2 = to_float(loop.radius2),
                             .tolerance = to_float(loop.tolerance),
                             .unit = to_float(loop.unit),
                             .limit = (uint32_t)loop.limit,
                             .run = loop.run};
}

static struct minibrot_f32 round_minibrot(const struct deep_minibrot *m)
{
    struct minibrot_f32 minibrot = {.loop = round_loop(m->loop),
                                    .k = {to_float(m->k[0]), to_float(m->k[1])},
                                    .slope = {to_float(m->slope[0]), to_float(m->slope[1])},
                                    .period = m->period};
    minibrot.back_exponent = round_numbers(minibrot.back, m->back, 2, m->back_exponent, 0);
    return minibrot;
}

static void round_params(void *to, const void *from)
{
    const struct deep_params *p = from;
    struct params_f32 params = {
        .loop = round_loop(p->loop),
        .minibrot = round_minibrot(&p->minibrot),
        .c_re = to_float(p->c_re),
        .c_im = to_float(p->c_im),
        .extended_below = to_float(p->extended_below),
        .direct_above = to_float(p->direct_above),
        .exponent = p->exponent,
        .origin = p->origin,
        .starts_extended = p->starts_extended,
        .julia = p->julia,
        .near_axis = p->near_axis,
        .shortcuts = p->shortcuts,
        .level_count = p->level_count,
    };
    memcpy(params.levels, p->levels, sizeof params.levels);
    memcpy(to, &params, sizeof params);
}

const struct rounding point_rounding = {sizeof(struct deep_point), sizeof(struct point_f32),
                                        round_point};
const struct rounding segment_rounding = {sizeof(struct deep_segment), sizeof(struct segment_f32),
                                          round_segment};
const struct rounding params_rounding = {sizeof(struct deep_params), sizeof(struct params_f32),
                                         round_params};

void round_placement(struct frame_f32 *to, const struct frame_f64 *placement)
{
    to->re = to_float(placement->re);
    to->im = to_float(placement->im);
    to->re_low = to_float(placement->re - to->re);
    to->im_low = to_float(placement->im - to->im);
    to->re_u = to_float(placement->re_u);
    to->re_v = to_float(placement->re_v);
    to->im_u = to_float(placement->im_u);
    to->im_v = to_float(placement->im_v);
}
