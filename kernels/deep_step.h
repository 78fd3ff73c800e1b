/* kernels/deep_step.h: the arithmetic of every move that a deep sample makes, for every engine.
 *
 * Each depends on the sample and the tables alone, never on its neighbours. So an engine may group
 * samples as it likes, and the bytes stay the same. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_points.h"
#include "kernels/deep_quadratic.h"
#include "kernels/result.h"
#endif

#define NO_CHECKPOINT BY_PRECISION(0x1p100F, 0x1p1000)
#define STEEPEST_GRADIENT ((scalar)0x1p120F)

struct tables {
    GLOBAL const struct deep_params *params;
    GLOBAL const struct deep_point *points;
    GLOBAL const struct deep_segment *segments;
    GLOBAL const struct deep_block *blocks;
    unsigned folds;
};

/* What a step changes. */
struct delta {
    struct pair d;
    /* With DERIVATIVE, that of z by each part of the sample's offset. It is about as large as d.
     * An analytic formula has no use for by_y. */
    struct pair by_x, by_y;
};

/* A sample at z = Z + d. Once it needs no reference, d is z, dc is c and base is its count. */
struct sample {
    struct point dc; /* while extended, in units of 2^params->exponent */
    word base;       /* its count, less the index of Z; signed */
    real checkpoint; /* stands for an earlier z */
    struct delta delta;
};

/* Where a step would take a sample. */
struct move {
    struct delta delta;
    struct pair z;
};

INLINE struct deep_points points_of(struct tables tables)
{
    GLOBAL const struct deep_params *params = tables.params;
    struct deep_points points = {tables.points, tables.blocks,        params->c_re,
                                 params->c_im,  params->loop.radius2, tables.folds};
    return points;
}

INLINE struct pair pair_of_point(unsigned traits, struct deep_point point)
{
    return pair_make(n_from_table(traits, point.x, point.x_exponent),
                     n_from_table(traits, point.y, point.y_exponent));
}

INLINE struct pair reference_at(unsigned traits, struct tables tables, uint32_t index)
{
    return pair_of_point(traits, points_at(points_of(tables), index));
}

/* A shared exponent needs no normalising, but a Julia set's 0 must not swamp anything. */
INLINE struct pair dc_of(unsigned traits, struct tables tables, struct sample sample)
{
    int32_t exponent = tables.params->julia ? DEEP_ZERO_EXPONENT : tables.params->exponent;
    struct pair dc = pair_from_point(sample.dc, r_splat((scalar)exponent));
    return shares_exponent(traits) ? dc : pair_normalise(traits, dc);
}

/* ---- The derivative ---- */

/* That of c by the sample's offset. */
INLINE struct number unit_of(unsigned traits, struct tables tables)
{
    scalar unit = traits & EXTENDED ? (scalar)!tables.params->julia : tables.params->loop.unit;
    return n_from_table(traits, unit, tables.params->exponent);
}

INLINE struct matrix diagonal(unsigned traits, struct number entry)
{
    struct number zero = n_from_table(traits, 0, 0);
    struct matrix matrix = {entry, zero, zero, entry};
    return matrix_share(traits, matrix);
}

/* The chain rule: the derivative J becomes m J. */
INLINE struct delta carry_through(unsigned traits, struct matrix m, struct delta delta)
{
    if (traits & DERIVATIVE)
        delta.by_x = matrix_apply(traits, m, delta.by_x);
    if (traits & DERIVATIVE && !is_analytic(traits))
        delta.by_y = matrix_apply(traits, m, delta.by_y);
    return delta;
}

/* It becomes m J + add. */
INLINE struct delta carry(unsigned traits, struct matrix m, struct delta delta, struct matrix add)
{
    if (traits & DERIVATIVE)
        delta.by_x = matrix_fma(traits, m, delta.by_x, pair_make(add.xx, add.yx));
    if (traits & DERIVATIVE && !is_analytic(traits))
        delta.by_y = matrix_fma(traits, m, delta.by_y, pair_make(add.xy, add.yy));
    return delta;
}

/* ---- From one kind of arithmetic to the next ---- */

/* An extended sample, at this offset from the reference, before its first step. */
INLINE struct sample sample_begin(struct tables tables, struct point offset)
{
    bool julia = tables.params->julia;
    struct point zero = {r_splat(0), r_splat(0)};
    struct pair d =
        pair_from_point(julia ? offset : zero, r_splat((scalar)tables.params->exponent));
    struct matrix j = diagonal(EXTENDED, n_from_table(EXTENDED, julia, tables.params->exponent));
    struct sample sample = {
        julia ? zero : offset,
        w_splat(0),
        r_splat(NO_CHECKPOINT),
        {pair_normalise(EXTENDED, d), pair_make(j.xx, j.yx), pair_make(j.xy, j.yy)},
    };
    return sample;
}

