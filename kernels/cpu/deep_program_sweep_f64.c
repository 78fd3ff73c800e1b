/* Sweeps a batch of deep samples along one reference of a program together, so that vectors stay
 * full and never gather. Samples that fit a segment are parked until the sweep gets to its end.
 * Those that rebase, or need no reference any more, wait for a sweep of their own. */
#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/deep_program_pool.h"
#include "kernels/deep_program_step.h"

enum {
    RUN = 8,                /* the most steps in one pass */
    ADVANCE_COST = 1 << 17, /* of one call to advance(), in vectors times slots */
    PASS_COST = 8,          /* what a pass adds to each of its steps */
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
    unsigned known = traits & DERIVATIVE ? CHANNELS_ALL : CHANNELS_Z | CHANNELS_FRACTION;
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

/* The samples of one pool that the slots hold. */
struct chunk {
    struct pool pool;
    size_t first, vectors;
    uint8_t alive[CHUNK_VECTORS]; /* lanes */
};

static const uint16_t own_slots[RENEWED_TERMS] = {D_TERMS,        D_TERMS + 1, BY_X_TERMS,
                                                  BY_X_TERMS + 1, BY_Y_TERMS,  BY_Y_TERMS + 1};

static uint32_t next_row(const struct sweep *sweep, uint32_t row)
{
    return row + 1 == sweep->inputs.params->period ? 0 : row + 1;
}

/* Takes step number `taken` of a pass, from this row. False once no sample is left. */
INLINE bool step_chunk(unsigned traits, bool direct, struct sweep *sweep, struct chunk *chunk,
                       uint32_t row, uint32_t taken)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    const struct term_routine *routine = &sweep->inputs.routines[tables.rows[row].routine];
    run_terms(traits, routine, tables.numbers + tables.rows[row].numbers, sweep->slots,
              chunk->vectors);

    const struct delta_slots own = delta_slots(traits, sweep->slots, own_slots);
    const struct delta_slots results = delta_slots(traits, sweep->slots, routine->results);
    const struct number quiet = quiet_at(traits, tables, direct ? row : row + 1);
    unsigned any = 0;
    for (size_t i = 0; i < chunk->vectors; i++) {
        size_t at = chunk->first + i * LANES;
        struct delta delta = get_delta(traits, results, i);
        word count = r_bits(pool_load(chunk->pool, COLUMN_COUNT, at)) + taken;
        unsigned rest =
            chunk->alive[i] & ~m_bits(direct ? goes_on_directly(tables, delta.d, count)
                                             : goes_on(traits, tables, quiet, delta.d, count));
        if (__builtin_expect(rest != 0, false)) {
            struct group group = {sweep, pool_load(chunk->pool, COLUMN_ELEMENT, at)};
            struct sample sample = pool_sample(traits, chunk->pool, at);
            sample.base = count;
            sample.delta = delta;
            if (direct)
                finish_directly(traits, tables, &group, rest, get_delta(traits, own, i), sample);
            chunk->alive[i] ^=
                direct ? rest : arrive(traits, tables, &group, rest, row + 1, sample);
        }
        set_delta(traits, own, i, delta);
        any |= chunk->alive[i];
    }
    sweep->steps += chunk->vectors * LANES;
    sweep->cost +=
        (chunk->vectors + 2) * (routine->slot_counts[(traits & DERIVATIVE) != 0] + PASS_COST);
    return any != 0;
}

INLINE void keep_survivors(unsigned traits, bool direct, struct sweep *sweep,
                           const struct chunk *chunk, uint32_t steps, struct pool *kept)
{
    const struct program_tables tables = tables_of(&sweep->inputs);
    const struct delta_slots own = delta_slots(traits, sweep->slots, own_slots);
    uint32_t age = sweep->age + steps;
    bool looks = direct && age % tables.params->stride == 0;
    for (size_t i = 0; i < chunk->vectors; i++) {
        size_t at = chunk->first + i * LANES;
        struct group group = {sweep, pool_load(chunk->pool, COLUMN_ELEMENT, at)};
        struct sample sample = pool_sample(traits, chunk->pool, at);
        sample.base += steps;
        sample.delta = get_delta(traits, own, i);
        unsigned lanes = chunk->alive[i];
        if (looks)
            lanes ^= look_for_cycles(traits, tables, &group, lanes, age, &sample);
        pool_add(traits, kept, lanes, group.elements, sample);
    }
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
        return MIN(RUN, stride - sweep->age % stride);
    for (; steps < RUN; steps++) {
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
    const struct program_tables tables = tables_of(&sweep->inputs);
    const uint32_t steps = steps_in_pass(sweep, direct);
    struct chunk chunk = {.pool = sweep->pools[ACTIVE]};
    struct pool kept = {chunk.pool.columns, 0};
    for (; chunk.first < chunk.pool.count; chunk.first += CHUNK_SAMPLES) {
        chunk.vectors = MIN(CHUNK_VECTORS, howmany(chunk.pool.count - chunk.first, LANES));
        for (size_t i = 0; i < chunk.vectors; i++) {
            size_t at = chunk.first + i * LANES;
            chunk.alive[i] = (uint8_t)pool_lanes(chunk.pool, at);
            set_terms(traits, sweep->slots, i,
                      terms_of(traits, direct, tables, pool_sample(traits, chunk.pool, at)));
        }
        uint32_t row = sweep->row, taken = 1;
        for (; taken <= steps && step_chunk(traits, direct, sweep, &chunk, row, taken); taken++)
            row = next_row(sweep, row);
        if (taken > steps)
            keep_survivors(traits, direct, sweep, &chunk, steps, &kept);
    }
    sweep->pools[ACTIVE] = kept;
    sweep->age += steps;
    go_to(sweep, direct ? (sweep->row + steps) % tables.params->period : sweep->row + steps);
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

static size_t slots_for(const struct deep_program_inputs *inputs, unsigned traits)
{
    return inputs->slot_counts[(traits & DERIVATIVE) != 0] * columns_per_term(traits);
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
    memset(sweep, 0, sizeof *sweep);
    sweep->inputs = *inputs;
    sweep->block = block;
    sweep->traits = traits;
    sweep->batch = MAX(CHUNK_SAMPLES, MIN(POOL_SAMPLES, ADVANCE_COST * LANES / slots));
    for (size_t i = 0; i < POOL_COUNT; i++)
        sweep->pools[i].columns = (scalar *)&sweep->slots[slots] + i * pool_size;
}

const struct deep_program_kernel VARIANT(deep_program_kernel) = {state_bytes, begin, advance};
