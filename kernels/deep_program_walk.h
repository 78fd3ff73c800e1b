/* kernels/deep_program_walk.h: takes one deep sample of a program from move to move. In C, where a
 * real is a vector, every lane holds that sample. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/deep_program_step.h"
#endif

struct walker {
    uint32_t row, segment; /* the segment is the next to try */
    uint32_t age, done;
    struct sample sample;
};

struct group {
    struct program_tables tables;
    struct walker walker;
    struct result result; /* once it is done */
};

/* Runs a routine on the numbers of a row. Whoever includes this defines it. */
#define PROGRAM_STEP                                                                          \
    INLINE struct delta program_step(unsigned traits, bool direct, struct group *group,       \
                                     uint32_t routine, GLOBAL const struct table_number *row, \
                                     struct sample_terms inputs)
PROGRAM_STEP;

INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, uint32_t row,
                       struct sample sample)
{
    (void)traits;
    if (lanes) {
        group->walker.row = row;
        group->walker.segment = group->tables.rows[row].segment;
        group->walker.sample = sample;
    }
}

INLINE void group_finish(unsigned traits, struct group *group, unsigned lanes, struct result result)
{
    (void)traits;
    (void)lanes;
    group->walker.done = 1;
    group->result = result;
}

INLINE void walk_begin(unsigned traits, struct group *group, struct point offset)
{
    group->walker.age = group->walker.done = 0;
    group_send(traits, group, ALL_LANES, group->tables.params->period,
               sample_at_offset(traits, group->tables, offset));
}

INLINE struct sample after_step(unsigned traits, bool direct, struct group *group,
                                struct sample sample)
{
    struct program_tables tables = group->tables;
    GLOBAL const struct program_row *row = tables.rows + group->walker.row;
    sample.delta = program_step(traits, direct, group, row->routine, tables.numbers + row->numbers,
                                terms_of(traits, direct, tables, sample));
    sample.base += 1;
    return sample;
}

INLINE struct sample after_extended_step(unsigned traits, struct group *group, struct sample sample)
{
    struct sample plain = sample;
    plain.delta = delta_to_ordinary(sample.delta);
    if (m_any(has_room(plain.delta.d))) {
        plain = after_step(traits & ~EXTENDED, false, group, plain);
        bool stands = m_any(has_room(plain.delta.d));
        plain.delta = delta_to_extended(plain.delta);
        if (stands)
            return plain;
    }
    return after_step(traits, false, group, sample);
}

/* Tries one segment, or takes one step. */
INLINE void walk_beside_reference(unsigned traits, struct group *group)
{
    struct program_tables tables = group->tables;
    struct sample sample = group->walker.sample;
    uint32_t row = group->walker.row + 1;
    if (group->walker.segment == NO_SEGMENT) {
        sample = traits & EXTENDED ? after_extended_step(traits, group, sample)
                                   : after_step(traits, false, group, sample);
    } else {
        GLOBAL const struct program_segment *segment = tables.segments + group->walker.segment;
        group->walker.segment = segment->finer;
        if (!m_any(fits_segment(traits, segment, sample.delta.d)))
            return;
        sample = skip(traits, tables, segment, group->walker.row, sample);
        row = segment->end;
    }
    group_send(traits, group, ALL_LANES, row, sample);
    if (!m_any(goes_on(traits, tables, quiet_at(traits, tables, row), sample.delta.d, sample.base)))
        arrive(traits, tables, group, ALL_LANES, row, sample);
}

/* The traits are without EXTENDED. */
INLINE void walk_directly(unsigned traits, struct group *group)
{
    struct program_tables tables = group->tables;
    struct walker *walker = &group->walker;
    struct sample sample = after_step(traits, true, group, walker->sample);
    walker->age++;
    if (!m_any(goes_on_directly(tables, sample.delta.d, sample.base)))
        finish_directly(traits, tables, group, ALL_LANES, walker->sample.delta, sample);
    else if (walker->age % tables.params->stride == 0)
        look_for_cycles(traits, tables, group, ALL_LANES, walker->age, &sample);
    walker->row = is_direct(tables, walker->row + 1) ? walker->row + 1 : 0;
    walker->sample = sample;
}