INLINE struct delta delta_to_ordinary(struct delta delta)
{
    struct delta ordinary = {pair_to_ordinary(EXTENDED, delta.d),
                             pair_to_ordinary(EXTENDED, delta.by_x),
                             pair_to_ordinary(EXTENDED, delta.by_y)};
    return ordinary;
}

INLINE struct sample sample_to_ordinary(struct tables tables, struct sample sample)
{
    real exponent = r_splat((scalar)tables.params->exponent);
    sample.delta = delta_to_ordinary(sample.delta);
    sample.dc = pair_to_point(EXTENDED, pair_from_point(sample.dc, exponent));
    return sample;
}

/* The sample is ordinary, and beside point `index`. */
INLINE struct sample sample_to_direct(struct tables tables, uint32_t index, struct sample sample)
{
    struct pair at = reference_at(ORDINARY, tables, index);
    sample.delta.d = pair_add(ORDINARY, at, sample.delta.d);
    sample.dc.x += tables.params->c_re;
    sample.dc.y += tables.params->c_im;
    sample.base += index;
    sample.checkpoint = r_splat(NO_CHECKPOINT);
    return sample;
}

/* A chaotic sample's derivative may have overflowed, and engines differ in the bits of a NaN. */
INLINE struct point finite_gradient(real right, real up)
{
    mask finite = r_lt(r_abs(right) + r_abs(up), r_splat(STEEPEST_GRADIENT));
    struct point gradient = {r_select(finite, right, r_splat(STEEPEST_GRADIENT)),
                             r_select(finite, up, r_splat(0))};
    return gradient;
}

/* Of a sample that has ended. */
INLINE struct result sample_result(unsigned traits, const frame_t *frame, struct sample sample)
{
    struct result result =
        split_laps(result_of(sample.base, pair_to_point(ORDINARY, sample.delta.d)));
    if (!(traits & DERIVATIVE))
        return result;
    struct point by_x = pair_to_point(ORDINARY, sample.delta.by_x), turned = {-by_x.y, by_x.x};
    struct jacobian by_offset = {
        by_x, is_analytic(traits) ? turned : pair_to_point(ORDINARY, sample.delta.by_y)};
    struct point g = gradient_of(result.z, by_offset);
    struct jacobian pixel = sample_jacobian(frame);
    real right = r_fma(g.x, pixel.right.x, g.y * pixel.right.y);
    real up = r_fma(g.x, pixel.up.x, g.y * pixel.up.y);
    result.gradient = finite_gradient(right, up);
    return result;
}

/* ---- Perturbation ---- */

/* One step from Z, which is `at`. */
INLINE struct delta perturb(unsigned traits, struct pair at, struct delta delta, struct pair dc,
                            struct number unit)
{
    delta = carry(traits, difference_jacobian(traits, at, delta.d), delta, diagonal(traits, unit));
    delta.d = difference_step(traits, at, delta.d, dc);
    return delta;
}

INLINE struct move move_to(unsigned traits, struct pair at, struct delta delta)
{
    struct pair d = pair_normalise(traits, delta.d);
    struct move move = {{d, pair_normalise(traits, delta.by_x), pair_normalise(traits, delta.by_y)},
                        pair_add(traits, pair_share(traits, at), d)};
    return move;
}

/* One extended step from the point. Returns whether it escapes, by |Z + d|^2 - |Z|^2 against the
 * gap, which is right however near the escape radius Z lies. */
INLINE mask take_extended_step(unsigned traits, struct tables tables, uint32_t index,
                               struct sample sample, struct move *move)
{
    struct deep_point point = points_at(points_of(tables), index);
    struct deep_point next = points_next(points_of(tables), index + 1, point);
    struct pair to = pair_share(EXTENDED, pair_of_point(EXTENDED, next));
    *move = move_to(EXTENDED, to,
                    perturb(traits, pair_of_point(EXTENDED, point), sample.delta,
                            dc_of(EXTENDED, tables, sample), unit_of(EXTENDED, tables)));
    struct pair sum = pair_add(EXTENDED, to, move->z), d = move->delta.d;
    struct number growth = n_fma(EXTENDED, sum.x, d.x, n_mul(sum.y, d.y));
    return n_lt(EXTENDED, n_from_table(EXTENDED, next.gap, next.gap_exponent), growth);
}

#if REAL_BITS == 64

/* One real in place of z. Two different z share it no more often than they nearly coincide. */
INLINE real checkpoint_of(unsigned traits, struct pair z)
{
    struct number slant = n_from_table(traits, 0.6180339887498949, 0);
    return n_normalise(traits, n_fma(traits, z.y, slant, z.x)).mantissa;
}

