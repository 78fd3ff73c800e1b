/* kernels/cpu/formula_burst.h: a chunk of samples takes a few steps of a program at once.
 *
 * Each step leaves its results in slots of its own, so a burst is one straight list of calls with
 * no test or copy in it. The whole history is then there to be searched for the step at which each
 * sample ended, and for the state before it. */
#pragma once
#include <sys/param.h>

#include "kernels/cpu/slots.h"
#include "kernels/program_orbit.h"

enum {
    BURST_MAX_STEPS = 12,
    /* These keep a burst in the first cache. */
    BURST_SLOTS = 28,
    BURST_CALLS = 96,
};

struct burst {
    const struct routine *routine;
    const struct native_step *native;
    unsigned parts;
    size_t width;       /* of a state, in slots */
    uint32_t most;      /* steps */
    struct slot *slots; /* the routine's */
    struct slot *history, *step_numbers;
    struct call *calls; /* the routine's setup, and then each step's */
};

INLINE size_t calls_per_step(const struct routine *routine)
{
    return routine->instruction_count - routine->setup_count;
}

/* It divides BURST_MAX_STEPS. */
INLINE uint32_t most_steps(const struct routine *routine)
{
    size_t fitting = MIN(BURST_SLOTS / (routine->result_count + routine->reads_n),
                         BURST_CALLS / calls_per_step(routine));
    uint32_t steps = BURST_MAX_STEPS;
    while (steps > 1 && (steps > fitting || BURST_MAX_STEPS % steps))
        steps--;
    return steps;
}

INLINE size_t burst_slots(const struct routine *routine)
{
    return routine->slot_count + (most_steps(routine) + 2) * (routine->result_count + 1);
}

INLINE size_t burst_bytes(const struct routine *routine)
{
    size_t calls = routine->setup_count + most_steps(routine) * calls_per_step(routine);
    return burst_slots(routine) * sizeof(struct slot) + roundup(calls * sizeof(struct call), 64);
}

/* The state after so many steps of the burst, from -1. */
INLINE struct slot *state_after(const struct burst *burst, ptrdiff_t steps)
{
    return burst->history + (steps + 1) * (ptrdiff_t)burst->width;
}

/* What one of the routine's slots stands for in a step. */
static real *burst_slot(const struct burst *burst, uint16_t slot, ptrdiff_t step)
{
    struct step_slot meant = step_slot(burst->routine, slot);
    if (meant.state != NO_STATE)
        return state_after(burst, step + meant.state)[meant.part].vectors;
    return (slot == INPUT_N ? &burst->step_numbers[step] : &burst->slots[slot])->vectors;
}

static struct call *link_calls(const struct burst *burst, uint32_t first, uint32_t end,
                               ptrdiff_t step, struct call *call)
{
    for (; first < end; first++, call++) {
        const struct instruction *instruction = &burst->routine->instructions[first];
        call->loop = operation_loops[instruction->operation];
        for (size_t k = 0; k < MAX_OPERAND_PARTS; k++)
            call->in[k] = burst_slot(burst, instruction->in[k], step);
        for (size_t k = 0; k < PARTS_COMPLEX; k++)
            call->out[k] = burst_slot(burst, instruction->out[k], step);
    }
    return call;
}

/* memory has burst_bytes(). */
static void burst_init(struct burst *burst, const struct orbit_code *code, struct slot *memory)
{
    const struct routine *routine = code->step;
    *burst = (struct burst){.routine = routine,
                            .native = code->native,
                            .parts = code->parts,
                            .width = routine->result_count,
                            .most = most_steps(routine),
                            .slots = memory,
                            .history = memory + routine->slot_count,
                            .calls = (struct call *)(memory + burst_slots(routine))};
    burst->step_numbers = state_after(burst, burst->most + 1);
    fill_constants(routine, memory, CHUNK_VECTORS);
    struct call *call = link_calls(burst, 0, routine->setup_count, 0, burst->calls);
    for (uint32_t step = 0; step < burst->most; step++)
        call = link_calls(burst, routine->setup_count, routine->instruction_count, step, call);
}

INLINE void run_calls(const struct call *call, size_t count, size_t vectors)
{
    for (; count--; call++)
        call->loop(call, vectors);
}

/* Once c is in its slots. */
INLINE void burst_set_up(const struct burst *burst, size_t vectors)
{
    run_calls(burst->calls, burst->routine->setup_count, vectors);
}

/* The branch that the machine code takes at each of so many steps, of which the first has this n.
 * The lanes stand for the steps. */
