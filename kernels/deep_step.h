/* kernels/deep_step.h: every move that a deep sample makes, for every engine.
 *
 * Each depends on the sample and the tables alone, never on its neighbours. So an engine may group
 * samples as it likes, and the bytes stay the same. `formula` and `wide` must be constants. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_number.h"
#include "kernels/step.h"
#endif

#define NO_MARK 0x1p1000

struct pair {
    struct number x, y;
};

/* A sample at z = Z + d. Once it needs no reference, d is z, dc is c and base is its count. */
struct sample {
    struct pair d;
    struct point dc; /* while wide, in units of 2^guide->exponent */
    real base;       /* its count, less the index of Z */
    real mark;       /* stands for an earlier z */
};

/* Where a step would take a sample. */
struct move {
    struct pair d, z;
};

INLINE struct pair pair_make(struct number x, struct number y)
{
    struct pair pair = {x, y};
    return pair;
}

INLINE struct pair pair_from_point(struct point point, real exponent)
{
    return pair_make(n_make(point.x, exponent), n_make(point.y, exponent));
}

INLINE struct point pair_to_point(bool wide, struct pair pair)
{
    struct point point = {n_to_real(wide, pair.x), n_to_real(wide, pair.y)};
    return point;
}

INLINE struct pair pair_normalise(bool wide, struct pair pair)
{
    return pair_make(n_normalise(wide, pair.x), n_normalise(wide, pair.y));
}

INLINE struct pair pair_add(bool wide, struct pair a, struct pair b)
{
    return pair_make(n_add(wide, a.x, b.x), n_add(wide, a.y, b.y));
}

/* |x| + |y|, because a square could underflow. */
INLINE struct number pair_size(bool wide, struct pair pair)
{
    return n_add(wide, n_abs(pair.x), n_abs(pair.y));
}

INLINE struct pair reference_at(bool wide, GLOBAL const struct deep_point *point)
{
    return pair_make(n_from_table(wide, point->x, point->x_exponent),
                     n_from_table(wide, point->y, point->y_exponent));
}

INLINE struct pair dc_of(bool wide, GLOBAL const struct deep_guide *guide, struct sample sample)
{
    return pair_normalise(wide, pair_from_point(sample.dc, r_splat(guide->exponent)));
}

/* ---- From one kind of arithmetic to the next ---- */

/* A wide sample at the start of stage 0. The frame gives offsets from the reference. */
INLINE struct sample sample_begin(const frame_t *frame, GLOBAL const struct deep_guide *guide,
                                  struct point offset)
{
    struct point zero = {r_splat(0), r_splat(0)};
    struct pair d = pair_from_point(frame->julia ? offset : zero, r_splat(guide->exponent));
    struct sample sample = {pair_normalise(true, d), frame->julia ? zero : offset, r_splat(0),
                            r_splat(NO_MARK)};
    return sample;
}

INLINE mask can_narrow(GLOBAL const struct deep_guide *guide, struct sample sample)
{
    return r_lt(r_splat(guide->narrow_above), n_to_real(true, pair_size(true, sample.d)));
}

INLINE struct sample sample_narrow(GLOBAL const struct deep_guide *guide, struct sample sample)
{
    sample.d = pair_from_point(pair_to_point(true, sample.d), r_splat(0));
    sample.dc = pair_to_point(true, pair_from_point(sample.dc, r_splat(guide->exponent)));
    return sample;
}

INLINE struct sample sample_direct(GLOBAL const struct deep_guide *guide,
                                   GLOBAL const struct deep_point *points, uint32_t index,
                                   struct sample sample)
{
    sample.d = pair_add(false, reference_at(false, points + index), sample.d);
    sample.dc.x += guide->c_re;
    sample.dc.y += guide->c_im;
    sample.base += (scalar)index;
    sample.mark = r_splat(NO_MARK);
    return sample;
}

/* ---- Perturbation ---- */

/* f(Z + d) - f(Z) + dc. */
INLINE struct pair perturb(enum formula formula, bool wide, struct pair at, struct pair d,
                           struct pair dc)
{
    struct pair twice = pair_add(wide, at, at);
    struct pair sum = pair_add(wide, twice, d);
    struct number x = n_fma(wide, sum.x, d.x, n_fma(wide, n_negate(sum.y), d.y, dc.x));
    if (formula == FORMULA_MANDELBROT)
        return pair_make(x, n_fma(wide, sum.x, d.y, n_fma(wide, sum.y, d.x, dc.y)));
    if (formula == FORMULA_TRICORN)
        return pair_make(
            x, n_fma(wide, n_negate(sum.x), d.y, n_fma(wide, n_negate(sum.y), d.x, dc.y)));

