#include "render/formula/ir/derivative.h"

#include <string.h>

#include "render/formula/ir/arithmetic.h"

/* An operation f, its operands and their derivatives. A real has an ABSENT imaginary part. */
struct application {
    struct number f, a, b, da, db, dc;
};

static const struct number zero = {ABSENT, ABSENT};

static struct number real(ref value)
{
    return (struct number){value, ABSENT};
}

static bool is_zero(struct number a)
{
    return a.re == ABSENT && a.im == ABSENT;
}

static struct number choose(struct ir *ir, ref condition, struct number a, struct number b)
{
    ref re = build_select(ir, condition, a.re, b.re);
    return (struct number){re, build_select(ir, condition, a.im, b.im)};
}

static struct number over(struct ir *ir, struct number a, struct number b)
{
    return is_zero(a) ? zero : build_quotient(ir, a, b);
}

static struct number unless_zero(struct ir *ir, struct number a, struct number derivative)
{
    ref size = apply_1(ir, OP_ABS, a.re);
    if (a.im != ABSENT)
        size = apply_2(ir, OP_ADD, size, apply_1(ir, OP_ABS, a.im));
    return choose(ir, size, derivative, zero);
}

/* a x + b y + c */
static struct number combine(struct ir *ir, struct number a, struct number x, struct number b,
                             struct number y, struct number c)
{
    c = build_sum(ir, build_product(ir, b, y), c);
    return build_sum(ir, build_product(ir, a, x), c);
}

/* conj(a) da: its real part is half the change in |a|^2, and its other |a|^2 times that in arg. */
static struct number turned_back(struct ir *ir, const struct application *at)
{
    return build_product(ir, build_conjugate(ir, at->a), at->da);
}

static struct number of_power(struct ir *ir, const struct application *at, enum operation log)
{
    struct number logarithm = apply_complex(ir, log, at->a);
    struct number rate = combine(ir, at->b, over(ir, at->da, at->a), logarithm, at->db, zero);
    return unless_zero(ir, at->a, build_product(ir, at->f, rate));
}

static struct number of_small_power(struct ir *ir, const struct application *at,
                                    enum operation operation)
{
    if (is_zero(at->da))
        return at->db;
    ref in[MAX_OPERAND_PARTS] = {at->a.re, at->a.im, at->da.re, at->da.im, at->db.re, at->db.im};
    return ir_apply(ir, operation, in);
}

static struct number of_function(struct ir *ir, enum operation operation,
                                 const struct application *at)
{
    struct number a = at->a, da = at->da, f = at->f;
    bool complex = operations[operation].operand_parts == PARTS_COMPLEX;
    switch (operation) {
    case OP_SQRT:
    case OP_COMPLEX_SQRT:
        return unless_zero(ir, a, over(ir, da, build_sum(ir, f, f)));
    case OP_EXP:
    case OP_COMPLEX_EXP:
        return build_product(ir, f, da);
    case OP_LOG:
    case OP_COMPLEX_LOG:
        return unless_zero(ir, a, over(ir, da, a));
    case OP_SIN:
    case OP_COMPLEX_SIN:
        return build_product(ir, apply_complex(ir, complex ? OP_COMPLEX_COS : OP_COS, a), da);
    case OP_COS:
    case OP_COMPLEX_COS:
        f = apply_complex(ir, complex ? OP_COMPLEX_SIN : OP_SIN, a);
        return build_negation(ir, build_product(ir, f, da));
    case OP_POWER:
    case OP_COMPLEX_POWER:
        return of_power(ir, at, complex ? OP_COMPLEX_LOG : OP_LOG);
    case OP_NORM:
        f = real(turned_back(ir, at).re);
        return build_sum(ir, f, f);
    case OP_MODULUS:
        return unless_zero(ir, f, over(ir, real(turned_back(ir, at).re), f));
    case OP_ARG:
        f = apply_complex(ir, OP_NORM, a);
        return unless_zero(ir, f, over(ir, real(turned_back(ir, at).im), f));
    default: /* constant between its jumps */
        return zero;
    }
}

static struct number of_operation(struct ir *ir, enum operation operation,
                                  const struct application *at)
{
    struct number a = at->a, b = at->b, da = at->da, db = at->db;
    switch (operation) {
    case OP_NEGATE:
        return build_negation(ir, da);
    case OP_ABS:
        return real(apply_2(ir, OP_TIMES_SIGN, da.re, a.re));
    case OP_ADD:
        return build_sum(ir, da, db);
    case OP_SUBTRACT:
        return build_difference(ir, da, db);
    case OP_MULTIPLY:
    case OP_PRODUCT:
    case OP_PRODUCT_ADD:
        return combine(ir, da, b, a, db, at->dc);
    case OP_DIVIDE:
    case OP_QUOTIENT:
        return over(ir, build_difference(ir, da, build_product(ir, at->f, db)), b);
    case OP_SQUARE:
    case OP_SQUARE_ADD:
        return of_small_power(ir, at, OP_SQUARE_CHAIN);
    case OP_CUBE:
    case OP_CUBE_ADD:
        return of_small_power(ir, at, OP_CUBE_CHAIN);
    case OP_MIN:
        return choose(ir, apply_2(ir, OP_LESS, a.re, b.re), da, db);
    case OP_MAX:
        return choose(ir, apply_2(ir, OP_LESS, b.re, a.re), da, db);
    case OP_SELECT:
        return choose(ir, a.re, db, at->dc);
    default:
        return of_function(ir, operation, at);
    }
}

struct number differentiate(struct ir *ir, struct number value, const ref seeds[INPUT_COUNT])
{
    struct ir_slice slice;
    ir_slice(&slice, ir, (ref[]){value.re, value.im}, PARTS_COMPLEX);
    ref derivatives[IR_MAX_VALUES];
    memcpy(derivatives, seeds, INPUT_COUNT * sizeof *seeds);
    for (ref i = ABSENT, count = ir->count; i < count; i++) {
        const struct value *result = &ir->values[i];
        if (result->kind == VALUE_SECOND_PART)
            continue;
        const struct operation_info *info = &operations[result->operation];
        bool pair = result->kind == VALUE_RESULT && info->result_parts == PARTS_COMPLEX;
        struct number operands[3] = {zero, zero, zero}, changes[3] = {zero, zero, zero};
        bool changes_at_all = false;
        for (unsigned k = 0; slice.needed[i] && k < ir_operand_parts(result); k++) {
            struct number *operand = &operands[k / info->operand_parts];
            struct number *change = &changes[k / info->operand_parts];
            *(k % info->operand_parts ? &operand->im : &operand->re) = result->in[k];
            *(k % info->operand_parts ? &change->im : &change->re) = derivatives[result->in[k]];
            changes_at_all |= derivatives[result->in[k]] != ABSENT;
        }
        struct application at = {{i, pair ? i + 1 : ABSENT},
                                 operands[0],
                                 operands[1],
                                 changes[0],
                                 changes[1],
                                 changes[2]};
        struct number derivative = changes_at_all ? of_operation(ir, result->operation, &at) : zero;
        derivatives[i] = derivative.re;
        if (pair)
            derivatives[i + 1] = derivative.im;
    }
    return (struct number){derivatives[value.re], derivatives[value.im]};
}
