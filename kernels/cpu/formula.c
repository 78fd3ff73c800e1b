/* kernels/cpu/formula.c: iterates a block with the user's formula.
 *
 * The live samples stay packed in a pool, all at the same step. In each round every chunk of them
 * takes a burst of steps, and its survivors are packed again. An orbit of a program may come back
 * after it has escaped, so every step is tested. */
#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/slots.h"

enum {
    GROUP_VECTORS = 64 / LANES, /* a group's lanes are the bits of one mask */
    CHUNK_GROUPS = CHUNK_SAMPLES / 64,
    ADVANCE_COST = 1 << 19, /* of one call to advance(), in vectors times the routine's cost */
    TEST_COST = 4,
};

/* A sample's place is its number in the block, row by row. c follows from it. */
enum column { POOL_PLACE, POOL_X, POOL_Y, POOL_EARLIER_X, POOL_EARLIER_Y, POOL_COLUMNS };

struct state {
    const struct routine *routine;
    const frame_t *frame;
    const struct block *block;
    scalar *pool[POOL_COLUMNS];

    uint32_t step, burst; /* this round takes the samples from `step` to `step + burst` */
    uint32_t remember_at; /* the first round that ends here or later renews the earlier z */
    uint32_t live;        /* samples that began the round */
    uint32_t taken, kept; /* how many of them have had their turn, and survived it */

    _Alignas(64) struct slot slots[];
};

/* The samples whose turn it is. */
struct chunk {
    size_t vectors;
    uint64_t alive[CHUNK_GROUPS];
    struct slot places;
    uint32_t elements[CHUNK_SAMPLES]; /* in the block's arrays */
};

static size_t pool_length(const struct block *block)
{
    return (size_t)roundup(block->width * block->height, BLOCK_ALIGN) + BLOCK_ALIGN;
}

static size_t state_bytes(const struct routine *routine, const struct block *block)
{
    return sizeof(struct state) + routine->slot_count * sizeof(struct slot) +
           POOL_COLUMNS * pool_length(block) * sizeof(scalar);
}

/* Short at first, when most samples leave. Later they are multiples of the commonest periods, so
 * that a cycle shows at the end of one. */
static uint32_t next_burst(const struct state *state)
{
    uint32_t step = state->step;
    uint32_t burst = step < 12 ? 4 : step < 48 ? 12 : step < 240 ? 24 : step < 960 ? 48 : 120;
    uint32_t affordable = ADVANCE_COST / CHUNK_VECTORS / (state->routine->cost + TEST_COST);
    return MIN(MIN(burst, MAX(affordable, 1)), state->frame->limit - step);
}

static void begin(const struct routine *routine, const void *frame, const struct block *block,
                  void *memory)
{
    struct state *state = memory;
    *state = (struct state){
        .routine = routine, .frame = frame, .block = block, .live = block->width * block->height};
    state->burst = next_burst(state);
    scalar *pool = (scalar *)&state->slots[routine->slot_count];
    for (size_t i = 0; i < POOL_COLUMNS; i++)
        state->pool[i] = pool + i * pool_length(block);
    fill_constants(routine, state->slots, CHUNK_VECTORS);
    memset(block->out.count, 0, (size_t)block->out.stride * block->height * sizeof(uint32_t));
}

static void take_chunk(struct state *state, struct chunk *chunk, uint32_t samples)
{
    const frame_t frame = *state->frame;
    const struct block block = *state->block;
    scalar rows_per_place = ONE / (scalar)block.width;
    chunk->vectors = howmany(samples, LANES);
    for (uint32_t group = 0; group < CHUNK_GROUPS; group++) {
        uint32_t lanes = samples - MIN(samples, group * 64);
        chunk->alive[group] = lanes < 64 ? (UINT64_C(1) << lanes) - 1 : UINT64_MAX;
    }

    for (size_t i = 0; i < chunk->vectors; i++) {
        size_t at = state->taken + i * LANES;
        real place = state->step ? r_load(state->pool[POOL_PLACE] + at)
                                 : at_most(r_iota() + (scalar)at, (scalar)(state->live - 1));
        real row = r_floor((place + (scalar)0.5F) * rows_per_place);
        real column = place - row * (scalar)block.width;
        chunk->places.vectors[i] = place;
        w_store_counts(chunk->elements + i * LANES,
                       w_truncate(r_fma(row, r_splat((scalar)block.out.stride), column)));

        struct point point = block_points(&frame, &block, column, row);
        struct point z = start_z(&frame, point);
        if (state->step)
            z = point_of(r_load(state->pool[POOL_X] + at), r_load(state->pool[POOL_Y] + at));
        set_point(&state->slots[INPUT_Z_RE], i, z);
        set_point(&state->slots[INPUT_C_RE], i, start_c(&frame, point));
    }
}

/* Gives these lanes of a group their result. */
INLINE void retire(const struct state *state, const struct chunk *chunk, size_t group,
                   uint64_t lanes, uint32_t count)
{
    const struct planes out = state->block->out;
    const scalar *x = (const scalar *)&state->slots[INPUT_Z_RE];
    const scalar *y = (const scalar *)&state->slots[INPUT_Z_IM];
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = group * 64 + (size_t)__builtin_ctzll(lanes);
        uint32_t element = chunk->elements[lane];
        out.count[element] = count;
        if (out.channels[CHANNEL_Z_RE]) {
            out.channels[CHANNEL_Z_RE][element] = (float)x[lane];
            out.channels[CHANNEL_Z_IM][element] = (float)y[lane];
        }
    }
}

