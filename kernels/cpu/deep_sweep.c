/* Takes a block through the deep state machine, a chunk at a time.
 *
 * Within a level, all samples sweep along the reference together, so each table entry is read once
 * and no vector gathers. Those that rebase wait for the next sweep, and those that fall to a finer
 * level join its first sweep as that passes their position. */
#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/deep.h"
#include "kernels/cpu/deep_pass.h"

enum {
    POOLS = 6,
    VECTOR_STEPS_PER_SLICE = 1 << 17,
    PASS_COST = 64, /* in those steps, however small its batch */
};

struct state {
    struct sweep sweep; /* between chunks, its mode is MODE_DONE */
    unsigned traits;    /* not constant here, and without EXTENDED */
    const frame_t *frame;
    const struct block *block;
    /* The block's vectors are numbered down each column, which keeps a chunk compact. */
    uint32_t first_vector, vectors, block_vectors;

    struct pool *arrivals;                            /* for this phase's first sweep, with keys */
    scalar_int next_key;                              /* the least of those that have yet to join */
    scalar_int least_keys[POOL_ROOM / LANES + LANES]; /* the same, for each vector of arrivals */
    struct pool pools[POOLS];
};

_Static_assert(sizeof(struct state) <= DEEP_STATE_BYTES, "the state must fit");

static unsigned traits_now(const struct state *state)
{
    return state->traits | (state->sweep.place.mode == MODE_EXTENDED ? EXTENDED : 0);
}

/* ---- A chunk's samples ---- */

struct spot {
    uint32_t i, j;
};

static struct spot spot_of(const struct state *state, uint32_t vector)
{
    uint32_t number = state->first_vector + vector;
    return (struct spot){number / state->block->height * LANES, number % state->block->height};
}

INLINE void load_chunk(unsigned traits, struct state *state)
{
    const struct tables tables = state->sweep.tables;
    struct pool *ended = state->sweep.ended;
    for (uint32_t vector = 0; vector < state->vectors; vector++) {
        struct spot spot = spot_of(state, vector);
        struct point offset = block_row_points(state->frame, state->block, spot.i, spot.j);
        pool_set(ended, FIELD(base), vector, r_splat(0));
        pool_set(ended, FIELD(dc.x), vector, offset.x);
        pool_set(ended, FIELD(dc.y), vector, offset.y);
        pool_set(ended, FIELD_SLOT, vector, r_iota() + (scalar)(vector * LANES));
        struct group group = {&state->sweep, ended, vector};
        unsigned lanes = m_bits(r_lt(r_iota(), r_splat((scalar)(state->block->width - spot.i))));
        start_samples(traits, tables, &group, lanes, offset);
    }
}

static __attribute__((noinline)) void store_chunk(struct state *state)
{
    const unsigned traits = state->traits;
    const struct planes *out = &state->block->out;
    for (uint32_t vector = 0; vector < state->vectors; vector++) {
        struct spot spot = spot_of(state, vector);
        struct sample sample = pool_sample(traits, state->sweep.ended, vector);
        planes_store(out, CHANNELS_ALL, (size_t)spot.j * out->stride + spot.i,
                     sample_result(traits, state->frame, sample));
    }
}

/* ---- Passes ---- */

/* These two ask nothing of the formula but whether it is analytic. */
#define SPECIALISE_PLAIN(name, pass, more, argument)                \
    __attribute__((noinline)) static void name(struct state *state) \
    {                                                               \
        if (state->traits & DERIVATIVE)                             \
            pass(state->traits | DERIVATIVE | (more), argument);    \
        else                                                        \
            pass((state->traits & ALL_FOLDS) | (more), argument);   \
    }
SPECIALISE_PLAIN(do_load, load_chunk, ORDINARY, state)
SPECIALISE_PLAIN(do_before_extended, pass_before_extended, EXTENDED, &state->sweep)

/* Calls a pass with its traits as a constant. Each pass is a function of its own, so that one's
 * registers and stack are no burden to another. */
#define FOR_FOLDS(pass, more)                                                        \
    (state->traits & FOLD_ABS         ? pass(FOLD_ABS | (more), &state->sweep)       \
     : state->traits & FOLD_CONJUGATE ? pass(FOLD_CONJUGATE | (more), &state->sweep) \
                                      : pass(FOLD_NONE | (more), &state->sweep))
