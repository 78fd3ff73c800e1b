/* kernels/terms.h: the few operations from which a program's deep form is built, and its inputs. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <stdint.h>
#endif

/* X(NAME, function of kernels/deep_program_terms.h, parts of the result, parts of the operands) */
#define TERM_OPERATIONS(X)                 \
    X(ADD, term_add, 1, 2)                 \
    X(SUBTRACT, term_subtract, 1, 2)       \
    X(FMA, term_fma, 1, 3)                 \
    X(COMPLEX_FMA, term_complex_fma, 2, 6) \
    X(SIGNED, term_signed, 1, 2)           \
    X(REFLECT, term_reflect, 1, 2)

#define AS_TERM_OPERATION(name, ...) TERM_##name,
enum term_operation {
    TERM_OPERATIONS(AS_TERM_OPERATION)
    /* No sample computes the rest. */
    TERM_RECIPROCAL,
    TERM_CONSTANT,
    TERM_INPUT,
    TERM_SECOND_PART, /* of the complex result before it */
};

enum { TERM_MAX_OPERANDS = 6, MAX_TERM_ROUTINES = 66 };

/* The first terms of every form. */
enum {
    ZERO_TERM,
    /* Those of a sample. A step renews the first three pairs. */
    D_TERMS,                  /* z - Z; or z, where there is no reference */
    BY_X_TERMS = D_TERMS + 2, /* its derivative by each part of the sample's offset */
    BY_Y_TERMS = D_TERMS + 4,
    DC_TERMS = D_TERMS + 6,  /* c - C; or c */
    UNIT_TERM = D_TERMS + 8, /* the derivative of c by the offset */
    SAMPLE_TERMS,
    /* Those of the reference. */
    Z_TERMS = SAMPLE_TERMS,
    C_TERMS = Z_TERMS + 2,
    ONE_TERM = Z_TERMS + 4,
    FIRST_TERMS,

    RENEWED_TERMS = DC_TERMS - D_TERMS,
};

#ifndef __OPENCL_VERSION__

/* An instruction's operands and result are slots, the first of which hold the sample's terms. A
 * complex result takes two in a row. TERM_INPUT reads number in[0] of the step's row. */
struct term_instruction {
    uint16_t operation;
    uint16_t in[TERM_MAX_OPERANDS], out;
};

/* One step of a sample. The counts are without the derivatives, and with them. */
struct term_routine {
    struct term_instruction *instructions;
    uint32_t instruction_counts[2], slot_counts[2], number_counts[2];
    uint16_t results[RENEWED_TERMS]; /* their slots */
};

#endif
