/* kernels/deep_machine.h: the state machine of a deep sample, for every engine: after each kind of
 * move, whether it goes on to the next position, or where it goes instead.
 *
 *     direct (a minibrot's periods) -> replay -> extended -> perturbed -> direct -> replay -> done
 *
 * An engine moves a group of samples that are at one place. A set of its lanes has a bit for each.
 * The after_ functions send on the lanes that leave, and return them; the engine gives the others
 * the move's delta, and the next position. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_step.h"
#endif

enum mode { MODE_EXTENDED, MODE_PERTURBED, MODE_DIRECT, MODE_REPLAY, MODE_DONE };

struct place {
    deep_count position; /* in its level; with no reference, the steps that it has taken so */
    uint32_t mode;
    uint32_t level;    /* while it has a reference */
    uint32_t minibrot; /* 1 while its steps are a minibrot's periods */
};

/* ---- What an engine defines. Each may be given no lanes. ---- */

struct group;

/* The lanes go on at another place. The traits are those of the sample there. */
INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, struct place to,
                       struct sample sample);

/* The lanes end unescaped, and their z is of no use. */
INLINE void group_drop(struct group *group, unsigned lanes);

/* The offsets with which the lanes began. */
INLINE struct point group_offsets(const struct group *group, unsigned lanes);

/* ---- Places ---- */

INLINE struct place place_in(unsigned traits, uint32_t level, uint32_t position)
{
    struct place place = {position, traits & EXTENDED ? MODE_EXTENDED : MODE_PERTURBED, level, 0};
    return place;
}

INLINE struct place place_of(enum mode mode, uint32_t minibrot)
{
    struct place place = {0, mode, 0, minibrot};
    return place;
}

INLINE struct deep_loop loop_at(struct tables tables, struct place place)
{
    return *(place.minibrot ? &tables.params->minibrot.loop : &tables.params->loop);
}

/* The part of a reference that one move covers. */
struct interval {
    uint32_t level, position;
    uint32_t end;     /* a point */
    deep_count limit; /* of counts */
    unsigned last;    /* all lanes if the level ends there, and otherwise none */
};

INLINE struct interval interval_at(struct tables tables, struct place place, uint32_t end)
{
    GLOBAL const struct deep_level *level = tables.params->levels + place.level;
    uint32_t position = (uint32_t)place.position;
    bool last = (level->plain ? end : position + 1) == level->end;
    struct interval interval = {place.level, position, end,
                                last && level->settles ? 0 : tables.params->loop.limit,
                                last ? ALL_LANES : 0};
    return interval;
}

/* Ordinary steps go untested through such a run. It ends early where Z is so small that a sample
 * which still needs the reference might have to rebase. */
INLINE struct interval run_at(struct tables tables, struct place place)
{
    GLOBAL const struct deep_params *params = tables.params;
    scalar dip = 3 * params->direct_above;
    uint32_t index = place.position, last = (index | (params->loop.run - 1)) + 1;
    struct deep_point point = points_at(points_of(tables), index);
    for (index++; index < last && index < params->levels[place.level].end; index++) {
        point = points_next(points_of(tables), index, point);
        if (point.x < dip && point.x > -dip && point.y < dip && point.y > -dip)
            break;
    }
    return interval_at(tables, place, index);
}

/* ---- Tests ---- */

/* Whether base + index is past the limit. */
INLINE mask passes(word base, deep_count index, deep_count limit)
{
    return w_lt(w_splat(limit) - index, base);
}

INLINE mask reaches(word base, deep_count index, deep_count limit)
{
    return passes(base, index + 1, limit);
}

/* Whether a run that ends at z went past the sample's escape or its limit. */
INLINE mask overshoots(struct deep_loop loop, struct pair z, word base, deep_count index)
{
    mask within = point_within(pair_to_point(ORDINARY, z), r_splat(loop.radius2));
    return m_or(passes(base, index, loop.limit), m_not(within));
}

/* Whether z is about as near 0 as it is to Z. From there on, Z's orbit says less about it than the
 * critical orbit does. */
INLINE mask wants_rebase(unsigned traits, struct move move)
{
    return n_lt(traits, pair_size(traits, move.z),
                n_scale(pair_size(traits, move.delta.d), r_splat(1.5F)));
}

/* Drops those of the lanes that have cycled, if shortcuts allow that, and returns them. */
INLINE unsigned drop_cycles(struct tables tables, struct group *group, unsigned lanes, mask cycled)
{
    lanes &= tables.params->shortcuts ? m_bits(cycled) : 0;
    group_drop(group, lanes);
    return lanes;
}

/* ---- Transitions ---- */

/* The sample is extended. */
INLINE void send_to_reference(unsigned traits, struct tables tables, struct group *group,
                              unsigned lanes, struct sample sample)
{
    uint32_t first = tables.params->levels[0].first;
    if (tables.params->starts_extended)
        group_send(traits | EXTENDED, group, lanes, place_in(EXTENDED, 0, first), sample);
    else
        group_send(traits, group, lanes, place_in(ORDINARY, 0, first),
                   sample_to_ordinary(tables, sample));
}

INLINE void send_rebased(unsigned traits, struct tables tables, struct group *group, unsigned lanes,
                         struct interval over, struct sample sample, struct move move)
{
    if (!lanes)
        return;
    lanes ^= drop_cycles(tables, group, lanes, rebase(traits, tables, &sample, move, over.end));
    uint32_t level = tables.params->levels[over.level].rebase;
    group_send(traits, group, lanes, place_in(traits, level, tables.params->levels[level].first),
               sample);
}

INLINE void send_direct(unsigned traits, struct tables tables, struct group *group, unsigned lanes,
                        uint32_t index, struct sample sample)
{
    if (lanes)
        group_send(traits, group, lanes, place_of(MODE_DIRECT, 0),
                   sample_to_direct(tables, index, sample));
}

