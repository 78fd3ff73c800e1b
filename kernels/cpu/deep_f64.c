/* Takes a block through the stages of a reference, a portion at a time.
 *
 * Within a stage, all samples sweep along the orbit together, so each table entry is read once and
 * no vector gathers. Those that rebase wait for the next sweep, and those that fall to a finer
 * stage join its first sweep as that passes their position. */
#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/deep_pass.h"

enum {
    POOLS = 5,
    VECTOR_STEPS_PER_SLICE = 1 << 17,
    PASS_COST = 64, /* in those steps, however small its crowd */
};

enum task { TASK_LOAD, TASK_MINIBROT, TASK_STAGES, TASK_DIRECT };

struct state {
    struct march march;
    const struct block *block;
    enum task task;
    /* The block's vectors are numbered down each column, which keeps a portion compact. */
    uint32_t first_vector, vectors, block_vectors;

    struct pool *arrivals; /* for this phase's first sweep, with keys */
    scalar next_key;       /* the least of those that have yet to join */
    struct pool pools[POOLS];
};

_Static_assert(sizeof(struct state) <= DEEP_STATE_BYTES, "the state must fit");

/* ---- A portion's samples ---- */

struct spot {
    uint32_t i, j;
};

static struct spot spot_of(const struct state *state, uint32_t vector)
{
    uint32_t number = state->first_vector + vector;
    return (struct spot){number / state->block->height * LANES, number % state->block->height};
}

INLINE real slots_of(uint32_t vector)
{
    return r_iota() + (scalar)(vector * LANES);
}

/* Returns the lanes that lie within the block. */
INLINE unsigned begin_vector(const struct state *state, uint32_t vector, struct sample *sample)
{
    const struct block *block = state->block;
    struct spot spot = spot_of(state, vector);
    const struct deep_tables *tables = &state->march.tables;
    *sample = sample_begin(tables->frame, tables->guide,
                           block_row_points(tables->frame, block, spot.i, spot.j));
    return m_bits(r_lt(r_iota(), r_splat(block->width - spot.i)));
}

static void enter_direct(struct state *state, enum task task, struct deep_rule rule)
{
    struct march *march = &state->march;
    crowd_adopt(&march->crowd, &march->direct);
    march->position = 0;
    march->rule = rule;
    state->task = task;
}

static void enter_minibrot(struct state *state)
{
    struct march *march = &state->march;
    for (uint32_t vector = 0; vector < state->vectors; vector++) {
        struct sample sample;
        unsigned lanes = begin_vector(state, vector, &sample);
        sample = minibrot_enter(&march->tables.guide->minibrot, sample);
        pool_push(false, march->direct, sample, slots_of(vector),
                  lanes & ~m_bits(in_main_bulbs(sample.dc)));
    }
    enter_direct(state, TASK_MINIBROT, march->tables.guide->minibrot.rule);
}

/* Starts the samples on stage 0, from where the minibrot has left them if there is one. */
static void enter_stages(struct state *state)
{
    struct march *march = &state->march;
    const struct deep_guide *guide = march->tables.guide;
    scalar key = key_of(0, guide->wide, guide->stages[0].first);
    for (uint32_t vector = 0; vector < state->vectors; vector++) {
        struct sample sample;
        unsigned lanes = begin_vector(state, vector, &sample);
        if (guide->minibrot.period) {
            size_t at = (size_t)vector * LANES;
            real periods = r_load(march->count + at);
            struct point u = {r_load(march->x + at), r_load(march->y + at)};
            sample = minibrot_leave(&guide->minibrot, sample, periods, u);
            lanes &= m_bits(m_and(r_lt(r_splat(0), periods),
                                  m_not(reaches_limit(sample, 0, guide->rule.limit))));
            r_store(march->count + at, r_splat(0));
        }
        if (guide->wide)
            defer(true, march, key, sample, slots_of(vector), lanes);
        else
            defer(false, march, key, sample_narrow(guide, sample), slots_of(vector), lanes);
    }
    state->next_key = NO_KEY;
    state->task = TASK_STAGES;
}

static void load_portion(struct state *state)
{
    uint32_t left = state->block_vectors - state->first_vector;
    state->vectors = left < PORTION / LANES ? left : PORTION / LANES;
    memset(state->march.count, 0, sizeof(real) * state->vectors);
    if (state->march.tables.guide->minibrot.period)
        enter_minibrot(state);
    else
        enter_stages(state);
}

