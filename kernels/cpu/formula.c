/* kernels/cpu/formula.c: iterates a block with the user's formula.
 *
 * The live samples stay packed in a pool, all at the same step. In each round every chunk of them
 * takes some bursts of steps, and its survivors are packed again. An orbit of a program may come
 * back after it has escaped, so every step is tested. */
#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/formula_burst.h"

enum {
    ADVANCE_COST = 1 << 19, /* of one call to advance(), in vectors times the routine's cost */
    TEST_COST = 4,
    LONGEST_ROUND = 120,
    /* A sample's element, its c, two states, and two earlier points. */
    MAX_COLUMNS = 1 + PARTS_COMPLEX + 2 * (PART_COUNT + PARTS_COMPLEX),
};

struct state {
    /* Of the chunk whose turn it is. */
    struct slot elements;                   /* in the block's planes */
    struct slot earlier[2 * PARTS_COMPLEX]; /* z and previous, which a cycle would return to */
    unsigned alive[CHUNK_VECTORS];          /* a bit for each lane */
    size_t vectors;

    struct burst burst;
    const struct routine *start;
    struct slot *start_slots;
    const frame_t *frame;
    const struct block *block;
    bool seeks_cycles, seeks_zero;

    /* Each column of the pool feeds one slot. */
    struct slot *columns[MAX_COLUMNS];
    size_t column_count, column_length;
    scalar *pool;

    uint32_t step, round; /* this round takes the samples from `step` to `step + round` */
    uint32_t remember_at; /* the first round that ends here or later renews the earlier z */
    uint32_t live;        /* samples that began the round; in the first, the padding too */
    uint32_t taken, kept; /* how many of them have had their turn, and survived it */
    uint8_t branches[LONGEST_ROUND];
};

/* Each is a little longer than it need be, so that columns do not share the sets of a cache. */
static size_t column_length(const struct block *block)
{
    return (size_t)roundup(block->width * block->height, BLOCK_ALIGN) + 3 * BLOCK_ALIGN;
}

static size_t state_bytes(const struct orbit_code *code, const struct block *block)
{
    size_t states = 1 + code->step->reads_previous;
    size_t columns = 1 + PARTS_COMPLEX + states * (code->step->result_count + PARTS_COMPLEX);
    return roundup(sizeof(struct state), 64) + code->start->slot_count * sizeof(struct slot) +
           burst_bytes(code->step) + columns * column_length(block) * sizeof(scalar);
}

/* Short at first, when most samples leave. Later they are multiples of the commonest periods, so
 * that a cycle shows at the end of one. */
static void begin_round(struct state *state)
{
    uint32_t step = state->step, cost = state->burst.routine->cost + TEST_COST;
    uint32_t first = cost < 40 ? 6 : 3;
    uint32_t round = step < 12    ? first
                     : step < 48  ? 12
                     : step < 144 ? 24
                     : step < 480 ? 48
                                  : LONGEST_ROUND;
    if (step >= 24 && state->kept > state->live - state->live / 16) /* packing would gain little */
        round = MAX(round, MIN(step / 24 * 24, LONGEST_ROUND));
    uint32_t affordable = ADVANCE_COST / CHUNK_VECTORS / cost;
    state->round = MIN(MIN(round, MAX(affordable, 1)), state->frame->limit - step);
    burst_choose_branches(&state->burst, step + 1, state->round, state->branches);
}

static void add_columns(struct state *state, struct slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        state->columns[state->column_count++] = &slots[i];
}

static void begin(const struct orbit_code *code, const void *frame, const struct block *block,
                  void *memory)
{
    struct state *state = memory;
    *state = (struct state){.start = code->start,
                            .start_slots = memory + roundup(sizeof *state, 64),
                            .frame = frame,
                            .block = block,
                            .column_length = column_length(block),
                            .live = block->out.stride * block->height};
    fill_constants(code->start, state->start_slots, CHUNK_VECTORS);
    struct burst *burst = &state->burst;
    burst_init(burst, code, state->start_slots + code->start->slot_count);
    state->pool = (void *)burst->slots + burst_bytes(code->step);
    begin_round(state);
    state->seeks_cycles = state->frame->shortcuts && !code->step->reads_n;
    state->seeks_zero = state->frame->shortcuts && code->linear_at_zero;

    add_columns(state, &state->elements, 1);
    add_columns(state, &burst->slots[INPUT_C_RE], PARTS_COMPLEX);
    for (ptrdiff_t back = 0; back <= code->step->reads_previous; back++) {
        add_columns(state, state_after(burst, -back), burst->width);
        add_columns(state, &state->earlier[back * PARTS_COMPLEX], state->seeks_cycles ? 2 : 0);
    }
    memset(block->out.count, 0, state->live * sizeof *block->out.count);
}

INLINE unsigned lanes_below(uint32_t first, uint32_t end)
{
    return (1U << MIN(end - MIN(first, end), LANES)) - 1;
}