#define SPECIALISE(name, pass, more)                                \
    __attribute__((noinline)) static void name(struct state *state) \
    {                                                               \
        if (state->traits & DERIVATIVE)                             \
            FOR_FOLDS(pass, (more) | DERIVATIVE);                   \
        else                                                        \
            FOR_FOLDS(pass, more);                                  \
    }

SPECIALISE(do_extended_segment, pass_segment, EXTENDED)
SPECIALISE(do_extended_step, pass_extended_step, EXTENDED)
SPECIALISE(do_segment, pass_segment, ORDINARY)
SPECIALISE(do_run, pass_run, ORDINARY)
SPECIALISE(do_direct_run, pass_direct_run, ORDINARY)
SPECIALISE(do_replay, pass_replay, ORDINARY)

/* ---- Phases and sweeps ---- */

INLINE word lesser(word a, word b)
{
    return w_select(w_lt(a, b), a, b);
}

INLINE scalar_int least_lane(word keys)
{
    scalar_word least = keys[0];
    for (int lane = 1; lane < LANES; lane++)
        least = keys[lane] < least ? keys[lane] : least;
    return (scalar_int)least;
}

/* Puts the arrivals that are for later phases back, and closes up the others. */
static __attribute__((noinline)) void put_back(struct state *state, scalar_int beyond)
{
    struct pool *arrivals = state->arrivals, *later = state->sweep.later;
    const uint32_t size = arrivals->size;
    word least = w_splat(NO_KEY);
    arrivals->size = 0;
    for (size_t vector = 0; vector * LANES < size; vector++) {
        word key = (word)pool_get(arrivals, FIELD_KEY, vector);
        mask stays = w_lt(key, w_splat(beyond));
        unsigned going = m_bits(m_and(m_not(stays), w_lt(key, w_splat(NO_KEY))));
        least = lesser(least, w_select(stays, least, key));
        if (going) {
            r_pack(later->fields[FIELD_KEY] + later->size, (real)key, going);
            pool_copy(state->traits | EXTENDED, later, arrivals, vector, going);
        }
        if (m_any(stays)) {
            r_pack(arrivals->fields[FIELD_KEY] + arrivals->size, (real)key, m_bits(stays));
            pool_copy(traits_now(state), arrivals, arrivals, vector, m_bits(stays));
        }
    }
    state->sweep.least_key = least_lane(least);
    r_store(arrivals->fields[FIELD_KEY] + arrivals->size, (real)w_splat(NO_KEY));
}

/* Takes up the earliest phase for which some sample waits. */
static void begin_phase(struct state *state)
{
    struct sweep *sweep = &state->sweep;
    scalar_int least = sweep->least_key, greatest = sweep->greatest_key;
    sweep->place = place_of_key(sweep, least);
    sweep->least_key = NO_KEY;
    sweep->greatest_key = 0;
    if (least == greatest) {
        batch_adopt(traits_now(state), &sweep->batch, &sweep->later);
        return;
    }
    state->next_key = least;
    pool_swap(&state->arrivals, &sweep->later);
    sweep->later->size = 0;
    r_store(state->arrivals->fields[FIELD_KEY] + state->arrivals->size, (real)w_splat(NO_KEY));
    scalar_int beyond = sweep->first_keys[phase_of(sweep->place) + 1];
    if (greatest >= beyond) {
        put_back(state, beyond);
        sweep->greatest_key = greatest;
    }
    size_t vectors = (state->arrivals->size + LANES - 1) / LANES;
    for (size_t vector = 0; vector < vectors + LANES; vector++)
        state->least_keys[vector] =
            vector < vectors ? least_lane((word)pool_get(state->arrivals, FIELD_KEY, vector))
                             : NO_KEY;
}

/* Lets the arrivals with the next key into the batch, which is at their position. */
static __attribute__((noinline)) void join(struct state *state)
{
    struct batch *batch = &state->sweep.batch;
    const struct pool *arrivals = state->arrivals;
    const unsigned traits = traits_now(state);
    word wanted = w_splat(state->next_key), next = w_splat(NO_KEY);
    for (size_t first = 0; first * LANES < arrivals->size; first += LANES) {
        word least;
        memcpy(&least, state->least_keys + first, sizeof least);
        for (unsigned found = m_bits(w_eq(least, wanted)); found; found &= found - 1) {
            size_t vector = first + (size_t)__builtin_ctz(found);
            word key = (word)pool_get(arrivals, FIELD_KEY, vector);
            pool_copy(traits, batch->pool, arrivals, vector, m_bits(w_eq(key, wanted)));
            word after = w_select(w_lt(wanted, key), key, w_splat(NO_KEY));
            state->least_keys[vector] = least_lane(after);
            next = lesser(after, next);
        }
        next = lesser(w_select(w_eq(least, wanted), next, least), next);
    }
    batch_admit(traits, batch);
    state->next_key = least_lane(next);
}

