/* The interpreter of a deep form's routines. */
#include "kernels/cpu/deep_program_slots.h"

#define IN(k) slot_get(traits, in[k], i)
#define OPERANDS_2 IN(0), IN(1)
#define OPERANDS_3 OPERANDS_2, IN(2)
#define OPERANDS_6 OPERANDS_3, IN(3), IN(4), IN(5)

INLINE void put_1(unsigned traits, struct slot *out, size_t i, struct number result)
{
    slot_set(traits, out, i, result);
}

INLINE void put_2(unsigned traits, struct slot *out, size_t i, struct pair result)
{
    slot_set(traits, out, i, result.x);
    slot_set(traits, slot_at(traits, out, 1), i, result.y);
}

#define EACH_VECTOR _Pragma("GCC unroll 8") for (size_t i = 0; i < vectors; i++)

INLINE void run_one(unsigned traits, const struct term_instruction *instruction,
                    const struct table_number *row, struct slot *slots, size_t vectors)
{
    struct slot *out = slot_at(traits, slots, instruction->out);
    const struct slot *in[TERM_MAX_OPERANDS];
    switch (instruction->operation) {
#define AS_CASE(name, function, result_parts, operand_parts)                        \
    case TERM_##name:                                                               \
        _Pragma("GCC unroll 8") for (size_t k = 0; k < operand_parts; k++) in[k] =  \
            slot_at(traits, slots, instruction->in[k]);                             \
        EACH_VECTOR put_##result_parts(traits, out, i,                              \
                                       function(traits, OPERANDS_##operand_parts)); \
        break;
        TERM_OPERATIONS(AS_CASE)
    default: {
        struct number number = number_at(traits, row + instruction->in[0]);
        EACH_VECTOR put_1(traits, out, i, number);
    }
    }
}

INLINE void run_all(unsigned traits, const struct term_instruction *instructions, size_t count,
                    const struct table_number *row, struct slot *slots, size_t vectors)
{
    for (size_t i = 0; i < count; i++)
        run_one(traits, &instructions[i], row, slots, vectors);
}

void run_terms(unsigned traits, const struct term_routine *routine, const struct table_number *row,
               struct slot *slots, size_t vectors)
{
    size_t count = routine->instruction_counts[(traits & DERIVATIVE) != 0];
    if (traits & EXTENDED)
        run_all(EXTENDED, routine->instructions, count, row, slots, vectors);
    else if (vectors == CHUNK_VECTORS) /* a constant count spares the loops their tests */
        run_all(ORDINARY, routine->instructions, count, row, slots, CHUNK_VECTORS);
    else
        run_all(ORDINARY, routine->instructions, count, row, slots, vectors);
}