/* Makes the chunk's z and previous the earlier ones. */
INLINE void remember(struct state *state)
{
    for (ptrdiff_t back = 0; back <= state->burst.routine->reads_previous; back++)
        for (size_t k = 0; k < PARTS_COMPLEX; k++)
            copy_slot(&state->earlier[back * PARTS_COMPLEX + k],
                      &state_after(&state->burst, -back)[k]);
}

static void take_from_block(struct state *state)
{
    const frame_t frame = *state->frame;
    const struct block block = *state->block;
    const struct burst *burst = &state->burst;
    uint32_t column = state->taken % block.out.stride, row = state->taken / block.out.stride;
    for (size_t i = 0; i < state->vectors; i++) {
        struct point point = block_row_points(&frame, &block, column, row);
        set_point(&state->start_slots[INPUT_Z_RE], i, start_z(&frame, point));
        set_point(&state->start_slots[INPUT_C_RE], i, start_c(&frame, point));
        set_point(&burst->slots[INPUT_C_RE], i, start_c(&frame, point));
        state->elements.vectors[i] = r_iota() + (scalar)(state->taken + (uint32_t)i * LANES);
        state->alive[i] = lanes_below(column, block.width);
        column += LANES;
        if (column == block.out.stride) {
            column = 0;
            row++;
        }
    }

    const struct routine *start = state->start;
    run_instructions(start->instructions, start->instructions + start->instruction_count,
                     state->start_slots, state->vectors);
    for (size_t part = 0; part < burst->width; part++) {
        copy_slot(&state_after(burst, 0)[part], &state->start_slots[start->results[part]]);
        if (burst->routine->reads_previous)
            fill_slot(&state_after(burst, -1)[part], 0, CHUNK_VECTORS);
    }
    if (state->seeks_cycles)
        remember(state);
}

static void take_from_pool(struct state *state)
{
    size_t vectors = state->vectors;
    for (size_t i = 0; i < vectors; i++)
        state->alive[i] = lanes_below(state->taken + (uint32_t)i * LANES, state->live);
    const scalar *from = state->pool + state->taken;
    for (size_t k = 0; k < state->column_count; k++, from += state->column_length) {
        real *to = state->columns[k]->vectors;
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++)
            to[i] = r_load(from + i * LANES);
    }
}

/* Gives these lanes of vector i their result. While all its lanes are alive and still neighbours,
 * they are stored together: those that go on will be stored again. */
INLINE void deliver(const struct state *state, size_t i, unsigned lanes, unsigned known,
                    struct result result)
{
    const struct planes *out = &state->block->out;
    const scalar *elements = (const scalar *)&state->elements.vectors[i];
    if (state->alive[i] == ALL_LANES && elements[LANES - 1] - elements[0] == LANES - 1) {
        planes_store(out, known, (uint32_t)elements[0], result);
        return;
    }
    uint32_t at[LANES], counts[LANES];
    float values[CHANNEL_COUNT][LANES] = {0};
    struct planes own = {.count = counts};
    for (int k = 0; k < CHANNEL_COUNT; k++)
        own.channels[k] = values[k];
    planes_store(&own, known, 0, result);
    w_store_counts(at, w_truncate(state->elements.vectors[i]));
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        out->count[at[lane]] = counts[lane];
        for (int k = 0; k < CHANNEL_COUNT; k++)
            if (known & 1 << k && out->channels[k])
                out->channels[k][at[lane]] = values[k][lane];
    }
}

/* Retires the samples that ended in a burst, which began after `taken` steps, and at the limit the
 * others too. `known` is a constant set that holds the block's channels. False if none is left. */
INLINE bool retire_as(struct state *state, uint32_t taken, uint32_t steps, unsigned known)
{
    const struct burst burst = state->burst;
    const frame_t *frame = state->frame;
    real radius2 = r_splat(frame->radius2);
    bool stops = burst.parts & CARRIES_STOPS, last = taken + steps == frame->limit;
    /* Orbits that stay are mostly small, and after the first steps most do stay. */
    bool sifts =
        !stops && !last && taken >= 6 && frame->radius2 >= 9 && state->vectors == CHUNK_VECTORS;
    unsigned large[CHUNK_VECTORS], left = 0;
    if (sifts)
        burst_large_lanes(&burst, steps, large);
    for (size_t i = 0; i < state->vectors; left |= state->alive[i++]) {
        unsigned alive = state->alive[i];
        if (!(sifts ? alive & large[i] : alive))
            continue;
        bool wants_z = known == CHANNELS_Z;
        struct ending ending = stops ? burst_search(&burst, steps, i, radius2, true, wants_z)
                                     : burst_search(&burst, steps, i, radius2, false, wants_z);
        unsigned ended = last ? alive : alive & ~m_bits(ending.alive);
        if (!ended)
            continue;
        word count = w_select(ending.alive, w_splat(0), ending.survived + (taken + 1));
        struct result result = result_of(count, ending.z);
        if (known == CHANNELS_ALL) {
            word step = w_select(ending.alive, w_splat(steps), ending.survived + 1);
            result = orbit_result(frame, burst.parts, count, burst_pick(&burst, steps, i, step - 1),
                                  burst_pick(&burst, steps, i, step));
        }
        deliver(state, i, ended, known, result);
        state->alive[i] = alive & ~ended;
    }
    return left != 0;
}

