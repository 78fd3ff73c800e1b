/* render/formula/ir/ir.h: a program as a list of real values, each computed once from earlier ones.
 * Every engine runs this same list, so a rewrite made on the way here can never part them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/program.h"

struct operation_info {
    const char *function;
    unsigned result_parts, operand_parts, operands, cost;
};
extern const struct operation_info operations[OP_COUNT];

/* A value's index. The inputs come first, as in enum input. */
typedef uint16_t ref;

enum {
    /* The zero that a real has for an imaginary part. Unlike a 0 that the user wrote, it gives 0
     * even when multiplied by infinity, so products with it are left out. */
    ABSENT = INPUT_COUNT,
    IR_MAX_COMPUTED = 2048,
    IR_MAX_VALUES = INPUT_COUNT + IR_MAX_COMPUTED,
};

enum value_kind {
    VALUE_INPUT,
    VALUE_CONSTANT,
    VALUE_RESULT,
    VALUE_SECOND_PART, /* of the complex result before it */
};

struct value {
    enum value_kind kind;
    enum operation operation;
    ref in[MAX_OPERAND_PARTS];
    double constant;
    unsigned reads; /* a bit for each input on which it depends */
};

#define READS_Z (1U << INPUT_Z_RE | 1U << INPUT_Z_IM)
#define READS_C (1U << INPUT_C_RE | 1U << INPUT_C_IM)
#define READS_N (1U << INPUT_N)
#define READS_GRADIENT (1U << INPUT_DISTANCE | 1U << INPUT_SLOPE)
#define READS_PREVIOUS (((1U << INPUT_PARTS) - 1) << INPUT_PREVIOUS)

struct ir {
    ref count;
    bool full; /* something did not fit, and ABSENT was given for it */
    struct value values[IR_MAX_VALUES];
};

struct number {
    ref re, im;
};

void ir_init(struct ir *ir);

ref ir_constant(struct ir *ir, double constant);
bool ir_is_constant(const struct ir *ir, ref value);

/* An operation on operands given part by part. It is folded if they are constants, in f64, and
 * shared if it has been applied to them before. A real result has an ABSENT imaginary part. */
struct number ir_apply(struct ir *ir, enum operation operation, const ref in[MAX_OPERAND_PARTS]);

/* One operation in f64. It writes as many results as the operation has. */
void ir_evaluate(enum operation operation, const double operands[MAX_OPERAND_PARTS],
                 double *results);

/* How many of value->in are used. */
unsigned ir_operand_parts(const struct value *value);

/* What a program gives, and the values that are needed for it. */
struct ir_slice {
    const struct ir *ir;
    const ref *results;
    size_t result_count;
    bool needed[IR_MAX_VALUES];
    unsigned cost, reads;
};

/* Borrows ir and results. */
void ir_slice(struct ir_slice *slice, const struct ir *ir, const ref *results, size_t result_count);

/* Computes another IR's slice in ir, from these values for its inputs, and gives its results. */
void ir_inline(struct ir *ir, const struct ir_slice *slice, const ref inputs[INPUT_COUNT],
               ref *results);
