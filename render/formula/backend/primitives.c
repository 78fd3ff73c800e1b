/* Each operation rounds exactly as it does in kernels/operations.h or deep_program_terms.h, to
 * which the tests hold it. */
#include "render/formula/backend/primitives.h"

#include "render/formula/ir/ir.h"
#include "render/util.h"

enum { UNLOADED = UINT16_MAX, MOST_FOR_ONE = 24 };

struct complex_index {
    uint16_t x, y;
};

static uint16_t append(struct primitives *out, struct primitive primitive)
{
    out->list[out->count] = primitive;
    return (uint16_t)out->count++;
}

static struct x86_place in_memory(enum x86_pointer pointer, int offset)
{
    return (struct x86_place){true, pointer, offset};
}

static uint16_t load(struct primitives *out, struct x86_place from)
{
    return append(out, (struct primitive){X86_LOAD, .memory = from});
}

static void store(struct primitives *out, struct x86_place to, uint16_t value)
{
    append(out, (struct primitive){X86_STORE, 1, {value}, .is_needed = true, .memory = to});
}

static uint16_t literal(struct primitives *out, enum literal which)
{
    return load(out, in_memory(X86_RCX, (int)which * WIDEST_VECTOR_BYTES));
}

static uint16_t binary(struct primitives *out, enum x86_operation operation, uint16_t a, uint16_t b)
{
    return append(out, (struct primitive){operation, 2, .operands = {a, b}});
}

static uint16_t fused(struct primitives *out, enum x86_operation operation, uint16_t a, uint16_t b,
                      uint16_t c)
{
    return append(out, (struct primitive){operation, 3, .operands = {a, b, c}});
}

static uint16_t times(struct primitives *out, uint16_t a, uint16_t b)
{
    return binary(out, X86_MULTIPLY, a, b);
}

static uint16_t twice(struct primitives *out, uint16_t a)
{
    return binary(out, X86_ADD, a, a);
}

static uint16_t plus_product(struct primitives *out, uint16_t c, uint16_t a, uint16_t b)
{
    return fused(out, X86_PRODUCT_PLUS, a, b, c);
}

/* a b - c d, of which the second product is rounded first. */
static uint16_t cross(struct primitives *out, uint16_t a, uint16_t b, uint16_t c, uint16_t d)
{
    return fused(out, X86_PRODUCT_MINUS, a, b, times(out, c, d));
}

static uint16_t real_of_product_plus(struct primitives *out, struct complex_index a,
                                     struct complex_index b, uint16_t c)
{
    return plus_product(out, fused(out, X86_LESS_PRODUCT, a.y, b.y, c), a.x, b.x);
}

static struct complex_index product_plus(struct primitives *out, struct complex_index a,
                                         struct complex_index b, struct complex_index c)
{
    uint16_t x = real_of_product_plus(out, a, b, c.x);
    return (struct complex_index){x, plus_product(out, plus_product(out, c.y, a.y, b.x), a.x, b.y)};
}

static struct complex_index cube_factors(struct primitives *out, struct complex_index a)
{
    uint16_t xx = times(out, a.x, a.x);
    uint16_t yy = times(out, a.y, a.y);
    uint16_t x = plus_product(out, xx, yy, literal(out, LITERAL_MINUS_3));
    return (struct complex_index){x,
                                  fused(out, X86_PRODUCT_MINUS, xx, literal(out, LITERAL_3), yy)};
}

static struct complex_index cube_rate(struct primitives *out, struct complex_index a)
{
    uint16_t thrice_x = times(out, a.x, literal(out, LITERAL_3));
    uint16_t x = cross(out, thrice_x, a.x, times(out, a.y, literal(out, LITERAL_3)), a.y);
    return (struct complex_index){x, times(out, twice(out, thrice_x), a.y)};
}

/* The value of an operation that only the interpreter has. */
static uint16_t unknown(struct primitives *out)
{
    return append(out, (struct primitive){.is_unknown = true});
}

static uint16_t expand_real(struct primitives *out, enum operation operation, uint16_t a,
                            uint16_t b)
{
    switch (operation) {
    case OP_COPY:
        return a;
    case OP_NEGATE:
        return binary(out, X86_XOR, a, literal(out, LITERAL_SIGN));
    case OP_ABS:
        return binary(out, X86_AND, a, literal(out, LITERAL_ALL_BUT_SIGN));
    case OP_TIMES_SIGN:
        return binary(out, X86_XOR, a, binary(out, X86_AND, b, literal(out, LITERAL_SIGN)));
    case OP_ADD:
        return binary(out, X86_ADD, a, b);
    case OP_SUBTRACT:
        return binary(out, X86_SUBTRACT, a, b);
    case OP_MULTIPLY:
        return times(out, a, b);
    case OP_DIVIDE:
        return binary(out, X86_DIVIDE, a, b);
    case OP_NORM:
        return plus_product(out, times(out, b, b), a, a);
    default:
        return unknown(out);
    }
}

