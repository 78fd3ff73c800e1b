/* kernels/program.h: the operations to which a user's program compiles, and their inputs. */
#pragma once
#include "kernels/orbit_parts.h"

/* X(NAME, function, result, operand, operands, cost): the function of kernels/operations.h takes
 * `operands` values of one kind, REAL or COMPLEX, or as a LOOKUP a table and then reals. The cost
 * is roughly its instructions. */
#define PROGRAM_OPERATIONS(X)                                     \
    X(COPY, real_copy, REAL, REAL, 1, 1)                          \
    X(NEGATE, real_negate, REAL, REAL, 1, 1)                      \
    X(ABS, real_abs, REAL, REAL, 1, 1)                            \
    X(FLOOR, real_floor, REAL, REAL, 1, 1)                        \
    X(CLAMP, real_clamp, REAL, REAL, 1, 3)                        \
    X(SQRT, real_sqrt, REAL, REAL, 1, 10)                         \
    X(EXP, real_exp, REAL, REAL, 1, 30)                           \
    X(LOG, real_log, REAL, REAL, 1, 40)                           \
    X(SIN, real_sin, REAL, REAL, 1, 40)                           \
    X(COS, real_cos, REAL, REAL, 1, 40)                           \
    X(ADD, real_add, REAL, REAL, 2, 1)                            \
    X(SUBTRACT, real_subtract, REAL, REAL, 2, 1)                  \
    X(MULTIPLY, real_multiply, REAL, REAL, 2, 1)                  \
    X(TIMES_SIGN, real_times_sign, REAL, REAL, 2, 1)              \
    X(DIVIDE, real_divide, REAL, REAL, 2, 10)                     \
    X(POWER, real_power, REAL, REAL, 2, 90)                       \
    X(MIN, real_min, REAL, REAL, 2, 3)                            \
    X(MAX, real_max, REAL, REAL, 2, 3)                            \
    X(LESS, real_less, REAL, REAL, 2, 2)                          \
    X(LESS_EQUAL, real_less_equal, REAL, REAL, 2, 2)              \
    X(EQUAL, real_equal, REAL, REAL, 2, 2)                        \
    X(HUE_LACK, real_hue_lack, REAL, REAL, 2, 10)                 \
    X(SELECT, real_select, REAL, REAL, 3, 2)                      \
    X(PALETTE, palette_component, REAL, LOOKUP, 3, 20)            \
    X(NORM, complex_norm, REAL, COMPLEX, 1, 2)                    \
    X(MODULUS, complex_abs, REAL, COMPLEX, 1, 30)                 \
    X(ARG, complex_arg, REAL, COMPLEX, 1, 60)                     \
    X(SQUARE, complex_square, COMPLEX, COMPLEX, 1, 4)             \
    X(CUBE, complex_cube, COMPLEX, COMPLEX, 1, 6)                 \
    X(COMPLEX_SQRT, complex_sqrt, COMPLEX, COMPLEX, 1, 60)        \
    X(COMPLEX_EXP, complex_exp, COMPLEX, COMPLEX, 1, 70)          \
    X(COMPLEX_LOG, complex_log, COMPLEX, COMPLEX, 1, 120)         \
    X(COMPLEX_SIN, complex_sin, COMPLEX, COMPLEX, 1, 80)          \
    X(COMPLEX_COS, complex_cos, COMPLEX, COMPLEX, 1, 80)          \
    X(SQUARE_ADD, complex_square_add, COMPLEX, COMPLEX, 2, 4)     \
    X(CUBE_ADD, complex_cube_add, COMPLEX, COMPLEX, 2, 6)         \
    X(PRODUCT, complex_multiply, COMPLEX, COMPLEX, 2, 4)          \
    X(QUOTIENT, complex_divide, COMPLEX, COMPLEX, 2, 40)          \
    X(COMPLEX_POWER, complex_power, COMPLEX, COMPLEX, 2, 200)     \
    X(PRODUCT_ADD, complex_multiply_add, COMPLEX, COMPLEX, 3, 6)  \
    X(SQUARE_CHAIN, complex_square_chain, COMPLEX, COMPLEX, 3, 6) \
    X(CUBE_CHAIN, complex_cube_chain, COMPLEX, COMPLEX, 3, 9)

#define AS_OPERATION(name, ...) OP_##name,
enum operation { PROGRAM_OPERATIONS(AS_OPERATION) OP_COUNT };

enum {
    PARTS_REAL = 1,
    PARTS_LOOKUP = 1,
    PARTS_COMPLEX = 2,
    MAX_OPERAND_PARTS = 3 * PARTS_COMPLEX,
};

/* A step reads the first so many parts of an orbit's state: z and its derivatives. */
enum { INPUT_PARTS = PART_BY_IM_Y + 1 };

/* The reals that a program is given. */
enum input {
    INPUT_Z_RE,
    INPUT_Z_IM,
    INPUT_C_RE,
    INPUT_C_IM,
    INPUT_N,

    /* of a colour */
    INPUT_SMOOTH,
    INPUT_ESCAPED,
    INPUT_DISTANCE,
    INPUT_SLOPE,
    INPUT_PALETTE, /* no real, but the address of the colours, which only a LOOKUP takes */

    /* of a step: the parts after z, and then all of them as they were one step earlier */
    INPUT_DERIVATIVES,
    INPUT_PREVIOUS = INPUT_DERIVATIVES + INPUT_PARTS - PARTS_COMPLEX,
    INPUT_COUNT = INPUT_PREVIOUS + INPUT_PARTS,
};

static inline enum input input_of_part(enum part part)
{
    return part < PART_BY_RE_X ? INPUT_Z_RE + part : INPUT_DERIVATIVES + part - PART_BY_RE_X;
}
