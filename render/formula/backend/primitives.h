/* render/formula/backend/primitives.h: a polynomial step as single machine operations. */
#pragma once
#include "kernels/cpu/routine.h"
#include "kernels/terms.h"
#include "render/formula/backend/x86.h"

enum { MAX_PRIMITIVES = 512 };

/* Constants that the operations themselves need. */
enum literal { LITERAL_SIGN, LITERAL_ALL_BUT_SIGN, LITERAL_3, LITERAL_MINUS_3, LITERAL_COUNT };

/* Operands are the indices of earlier primitives. */
struct primitive {
    enum x86_operation operation;
    unsigned operand_count;
    uint16_t operands[3];
    bool is_unknown, is_needed;
    struct x86_place memory; /* that is loaded or stored, for the first vector of a chunk */
};

struct primitives {
    size_t count;
    struct primitive list[MAX_PRIMITIVES];
};

/* Expands the instructions that a step repeats, for one of its branches, and finds the conditions
 * that choose among those. False if they are too many, or if one that the branch needs is more than
 * arithmetic and signs. */
bool primitives_expand(const struct routine *step, unsigned branch, struct primitives *out,
                       struct conditions *conditions);

/* The same for a routine of a deep form, with its derivatives or without. */
bool primitives_of_terms(const struct term_routine *routine, bool derivative,
                         struct primitives *out);
