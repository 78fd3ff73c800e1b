/* kernels/deep_program_step.h: every move of a deep sample of a program, and what follows it, for
 * every engine. Each depends on the sample and the tables alone, so an engine may group samples as
 * it likes, and the bytes stay the same.
 *
 * A sample's `base` is its count. Its dc is its offset from the reference, or c once it has none. A
 * view has EXTENDED or not, and keeps to that for as long as a sample follows a reference. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_program_terms.h"
#include "kernels/program_orbit.h"
#endif

/* The trait under which deep code takes a derivative for any real matrix. */
#define NOT_ANALYTIC FOLD_CONJUGATE
/* A sample this near Z, and with |z|^2 this near the squared radius, is tested against the gap. */
#define GRAZING 0x1p-26
#define ROOMY 0x1p-500

/* Whoever includes this defines them. A group is the samples of a vector, or one. */
struct group;
INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, uint32_t row,
                       struct sample sample);
INLINE void group_finish(unsigned traits, struct group *group, unsigned lanes,
                         struct result result);

INLINE bool is_direct(struct program_tables tables, uint32_t row)
{
    return row < tables.params->period;
}

INLINE struct pair in_plane(unsigned traits, struct program_tables tables, struct point offset)
{
    struct pair pair = pair_from_point(offset, r_splat((scalar)tables.params->exponent));
    return traits & EXTENDED ? pair_normalise(EXTENDED, pair) : pair_to_ordinary(EXTENDED, pair);
}

/* The derivative of c, or of a Julia set's first z, by the offset. */
INLINE struct number unit_in_plane(unsigned traits, struct program_tables tables, bool applies)
{
    struct point unit = {r_splat((scalar)applies), r_splat(0)};
    return in_plane(traits, tables, unit).x;
}

INLINE struct sample sample_at_offset(unsigned traits, struct program_tables tables,
                                      struct point offset)
{
    bool julia = tables.frame->julia;
    struct point zero = {r_splat(0), r_splat(0)};
    struct matrix j = diagonal(traits, unit_in_plane(traits, tables, julia));
    struct sample sample = {
        julia ? zero : offset,
        w_splat((int32_t)tables.params->first_count),
        r_splat(NO_CHECKPOINT),
        {in_plane(traits, tables, julia ? offset : zero), pair_make(j.xx, j.yx),
         pair_make(j.xy, j.yy)},
    };
    return sample;
}

INLINE struct sample_terms terms_of(unsigned traits, bool direct, struct program_tables tables,
                                    struct sample sample)
{
    struct pair dc =
        direct ? pair_from_point(sample.dc, r_splat(0)) : in_plane(traits, tables, sample.dc);
    struct delta delta = sample.delta;
    struct sample_terms terms = {{pair_zero(traits).x, delta.d.x, delta.d.y, delta.by_x.x,
                                  delta.by_x.y, delta.by_y.x, delta.by_y.y, dc.x, dc.y,
                                  unit_in_plane(traits, tables, !tables.frame->julia)}};
    return terms;
}

/* An extended sample takes a step in ordinary arithmetic, which is much quicker, if its d has room
 * both before and after that. What underflows on the way is then negligible. */
INLINE mask has_room(struct pair d)
{
    return m_and(r_lt(r_splat(ROOMY), r_abs(d.x.mantissa)),
                 r_lt(r_splat(ROOMY), r_abs(d.y.mantissa)));
}

INLINE struct delta delta_to_extended(struct delta delta)
{
    struct delta extended = {
        pair_normalise(EXTENDED, pair_from_point(mantissas_of(delta.d), r_splat(0))),
        pair_normalise(EXTENDED, pair_from_point(mantissas_of(delta.by_x), r_splat(0))),
        pair_normalise(EXTENDED, pair_from_point(mantissas_of(delta.by_y), r_splat(0)))};
    return extended;
}

/* ---- Results ---- */

INLINE struct orbit_state state_of(struct delta delta)
{
    struct orbit_state state = {.z = pair_to_point(ORDINARY, delta.d),
                                .by_re = pair_to_point(ORDINARY, delta.by_x),
                                .by_im = pair_to_point(ORDINARY, delta.by_y)};
    return state;
}

/* Both are ordinary, and hold z itself. */
INLINE struct result result_at(unsigned traits, struct program_tables tables, word count,
                               struct delta before, struct delta now)
{
    unsigned parts = traits & DERIVATIVE ? CARRIES_Z | CARRIES_BY_RE | CARRIES_BY_IM : CARRIES_Z;
    struct result result =
        orbit_result(tables.frame, parts, count, state_of(before), state_of(now));
    result.gradient = finite_gradient(result.gradient.x, result.gradient.y);
    return split_laps(result);
}

