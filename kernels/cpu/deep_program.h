/* kernels/cpu/deep_program.h: deep zoom of a program on the CPU. */
#pragma once
#include <stdbool.h>

#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"
#include "kernels/deep_program_tables.h"
#include "kernels/frame.h"
#include "kernels/terms.h"

/* Segments lie at most this deep within one another. */
enum { SEGMENT_MAX_NESTING = 768 };

enum { NATIVE_MAX_NUMBERS = 48 };

/* Ordinary routines as machine code, without the derivatives and with them. Each takes a whole
 * chunk from one state to the next. `terms` are the sample's slots, and each of the row's numbers
 * fills a vector of the widest kind. */
struct native_terms {
    void (*routines[2][MAX_TERM_ROUTINES])(const void *terms, const void *state, void *next,
                                           const void *literals, const void *numbers);
    const void *literals;
};

/* What a kernel reads. All of it is borrowed until the block is complete. */
struct deep_program_inputs {
    const struct frame_f64 *frame; /* places samples against the reference */
    const struct program_params *params;
    const struct program_row *rows;
    const struct table_number *numbers;
    const struct program_segment *segments;
    const uint32_t *anchor_rows;
    const struct term_routine *routines;
    const struct native_terms *native; /* for the kernel's variant, or NULL */
    uint32_t slot_counts[2];           /* the most that a routine has */
    bool extended;
};

/* As in struct method. The size needs only the inputs' slot counts and `extended`. */
struct deep_program_kernel {
    size_t (*state_bytes)(const struct deep_program_inputs *inputs, const struct block *block);
    void (*begin)(void *state, const struct deep_program_inputs *inputs, const struct block *block);
    bool (*advance)(void *state, uint64_t *steps);
};
DECLARE_VARIANTS(struct deep_program_kernel, deep_program_kernel, f64);

/* As a method's trace(). `memory` is as large as the state of a block. */
struct deep_program_tracer {
    size_t (*trace)(void *memory, const struct deep_program_inputs *inputs, uint32_t column,
                    uint32_t row, size_t most, double (*z)[2]);
};
DECLARE_VARIANTS(struct deep_program_tracer, deep_program_tracer, f64);