static void store_portion(struct state *state)
{
    const struct block *block = state->block;
    const struct march *march = &state->march;
    for (uint32_t vector = 0; vector < state->vectors; vector++) {
        struct spot spot = spot_of(state, vector);
        size_t from = (size_t)vector * LANES, to = (size_t)spot.j * block->out.stride + spot.i;
        struct point z = {r_load(march->x + from), r_load(march->y + from)};
        planes_store(&block->out, CHANNELS_Z, to,
                     result_of(w_truncate(r_load(march->count + from)), z));
    }
    state->first_vector += state->vectors;
    state->task = TASK_LOAD;
}

/* ---- Phases and sweeps ---- */

/* Takes up the earliest phase for which some sample waits. */
static void begin_phase(struct state *state)
{
    struct march *march = &state->march;
    scalar least = march->least_key, greatest = march->greatest_key;
    uint32_t phase = (uint32_t)(least / KEYS_PER_PHASE);
    march->stage = phase / 2;
    march->wide = phase % 2 == 0;
    march->least_key = NO_KEY;
    march->greatest_key = 0;
    if (least == greatest) {
        crowd_adopt(&march->crowd, &march->later);
        march->position = (uint32_t)(least - phase * KEYS_PER_PHASE);
        return;
    }
    state->next_key = least;
    pool_swap(&state->arrivals, &march->later);
    struct pool *arrivals = state->arrivals, *later = march->later;
    later->size = 0;
    r_store(arrivals->fields[FIELD_KEY] + arrivals->size, r_splat(NO_KEY));

    scalar beyond = (phase + 1) * KEYS_PER_PHASE;
    for (uint32_t i = 0; greatest >= beyond && i < arrivals->size; i++) {
        scalar *key = &arrivals->fields[FIELD_KEY][i];
        if (*key < beyond)
            continue;
        for (enum field field = 0; field < FIELD_COUNT; field++)
            later->fields[field][later->size] = arrivals->fields[field][i];
        later->size++;
        note_key(march, *key);
        *key = NO_KEY;
    }
}

/* Lets the arrivals with the next key into the crowd, which is at their position. */
INLINE void join(bool wide, struct state *state)
{
    struct crowd *crowd = &state->march.crowd;
    const struct pool *arrivals = state->arrivals;
    real wanted = r_splat(state->next_key), next = r_splat(NO_KEY);
    for (size_t vector = 0; vector * LANES < arrivals->size; vector++) {
        real key = pool_get(arrivals, FIELD_KEY, vector);
        unsigned lanes = m_bits(r_eq(key, wanted));
        if (lanes)
            pool_copy(wide, crowd->pool, arrivals, vector, lanes);
        /* Taken out of the usual path, so that no vector waits for the one before. */
        mask sooner = m_and(r_lt(wanted, key), r_lt(key, next));
        if (__builtin_expect(m_any(sooner), false))
            next = r_select(sooner, key, next);
    }
    crowd_admit(crowd);
    state->next_key = next[0];
    for (int lane = 1; lane < LANES; lane++)
        state->next_key = next[lane] < state->next_key ? next[lane] : state->next_key;
}

/* Finds the crowd for the next pass. False once no sample needs the reference. */
static bool muster(struct state *state)
{
    struct march *march = &state->march;
    if (march->crowd.count == 0 && state->next_key == NO_KEY) {
        if (march->rebased->size) {
            crowd_adopt(&march->crowd, &march->rebased);
            march->position = march->tables.guide->stages[march->stage].first;
        } else if (march->later->size) {
            begin_phase(state);
        } else {
            return false;
        }
    }
    if (state->next_key != NO_KEY) {
        uint32_t position = (uint32_t)(state->next_key - key_of(march->stage, march->wide, 0));
        if (march->crowd.count == 0)
            march->position = position;
        if (march->position == position && march->wide)
            join(true, state);
        else if (march->position == position)
            join(false, state);
    }
    return true;
}

/* Calls a pass with its formula as a constant. Each pass is a function of its own, so that one's
 * registers and stack are no burden to another. */