INLINE mask checkpoints_agree(real checkpoint, real earlier, scalar tolerance)
{
    return r_le(r_abs(checkpoint - earlier), r_abs(earlier) * tolerance);
}

#else

/* In f32 every tolerance means equality, and one sum in 2^24 would be equal by chance. So the
 * checkpoint is a hash of z's bits. */
INLINE real checkpoint_of(unsigned traits, struct pair z)
{
    z = pair_normalise(traits, z);
    word hash = r_bits(z.x.mantissa) + r_bits(z.y.mantissa) * 0x9e3779b1U;
    return r_from_bits(traits & EXTENDED ? hash ^ r_bits(z.x.exponent) : hash);
}

INLINE mask checkpoints_agree(real checkpoint, real earlier, scalar tolerance)
{
    (void)tolerance;
    return w_eq(r_bits(checkpoint), r_bits(earlier));
}

#endif

/* Makes a move that ends beside point `index`, but leaves the sample beside the start of the
 * critical orbit. Returns whether it has been there before, by Brent's method: the checkpoint is
 * renewed as the count doubles. */
INLINE mask rebase(unsigned traits, struct tables tables, struct sample *sample, struct move move,
                   uint32_t index)
{
    GLOBAL const struct deep_params *params = tables.params;
    real checkpoint = checkpoint_of(traits, move.z);
    mask cycled = checkpoints_agree(checkpoint, sample->checkpoint, params->loop.tolerance);
    word count = sample->base + index, last_count = sample->base + params->origin;
    mask same_top_bit = w_lt(count ^ last_count, count & last_count);
    sample->checkpoint = r_select(same_top_bit, sample->checkpoint, checkpoint);
    sample->base = count - params->origin;
    sample->delta = move.delta;
    sample->delta.d = pair_normalise(traits, move.z);
    return cycled;
}

/* ---- Bilinear approximation ---- */

/* A segment, read once for any number of samples. */
struct segment {
    struct pair from, to;
    struct point terms[DEEP_TERMS + 1];
    struct matrix b, b_unit;
    struct number inverse_radius;
    real terms_exponent, mirror, bound;
    bool upper; /* it takes y to be 0 or more, as render/deep/axis.h explains */
};

INLINE struct matrix matrix_at(unsigned traits, GLOBAL const scalar *entries, int32_t exponent)
{
    struct pair first = pair_make(n_from_table(traits, entries[0], exponent),
                                  n_from_table(traits, entries[2], exponent));
    struct matrix matrix = matrix_of_pair(first, r_splat(1));
    if (!is_analytic(traits)) {
        matrix.xy = n_from_table(traits, entries[1], exponent);
        matrix.yy = n_from_table(traits, entries[3], exponent);
    }
    return matrix_share(traits, matrix);
}

INLINE struct point complex_at(GLOBAL const scalar *parts)
{
    struct point point = {r_splat(parts[0]), r_splat(parts[1])};
    return point;
}

INLINE struct point complex_fma(struct point a, struct point b, struct point c)
{
    struct point sum = {r_fma(a.x, b.x, r_fma(-a.y, b.y, c.x)),
                        r_fma(a.x, b.y, r_fma(a.y, b.x, c.y))};
    return sum;
}

/* The series is within a few percent of its first term, so it then needs no normalising. */
INLINE void normalise_terms(struct segment *segment)
{
    struct pair first = pair_from_point(segment->terms[0], segment->terms_exponent);
    real scale = normaliser_of(pair_size(EXTENDED, first).mantissa);
    segment->terms_exponent = pair_normalise(EXTENDED, first).x.exponent;
    for (int k = 0; k <= DEEP_TERMS; k++) {
        segment->terms[k].x *= scale;
        segment->terms[k].y *= scale;
    }
}

INLINE struct pair series_factor(unsigned traits, const struct segment *segment, struct point sum)
{
    struct pair factor = pair_from_point(sum, segment->terms_exponent);
    return shares_exponent(traits) ? factor : pair_normalise(traits, factor);
}

INLINE struct segment segment_at(unsigned traits, struct tables tables, uint32_t position)
{
    GLOBAL const struct deep_segment *entry = tables.segments + position;
    struct matrix b = matrix_at(traits, entry->b, entry->b_exponent);
    struct number unit = unit_of(traits, tables);
    struct segment segment = {
        reference_at(traits, tables, entry->start),
        reference_at(traits, tables, entry->end),
        {complex_at(entry->terms[0]), complex_at(entry->terms[1]), complex_at(entry->terms[2]),
         complex_at(entry->terms[3])},
        b,
        {n_mul(b.xx, unit), n_mul(b.xy, unit), n_mul(b.yx, unit), n_mul(b.yy, unit)},
        n_from_table(traits, entry->inverse_radius, entry->radius_exponent),
        r_splat((scalar)entry->terms_exponent),
        r_splat(is_analytic(traits) ? 1 : entry->mirror),
        r_splat(entry->bound),
        traits & FOLD_ABS && tables.params->near_axis && entry->end - entry->start > 1,
    };
    if (shares_exponent(traits))
        normalise_terms(&segment);
    return segment;
}

