/* Sweeps a batch of deep samples along one reference of a program together, so that vectors stay
 * full and never gather. Samples that fit a segment are parked until the sweep gets to its end.
 * Those that rebase, or need no reference any more, wait for a sweep of their own. */
#include <stddef.h>
#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/deep_program_burst.h"
#include "kernels/cpu/deep_program_pool.h"

enum {
    ADVANCE_COST = 1 << 18, /* of one call to advance(), in vectors times slots */
    PASS_COST = 8,          /* what a pass adds to its steps */
    EXTENDED_COST = 8,      /* times an ordinary step's */
};

enum { ACTIVE, PARKED, REBASED, DIRECT, POOL_COUNT };

struct sweep {
    struct deep_program_inputs inputs;
    const struct block *block;
    unsigned traits;
    uint32_t batch;        /* the most samples at once */
    uint32_t column, line; /* of the block's next sample */

    struct pool pools[POOL_COUNT];
    uint32_t row, segment, age; /* of the active samples */
    uint32_t nesting;
    struct parking {
        uint32_t row, count;
    } parkings[SEGMENT_MAX_NESTING];

    uint64_t steps, cost;
    struct burst burst;
    _Alignas(64) struct slot slots[];
};

struct group {
    struct sweep *sweep;
    real elements;
};

INLINE void group_send(unsigned traits, struct group *group, unsigned lanes, uint32_t row,
                       struct sample sample)
{
    struct sweep *sweep = group->sweep;
    struct pool *pool = &sweep->pools[row < sweep->inputs.params->period ? DIRECT : REBASED];
    r_store(pool_cell(*pool, COLUMN_ROW, pool->count), r_splat((scalar)row));
    pool_add(traits, pool, lanes, group->elements, sample);
}

INLINE void group_finish(unsigned traits, struct group *group, unsigned lanes, struct result result)
{
    scalar packed[2 * LANES];
#define PACK(value) (r_pack(packed, value, lanes), r_load(packed))
    word elements = w_truncate(PACK(group->elements));
    result.count = r_bits(PACK(r_from_bits(result.count)));
    unsigned known = traits & DERIVATIVE ? CHANNELS_ALL : CHANNELS_ALL & ~CHANNELS_GRADIENT;
#define PACK_CHANNEL(name, member)   \
    if (known & 1 << CHANNEL_##name) \
        result.member = PACK(result.member);
    EACH_CHANNEL(PACK_CHANNEL)
    planes_scatter(&group->sweep->block->out, known, elements, __builtin_popcount(lanes), result);
}

INLINE void fill_batch(unsigned traits, struct sweep *sweep)
{
    const struct block *block = sweep->block;
    struct program_tables tables = tables_of(&sweep->inputs);
    struct pool *active = &sweep->pools[ACTIVE];
    while (sweep->line < block->height && active->count + LANES <= sweep->batch) {
        uint32_t count = MIN(LANES, block->width - sweep->column);
        struct point offset = block_row_points(tables.frame, block, sweep->column, sweep->line);
        real elements = r_iota() + (scalar)(sweep->line * block->out.stride + sweep->column);
        pool_add(traits, active, (1U << count) - 1, elements,
                 sample_at_offset(traits, tables, offset));
        sweep->column = (sweep->column + count) % block->width;
        sweep->line += sweep->column == 0;
    }
}

/* Segments lie within one another, so the one that ends first is the last that was tried. */
static void note_parked(struct sweep *sweep, uint32_t row, uint32_t count)
{
    if (count)
        sweep->parkings[sweep->nesting++] = (struct parking){row, count};
}

/* Samples that stay land at or before where they came from, so nothing unread is overwritten. */
INLINE void pass_segment(unsigned traits, struct sweep *sweep)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    const struct program_segment segment = tables.segments[sweep->segment];
    const struct number quiet = quiet_at(traits, tables, segment.end);
    const struct pool all = sweep->pools[ACTIVE];
    struct pool kept = {all.columns, 0}, parked = sweep->pools[PARKED];
    for (size_t at = 0; at < all.count; at += LANES) {
        struct sample sample = pool_sample(traits, all, at);
        unsigned lanes = pool_lanes(all, at);
        unsigned fitting = lanes & m_bits(fits_segment(traits, &segment, sample.delta.d));
        if (!fitting && kept.count == at) {
            kept.count += (uint32_t)__builtin_popcount(lanes);
            continue;
        }
        struct group group = {sweep, pool_load(all, COLUMN_ELEMENT, at)};
        pool_add(traits, &kept, lanes ^ fitting, group.elements, sample);
        if (!fitting)
            continue;
        sample = skip(traits, tables, &segment, sweep->row, sample);
        unsigned rest =
            fitting & ~m_bits(goes_on(traits, tables, quiet, sample.delta.d, sample.base));
        if (rest)
            fitting ^= arrive(traits, tables, &group, rest, segment.end, sample);
        pool_add(traits, &parked, fitting, group.elements, sample);
    }
    note_parked(sweep, segment.end, parked.count - sweep->pools[PARKED].count);
    sweep->steps += (uint64_t)(all.count - kept.count) * DEEP_SEGMENT_COST;
    sweep->cost += howmany(all.count, LANES) * PASS_COST + PASS_COST;
    sweep->pools[ACTIVE] = kept;
    sweep->pools[PARKED] = parked;
    sweep->segment = segment.finer;
}