static struct complex_index expand_complex(struct primitives *out, enum operation operation,
                                           const uint16_t *in)
{
    struct complex_index a = {in[0], in[1]}, b = {in[2], in[3]}, c = {in[4], in[5]};
    switch (operation) {
    case OP_SQUARE:
        c.x = cross(out, a.x, a.x, a.y, a.y);
        return (struct complex_index){c.x, times(out, twice(out, a.x), a.y)};
    case OP_SQUARE_ADD:
        c.x = real_of_product_plus(out, a, a, b.x);
        return (struct complex_index){c.x, plus_product(out, b.y, twice(out, a.x), a.y)};
    case OP_CUBE:
        c = cube_factors(out, a);
        c.x = times(out, a.x, c.x);
        return (struct complex_index){c.x, times(out, a.y, c.y)};
    case OP_CUBE_ADD:
        c = cube_factors(out, a);
        c.x = plus_product(out, b.x, a.x, c.x);
        return (struct complex_index){c.x, plus_product(out, b.y, a.y, c.y)};
    case OP_PRODUCT:
        c.x = cross(out, a.x, b.x, a.y, b.y);
        return (struct complex_index){c.x, plus_product(out, times(out, a.y, b.x), a.x, b.y)};
    case OP_PRODUCT_ADD:
        return product_plus(out, a, b, c);
    case OP_SQUARE_CHAIN:
        a.x = twice(out, a.x);
        return product_plus(out, (struct complex_index){a.x, twice(out, a.y)}, b, c);
    case OP_CUBE_CHAIN:
        return product_plus(out, cube_rate(out, a), b, c);
    default:
        c.x = unknown(out);
        return (struct complex_index){c.x, c.x};
    }
}

/* The pointers are the arguments of struct native_step. */
static struct x86_place place_of_slot(const struct routine *step, uint16_t number)
{
    if (number == INPUT_N)
        return in_memory(X86_RDX, 0);
    struct step_slot slot = step_slot(step, number);
    if (slot.state == NO_STATE)
        return in_memory(X86_RDI, number * SLOT_BYTES);
    return in_memory(X86_RSI, (slot.state * (int)step->result_count + slot.part) * SLOT_BYTES);
}

/* What a slot holds. */
struct content {
    uint16_t primitive;
    bool is_shared; /* by all samples, as a constant or a function of n is */
    uint8_t *bit;   /* in struct conditions, if one of its instructions gave it */
};

/* The bit of a condition, or 0 if the step cannot branch on it. */
static unsigned bit_of(struct conditions *conditions, struct content condition)
{
    if (condition.bit && !*condition.bit && conditions->branches < MAX_BRANCHES) {
        *condition.bit = (uint8_t)conditions->branches;
        conditions->branches *= 2;
    }
    return condition.bit ? *condition.bit : 0;
}

static void expand(const struct routine *step, const struct instruction *instruction,
                   unsigned branch, struct content *slots, struct primitives *out,
                   struct conditions *conditions)
{
    const struct operation_info *info = &operations[instruction->operation];
    uint16_t in[MAX_OPERAND_PARTS] = {0};
    bool is_shared = conditions->count < MAX_INSTRUCTIONS_OF_N;
    for (unsigned k = 0; k < info->operands * info->operand_parts; k++) {
        struct content *operand = &slots[instruction->in[k]];
        if (operand->primitive == UNLOADED)
            operand->primitive = load(out, place_of_slot(step, instruction->in[k]));
        in[k] = operand->primitive;
        is_shared &= operand->is_shared;
    }

    unsigned bit =
        instruction->operation == OP_SELECT ? bit_of(conditions, slots[instruction->in[0]]) : 0;
    struct content result = {.is_shared = is_shared};
    if (info->result_parts == PARTS_COMPLEX) {
        struct complex_index parts = expand_complex(out, instruction->operation, in);
        result.primitive = parts.x;
        slots[instruction->out[1]] = (struct content){.primitive = parts.y, .is_shared = is_shared};
    } else if (bit) {
        result.primitive = in[branch & bit ? 1 : 2];
    } else {
        result.primitive = expand_real(out, instruction->operation, in[0], in[1]);
    }
    if (is_shared) {
        result.bit = &conditions->bits[conditions->count];
        conditions->instructions[conditions->count++] = *instruction;
    }
    slots[instruction->out[0]] = result;
}

