#include "render/formula/ir/ir.h"

#include <math.h>
#include <string.h>

#include "kernels/cpu/routine.h"

#define AS_INFO(name, function, result, operand, operands, cost) \
    {#function, PARTS_##result, PARTS_##operand, operands, cost},
const struct operation_info operations[OP_COUNT] = {PROGRAM_OPERATIONS(AS_INFO)};

void ir_init(struct ir *ir)
{
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        ir->values[i] = (struct value){.kind = VALUE_INPUT, .reads = 1U << i};
    ir->values[ABSENT] = (struct value){.kind = VALUE_CONSTANT};
    ir->count = ABSENT + 1;
    ir->full = false;
}

static bool has_room(struct ir *ir, size_t values)
{
    ir->full |= ir->count + values > IR_MAX_VALUES;
    return !ir->full;
}

static bool same_constant(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

ref ir_constant(struct ir *ir, double constant)
{
    for (ref i = ABSENT + 1; i < ir->count; i++)
        if (ir_is_constant(ir, i) && same_constant(ir->values[i].constant, constant))
            return i;
    if (!has_room(ir, 1))
        return ABSENT;
    ir->values[ir->count] = (struct value){.kind = VALUE_CONSTANT, .constant = constant};
    return ir->count++;
}

bool ir_is_constant(const struct ir *ir, ref value)
{
    return ir->values[value].kind == VALUE_CONSTANT;
}

unsigned ir_operand_parts(const struct value *value)
{
    const struct operation_info *info = &operations[value->operation];
    return value->kind == VALUE_RESULT ? info->operands * info->operand_parts : 0;
}

/* With the kernels' own arithmetic, since the host's maths library would differ between hosts. */
void ir_evaluate(enum operation operation, const double operands[MAX_OPERAND_PARTS],
                 double *results)
{
    _Static_assert((int)MAX_OPERAND_PARTS <= (int)INPUT_COUNT, "operands travel as inputs");
    double inputs[INPUT_COUNT] = {0};
    memcpy(inputs, operands, MAX_OPERAND_PARTS * sizeof *operands);
    struct instruction instruction = {operation, {0, 1, 2, 3, 4, 5}, {0, 1}};
    struct routine routine = {.instructions = &instruction,
                              .instruction_count = 1,
                              .results = instruction.out,
                              .result_count = operations[operation].result_parts};
    routine_kernel_scalar_f64.evaluate(&routine, inputs, results);
}

static struct number fold(struct ir *ir, const struct value *value)
{
    double operands[MAX_OPERAND_PARTS] = {0}, results[PARTS_COMPLEX] = {0};
    for (unsigned i = 0; i < ir_operand_parts(value); i++)
        operands[i] = ir->values[value->in[i]].constant;
    ir_evaluate(value->operation, operands, results);

    struct number folded = {ir_constant(ir, results[0]), ABSENT};
    if (operations[value->operation].result_parts == PARTS_COMPLEX)
        folded.im = ir_constant(ir, results[1]);
    return folded;
}

/* ir->count if there is none. */
static ref find_result(const struct ir *ir, const struct value *wanted)
{
    ref i = ABSENT + 1;
    for (; i < ir->count; i++) {
        const struct value *value = &ir->values[i];
        if (value->kind == VALUE_RESULT && value->operation == wanted->operation &&
            memcmp(value->in, wanted->in, sizeof value->in) == 0)
            break;
    }
    return i;
}

struct number ir_apply(struct ir *ir, enum operation operation, const ref in[MAX_OPERAND_PARTS])
{
    struct value value = {.kind = VALUE_RESULT, .operation = operation};
    for (unsigned i = 0; i < ir_operand_parts(&value); i++) {
        value.in[i] = in[i];
        value.reads |= ir->values[in[i]].reads;
    }
    if (!value.reads)
        return fold(ir, &value);

    unsigned parts = operations[operation].result_parts;
    ref result = find_result(ir, &value);
    if (result == ir->count) {
        if (!has_room(ir, parts))
            return (struct number){ABSENT, ABSENT};
        ir->values[ir->count++] = value;
        value.kind = VALUE_SECOND_PART;
        if (parts == PARTS_COMPLEX)
            ir->values[ir->count++] = value;
    }
    return (struct number){result, parts == PARTS_COMPLEX ? result + 1 : ABSENT};
}

void ir_slice(struct ir_slice *slice, const struct ir *ir, const ref *results, size_t result_count)
{
    *slice = (struct ir_slice){.ir = ir, .results = results, .result_count = result_count};
    for (size_t i = 0; i < result_count; i++) {
        slice->needed[results[i]] = true;
        slice->reads |= ir->values[results[i]].reads;
    }
    for (size_t i = ir->count - 1; i > ABSENT; i--) {
        const struct value *value = &ir->values[i];
        if (!slice->needed[i])
            continue;
        if (value->kind == VALUE_SECOND_PART)
            slice->needed[i - 1] = true;
        if (value->kind == VALUE_RESULT)
            slice->cost += operations[value->operation].cost;
        for (unsigned k = 0; k < ir_operand_parts(value); k++)
            slice->needed[value->in[k]] = true;
    }
}

void ir_inline(struct ir *ir, const struct ir_slice *slice, const ref inputs[INPUT_COUNT],
               ref *results)
{
    ref copies[IR_MAX_VALUES];
    memcpy(copies, inputs, INPUT_COUNT * sizeof *inputs);
    copies[ABSENT] = ABSENT;
    for (size_t i = ABSENT + 1; i < slice->ir->count; i++) {
        const struct value *value = &slice->ir->values[i];
        if (slice->needed[i] && value->kind == VALUE_CONSTANT)
            copies[i] = ir_constant(ir, value->constant);
        if (!slice->needed[i] || value->kind != VALUE_RESULT)
            continue;
        ref in[MAX_OPERAND_PARTS] = {0};
        for (unsigned k = 0; k < ir_operand_parts(value); k++)
            in[k] = copies[value->in[k]];
        struct number copy = ir_apply(ir, value->operation, in);
        copies[i] = copy.re;
        if (operations[value->operation].result_parts == PARTS_COMPLEX)
            copies[i + 1] = copy.im;
    }
    for (size_t i = 0; i < slice->result_count; i++)
        results[i] = copies[slice->results[i]];
}
