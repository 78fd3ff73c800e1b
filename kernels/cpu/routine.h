/* kernels/cpu/routine.h: a user's program as the CPU runs it.
 *
 * Each instruction works through a whole chunk of samples, many vectors long, so that deciding what
 * to do costs little beside doing it, and no vector waits for the one before. */
#pragma once
#include <stdbool.h>

#include "kernels/cpu/shade.h"
#include "kernels/cpu/variant.h"
#include "kernels/frame.h"
#include "kernels/program.h"

enum {
    SLOT_BYTES = 512, /* a slot holds one real for each sample of a chunk */
    WIDEST_VECTOR_BYTES = 64,
    ROUTINE_MAX_VALUES = 512, /* held at once, beside its inputs and a step's results */
    ROUTINE_MAX_SLOTS = INPUT_COUNT + ROUTINE_MAX_VALUES + PART_COUNT,
};

/* Operands and results are slots, a complex one two. A result may take an operand's slot. */
struct instruction {
    uint16_t operation;
    uint16_t in[MAX_OPERAND_PARTS], out[PARTS_COMPLEX];
};

/* The first slots hold the inputs (enum input), and the next the constants. */
struct routine {
    struct instruction *instructions;
    uint32_t instruction_count;
    uint32_t setup_count; /* the first so many read c alone, so need not be run at each step */
    double *constants;
    uint32_t constant_count;
    uint16_t *results; /* their slots */
    uint32_t result_count;
    uint32_t slot_count;
    uint32_t cost;
    bool reads_n, reads_previous, reads_gradient;
};

enum { NO_STATE = -2 };

/* What a slot of a step stands for: a part of the state before this one (-1), of this one (0) or
 * of the next (1), or else only itself. */
struct step_slot {
    int state, part;
};

static inline struct step_slot step_slot(const struct routine *step, int slot)
{
    if (slot >= step->results[0] && slot < step->results[0] + (int)step->result_count)
        return (struct step_slot){1, slot - step->results[0]};
    for (int part = 0; part < INPUT_PARTS; part++) {
        if (slot == (int)input_of_part(part))
            return (struct step_slot){0, part};
        if (slot == INPUT_PREVIOUS + part)
            return (struct step_slot){-1, part};
    }
    return (struct step_slot){NO_STATE, 0};
}

enum { MAX_BRANCHES = 8, MAX_INSTRUCTIONS_OF_N = 32 };

/* The instructions of a step that depend on n alone, and so give one value for a whole chunk. Each
 * condition among them on which the step selects has a bit in the number of the step's branch. */
struct conditions {
    uint32_t count, branches;
    struct instruction instructions[MAX_INSTRUCTIONS_OF_N];
    uint8_t bits[MAX_INSTRUCTIONS_OF_N];
};

/* A step as machine code, for a whole chunk. The states lie one after another. */
struct native_step {
    void (*branches[MAX_BRANCHES])(const void *slots, void *state, const void *n,
                                   const void *literals);
    const void *literals;
    struct conditions conditions;
    bool reads_n; /* other than through the conditions */
};

/* A formula. The results of both routines are the parts that an orbit carries, in their order.
 * Those of the step have neighbouring slots, which hold nothing else. */
struct orbit_code {
    const struct routine *start, *step;
    unsigned parts;
    const struct native_step *native; /* the step for the kernel's variant, or NULL */
    bool linear_at_zero;              /* at each c of the view that was tried */
};

/* Within this of 0, a step that is linear there multiplies z by one factor, to 14 bits. */
#define LINEAR_WITHIN 0x1p-24F

/* One sample's values, each exactly as the variant's precision holds it. */
struct routine_kernel {
    /* A sample's c, and its first z unless the formula has a start. The frame is of this precision.
     */
    void (*start)(const void *frame, uint32_t column, uint32_t row, double z[2], double c[2]);
    void (*evaluate)(const struct routine *routine, const double inputs[INPUT_COUNT],
                     double *results);
};
DECLARE_VARIANTS(struct routine_kernel, routine_kernel, f32);
DECLARE_VARIANTS(struct routine_kernel, routine_kernel, f64);

/* As in struct method. The frame is of this precision, and it and what the code points to outlive
 * the state. */
struct formula_kernel {
    size_t (*state_bytes)(const struct orbit_code *code, const struct block *block);
    void (*begin)(const struct orbit_code *code, const void *frame, const struct block *block,
                  void *state);
    bool (*advance)(void *state, uint64_t *steps);
};
DECLARE_VARIANTS(struct formula_kernel, formula_kernel, f32);
DECLARE_VARIANTS(struct formula_kernel, formula_kernel, f64);

/* As in struct shader. The routine's results are red, green and blue. The frame is of this
 * precision. */
struct colour_kernel {
    void (*shade)(const struct routine *routine, const void *frame, const struct shade_call *call);
};
DECLARE_VARIANTS(struct colour_kernel, colour_kernel, f32);
DECLARE_VARIANTS(struct colour_kernel, colour_kernel, f64);
