/* kernels/cpu/deep_program_burst.h: a few steps of a chunk of a program's deep samples, with no
 * tests between them. Every state on the way is kept, to be examined afterwards. */
#pragma once
#include "kernels/cpu/deep_program_slots.h"
#include "kernels/deep_program_step.h"

enum { BURST_STEPS = 8 };

struct burst {
    uint32_t steps;
    const struct program_row *rows[BURST_STEPS];
    struct {
        _Alignas(WIDEST_VECTOR_BYTES) real vector;
    } numbers[BURST_STEPS * NATIVE_MAX_NUMBERS]; /* those of each native step in turn */

    /* Each is for ordinary numbers, and then for extended ones. */
    struct slot *slots[2];  /* the routines' */
    struct slot *states[2]; /* the first, and that after each step */
};

INLINE size_t burst_state_slots(unsigned traits)
{
    return (BURST_STEPS + 1) * renewed_terms(traits) * (traits & EXTENDED ? 2 : 1);
}

INLINE struct slot *burst_slots(unsigned traits, const struct burst *burst)
{
    return burst->slots[(traits & EXTENDED) != 0];
}

INLINE struct delta_slots state_after(unsigned traits, const struct burst *burst, size_t steps)
{
    static const uint16_t in_order[RENEWED_TERMS] = {0, 1, 2, 3, 4, 5};
    struct slot *states = burst->states[(traits & EXTENDED) != 0];
    return delta_slots(traits, slot_at(traits, states, steps * renewed_terms(traits)), in_order);
}

/* Once the steps and their rows are set. */
static inline void burst_prepare(unsigned traits, struct burst *burst,
                                 const struct deep_program_inputs *inputs)
{
    bool derivative = traits & DERIVATIVE;
    for (size_t step = 0, filled = 0; inputs->native && step < burst->steps; step++) {
        const struct program_row *row = burst->rows[step];
        if (!inputs->native->routines[derivative][row->routine])
            continue;
        for (size_t k = 0; k < inputs->routines[row->routine].number_counts[derivative]; k++)
            burst->numbers[filled++].vector = r_splat(inputs->numbers[row->numbers + k].value);
    }
}

INLINE void burst_load(unsigned traits, struct burst *burst, size_t i, struct sample_terms terms,
                       struct delta delta)
{
    set_terms(traits, burst_slots(traits, burst), i, terms);
    set_delta(traits, state_after(traits, burst, 0), i, delta);
}

INLINE void interpret_step(unsigned traits, struct burst *burst,
                           const struct deep_program_inputs *inputs, size_t step, size_t vectors)
{
    const struct term_routine *routine = &inputs->routines[burst->rows[step]->routine];
    struct slot *slots = burst_slots(traits, burst);
    memcpy(slot_at(traits, slots, D_TERMS), state_after(traits, burst, step).of[0],
           burst_state_slots(traits) / (BURST_STEPS + 1) * sizeof *slots);
    run_terms(traits, routine, inputs->numbers + burst->rows[step]->numbers, slots, vectors);
    const struct delta_slots results = delta_slots(traits, slots, routine->results);
    for (size_t i = 0; i < vectors; i++)
        set_delta(traits, state_after(traits, burst, step + 1), i, get_delta(traits, results, i));
}

/* The traits are without EXTENDED. Machine code runs on all of the chunk's vectors. */
INLINE void burst_run(unsigned traits, struct burst *burst,
                      const struct deep_program_inputs *inputs, size_t vectors)
{
    const struct native_terms *native = inputs->native;
    bool derivative = traits & DERIVATIVE;
    for (size_t step = 0, used = 0; step < burst->steps; step++) {
        uint32_t routine = burst->rows[step]->routine;
        if (!native || !native->routines[derivative][routine]) {
            interpret_step(traits, burst, inputs, step, vectors);
            continue;
        }
        native->routines[derivative][routine](
            burst_slots(traits, burst), state_after(traits, burst, step).of[0],
            state_after(traits, burst, step + 1).of[0], native->literals, &burst->numbers[used]);
        used += inputs->routines[routine].number_counts[derivative];
    }
}

/* Whether an ordinary state is what it would be if it had been extended between the steps. */
INLINE mask needs_no_extension(unsigned traits, struct delta delta)
{
    if (!(traits & DERIVATIVE))
        return has_room(delta.d);
    real size = pair_size(ORDINARY, delta.by_x).mantissa + pair_size(ORDINARY, delta.by_y).mantissa;
    return m_and(m_and(has_room(delta.d), r_lt(size, r_splat(1 / ROOMY))),
                 m_and(has_room(delta.by_x), has_room(delta.by_y)));
}

INLINE struct pair extended_select(mask m, struct pair a, struct pair b)
{
    return pair_make(
        n_make(r_select(m, a.x.mantissa, b.x.mantissa), r_select(m, a.x.exponent, b.x.exponent)),
        n_make(r_select(m, a.y.mantissa, b.y.mantissa), r_select(m, a.y.exponent, b.y.exponent)));
}

INLINE struct delta delta_select(mask m, struct delta a, struct delta b)
{
    return (struct delta){extended_select(m, a.d, b.d), extended_select(m, a.by_x, b.by_x),
                          extended_select(m, a.by_y, b.by_y)};
}

/* For extended samples of which some lack room. Both kinds of state have been loaded. */
INLINE void burst_run_extended(unsigned traits, struct burst *burst,
                               const struct deep_program_inputs *inputs, size_t vectors)
{
    const unsigned plain = traits & ~EXTENDED;
    for (size_t step = 0; step < burst->steps; step++) {
        interpret_step(traits, burst, inputs, step, vectors);
        bool any_room = false;
        for (size_t i = 0; i < vectors; i++) {
            struct delta delta =
                delta_to_ordinary(get_delta(traits, state_after(traits, burst, step), i));
            set_delta(plain, state_after(plain, burst, step), i, delta);
            any_room |= m_any(has_room(delta.d));
        }
        if (!any_room)
            continue;
        interpret_step(plain, burst, inputs, step, vectors);
        const struct delta_slots next = state_after(traits, burst, step + 1);
        for (size_t i = 0; i < vectors; i++) {
            struct delta before = get_delta(plain, state_after(plain, burst, step), i);
            struct delta after = get_delta(plain, state_after(plain, burst, step + 1), i);
            set_delta(traits, next, i,
                      delta_select(m_and(has_room(before.d), has_room(after.d)),
                                   delta_to_extended(after), get_delta(traits, next, i)));
        }
    }
}