static bool retire(struct state *state, uint32_t taken, uint32_t steps)
{
    unsigned channels = state->block->channels;
    return !channels                ? retire_as(state, taken, steps, 0)
           : channels == CHANNELS_Z ? retire_as(state, taken, steps, CHANNELS_Z)
                                    : retire_as(state, taken, steps, CHANNELS_ALL);
}

/* A sample whose state is an earlier one again never ends. */
static void drop_cycles(struct state *state)
{
    const struct burst *burst = &state->burst;
    for (size_t i = 0; i < state->vectors; i++) {
        mask same = same_point(get_point(state_after(burst, 0), i), get_point(state->earlier, i));
        if (burst->routine->reads_previous)
            same = m_and(same, same_point(get_point(state_after(burst, -1), i),
                                          get_point(&state->earlier[PARTS_COMPLEX], i)));
        state->alive[i] &= ~m_bits(same);
    }
    if (state->step + state->round >= state->remember_at)
        remember(state);
}

/* In units of LINEAR_WITHIN squared, so that small values stay in range. */
INLINE real norm_near_zero(const struct slot *state, size_t i)
{
    struct point z = get_point(state, i);
    return point_norm(point_of(z.x * (1 / LINEAR_WITHIN), z.y * (1 / LINEAR_WITHIN)));
}

/* Where the step is linear, an orbit that shrank once shrinks for ever. Such a sample is set to 0,
 * since it would sink through the denormals, which cost an Intel core a hundred cycles each. */
static void drop_shrinking(struct state *state, uint32_t steps)
{
    const struct burst *burst = &state->burst;
    struct slot *now = state_after(burst, steps);
    for (size_t i = 0; i < state->vectors; i++) {
        real before = norm_near_zero(state_after(burst, steps - 1), i);
        mask linear = m_and(r_lt(r_splat(0x1p-110F), before), r_lt(before, r_splat(1)));
        if (!m_any(linear))
            continue;
        mask shrank = m_and(linear, r_lt(norm_near_zero(now, i), before * (1 - 0x1p-8F)));
        state->alive[i] &= ~m_bits(shrank);
        for (size_t part = 0; part < burst->width; part++)
            now[part].vectors[i] = r_select(shrank, r_splat(0), now[part].vectors[i]);
    }
}

/* Survivors land at or before where they came from, so nothing unread is overwritten. */
static void keep_survivors(struct state *state)
{
    size_t columns = state->column_count, length = state->column_length;
    uint32_t kept = state->kept;
    for (size_t i = 0; i < state->vectors; i++) {
        unsigned alive = state->alive[i];
        scalar *to = state->pool + kept;
        for (size_t k = 0; alive && k < columns; k++, to += length)
            r_pack(to, state->columns[k]->vectors[i], alive);
        kept += (uint32_t)__builtin_popcount(alive);
    }
    state->kept = kept;
}

/* Returns how many steps the chunk took. */
static uint32_t run_chunk(struct state *state)
{
    (state->step ? take_from_pool : take_from_block)(state);
    burst_set_up(&state->burst, state->vectors);
    for (uint32_t taken = 0; taken < state->round;) {
        uint32_t steps = MIN(state->round - taken, state->burst.most);
        burst_run(&state->burst, state->step + taken, steps, &state->branches[taken],
                  state->vectors);
        if (!retire(state, state->step + taken, steps))
            return taken + steps;
        if (state->seeks_zero)
            drop_shrinking(state, steps);
        burst_rewind(&state->burst, steps);
        taken += steps;
    }
    if (state->seeks_cycles)
        drop_cycles(state);
    keep_survivors(state);
    return state->round;
}

static void end_round(struct state *state)
{
    state->step += state->round;
    if (state->step >= state->remember_at)
        state->remember_at = state->step + state->step / 2;
    begin_round(state);
    state->live = state->kept;
    state->taken = state->kept = 0;
    /* The rest of the last vector is computed too, and must not be left as slow denormals. */
    for (size_t k = 0; k < state->column_count; k++)
        r_store(state->pool + k * state->column_length + state->live, r_splat(0));
}

static bool advance(void *memory, uint64_t *steps)
{
    struct state *state = memory;
    for (size_t spent = 0; state->live && spent < ADVANCE_COST;) {
        uint32_t samples = MIN(state->live - state->taken, CHUNK_SAMPLES);
        state->vectors = howmany(samples, LANES);
        uint32_t taken = run_chunk(state);
        *steps += (uint64_t)samples * taken;
        /* A short chunk waits on latency, and takes as long as one of a few vectors. */
        spent += MAX(state->vectors, 8) * taken * (state->burst.routine->cost + TEST_COST);
        state->taken += samples;
        if (state->taken == state->live)
            end_round(state);
    }
    return state->live == 0;
}

const struct formula_kernel VARIANT(formula_kernel) = {state_bytes, begin, advance};