static void burst_choose_branches(const struct burst *burst, uint32_t n, uint32_t steps,
                                  uint8_t *branches)
{
    memset(branches, 0, steps);
    if (!burst->native || burst->native->conditions.branches == 1)
        return;
    const struct conditions *conditions = &burst->native->conditions;
    for (uint32_t first = 0; first < steps; first += CHUNK_SAMPLES) {
        uint32_t count = MIN(steps - first, CHUNK_SAMPLES);
        for (uint32_t i = 0; i < roundup(count, LANES); i++)
            ((scalar *)&burst->slots[INPUT_N])[i] = (scalar)(n + first + i);
        for (uint32_t k = 0; k < conditions->count; k++) {
            const struct instruction *instruction = &conditions->instructions[k];
            run_instructions(instruction, instruction + 1, burst->slots, howmany(count, LANES));
            const scalar *values = (const scalar *)&burst->slots[instruction->out[0]];
            for (uint32_t i = 0; conditions->bits[k] && i < count; i++)
                branches[first + i] |= values[i] == 0 ? 0 : conditions->bits[k];
        }
    }
}

/* The samples have taken `taken` steps before. */
INLINE void burst_run(const struct burst *burst, uint32_t taken, uint32_t steps,
                      const uint8_t *branches, size_t vectors)
{
    const struct routine *routine = burst->routine;
    const struct native_step *native = vectors == CHUNK_VECTORS ? burst->native : NULL;
    bool reads_n = native ? native->reads_n : routine->reads_n;
    for (uint32_t step = 0; reads_n && step < steps; step++)
        fill_slot(&burst->step_numbers[step], (scalar)(taken + step + 1), vectors);
    if (!native) {
        run_calls(burst->calls + routine->setup_count, steps * calls_per_step(routine), vectors);
        return;
    }
    for (uint32_t step = 0; step < steps; step++)
        native->branches[branches[step]](burst->slots, state_after(burst, step),
                                         &burst->step_numbers[step], native->literals);
}

/* Makes the end of a burst the beginning of the next. */
INLINE void burst_rewind(const struct burst *burst, uint32_t steps)
{
    for (ptrdiff_t back = burst->routine->reads_previous; back >= 0; back--)
        for (size_t part = 0; part < burst->width; part++)
            copy_slot(&state_after(burst, -back)[part], &state_after(burst, steps - back)[part]);
}

/* For each vector of a whole chunk, the lanes in which a part of z reached 2 in size or was NaN.
 * One bit of the exponent says so, which takes a quarter of the work of testing each step. */
INLINE void burst_large_lanes(const struct burst *burst, uint32_t steps, unsigned *lanes)
{
    enum { GROUP = 8 };
    for (size_t first = 0; first < CHUNK_VECTORS; first += GROUP) {
        word bits[GROUP] = {0};
        const struct slot *state = state_after(burst, 1);
        for (uint32_t step = 0; step < steps; step++, state += burst->width) {
#pragma GCC unroll 8
            for (size_t i = 0; i < GROUP; i++) {
                struct point z = get_point(state, first + i);
                bits[i] |= r_bits(z.x) | r_bits(z.y);
            }
        }
        word large = r_bits(r_splat(2));
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            lanes[first + i] = m_bits(w_eq(bits[i] & large, large));
    }
}

struct ending {
    mask alive;
    word survived;  /* steps of the burst */
    struct point z; /* where it ended */
};

/* The flags must be constants. */
INLINE struct ending burst_search(const struct burst *burst, uint32_t steps, size_t i, real radius2,
                                  bool stops, bool wants_z)
{
    struct ending ending = {.alive = r_eq(radius2, radius2)};
    const struct slot *state = state_after(burst, 1);
#pragma GCC unroll 2
    for (uint32_t step = 0; step < steps; step++, state += burst->width) {
        struct point z = get_point(state, i);
        if (wants_z)
            ending.z = point_of(r_select(ending.alive, z.x, ending.z.x),
                                r_select(ending.alive, z.y, ending.z.y));
        ending.alive = m_and(ending.alive, point_within(z, radius2));
        if (stops)
            ending.alive =
                m_and(ending.alive, r_eq(state[burst->width - 1].vectors[i], r_splat(0)));
        ending.survived = w_count(ending.survived, ending.alive);
    }
    return ending;
}

/* Each lane's state after its own number of steps, which is at most `steps`. */
static struct orbit_state burst_pick(const struct burst *burst, uint32_t steps, size_t i,
                                     word taken)
{
    /* The parts come in pairs, but for the last, which no result needs. */
    real picked[PART_COUNT] = {0};
    for (size_t part = 0; part + 1 < burst->width; part += 2) {
        struct point pair = {0};
        for (uint32_t step = 0; step <= steps; step++) {
            mask here = w_eq(taken, w_splat(step));
            struct point then = get_point(&state_after(burst, step)[part], i);
            pair = point_of(r_select(here, then.x, pair.x), r_select(here, then.y, pair.y));
        }
        picked[part] = pair.x;
        picked[part + 1] = pair.y;
    }
    struct orbit_state state = {0};
    const real *next = picked;
#define TAKE(name, member)               \
    if (burst->parts & 1 << PART_##name) \
        state.member = *next++;
    EACH_ORBIT_PART(TAKE)
#undef TAKE
    return state;
}
