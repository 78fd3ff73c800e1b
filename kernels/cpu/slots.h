/* kernels/cpu/slots.h: running a routine, for the templates that do. */
#pragma once
#include "kernels/cpu/routine.h"
#include "kernels/operations.h"

enum {
    CHUNK_VECTORS = SLOT_BYTES / VECTOR_BYTES,
    CHUNK_SAMPLES = CHUNK_VECTORS * LANES,
};

struct slot {
    real vectors[CHUNK_VECTORS];
};

/* An instruction with its slots looked up. */
struct call {
    void (*loop)(const struct call *call, size_t vectors); /* over the first so many of each slot */
    const real *in[MAX_OPERAND_PARTS];
    real *out[PARTS_COMPLEX];
};

#define operation_loops VARIANT(operation_loops)
extern void (*const operation_loops[OP_COUNT])(const struct call *call, size_t vectors);

/* Runs the instructions from `first` up to `end` on the first `vectors` vectors of each slot. */
#define run_instructions VARIANT(run_instructions)
void run_instructions(const struct instruction *first, const struct instruction *end,
                      struct slot *slots, size_t vectors);

INLINE void fill_slot(struct slot *slot, scalar value, size_t vectors)
{
    for (size_t i = 0; i < vectors; i++)
        slot->vectors[i] = r_splat(value);
}

INLINE void copy_slot(struct slot *to, const struct slot *from)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < CHUNK_VECTORS; i++)
        to->vectors[i] = from->vectors[i];
}

INLINE void put_table(real *slot, const uint32_t *table)
{
    memcpy(slot, (const void *)&table, sizeof table);
}

INLINE const uint32_t *table_in(const real *slot)
{
    const uint32_t *table = NULL;
    memcpy((void *)&table, slot, sizeof table);
    return table;
}

INLINE void fill_constants(const struct routine *routine, struct slot *slots, size_t vectors)
{
    for (uint32_t i = 0; i < routine->constant_count; i++)
        fill_slot(&slots[INPUT_COUNT + i], (scalar)routine->constants[i], vectors);
}

/* Vector i of two neighbouring slots. */
INLINE struct point get_point(const struct slot *pair, size_t i)
{
    return point_of(pair[0].vectors[i], pair[1].vectors[i]);
}

INLINE void set_point(struct slot *pair, size_t i, struct point point)
{
    pair[0].vectors[i] = point.x;
    pair[1].vectors[i] = point.y;
}