INLINE unsigned drop_cycled(unsigned traits, struct program_tables tables, struct group *group,
                            unsigned lanes, real checkpoint, real earlier)
{
    lanes &= m_bits(checkpoints_agree(checkpoint, earlier, tables.params->tolerance));
    if (!lanes || !tables.frame->shortcuts)
        return 0;
    struct point zero = {r_splat(0), r_splat(0)};
    group_finish(traits, group, lanes, result_of(w_splat(0), zero));
    return lanes;
}

/* ---- Beside a reference ---- */

INLINE struct number quiet_at(unsigned traits, struct program_tables tables, uint32_t row)
{
    struct number quiet = number_at(traits, &tables.rows[row].quiet);
    struct number direct_above = n_from_table(traits, tables.params->direct_above, 0);
    return tables.rows[row].quiet.value < tables.params->direct_above ? quiet : direct_above;
}

/* Whether a sample that has just got to a row simply goes on. Most do, at most rows. */
INLINE mask goes_on(unsigned traits, struct program_tables tables, struct number quiet,
                    struct pair d, word count)
{
    return m_and(n_lt(traits, pair_size(traits, d), quiet), w_lt(count, long_limit(tables.frame)));
}

/* Where Z grazes the escape radius, |Z + d|^2 - |Z|^2 against the gap tells what rounding hides. */
INLINE mask is_outside(GLOBAL const struct deep_point *point, real radius2, struct pair d,
                       struct point z, real size)
{
    real excess = point_norm(z) - radius2;
    mask outside = m_not(r_le(excess, r_splat(0)));
    mask grazes = m_and(r_lt(size, r_splat(GRAZING)), r_lt(r_abs(excess), radius2 * GRAZING));
    if (!m_any(grazes))
        return outside;
    d = pair_normalise(EXTENDED, d);
    struct pair at = pair_of_point(EXTENDED, *point);
    struct pair sum = pair_add(EXTENDED, pair_add(EXTENDED, at, at), d);
    struct number growth = n_fma(EXTENDED, sum.x, d.x, n_mul(sum.y, d.y));
    mask past = n_lt(EXTENDED, n_from_table(EXTENDED, point->gap, point->gap_exponent), growth);
    return m_or(m_and(grazes, past), m_and(m_not(grazes), outside));
}

/* One real in place of z, which is d from the anchor. A step may leave d at 0 or only double it,
 * so the anchor and the exponent count too, each by a factor that no formula is likely to have. */
INLINE real checkpoint_at(unsigned traits, uint32_t anchor, struct pair d)
{
    real sum = checkpoint_of(traits, d);
    real exponent = traits & EXTENDED ? larger(d.x.exponent, d.y.exponent) : r_splat(0);
    real place = r_fma(r_splat((scalar)anchor), r_splat(0.7548776662466927), r_splat(1));
    return r_select(r_eq(sum, r_splat(0)), place,
                    sum * r_fma(exponent, r_splat(-0.5698402909980532), place));
}

/* Brent's method finds cycles: the checkpoint is renewed as the count doubles. */
INLINE void send_to_anchor(unsigned traits, struct program_tables tables, struct group *group,
                           unsigned lanes, GLOBAL const struct program_row *row,
                           struct sample sample)
{
    real checkpoint = checkpoint_at(traits, row->anchor, sample.delta.d);
    lanes ^= drop_cycled(traits, tables, group, lanes, checkpoint, sample.checkpoint);
    word count = sample.base, last_count = count - row->steps;
    mask same_top_bit = w_lt(count ^ last_count, count & last_count);
    sample.checkpoint = r_select(same_top_bit, sample.checkpoint, checkpoint);
    group_send(traits, group, lanes, tables.anchor_rows[row->anchor], sample);
}