/* Sends samples at these offsets from the reference to their first place. */
INLINE void start_samples(unsigned traits, struct tables tables, struct group *group,
                          unsigned lanes, struct point offset)
{
    struct sample sample = sample_begin(tables, offset);
    if (!is_analytic(traits) || !tables.params->minibrot.period) {
        send_to_reference(traits, tables, group, lanes, sample);
        return;
    }
    sample = minibrot_enter(&tables.params->minibrot, sample);
    unsigned inside = lanes & m_bits(in_main_bulbs(sample.dc));
    group_drop(group, inside);
    group_send(traits, group, lanes ^ inside, place_of(MODE_DIRECT, 1), sample);
}

/* Comes before each extended move, and sends on the lanes that need no such exponent any more. */
INLINE unsigned before_extended(unsigned traits, struct tables tables, struct group *group,
                                unsigned lanes, struct place at, struct sample sample)
{
    real size = n_to_real(EXTENDED, pair_size(EXTENDED, sample.delta.d));
    lanes &= m_bits(r_lt(r_splat(tables.params->extended_below), size));
    if (lanes)
        group_send(traits & ~EXTENDED, group, lanes, place_in(ORDINARY, at.level, at.position),
                   sample_to_ordinary(tables, sample));
    return lanes;
}

INLINE unsigned after_segment(unsigned traits, struct tables tables, struct group *group,
                              unsigned lanes, struct interval over, struct sample sample,
                              struct move move, mask valid)
{
    mask ends = reaches(sample.base, over.end, over.limit);
    lanes &= m_bits(m_or(m_not(valid), m_or(ends, wants_rebase(traits, move)))) | over.last;
    if (!lanes)
        return 0;
    unsigned moved = lanes & m_bits(valid);
    group_send(traits, group, lanes ^ moved,
               place_in(traits, over.level + 1, tables.segments[over.position].finer), sample);
    group_drop(group, moved & m_bits(ends));
    send_rebased(traits, tables, group, moved & ~m_bits(ends), over, sample, move);
    return lanes;
}

INLINE unsigned after_extended_step(unsigned traits, struct tables tables, struct group *group,
                                    unsigned lanes, struct interval over, struct sample sample,
                                    struct move move, mask escapes)
{
    unsigned ending = lanes & m_bits(m_or(escapes, reaches(sample.base, over.end, over.limit)));
    unsigned rebasing = lanes & ~ending & (m_bits(wants_rebase(EXTENDED, move)) | over.last);
    send_rebased(traits, tables, group, rebasing, over, sample, move);
    if (ending) {
        move.delta.d = move.z;
        sample.delta = delta_to_ordinary(move.delta);
        sample.base = w_select(escapes, sample.base + over.end, w_splat(0));
        group_send(traits & ~EXTENDED, group, ending, place_of(MODE_DONE, 0), sample);
    }
    return ending | rebasing;
}

/* A sample that overshot takes the run again, with no reference. */
INLINE unsigned after_run(unsigned traits, struct tables tables, struct group *group,
                          unsigned lanes, struct interval over, struct deep_loop loop,
                          struct sample sample, struct move move)
{
    mask overshot = overshoots(loop, move.z, sample.base, over.end);
    real size = pair_size(ORDINARY, move.delta.d).mantissa;
    mask departs = m_or(overshot, r_lt(r_splat(tables.params->direct_above), size));
    lanes &= m_bits(m_or(departs, wants_rebase(ORDINARY, move))) | over.last;
    if (!lanes)
        return 0;
    send_direct(traits, tables, group, lanes & m_bits(overshot), over.position, sample);
    sample.delta = move.delta;
    send_direct(traits, tables, group, lanes & m_bits(departs) & ~m_bits(overshot), over.end,
                sample);
    send_rebased(traits, tables, group, lanes & ~m_bits(departs), over, sample, move);
    return lanes;
}

/* Of loop.run steps with no reference, which led to `delta`. It also gives the lanes that stay
 * their next checkpoint, which is renewed as their steps double. */
INLINE unsigned after_direct_run(unsigned traits, struct tables tables, struct group *group,
                                 unsigned lanes, struct place at, struct deep_loop loop,
                                 struct sample sample, struct delta delta, real *checkpoint)
{
    deep_count taken = at.position + loop.run;
    unsigned overshot = lanes & m_bits(overshoots(loop, delta.d, sample.base, taken));
    real latest = checkpoint_of(ORDINARY, delta.d);
    mask cycled = checkpoints_agree(latest, sample.checkpoint, loop.tolerance);
    *checkpoint = taken & (taken - 1) ? sample.checkpoint : latest;
    sample.base += at.position;
    group_send(traits, group, overshot, place_of(MODE_REPLAY, at.minibrot), sample);
    return overshot | drop_cycles(tables, group, lanes ^ overshot, cycled);
}

/* All lanes leave. Those that have escaped from a minibrot go on with the reference. */
INLINE void after_replay(unsigned traits, struct tables tables, struct group *group, unsigned lanes,
                         struct place at, struct sample ended)
{
    if (!is_analytic(traits) || !at.minibrot) {
        group_send(traits, group, lanes, place_of(MODE_DONE, 0), ended);
        return;
    }
    struct sample sample = minibrot_leave(&tables.params->minibrot,
                                          sample_begin(tables, group_offsets(group, lanes)), ended);
    mask ends =
        m_or(w_eq(ended.base, w_splat(0)), reaches(sample.base, 0, tables.params->loop.limit));
    group_drop(group, lanes & m_bits(ends));
    send_to_reference(traits, tables, group, lanes & ~m_bits(ends), sample);
}