/* The samples of one pool that the burst holds. */
struct chunk {
    struct pool pool;
    size_t first, vectors;
};

/* `held` are the traits of the burst's states, which may be ordinary though the samples are not. */
INLINE void load_chunk(unsigned traits, unsigned held, bool direct, struct sweep *sweep,
                       struct chunk chunk)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    for (size_t i = 0; i < CHUNK_VECTORS; i++) {
        struct sample sample =
            pool_sample(traits, chunk.pool, chunk.first + MIN(i, chunk.vectors - 1) * LANES);
        if (held != traits)
            sample.delta = delta_to_ordinary(sample.delta);
        burst_load(held, &sweep->burst, i, terms_of(held, direct, tables, sample), sample.delta);
    }
}

/* Whether the ordinary states from `first` to `last` can stand for extended ones. */
INLINE bool states_have_room(unsigned held, const struct burst *burst, struct chunk chunk,
                             size_t first, size_t last)
{
    unsigned cramped = 0;
    for (size_t i = 0; i < chunk.vectors; i++)
        for (size_t step = first; step <= last; step++)
            cramped |= pool_lanes(chunk.pool, chunk.first + i * LANES) &
                       ~m_bits(needs_no_extension(
                           held, get_delta(held, state_after(held, burst, step), i)));
    return !cramped;
}

INLINE struct delta delta_after(unsigned traits, unsigned held, const struct burst *burst,
                                size_t steps, size_t i)
{
    struct delta delta = get_delta(held, state_after(held, burst, steps), i);
    return held == traits ? delta : delta_to_extended(delta);
}

/* Each of these three looks at vector i of the burst, whose first state is the sample's. */

INLINE mask went_on(unsigned held, bool direct, const struct sweep *sweep,
                    const struct number *quiets, size_t i, struct sample sample)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    const struct burst *burst = &sweep->burst;
    word last = sample.base + burst->steps;
    mask calm = w_eq(last, last);
    for (size_t step = 0; step < burst->steps; step++) {
        struct pair d = get_delta(held, state_after(held, burst, step + 1), i).d;
        calm = m_and(calm, direct ? goes_on_directly(tables, d, last)
                                  : goes_on(held, tables, quiets[step], d, last));
    }
    return calm;
}

/* Returns the lanes that leave. */
INLINE unsigned follow_arrivals(unsigned traits, unsigned held, struct group *group, unsigned lanes,
                                const struct number *quiets, size_t i, struct sample sample)
{
    const struct program_tables tables = tables_of(&group->sweep->inputs);
    const struct burst *burst = &group->sweep->burst;
    unsigned staying = lanes;
    for (uint32_t step = 0; step < burst->steps && staying; step++) {
        struct pair d = get_delta(held, state_after(held, burst, step + 1), i).d;
        sample.base += 1;
        unsigned rest = staying & ~m_bits(goes_on(held, tables, quiets[step], d, sample.base));
        if (!rest)
            continue;
        sample.delta = delta_after(traits, held, burst, step + 1, i);
        staying ^= arrive(traits, tables, group, rest, group->sweep->row + step + 1, sample);
    }
    return lanes ^ staying;
}

/* The lanes have no reference, and each has ended at one of the steps. */
INLINE void finish_ended(unsigned traits, struct group *group, unsigned lanes, size_t i,
                         struct sample sample)
{
    const struct program_tables tables = tables_of(&group->sweep->inputs);
    const struct burst *burst = &group->sweep->burst;
    const word first = sample.base;
    struct delta before = sample.delta,
                 now = get_delta(traits, state_after(traits, burst, burst->steps), i);
    for (uint32_t step = burst->steps; step > 0; step--) {
        struct delta earlier = get_delta(traits, state_after(traits, burst, step - 1), i);
        mask on = goes_on_directly(tables, now.d, first + step);
        sample.base = w_select(on, sample.base, first + step);
        sample.delta = delta_select(on, sample.delta, now);
        before = delta_select(on, before, earlier);
        now = earlier;
    }
    finish_directly(traits, tables, group, lanes, before, sample);
}