    /* For p >= 0, |p + s| - p is the larger of s and -2p - s, in which nothing cancels. */
    struct number twice_p = n_mul(twice.x, twice.y);
    real sign = r_select(r_lt(twice_p.mantissa, r_splat(0)), r_splat(-1), r_splat(1));
    struct number s = n_scale(n_fma(wide, sum.x, d.y, n_mul(sum.y, d.x)), sign);
    struct number folded = n_negate(n_add(wide, n_abs(twice_p), s));
    return pair_make(x, n_add(wide, n_larger(wide, s, folded), dc.y));
}

INLINE struct move move_to(bool wide, struct pair at, struct pair d)
{
    d = pair_normalise(wide, d);
    struct move move = {d, pair_add(wide, at, d)};
    return move;
}

INLINE mask reaches_limit(struct sample sample, uint32_t index, uint32_t limit)
{
    return r_le(r_splat((scalar)limit - (scalar)index), sample.base);
}

/* Whether z is about as near 0 as it is to Z. From there on, Z's orbit says less about it than the
 * critical orbit does. */
INLINE mask wants_rebase(bool wide, struct move move)
{
    return n_lt(wide, pair_size(wide, move.z), n_scale(pair_size(wide, move.d), r_splat(1.5)));
}

/* One real in place of z. Two different z share it no more often than they nearly coincide. */
INLINE real mark_of(bool wide, struct pair z)
{
    struct number slant = n_from_table(wide, 0.6180339887498949, 0);
    return n_normalise(wide, n_fma(wide, z.y, slant, z.x)).mantissa;
}

INLINE mask marks_agree(real mark, real earlier, scalar tolerance)
{
    return r_le(r_abs(mark - earlier), r_abs(earlier) * tolerance);
}

/* Moves a sample that is at z, beside point `index`, to the start of the critical orbit. Returns
 * whether it has been there before, by Brent's method: the mark is renewed as the count doubles. */
INLINE mask rebase(bool wide, GLOBAL const struct deep_guide *guide, struct sample *sample,
                   struct pair z, uint32_t index)
{
    real mark = mark_of(wide, z);
    mask cycled = marks_agree(mark, sample->mark, guide->rule.tolerance);
    real count = sample->base + (scalar)index;
    real last_count = sample->base + (scalar)guide->origin;
    mask same_octave = w_eq(r_bits(count) >> 52, r_bits(last_count) >> 52);
    sample->mark = r_select(same_octave, sample->mark, mark);
    sample->base = count - (scalar)guide->origin;
    sample->d = pair_normalise(wide, z);
    return cycled;
}

/* ---- Segments ---- */

struct matrix {
    struct number xx, xy, yx, yy;
};

/* A segment, read once for any number of samples. */
struct leap {
    struct pair from, to;
    struct point terms[DEEP_TERMS + 1];
    struct matrix b;
    struct number risk;
    real terms_exponent, mirror, bound;
};

INLINE struct matrix matrix_at(enum formula formula, bool wide, GLOBAL const double *entries,
                               int32_t exponent)
{
    struct number xx = n_from_table(wide, entries[0], exponent);
    struct number yx = n_from_table(wide, entries[2], exponent);
    bool rotation = formula == FORMULA_MANDELBROT; /* a complex number: half the registers */
    struct matrix matrix = {xx, rotation ? n_negate(yx) : n_from_table(wide, entries[1], exponent),
                            yx, rotation ? xx : n_from_table(wide, entries[3], exponent)};
    return matrix;
}

INLINE struct pair matrix_fma(bool wide, struct matrix m, struct pair v, struct pair add)
{
    return pair_make(n_fma(wide, m.xx, v.x, n_fma(wide, m.xy, v.y, add.x)),
                     n_fma(wide, m.yx, v.x, n_fma(wide, m.yy, v.y, add.y)));
}

INLINE struct point complex_at(GLOBAL const double *parts)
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

INLINE struct leap leap_at(enum formula formula, bool wide, GLOBAL const struct deep_point *points,
                           GLOBAL const struct deep_segment *segment)
{
    struct leap leap = {reference_at(wide, points + segment->start),
                        reference_at(wide, points + segment->end),
                        {complex_at(segment->terms[0]), complex_at(segment->terms[1]),
                         complex_at(segment->terms[2]), complex_at(segment->terms[3])},
                        matrix_at(formula, wide, segment->b, segment->b_exponent),
                        n_from_table(wide, segment->risk, segment->risk_exponent),
                        r_splat(segment->terms_exponent),
                        r_splat(segment->mirror),
                        r_splat(segment->bound)};
    return leap;
}