/* Returns whether *move is valid. With P(t) for the series, the derivative of w P(t) by w is
 * P + t P'. That is 2P - P(0), but for terms in t^2 and beyond, which are below 2^-10 of it. */
INLINE mask take_segment(unsigned traits, const struct segment *segment, struct delta delta,
                         struct pair dc, struct move *move)
{
    struct pair w = difference_of(traits, segment->from, delta.d);
    struct point t = pair_to_point(traits, pair_scale(w, segment->inverse_radius));
    struct point sum = complex_fma(t, segment->terms[3], segment->terms[2]);
    sum = complex_fma(t, complex_fma(t, sum, segment->terms[1]), segment->terms[0]);

    struct point slope = {r_fma(sum.x, r_splat(2), -segment->terms[0].x),
                          r_fma(sum.y, r_splat(2), -segment->terms[0].y)};
    struct pair by_w = series_factor(traits, segment, slope);
    delta = carry_through(traits, difference_jacobian(traits, segment->from, delta.d), delta);
    delta = carry(traits, matrix_of_pair(by_w, segment->mirror), delta, segment->b_unit);

    struct pair factor = series_factor(traits, segment, sum);
    struct pair drift = matrix_apply(traits, segment->b, dc);
    delta.d = matrix_fma(traits, matrix_of_pair(w, segment->mirror), factor, drift);
    *move = move_to(traits, segment->to, delta);
    mask valid = r_lt(r_abs(t.x) + r_abs(t.y), segment->bound);
    if (!segment->upper)
        return valid;
    return m_and(valid, r_le(r_splat(0), n_add(traits, segment->to.y, move->delta.d.y).mantissa));
}

/* ---- No reference ---- */

INLINE struct delta direct_step(unsigned traits, struct deep_loop loop, struct delta delta,
                                struct point c)
{
    struct matrix unit = diagonal(ORDINARY, n_from_table(ORDINARY, loop.unit, 0));
    delta = carry(traits, plain_jacobian(traits, delta.d), delta, unit);
    delta.d = pair_from_point(plain_step(traits, pair_to_point(ORDINARY, delta.d), c), r_splat(0));
    return delta;
}

/* Takes a run that overshot again, with tests. The sample ends with its count, or 0. */
INLINE struct sample replay(unsigned traits, struct deep_loop loop, struct sample sample)
{
    struct delta next = sample.delta, last = next;
    word count = w_splat(0), step = sample.base, limit = w_splat(loop.limit);
    mask going = w_lt(step, limit);
    for (int i = 0; i < DEEP_RUN; i++) {
        next = direct_step(traits, loop, next, sample.dc);
        step += 1;
        last.d = pair_select(going, next.d, last.d);
        last.by_x = pair_select(going, next.by_x, last.by_x);
        last.by_y = pair_select(going, next.by_y, last.by_y);
        mask within = point_within(pair_to_point(ORDINARY, next.d), r_splat(loop.radius2));
        count = w_select(m_and(going, m_not(within)), step, count);
        going = m_and(going, m_and(within, w_lt(step, limit)));
    }
    sample.base = count;
    sample.delta = last;
    return sample;
}

/* The sample, just begun, as one of u^2 + k. Its derivative will be by k. */
INLINE struct sample minibrot_enter(GLOBAL const struct deep_minibrot *minibrot,
                                    struct sample begun)
{
    begun.dc = complex_fma(complex_at(minibrot->slope), begun.dc, complex_at(minibrot->k));
    return begun;
}

INLINE struct pair minibrot_z(GLOBAL const struct deep_minibrot *minibrot, struct point u)
{
    struct point zero = {r_splat(0), r_splat(0)};
    struct point z = complex_fma(complex_at(minibrot->back), u, zero);
    return pair_normalise(EXTENDED, pair_from_point(z, r_splat((scalar)minibrot->back_exponent)));
}

/* The sample, just begun, as it is after the periods that `ended` took as one of u^2 + k. */
INLINE struct sample minibrot_leave(GLOBAL const struct deep_minibrot *minibrot,
                                    struct sample begun, struct sample ended)
{
    struct point zero = {r_splat(0), r_splat(0)}, by_k = pair_to_point(ORDINARY, ended.delta.by_x);
    begun.delta.d = minibrot_z(minibrot, pair_to_point(ORDINARY, ended.delta.d));
    begun.delta.by_x = minibrot_z(minibrot, complex_fma(complex_at(minibrot->slope), by_k, zero));
    begun.base = ended.base * minibrot->period;
    return begun;
}