INLINE void examine_chunk(unsigned traits, unsigned held, bool direct, struct sweep *sweep,
                          struct chunk chunk, struct pool *kept)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    const uint32_t steps = sweep->burst.steps, age = sweep->age + steps;
    const bool looks = direct && age % tables.params->stride == 0;
    struct number quiets[BURST_STEPS];
    for (uint32_t step = 0; step < steps && !direct; step++)
        quiets[step] = quiet_at(held, tables, sweep->row + step + 1);

    for (size_t i = 0; i < chunk.vectors; i++) {
        size_t at = chunk.first + i * LANES;
        struct group group = {sweep, pool_load(chunk.pool, COLUMN_ELEMENT, at)};
        struct sample sample = pool_sample(traits, chunk.pool, at);
        unsigned lanes = pool_lanes(chunk.pool, at);
        unsigned rest = lanes & ~m_bits(went_on(held, direct, sweep, quiets, i, sample));
        if (rest && direct)
            finish_ended(traits, &group, rest, i, sample);
        else if (rest)
            rest = follow_arrivals(traits, held, &group, rest, quiets, i, sample);
        lanes ^= rest;
        sample.base += steps;
        sample.delta = delta_after(traits, held, &sweep->burst, steps, i);
        if (looks)
            lanes ^= look_for_cycles(traits, tables, &group, lanes, age, &sample);
        pool_add(traits, kept, lanes, group.elements, sample);
    }
}

/* Returns whether it took extended steps. */
INLINE bool step_chunk(unsigned traits, bool direct, struct sweep *sweep, struct chunk chunk,
                       struct pool *kept)
{
    const unsigned plain = traits & ~EXTENDED;
    struct burst *burst = &sweep->burst;
    load_chunk(traits, plain, direct, sweep, chunk);
    if (plain == traits || states_have_room(plain, burst, chunk, 0, 0)) {
        burst_run(plain, burst, &sweep->inputs, chunk.vectors);
        if (plain == traits || states_have_room(plain, burst, chunk, 1, burst->steps)) {
            examine_chunk(traits, plain, direct, sweep, chunk, kept);
            return false;
        }
    }
    load_chunk(traits, traits, direct, sweep, chunk);
    burst_run_extended(traits, burst, &sweep->inputs, chunk.vectors);
    examine_chunk(traits, traits, direct, sweep, chunk, kept);
    return true;
}

static bool is_parked_at(const struct sweep *sweep, uint32_t row)
{
    return sweep->nesting && sweep->parkings[sweep->nesting - 1].row == row;
}

/* A pass stops wherever samples have something else to do than step. */
static uint32_t steps_in_pass(const struct sweep *sweep, bool direct)
{
    uint32_t stride = sweep->inputs.params->stride, steps = 1;
    if (direct)
        return MIN(BURST_STEPS, stride - sweep->age % stride);
    for (; steps < BURST_STEPS; steps++) {
        const struct program_row *row = &sweep->inputs.rows[sweep->row + steps];
        if (row->segment != NO_SEGMENT || row->exit != EXIT_NONE ||
            is_parked_at(sweep, sweep->row + steps))
            break;
    }
    return steps;
}

static void go_to(struct sweep *sweep, uint32_t row)
{
    sweep->row = row;
    sweep->segment = sweep->inputs.rows[row].segment;
    for (; is_parked_at(sweep, row); sweep->nesting--)
        pool_move(sweep->traits, &sweep->pools[ACTIVE], &sweep->pools[PARKED],
                  sweep->parkings[sweep->nesting - 1].count);
}

INLINE void pass_steps(unsigned traits, bool direct, struct sweep *sweep)
{
    const struct deep_program_inputs *inputs = &sweep->inputs;
    struct burst *burst = &sweep->burst;
    uint32_t row = sweep->row;
    uint64_t cost = 0;
    burst->steps = steps_in_pass(sweep, direct);
    for (uint32_t step = 0; step < burst->steps; step++) {
        burst->rows[step] = &inputs->rows[row];
        cost += inputs->routines[inputs->rows[row].routine].slot_counts[(traits & DERIVATIVE) != 0];
        row = row + 1 == inputs->params->period ? 0 : row + 1;
    }
    burst_prepare(traits, burst, inputs);

    struct chunk chunk = {.pool = sweep->pools[ACTIVE]};
    struct pool kept = {chunk.pool.columns, 0};
    for (; chunk.first < chunk.pool.count; chunk.first += CHUNK_SAMPLES) {
        chunk.vectors = MIN(CHUNK_VECTORS, howmany(chunk.pool.count - chunk.first, LANES));
        bool extended = step_chunk(traits, direct, sweep, chunk, &kept);
        sweep->cost += CHUNK_VECTORS * (cost + PASS_COST) * (extended ? EXTENDED_COST : 1);
    }
    sweep->steps += (uint64_t)chunk.pool.count * burst->steps;
    sweep->pools[ACTIVE] = kept;
    sweep->age += burst->steps;
    go_to(sweep, row);
}