#define SPECIALISE(name, pass, ...)                                 \
    __attribute__((noinline)) static void name(struct march *march) \
    {                                                               \
        if (march->tables.frame->formula == FORMULA_BURNING_SHIP)   \
            pass(FORMULA_BURNING_SHIP, __VA_ARGS__);                \
        else if (march->tables.frame->formula == FORMULA_TRICORN)   \
            pass(FORMULA_TRICORN, __VA_ARGS__);                     \
        else                                                        \
            pass(FORMULA_MANDELBROT, __VA_ARGS__);                  \
    }

SPECIALISE(do_wide_segment, pass_segment, true, march)
SPECIALISE(do_segment, pass_segment, false, march)
SPECIALISE(do_wide_step, pass_wide_step, march)
SPECIALISE(do_run, pass_run, march)
SPECIALISE(do_direct, pass_direct, march)
SPECIALISE(do_replay, pass_replay, march)

/* Returns how many plain steps the pass was worth for each sample. */
static uint32_t pass_stage(struct march *march)
{
    bool plain = march->tables.guide->stages[march->stage].plain;
    uint32_t start = march->position;
    if (march->wide) {
        shed_narrow(march);
        (plain ? do_wide_step : do_wide_segment)(march);
        return DEEP_WIDE_COST;
    }
    (plain ? do_run : do_segment)(march);
    return plain ? march->position - start : DEEP_SEGMENT_COST;
}

/* Makes one pass, or moves on to the next task. Returns the steps that it was worth. */
static uint64_t work(struct state *state)
{
    struct march *march = &state->march;
    if (state->task == TASK_STAGES && !muster(state))
        enter_direct(state, TASK_DIRECT, march->tables.guide->rule);
    uint64_t count = march->crowd.count;
    if (state->task == TASK_STAGES)
        return count * pass_stage(march);
    do_direct(march);
    if (march->crowd.count == 0) {
        do_replay(march);
        (state->task == TASK_DIRECT ? store_portion : enter_stages)(state);
    }
    return count * march->rule.run;
}

static bool advance(void *memory, uint64_t *steps)
{
    struct state *state = memory;
    for (uint64_t spent = 0; spent < VECTOR_STEPS_PER_SLICE * LANES;) {
        if (state->task == TASK_LOAD && state->first_vector == state->block_vectors)
            return true;
        if (state->task == TASK_LOAD)
            load_portion(state);
        uint64_t taken = work(state);
        *steps += taken;
        spent += taken + PASS_COST * LANES;
    }
    return false;
}

static void begin(void *memory, const struct deep_tables *tables, const struct block *block)
{
    struct state *state = memory;
    struct march *march = &state->march;
    state->block = block;
    state->task = TASK_LOAD;
    state->first_vector = 0;
    state->block_vectors = (block->width + LANES - 1) / LANES * block->height;
    march->tables = *tables;
    march->crowd.vectors = march->crowd.count = 0;
    march->least_key = NO_KEY;
    march->greatest_key = 0;
    struct pool **roles[POOLS] = {&march->crowd.pool, &march->rebased, &march->later,
                                  &march->direct, &state->arrivals};
    for (size_t i = 0; i < POOLS; i++) {
        *roles[i] = &state->pools[i];
        state->pools[i].size = 0;
    }
}

static size_t trace(const struct deep_tables *tables, uint32_t column, uint32_t row, size_t most,
                    double (*z)[2])
{
    const struct deep_guide *guide = tables->guide;
    struct sample sample = sample_begin(tables->frame, guide,
                                        sample_point(tables->frame, r_splat(column), r_splat(row)));
    const struct deep_stage *stage = guide->stages;
    while (!stage->plain)
        stage++;
    uint32_t index = stage->first;
    size_t taken = 0;
    while (taken < most && taken < guide->rule.limit) {
        struct move move;
        mask escapes = take_wide_step(tables->frame->formula, tables->points + index++, sample.d,
                                      dc_of(true, guide, sample), &move);
        struct point point = pair_to_point(true, move.z);
        z[taken][0] = point.x[0];
        z[taken++][1] = point.y[0];
        if (m_any(escapes))
            break;
        sample.d = move.d;
        if (index == stage->end || m_any(wants_rebase(true, move))) {
            rebase(true, guide, &sample, move.z, index);
            index = guide->origin;
            for (stage = guide->stages + stage->restart; !stage->plain;)
                stage++;
        }
    }
    return taken;
}

const struct deep_kernel VARIANT(deep_kernel) = {begin, advance, trace};