/* Returns whether *move is valid. */
INLINE mask take_leap(enum formula formula, bool wide, const struct leap *leap, struct pair d,
                      struct pair dc, struct move *move)
{
    struct number zero = n_from_table(wide, 0, 0);
    struct pair w = perturb(formula, wide, leap->from, d, pair_make(zero, zero));
    struct point t = pair_to_point(wide, pair_make(n_mul(w.x, leap->risk), n_mul(w.y, leap->risk)));
    struct point sum = complex_fma(t, leap->terms[3], leap->terms[2]);
    sum = complex_fma(t, complex_fma(t, sum, leap->terms[1]), leap->terms[0]);
    struct pair factor = pair_normalise(wide, pair_from_point(sum, leap->terms_exponent));
    real mirror = formula == FORMULA_MANDELBROT ? r_splat(1) : leap->mirror;
    struct matrix by_w = {w.x, n_negate(w.y), n_scale(w.y, mirror), n_scale(w.x, mirror)};
    struct pair drift = matrix_fma(wide, leap->b, dc, pair_make(zero, zero));
    *move = move_to(wide, leap->to, matrix_fma(wide, by_w, factor, drift));
    return r_lt(r_abs(t.x) + r_abs(t.y), leap->bound);
}

/* ---- Points ---- */

/* One wide step from the point. Returns whether it escapes, by |Z + d|^2 - |Z|^2 against the gap,
 * which is right however near the escape radius Z lies. */
INLINE mask take_wide_step(enum formula formula, GLOBAL const struct deep_point *point,
                           struct pair d, struct pair dc, struct move *move)
{
    struct pair to = reference_at(true, point + 1);
    *move = move_to(true, to, perturb(formula, true, reference_at(true, point), d, dc));
    struct pair sum = pair_add(true, to, move->z);
    struct number growth = n_fma(true, sum.x, move->d.x, n_mul(sum.y, move->d.y));
    return n_lt(true, n_from_table(true, point[1].gap, point[1].gap_exponent), growth);
}

/* Narrow steps go untested from `index` to the point that this returns. A run ends early where Z
 * is so small that a sample which still needs the reference might have to rebase. */
INLINE uint32_t run_end(GLOBAL const struct deep_guide *guide,
                        GLOBAL const struct deep_point *points, uint32_t index, uint32_t end)
{
    scalar dip = 3 * guide->direct_above;
    uint32_t last = (index | (guide->rule.run - 1)) + 1;
    for (index++; index < last && index < end; index++) {
        scalar x = points[index].x, y = points[index].y;
        if (x < dip && x > -dip && y < dip && y > -dip)
            break;
    }
    return index;
}

/* Whether a run that ends at z, with this count, went past the sample's escape or its limit. */
INLINE mask overshoots(struct deep_rule rule, struct point z, real base, uint32_t index)
{
    mask in_time = r_le(base, r_splat((scalar)rule.limit - (scalar)index));
    return m_not(m_and(in_time, point_within(z, r_splat(rule.radius2))));
}

INLINE mask can_go_direct(GLOBAL const struct deep_guide *guide, struct move move)
{
    return r_lt(r_splat(guide->direct_above), pair_size(false, move.d).mantissa);
}

/* ---- No reference ---- */

/* Moves a sample to z, `taken` steps after it began to go without a reference, and returns whether
 * it has been there before. */
INLINE mask arrive_direct(struct deep_rule rule, struct sample *sample, struct point z,
                          uint32_t taken)
{
    sample->d = pair_from_point(z, r_splat(0));
    real mark = mark_of(false, sample->d);
    mask cycled = marks_agree(mark, sample->mark, rule.tolerance);
    if ((taken & (taken - 1)) == 0)
        sample->mark = mark;
    return cycled;
}

/* Takes the run that overshot again, with tests. Returns the count, and leaves the last z in *z. */
INLINE real replay(enum formula formula, struct deep_rule rule, struct sample sample,
                   struct point *z)
{
    struct point next = *z = pair_to_point(false, sample.d);
    real count = r_splat(0), step = sample.base, limit = r_splat(rule.limit);
    mask going = r_lt(step, limit);
    for (int i = 0; i < DEEP_RUN; i++) {
        next = formula_step(formula, next, sample.dc);
        step += 1.0;
        z->x = r_select(going, next.x, z->x);
        z->y = r_select(going, next.y, z->y);
        mask within = point_within(next, r_splat(rule.radius2));
        count = r_select(m_and(going, m_not(within)), step, count);
        going = m_and(going, m_and(within, r_lt(step, limit)));
    }
    return count;
}

/* The sample, just begun, as one of u^2 + k. */
INLINE struct sample minibrot_enter(GLOBAL const struct deep_minibrot *minibrot,
                                    struct sample sample)
{
    sample.dc = complex_fma(complex_at(minibrot->slope), sample.dc, complex_at(minibrot->k));
    return sample;
}

/* The sample, just begun, as it is after the periods that took it out to u. */
INLINE struct sample minibrot_leave(GLOBAL const struct deep_minibrot *minibrot,
                                    struct sample sample, real periods, struct point u)
{
    struct point zero = {r_splat(0), r_splat(0)};
    struct point z = complex_fma(complex_at(minibrot->back), u, zero);
    sample.d = pair_normalise(true, pair_from_point(z, r_splat(minibrot->back_exponent)));
    sample.base = periods * (scalar)minibrot->period;
    return sample;
}
