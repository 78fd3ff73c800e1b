/* kernels/cpu/deep_program_slots.h: running a routine of terms, on a chunk of samples at a time. */
#pragma once
#include "kernels/cpu/deep_program.h"
#include "kernels/cpu/slots.h"
#include "kernels/deep_program_terms.h"

/* Under EXTENDED each of a routine's slots is two: the mantissas, and then the exponents. */
INLINE struct slot *slot_at(unsigned traits, struct slot *slots, size_t index)
{
    return slots + (traits & EXTENDED ? 2 * index : index);
}

INLINE struct number slot_get(unsigned traits, const struct slot *slot, size_t i)
{
    return n_make(slot[0].vectors[i], traits & EXTENDED ? slot[1].vectors[i] : r_splat(0));
}

INLINE void slot_set(unsigned traits, struct slot *slot, size_t i, struct number number)
{
    slot[0].vectors[i] = number.mantissa;
    if (traits & EXTENDED)
        slot[1].vectors[i] = number.exponent;
}

/* How many of the sample's terms a step renews. */
INLINE size_t renewed_terms(unsigned traits)
{
    return traits & DERIVATIVE ? RENEWED_TERMS : 2;
}

INLINE void set_terms(unsigned traits, struct slot *slots, size_t i, struct sample_terms inputs)
{
#pragma GCC unroll 16
    for (size_t k = 0; k < SAMPLE_TERMS; k++)
        if (traits & DERIVATIVE || k < BY_X_TERMS || k == DC_TERMS || k == DC_TERMS + 1)
            slot_set(traits, slot_at(traits, slots, k), i, inputs.terms[k]);
}

/* Where a delta's terms are. */
struct delta_slots {
    struct slot *of[RENEWED_TERMS];
};

INLINE struct delta_slots delta_slots(unsigned traits, struct slot *slots, const uint16_t *indices)
{
    struct delta_slots found = {0};
#pragma GCC unroll 8
    for (size_t k = 0; k < renewed_terms(traits); k++)
        found.of[k] = slot_at(traits, slots, indices[k]);
    return found;
}

INLINE struct delta get_delta(unsigned traits, struct delta_slots slots, size_t i)
{
    struct number t[RENEWED_TERMS] = {0};
#pragma GCC unroll 8
    for (size_t k = 0; k < renewed_terms(traits); k++)
        t[k] = slot_get(traits, slots.of[k], i);
    return delta_of_terms(traits, t[0], t[1], t[2], t[3], t[4], t[5]);
}

INLINE void set_delta(unsigned traits, struct delta_slots slots, size_t i, struct delta delta)
{
    const struct number t[RENEWED_TERMS] = {delta.d.x,    delta.d.y,    delta.by_x.x,
                                            delta.by_x.y, delta.by_y.x, delta.by_y.y};
#pragma GCC unroll 8
    for (size_t k = 0; k < renewed_terms(traits); k++)
        slot_set(traits, slots.of[k], i, t[k]);
}

INLINE struct program_tables tables_of(const struct deep_program_inputs *in)
{
    return (struct program_tables){in->frame,   in->params,   in->rows,
                                   in->numbers, in->segments, in->anchor_rows};
}

/* Runs a routine with the numbers of a row, on the first `vectors` vectors of each slot. */
#define run_terms VARIANT(run_terms)
void run_terms(unsigned traits, const struct term_routine *routine, const struct table_number *row,
               struct slot *slots, size_t vectors);