INLINE uint64_t lanes_within(const struct slot *z, size_t first, size_t vectors, real radius2)
{
    uint64_t lanes = 0;
    for (size_t i = 0; i < vectors; i++)
        lanes |= (uint64_t)m_bits(point_within(get_point(z, first + i), radius2)) << i * LANES;
    return lanes;
}

/* Retires the samples that have just escaped. False if none is left. */
INLINE bool test_chunk(const struct state *state, struct chunk *chunk, uint32_t step)
{
    const struct slot *z = &state->slots[INPUT_Z_RE];
    real radius2 = r_splat(state->frame->radius2);
    uint64_t any = 0;
    for (size_t group = 0; group * GROUP_VECTORS < chunk->vectors; group++) {
        size_t first = group * GROUP_VECTORS;
        /* A constant count unrolls the loop. */
        uint64_t within = chunk->vectors - first >= GROUP_VECTORS
                              ? lanes_within(z, first, GROUP_VECTORS, radius2)
                              : lanes_within(z, first, chunk->vectors - first, radius2);
        uint64_t escaped = chunk->alive[group] & ~within;
        if (escaped) {
            retire(state, chunk, group, escaped, step);
            chunk->alive[group] &= within;
        }
        any |= chunk->alive[group];
    }
    return any != 0;
}

/* Returns how many steps it took. */
static uint32_t run_burst(struct state *state, struct chunk *chunk)
{
    const struct routine *routine = state->routine;
    const struct instruction *loop = routine->instructions + routine->setup_count;
    const struct instruction *end = routine->instructions + routine->instruction_count;
    run_instructions(routine->instructions, loop, state->slots, chunk->vectors);
    uint32_t taken = 0;
    do {
        taken++;
        if (routine->reads_n)
            fill_slot(&state->slots[INPUT_N], (scalar)(state->step + taken), chunk->vectors);
        run_instructions(loop, end, state->slots, chunk->vectors);
    } while (test_chunk(state, chunk, state->step + taken) && taken < state->burst);
    return taken;
}

/* A sample whose z is an earlier one again never escapes, unless the formula depends on the step.
 * Survivors land at or before where they came from, so nothing unread is overwritten. */
static void keep_survivors(struct state *state, const struct chunk *chunk)
{
    bool seek_cycles = state->frame->shortcuts && !state->routine->reads_n;
    bool remember = state->step + state->burst >= state->remember_at;
    scalar *const *pool = state->pool;
    uint32_t kept = state->kept;
    for (size_t i = 0; i < chunk->vectors; i++) {
        unsigned lanes = chunk->alive[i / GROUP_VECTORS] >> i % GROUP_VECTORS * LANES & ALL_LANES;
        struct point z = get_point(&state->slots[INPUT_Z_RE], i);
        if (seek_cycles) {
            struct point earlier = z;
            if (state->step) {
                size_t at = state->taken + i * LANES;
                earlier =
                    point_of(r_load(pool[POOL_EARLIER_X] + at), r_load(pool[POOL_EARLIER_Y] + at));
                lanes &= ~m_bits(same_point(z, earlier));
            }
            r_pack(pool[POOL_EARLIER_X] + kept, remember ? z.x : earlier.x, lanes);
            r_pack(pool[POOL_EARLIER_Y] + kept, remember ? z.y : earlier.y, lanes);
        }
        r_pack(pool[POOL_PLACE] + kept, chunk->places.vectors[i], lanes);
        r_pack(pool[POOL_X] + kept, z.x, lanes);
        r_pack(pool[POOL_Y] + kept, z.y, lanes);
        kept += (uint32_t)__builtin_popcount(lanes);
    }
    state->kept = kept;
}

static void next_round(struct state *state)
{
    state->step += state->burst;
    if (state->step >= state->remember_at)
        state->remember_at = state->step + state->step / 2;
    state->burst = next_burst(state);
    state->live = state->kept;
    state->taken = state->kept = 0;
    /* The rest of the last vector is computed too, and must be a place in the block. */
    r_store(state->pool[POOL_PLACE] + state->live, r_splat(0));
}

static bool advance(void *memory, uint64_t *steps)
{
    struct state *state = memory;
    for (size_t spent = 0; state->live && spent < ADVANCE_COST;) {
        struct chunk chunk;
        uint32_t samples = MIN(state->live - state->taken, CHUNK_SAMPLES);
        take_chunk(state, &chunk, samples);
        uint32_t taken = run_burst(state, &chunk);
        if (state->step + state->burst < state->frame->limit)
            keep_survivors(state, &chunk);
        else if (state->block->channels)
            for (size_t group = 0; group < CHUNK_GROUPS; group++)
                retire(state, &chunk, group, chunk.alive[group], 0);

        *steps += (uint64_t)samples * taken;
        /* A short chunk waits on latency, and takes as long as one of a few vectors. */
        spent += MAX(chunk.vectors, 8) * taken * (state->routine->cost + TEST_COST);
        state->taken += samples;
        if (state->taken == state->live)
            next_round(state);
    }
    return state->live == 0;
}

const struct formula_kernel VARIANT(formula_kernel) = {state_bytes, begin, advance};
