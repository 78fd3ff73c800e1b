/* render/formula/backend/schedule.c: orders the instructions, and gives each value a slot. Slots
 * are reused as soon as they are free, so that a chunk's values stay in the first-level cache. */
#include "render/formula/backend/schedule.h"

#include <stdlib.h>

#include "render/util.h"

enum { FOR_EVER = UINT16_MAX };

struct scheduler {
    const struct ir_slice *slice;
    bool repeats;
    struct routine *routine;
    uint16_t last_use[IR_MAX_VALUES]; /* the last value computed from each */
    uint16_t slot_of[IR_MAX_VALUES];
    uint16_t held_until[IR_MAX_VALUES + PART_COUNT]; /* the last use of what each slot holds */
};

/* Whether a formula computes it once for a burst of steps. */
static bool is_setup(const struct scheduler *scheduler, ref value)
{
    return scheduler->repeats && !(scheduler->slice->ir->values[value].reads & ~READS_C);
}

static void find_last_uses(struct scheduler *scheduler)
{
    const struct ir_slice *slice = scheduler->slice;
    uint16_t *last_use = scheduler->last_use;
    for (ref i = 0; i < slice->ir->count; i++) {
        const struct value *value = &slice->ir->values[i];
        for (unsigned k = 0; slice->needed[i] && k < ir_operand_parts(value); k++) {
            ref operand = value->in[k];
            bool lasting = is_setup(scheduler, operand) && !is_setup(scheduler, i);
            last_use[operand] = MAX(last_use[operand], lasting ? FOR_EVER : i);
        }
    }
    for (size_t i = 0; i < slice->result_count; i++)
        last_use[slice->results[i]] = FOR_EVER;
}

static void place_inputs_and_constants(struct scheduler *scheduler)
{
    const struct ir *ir = scheduler->slice->ir;
    struct routine *routine = scheduler->routine;
    for (ref i = 0; i < ir->count; i++) {
        bool constant = ir_is_constant(ir, i) && scheduler->slice->needed[i];
        if (constant)
            routine->constants[routine->constant_count++] = ir->values[i].constant;
        if (constant || i < INPUT_COUNT) {
            scheduler->held_until[routine->slot_count] = FOR_EVER;
            scheduler->slot_of[i] = (uint16_t)routine->slot_count++;
        }
    }
    for (size_t i = 0; scheduler->repeats && i < routine->result_count; i++) {
        scheduler->held_until[routine->slot_count] = FOR_EVER;
        routine->results[i] = (uint16_t)routine->slot_count++;
    }
}

/* A slot for a part of the result `now`. A step computes its results in their own. */
static uint16_t claim_slot(struct scheduler *scheduler, ref now, ref part)
{
    if (scheduler->repeats && !is_setup(scheduler, now))
        for (size_t i = 0; i < scheduler->slice->result_count; i++)
            if (scheduler->slice->results[i] == part)
                return scheduler->routine->results[i];

    struct routine *routine = scheduler->routine;
    uint16_t slot = INPUT_COUNT;
    while (slot < routine->slot_count && scheduler->held_until[slot] > now)
        slot++;
    routine->slot_count = MAX(routine->slot_count, slot + 1U);
    /* Even a part that nothing reads is written, and must not land on the other part. */
    scheduler->held_until[slot] = MAX(scheduler->last_use[part], now + 1);
    return slot;
}

static void add_instructions(struct scheduler *scheduler, bool setup)
{
    const struct ir *ir = scheduler->slice->ir;
    struct routine *routine = scheduler->routine;
    for (ref i = 0; i < ir->count; i++) {
        const struct value *value = &ir->values[i];
        if (!scheduler->slice->needed[i] || value->kind != VALUE_RESULT ||
            is_setup(scheduler, i) != setup)
            continue;
        struct instruction *instruction = &routine->instructions[routine->instruction_count++];
        instruction->operation = (uint16_t)value->operation;
        for (unsigned k = 0; k < ir_operand_parts(value); k++)
            instruction->in[k] = scheduler->slot_of[value->in[k]];
        for (unsigned k = 0; k < operations[value->operation].result_parts; k++)
            instruction->out[k] = scheduler->slot_of[i + k] = claim_slot(scheduler, i, i + k);
    }
    for (uint32_t slot = 0; slot < routine->slot_count; slot++)
        if (scheduler->held_until[slot] != FOR_EVER)
            scheduler->held_until[slot] = 0;
}

static void place_results(const struct scheduler *scheduler)
{
    struct routine *routine = scheduler->routine;
    for (size_t i = 0; i < routine->result_count; i++) {
        uint16_t slot = scheduler->slot_of[scheduler->slice->results[i]];
        if (!scheduler->repeats)
            routine->results[i] = slot;
        else if (slot != routine->results[i])
            routine->instructions[routine->instruction_count++] =
                (struct instruction){OP_COPY, {slot}, {routine->results[i]}};
    }
}

enum status schedule(const struct ir_slice *slice, bool repeats, struct blame blame,
                     struct routine *routine)
{
    /* The inputs need no instruction, which leaves room for the copies. */
    routine->instructions = calloc(slice->ir->count, sizeof *routine->instructions);
    routine->constants = calloc(slice->ir->count, sizeof *routine->constants);
    routine->results = calloc(slice->result_count, sizeof *routine->results);
    if (!routine->instructions || !routine->constants || !routine->results)
        return fail_memory(blame.err);
    routine->result_count = (uint32_t)slice->result_count;
    routine->cost = slice->cost;
    routine->reads_n = slice->reads & READS_N;
    routine->reads_gradient = slice->reads & READS_GRADIENT;
    routine->reads_previous = slice->reads & READS_PREVIOUS;

    struct scheduler scheduler = {.slice = slice, .repeats = repeats, .routine = routine};
    find_last_uses(&scheduler);
    place_inputs_and_constants(&scheduler);
    add_instructions(&scheduler, true);
    routine->setup_count = routine->instruction_count;
    add_instructions(&scheduler, false);
    place_results(&scheduler);
    if (routine->slot_count >
        INPUT_COUNT + ROUTINE_MAX_VALUES + (repeats ? routine->result_count : 0))
        return fail_at(blame, STATUS_TOO_LARGE, (struct position){1, 1},
                       "a program may hold at most %d constants and values at once",
                       ROUTINE_MAX_VALUES);
    return STATUS_OK;
}
