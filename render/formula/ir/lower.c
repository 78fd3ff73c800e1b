#include "render/formula/ir/lower.h"

#include <math.h>

#include "render/formula/ir/arithmetic.h"
#include "render/formula/syntax/types.h"
#include "render/util.h"

static union quantity of_number(struct number number)
{
    return (union quantity){{number.re, number.im, ABSENT}};
}

static struct number real(ref value)
{
    return (struct number){value, ABSENT};
}

static struct number lower_leaf(struct ir *ir, const struct node *node, ref escaped)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return real(ir_constant(ir, node->number));
    case NODE_IMAGINARY:
        return (struct number){ABSENT, ir_constant(ir, node->number)};
    case NODE_I:
        return (struct number){ABSENT, ir_constant(ir, 1)};
    case NODE_PI:
        return real(ir_constant(ir, M_PI));
    case NODE_E:
        return real(ir_constant(ir, M_E));
    case NODE_TRUE:
    case NODE_FALSE:
        return real(ir_constant(ir, node->kind == NODE_TRUE));
    case NODE_Z:
        return (struct number){INPUT_Z_RE, INPUT_Z_IM};
    case NODE_C:
        return (struct number){INPUT_C_RE, INPUT_C_IM};
    case NODE_N:
        return real(INPUT_N);
    case NODE_PREVIOUS:
        return (struct number){INPUT_PREVIOUS, INPUT_PREVIOUS + 1};
    case NODE_SMOOTH:
        return real(INPUT_SMOOTH);
    case NODE_DISTANCE:
        return real(INPUT_DISTANCE);
    case NODE_SLOPE:
        return real(INPUT_SLOPE);
    case NODE_ESCAPED:
        return real(escaped);
    default:
        return build_quadratic(ir, signatures[node->kind].folds);
    }
}

/* A part taken out of a number is a real like any other, even where it was ABSENT. */
static struct number lower_part(struct ir *ir, ref part)
{
    return real(part == ABSENT ? ir_constant(ir, 0) : part);
}

static struct number lower_floor(struct ir *ir, struct number a, bool is_real)
{
    a.re = apply_1(ir, OP_FLOOR, a.re);
    return (struct number){a.re, is_real ? ABSENT : apply_1(ir, OP_FLOOR, a.im)};
}

/* In this form it gives a and b exactly at the ends. */
static struct number lower_mix(struct ir *ir, struct number a, struct number b, struct number t)
{
    struct number of_a = build_product(ir, a, build_difference(ir, real(ir_constant(ir, 1)), t));
    return build_sum(ir, of_a, build_product(ir, b, t));
}

static struct number lower_function(struct ir *ir, const struct node *node, struct number a,
                                    struct number b)
{
    bool is_real = node->type == TYPE_REAL;
    switch (node->kind) {
    case NODE_RE:
        return lower_part(ir, a.re);
    case NODE_IM:
        return lower_part(ir, a.im);
    case NODE_ABS:
        return apply_complex(ir, a.im == ABSENT ? OP_ABS : OP_MODULUS, a);
    case NODE_NORM:
        return apply_complex(ir, OP_NORM, a);
    case NODE_ARG:
        return apply_complex(ir, OP_ARG, a);
    case NODE_CONJ:
        return build_conjugate(ir, a);
    case NODE_COMPLEX:
        return (struct number){a.re, b.re};
    case NODE_SQRT:
        return apply_complex(ir, is_real ? OP_SQRT : OP_COMPLEX_SQRT, a);
    case NODE_EXP:
        return apply_complex(ir, is_real ? OP_EXP : OP_COMPLEX_EXP, a);
    case NODE_LOG:
        return apply_complex(ir, is_real ? OP_LOG : OP_COMPLEX_LOG, a);
    case NODE_SIN:
        return apply_complex(ir, is_real ? OP_SIN : OP_COMPLEX_SIN, a);
    case NODE_COS:
        return apply_complex(ir, is_real ? OP_COS : OP_COMPLEX_COS, a);
    case NODE_MIN:
        return real(apply_2(ir, OP_MIN, a.re, b.re));
    case NODE_MAX:
        return real(apply_2(ir, OP_MAX, a.re, b.re));
    case NODE_FLOOR:
        return lower_floor(ir, a, is_real);
    default: /* NODE_FRACT */
        return build_difference(ir, a, lower_floor(ir, a, is_real));
    }
}

static struct number lower_arithmetic(struct ir *ir, const struct node *node, struct number a,
                                      struct number b)
{
    switch (node->kind) {
    case NODE_NEGATE:
        return build_negation(ir, a);
    case NODE_ADD:
        return build_sum(ir, a, b);
    case NODE_SUBTRACT:
        return build_difference(ir, a, b);
    case NODE_MULTIPLY:
        return build_product(ir, a, b);
    case NODE_DIVIDE:
        return build_quotient(ir, a, b);
    case NODE_POWER:
        return build_power(ir, a, b, node->type == TYPE_REAL);
    default: /* NODE_PLUS */
        return a;
    }
}