/* Each pass is compiled apart for each set of traits. */
#define BY_TRAITS(name, call)             \
    static void name(struct sweep *sweep) \
    {                                     \
        switch (sweep->traits) {          \
        case ORDINARY:                    \
            call(ORDINARY);               \
            break;                        \
        case DERIVATIVE:                  \
            call(DERIVATIVE);             \
            break;                        \
        case EXTENDED:                    \
            call(EXTENDED);               \
            break;                        \
        default:                          \
            call(EXTENDED | DERIVATIVE);  \
        }                                 \
    }
#define FILL(traits) fill_batch(traits, sweep)
#define SKIP(traits) pass_segment(traits, sweep)
#define STEP(traits) pass_steps(traits, false, sweep)
BY_TRAITS(fill, FILL)
BY_TRAITS(try_segment, SKIP)
BY_TRAITS(step_beside_reference, STEP)

static void step_directly(struct sweep *sweep)
{
    if (sweep->traits & DERIVATIVE)
        pass_steps(DERIVATIVE, true, sweep);
    else
        pass_steps(ORDINARY, true, sweep);
}

/* Finds samples to make active. False once the block has none left. */
static bool find_work(struct sweep *sweep)
{
    struct pool *pools = sweep->pools;
    sweep->age = 0;
    if (sweep->nesting) {
        go_to(sweep, sweep->parkings[sweep->nesting - 1].row);
    } else if (pools[REBASED].count) {
        go_to(sweep, pool_take_row(sweep->traits, &pools[ACTIVE], &pools[REBASED]));
    } else if (pools[DIRECT].count) {
        go_to(sweep, pool_take_row(sweep->traits & ~EXTENDED, &pools[ACTIVE], &pools[DIRECT]));
    } else {
        fill(sweep);
        go_to(sweep, sweep->inputs.params->period);
    }
    return pools[ACTIVE].count > 0;
}

static bool advance(void *state, uint64_t *steps)
{
    struct sweep *sweep = state;
    bool working = true;
    sweep->steps = sweep->cost = 0;
    while (sweep->cost < ADVANCE_COST &&
           (working = sweep->pools[ACTIVE].count || find_work(sweep))) {
        if (sweep->row < sweep->inputs.params->period)
            step_directly(sweep);
        else if (sweep->segment != NO_SEGMENT)
            try_segment(sweep);
        else
            step_beside_reference(sweep);
    }
    *steps += sweep->steps;
    return !working;
}

static unsigned traits_for(const struct deep_program_inputs *inputs, const struct block *block)
{
    return (inputs->extended ? EXTENDED : 0) |
           (block->channels & CHANNELS_GRADIENT ? DERIVATIVE : 0);
}

static size_t routine_slots(const struct deep_program_inputs *inputs, unsigned traits)
{
    return inputs->slot_counts[(traits & DERIVATIVE) != 0] * columns_per_term(traits);
}

/* Extended samples take ordinary steps too. */
static size_t slots_for(const struct deep_program_inputs *inputs, unsigned traits)
{
    unsigned plain = traits & ~EXTENDED;
    return routine_slots(inputs, plain) + burst_state_slots(plain) +
           (plain == traits ? 0 : routine_slots(inputs, traits) + burst_state_slots(traits));
}

static size_t state_bytes(const struct deep_program_inputs *inputs, const struct block *block)
{
    unsigned traits = traits_for(inputs, block);
    return sizeof(struct sweep) + slots_for(inputs, traits) * sizeof(struct slot) +
           POOL_COUNT * column_count(traits) * COLUMN_LENGTH * sizeof(scalar);
}

static void begin(void *state, const struct deep_program_inputs *inputs, const struct block *block)
{
    struct sweep *sweep = state;
    unsigned traits = traits_for(inputs, block);
    size_t slots = slots_for(inputs, traits), pool_size = column_count(traits) * COLUMN_LENGTH;
    memset(sweep, 0, offsetof(struct sweep, burst));
    sweep->inputs = *inputs;
    sweep->block = block;
    sweep->traits = traits;
    sweep->batch =
        MAX(CHUNK_SAMPLES, MIN(POOL_SAMPLES, ADVANCE_COST / routine_slots(inputs, traits)));
    struct slot *next = sweep->slots;
    for (unsigned kind = 0; kind < columns_per_term(traits); kind++) {
        unsigned held = kind ? traits : traits & ~EXTENDED;
        sweep->burst.slots[kind] = next;
        sweep->burst.states[kind] = next + routine_slots(inputs, held);
        next = sweep->burst.states[kind] + burst_state_slots(held);
    }
    for (size_t i = 0; i < POOL_COUNT; i++)
        sweep->pools[i].columns = (scalar *)&sweep->slots[slots] + i * pool_size;
}

const struct deep_program_kernel VARIANT(deep_program_kernel) = {state_bytes, begin, advance};