/* False if a store needs an unknown value. */
static bool mark_needed(struct primitives *out)
{
    for (size_t i = out->count; i--;) {
        const struct primitive *primitive = &out->list[i];
        if (primitive->is_needed && primitive->is_unknown)
            return false;
        for (unsigned k = 0; primitive->is_needed && k < primitive->operand_count; k++)
            out->list[primitive->operands[k]].is_needed = true;
    }
    return true;
}

bool primitives_expand(const struct routine *step, unsigned branch, struct primitives *out,
                       struct conditions *conditions)
{
    struct content slots[ROUTINE_MAX_SLOTS];
    for (size_t slot = 0; slot < COUNT_OF(slots); slot++) {
        bool is_constant = slot >= INPUT_COUNT && slot < INPUT_COUNT + step->constant_count;
        slots[slot] =
            (struct content){.primitive = UNLOADED, .is_shared = is_constant || slot == INPUT_N};
    }
    *conditions = (struct conditions){.branches = 1};
    out->count = 0;
    for (uint32_t i = step->setup_count; i < step->instruction_count; i++) {
        if (out->count + MOST_FOR_ONE > MAX_PRIMITIVES)
            return false;
        const struct instruction *instruction = &step->instructions[i];
        expand(step, instruction, branch, slots, out, conditions);
        for (unsigned k = 0; k < operations[instruction->operation].result_parts; k++) {
            uint16_t slot = instruction->out[k];
            if (step_slot(step, slot).state == 1)
                store(out, place_of_slot(step, slot), slots[slot].primitive);
        }
    }
    return mark_needed(out);
}

/* The pointers are the arguments of struct native_terms. */
static void expand_term(struct primitives *out, const struct term_instruction *instruction,
                        uint16_t *slots)
{
    uint16_t *result = &slots[instruction->out], in[TERM_MAX_OPERANDS];
    if (instruction->operation == TERM_INPUT) {
        *result = load(out, in_memory(X86_R8, instruction->in[0] * WIDEST_VECTOR_BYTES));
        return;
    }
    for (size_t k = 0; k < TERM_MAX_OPERANDS; k++)
        in[k] = slots[instruction->in[k]];
    switch (instruction->operation) {
    case TERM_ADD:
    case TERM_SUBTRACT:
        *result =
            binary(out, instruction->operation == TERM_ADD ? X86_ADD : X86_SUBTRACT, in[0], in[1]);
        break;
    case TERM_FMA:
        *result = plus_product(out, in[2], in[0], in[1]);
        break;
    case TERM_SIGNED:
        *result = expand_real(out, in[0] == in[1] ? OP_ABS : OP_TIMES_SIGN, in[1], in[0]);
        break;
    case TERM_REFLECT:
        *result = binary(out, X86_LARGER, binary(out, X86_SUBTRACT, in[1], in[0]), in[0]);
        break;
    default: {
        struct complex_index a = {in[0], in[1]}, b = {in[2], in[3]}, c = {in[4], in[5]};
        c = product_plus(out, b, a, c);
        result[0] = c.x;
        result[1] = c.y;
    }
    }
}

bool primitives_of_terms(const struct term_routine *routine, bool derivative,
                         struct primitives *out)
{
    uint16_t slots[MAX_PRIMITIVES];
    out->count = 0;
    for (int k = 0; k < SAMPLE_TERMS; k++) {
        bool renewed = k >= D_TERMS && k < DC_TERMS;
        slots[k] = load(out, renewed ? in_memory(X86_RSI, (k - D_TERMS) * SLOT_BYTES)
                                     : in_memory(X86_RDI, k * SLOT_BYTES));
    }
    for (uint32_t i = 0; i < routine->instruction_counts[derivative]; i++) {
        if (out->count + MOST_FOR_ONE > MAX_PRIMITIVES)
            return false;
        expand_term(out, &routine->instructions[i], slots);
    }
    for (int k = 0; k < (derivative ? RENEWED_TERMS : 2); k++)
        store(out, in_memory(X86_RDX, k * SLOT_BYTES), slots[routine->results[k]]);
    return mark_needed(out);
}