static ref lower_logic(struct ir *ir, enum node_kind kind, struct number a, struct number b)
{
    ref no = ir_constant(ir, 0);
    ref yes = ir_constant(ir, 1);
    switch (kind) {
    case NODE_LESS:
        return apply_2(ir, OP_LESS, a.re, b.re);
    case NODE_LESS_EQUAL:
        return apply_2(ir, OP_LESS_EQUAL, a.re, b.re);
    case NODE_GREATER:
        return apply_2(ir, OP_LESS, b.re, a.re);
    case NODE_GREATER_EQUAL:
        return apply_2(ir, OP_LESS_EQUAL, b.re, a.re);
    case NODE_EQUAL: {
        ref same_im = apply_2(ir, OP_EQUAL, a.im, b.im);
        return build_select(ir, same_im, apply_2(ir, OP_EQUAL, a.re, b.re), no);
    }
    case NODE_NOT_EQUAL:
        return build_select(ir, lower_logic(ir, NODE_EQUAL, a, b), no, yes);
    case NODE_AND:
        return build_select(ir, a.re, b.re, no);
    case NODE_OR:
        return build_select(ir, a.re, yes, b.re);
    default: /* NODE_NOT */
        return build_select(ir, a.re, no, yes);
    }
}

/* Each primary is the value, less the saturation's share of what the hue lacks of it. */
static union quantity lower_hsv(struct ir *ir, const union quantity *arguments)
{
    ref hue = apply_1(ir, OP_CLAMP, arguments[0].parts[0]);
    ref saturation = apply_1(ir, OP_CLAMP, arguments[1].parts[0]);
    ref value = apply_1(ir, OP_CLAMP, arguments[2].parts[0]);
    ref chroma = apply_2(ir, OP_MULTIPLY, value, saturation);
    union quantity colour;
    for (int i = 0; i < 3; i++) {
        ref lack = apply_2(ir, OP_HUE_LACK, hue, ir_constant(ir, 5 - 2 * i));
        colour.parts[i] = apply_2(ir, OP_SUBTRACT, value, apply_2(ir, OP_MULTIPLY, chroma, lack));
    }
    return colour;
}

/* One component of a colour that is made from others, or from the palette. */
static ref lower_component(struct ir *ir, const struct tree *tree, const struct node *node,
                           const union quantity *arguments, int component)
{
    struct number parts[MAX_ARGUMENTS] = {0};
    for (unsigned k = 0; k < signatures[node->kind].arity; k++)
        parts[k] = tree->nodes[node->arguments[k]].type == TYPE_COLOUR
                       ? real(apply_1(ir, OP_CLAMP, arguments[k].parts[component]))
                       : arguments[k].number;
    if (node->kind == NODE_PALETTE) {
        ref in[MAX_OPERAND_PARTS] = {INPUT_PALETTE, parts[0].re, ir_constant(ir, 8 * component)};
        return ir_apply(ir, OP_PALETTE, in).re;
    }
    return node->kind == NODE_MIX ? lower_mix(ir, parts[0], parts[1], parts[2]).re
                                  : build_product(ir, parts[0], parts[1]).re;
}

static union quantity lower_node(struct ir *ir, const struct tree *tree, const struct node *node,
                                 ref escaped, const union quantity *arguments)
{
    struct number a = arguments[0].number;
    struct number b = arguments[1].number;
    if (node->kind == NODE_RGB)
        return (union quantity){{a.re, b.re, arguments[2].parts[0]}};
    if (node->kind == NODE_HSV)
        return lower_hsv(ir, arguments);
    if (node->kind == NODE_IF) {
        union quantity chosen;
        for (size_t i = 0; i < COUNT_OF(chosen.parts); i++)
            chosen.parts[i] = build_select(ir, a.re, arguments[1].parts[i], arguments[2].parts[i]);
        return chosen;
    }
    if (node->type == TYPE_COLOUR) {
        union quantity colour;
        for (int i = 0; i < 3; i++)
            colour.parts[i] = lower_component(ir, tree, node, arguments, i);
        return colour;
    }
    if (node->kind == NODE_MIX)
        return of_number(lower_mix(ir, a, b, arguments[2].number));
    return of_number(node->kind < NODE_RE     ? lower_leaf(ir, node, escaped)
                     : node->kind < NODE_PLUS ? lower_function(ir, node, a, b)
                     : node->kind < NODE_LESS ? lower_arithmetic(ir, node, a, b)
                                              : real(lower_logic(ir, node->kind, a, b)));
}

/* Whoever writes sqrt(-1) means i, and would get a picture of NaNs. */
static bool means_complex(const struct ir *ir, const struct node *node, ref argument, ref result)
{
    return (node->kind == NODE_SQRT || node->kind == NODE_LOG || node->kind == NODE_POWER) &&
           node->type == TYPE_REAL && ir->values[argument].constant < 0 &&
           isnan(ir->values[result].constant);
}

enum status fail_full(struct blame blame, struct position at)
{
    return fail_at(blame, STATUS_TOO_LARGE, at, "a program may compute at most %d different values",
                   IR_MAX_COMPUTED);
}

enum status lower(const struct tree *tree, ref escaped, struct ir *ir, union quantity *quantities)
{
    for (size_t i = 0; i < tree->node_count; i++) {
        const struct node *node = &tree->nodes[i];
        union quantity arguments[MAX_ARGUMENTS] = {0};
        for (unsigned k = 0; k < signatures[node->kind].arity; k++)
            arguments[k] = quantities[node->arguments[k]];
        quantities[i] = lower_node(ir, tree, node, escaped, arguments);

        if (ir->full)
            return fail_full(tree->blame, node->at);
        if (escaped == INPUT_ESCAPED &&
            means_complex(ir, node, arguments[0].parts[0], quantities[i].parts[0]))
            return refuse(tree->blame, node->at,
                          "`%s` of this negative real is not real: write complex(x, 0) for it",
                          signatures[node->kind].name);
    }
    return STATUS_OK;
}
