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

/* Runs the instructions from `first` up to `end` on the first `vectors` vectors of each slot. */
#define run_instructions VARIANT(run_instructions)
void run_instructions(const struct instruction *first, const struct instruction *end,
                      struct slot *slots, size_t vectors);

INLINE void fill_slot(struct slot *slot, scalar value, size_t vectors)
{
    for (size_t i = 0; i < vectors; i++)
        slot->vectors[i] = r_splat(value);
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