/* Fills the empty batch. Samples that wait for the reference go before those that do not. */
static void next_batch(struct state *state)
{
    struct sweep *sweep = &state->sweep;
    if (sweep->again->size) {
        sweep->place.position = sweep->tables.params->levels[sweep->place.level].first;
        batch_adopt(traits_now(state), &sweep->batch, &sweep->again);
    } else if (sweep->later->size) {
        begin_phase(state);
    } else {
        bool minibrot = sweep->place.mode == MODE_DONE && sweep->tables.params->minibrot.period;
        sweep->place = place_of(MODE_DIRECT, minibrot);
        batch_adopt(state->traits, &sweep->batch, &sweep->direct);
    }
}

/* Returns how many plain steps the pass was worth for each sample. */
static uint32_t make_pass(struct state *state)
{
    const struct place at = state->sweep.place;
    bool plain = state->sweep.tables.params->levels[at.level].plain;
    if (at.mode == MODE_EXTENDED) {
        do_before_extended(state);
        batch_tighten(traits_now(state), &state->sweep.batch);
        (plain ? do_extended_step : do_extended_segment)(state);
        return DEEP_EXTENDED_COST;
    }
    if (at.mode == MODE_PERTURBED && !plain) {
        do_segment(state);
        return DEEP_SEGMENT_COST;
    }
    (at.mode == MODE_DIRECT ? do_direct_run : do_run)(state);
    return (uint32_t)(state->sweep.place.position - at.position);
}

/* Makes one pass, and returns the steps that it was worth. */
static uint64_t work(struct state *state)
{
    struct sweep *sweep = &state->sweep;
    if (sweep->batch.count == 0 && state->next_key == NO_KEY)
        next_batch(state);
    if (state->next_key != NO_KEY && sweep->batch.count == 0)
        sweep->place = place_of_key(sweep, state->next_key);
    if (state->next_key != NO_KEY && state->next_key == key_of(sweep, sweep->place))
        join(state);

    uint64_t count = sweep->batch.count, steps = make_pass(state);
    batch_tighten(traits_now(state), &sweep->batch);
    if (sweep->place.mode == MODE_DIRECT && sweep->batch.count == 0) {
        do_replay(state);
        if (sweep->later->size == 0) {
            store_chunk(state);
            state->first_vector += state->vectors;
            sweep->place.mode = MODE_DONE;
        }
    }
    return count * steps;
}

static bool advance(void *memory, uint64_t *steps)
{
    struct state *state = memory;
    for (uint64_t spent = 0; spent < VECTOR_STEPS_PER_SLICE * LANES;) {
        if (state->sweep.place.mode == MODE_DONE) {
            uint32_t left = state->block_vectors - state->first_vector;
            if (left == 0)
                return true;
            state->vectors = left < CHUNK / LANES ? left : CHUNK / LANES;
            do_load(state);
        }
        uint64_t taken = work(state);
        *steps += taken;
        spent += taken + PASS_COST * LANES;
    }
    return false;
}

static void begin(void *memory, const struct deep_inputs *inputs, const struct block *block)
{
    struct state *state = memory;
    state->frame = inputs->frame;
    state->traits = state->frame->folds | (block->channels & CHANNELS_GRADIENT ? DERIVATIVE : 0);
    state->block = block;
    state->first_vector = 0;
    state->block_vectors = (block->width + LANES - 1) / LANES * block->height;
    state->next_key = NO_KEY;
    struct sweep *sweep = &state->sweep;
    *sweep = (struct sweep){.tables = {inputs->params, inputs->points, inputs->segments,
                                       inputs->blocks, state->frame->folds},
                            .place = place_of(MODE_DONE, 0),
                            .least_key = NO_KEY};
    number_phases(sweep);
    struct pool **roles[POOLS] = {&sweep->batch.pool, &sweep->again, &sweep->later,
                                  &sweep->direct,     &sweep->ended, &state->arrivals};
    for (size_t i = 0; i < POOLS; i++) {
        *roles[i] = &state->pools[i];
        state->pools[i].size = 0;
    }
}

const struct deep_kernel VARIANT(deep_kernel) = {begin, advance};