/* For lanes that have just got to the row, and do not simply go on. Returns those that leave. */
INLINE unsigned arrive(unsigned traits, struct program_tables tables, struct group *group,
                       unsigned lanes, uint32_t index, struct sample sample)
{
    GLOBAL const struct program_row *row = tables.rows + index;
    struct pair d = sample.delta.d;
    struct number size = pair_size(traits, d);
    struct sample alone = sample;
    alone.delta.d = pair_add(traits, pair_of_point(traits, row->point), d);
    if (traits & EXTENDED)
        alone.delta = delta_to_ordinary(alone.delta);

    word limit = long_limit(tables.frame);
    mask escapes =
        m_and(m_and(w_lt(w_splat(0), sample.base), w_lt(sample.base, limit + 1)),
              is_outside(&row->point, r_splat(tables.frame->radius2), d,
                         pair_to_point(ORDINARY, alone.delta.d), n_to_real(traits, size)));
    unsigned ending = lanes & m_bits(m_or(escapes, m_not(w_lt(sample.base, limit))));
    if (ending) {
        struct delta unknown = {pair_zero(ORDINARY), pair_zero(ORDINARY), pair_zero(ORDINARY)};
        word count = w_select(escapes, sample.base, w_splat(0));
        group_finish(traits, group, ending, result_at(traits, tables, count, unknown, alone.delta));
    }

    unsigned far = m_bits(r_lt(r_splat(tables.params->direct_above), n_to_real(traits, size)));
    unsigned held = far & m_bits(r_lt(point_norm(pair_to_point(ORDINARY, alone.delta.d)),
                                      r_splat(tables.params->held_within2)));
    unsigned departing = lanes & ~ending & ~held & (row->exit == EXIT_DIRECT ? ALL_LANES : far);
    if (departing) {
        alone.dc = pair_to_point(ORDINARY, in_plane(ORDINARY, tables, sample.dc));
        alone.dc.x += tables.params->c_re;
        alone.dc.y += tables.params->c_im;
        alone.checkpoint = r_splat(NO_CHECKPOINT);
        group_send(traits & ~EXTENDED, group, departing, row->phase, alone);
    }

    /* Once z is about as near an anchor as it is to Z, that anchor's orbit says more about it. */
    struct pair apart = pair_make(number_at(traits, row->apart), number_at(traits, row->apart + 1));
    sample.delta.d = pair_normalise(traits, pair_add(traits, apart, d));
    mask near = n_lt(traits, pair_size(traits, sample.delta.d), n_scale(size, r_splat(1.5)));
    unsigned rebasing =
        lanes & ~ending & ~departing & (row->exit == EXIT_REBASE ? ALL_LANES : held | m_bits(near));
    if (rebasing)
        send_to_anchor(traits, tables, group, rebasing, row, sample);
    return ending | departing | rebasing;
}

INLINE mask fits_segment(unsigned traits, GLOBAL const struct program_segment *segment,
                         struct pair d)
{
    return n_lt(traits, pair_size(traits, d), number_at(traits, &segment->radius));
}

/* The segment starts at this row. */
INLINE struct sample skip(unsigned traits, struct program_tables tables,
                          GLOBAL const struct program_segment *segment, uint32_t row,
                          struct sample sample)
{
    struct matrix a = matrix_at(traits | NOT_ANALYTIC, segment->a, segment->a_exponent);
    struct matrix b = matrix_at(traits | NOT_ANALYTIC, segment->b, segment->b_exponent);
    struct number unit = unit_in_plane(traits, tables, !tables.frame->julia);
    struct matrix b_unit = {n_mul(b.xx, unit), n_mul(b.xy, unit), n_mul(b.yx, unit),
                            n_mul(b.yy, unit)};
    struct pair drift =
        matrix_fma(traits, b, in_plane(traits, tables, sample.dc), pair_zero(traits));
    struct delta delta = carry(traits | NOT_ANALYTIC, a, sample.delta, b_unit);
    delta.d = matrix_fma(traits, a, delta.d, drift);
    sample.delta = move_to(traits, pair_zero(traits), delta).delta;
    sample.base += segment->end - row;
    return sample;
}

/* ---- With no reference ---- */

INLINE mask goes_on_directly(struct program_tables tables, struct pair z, word count)
{
    return m_and(point_within(pair_to_point(ORDINARY, z), r_splat(tables.frame->radius2)),
                 w_lt(count, long_limit(tables.frame)));
}

/* For lanes that do not go on. `before` is the sample's delta one step earlier. */
INLINE void finish_directly(unsigned traits, struct program_tables tables, struct group *group,
                            unsigned lanes, struct delta before, struct sample sample)
{
    mask within =
        point_within(pair_to_point(ORDINARY, sample.delta.d), r_splat(tables.frame->radius2));
    word count = w_select(within, w_splat(0), sample.base);
    group_finish(traits, group, lanes, result_at(traits, tables, count, before, sample.delta));
}

/* After each stride. `age` is how many steps the sample has taken with no reference. Returns the
 * lanes that have cycled. */
INLINE unsigned look_for_cycles(unsigned traits, struct program_tables tables, struct group *group,
                                unsigned lanes, uint32_t age, struct sample *sample)
{
    real checkpoint = checkpoint_of(ORDINARY, sample->delta.d);
    lanes = drop_cycled(traits, tables, group, lanes, checkpoint, sample->checkpoint);
    uint32_t strides = age / tables.params->stride;
    if ((strides & (strides - 1)) == 0)
        sample->checkpoint = checkpoint;
    return lanes;
}
