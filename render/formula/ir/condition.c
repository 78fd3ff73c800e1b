#include "render/formula/ir/condition.h"

#include "render/formula/ir/arithmetic.h"

static bool is_truth(const struct ir *ir, ref value, bool truth)
{
    return ir_is_constant(ir, value) && ir->values[value].constant == truth;
}

/* low / high where both are positive. Whatever their signs, it is below 1 while low < high. */
static ref ratio_of(struct ir *ir, struct sides sides)
{
    ref size = apply_1(ir, OP_ABS, sides.low);
    size = apply_2(ir, OP_ADD, size, apply_1(ir, OP_ABS, sides.high));
    ref gap = apply_2(ir, OP_SUBTRACT, sides.low, sides.high);
    ref above = apply_2(ir, OP_ADD, size, gap);
    return apply_2(ir, OP_DIVIDE, above, apply_2(ir, OP_SUBTRACT, size, gap));
}

static bool has_tolerance(const struct ir *ir, struct sides sides)
{
    return ir_is_constant(ir, sides.high) && ir->values[sides.high].constant > 0;
}

/* The two are brought to one scale, so that nothing jumps where the other begins to decide. */
static struct sides extreme_of(struct ir *ir, enum operation extreme, struct sides a,
                               struct sides b)
{
    ref high = has_tolerance(ir, a) ? a.high : has_tolerance(ir, b) ? b.high : ir_constant(ir, 1);
    ref ratio = ratio_of(ir, a);
    ratio = apply_2(ir, extreme, ratio, ratio_of(ir, b));
    return (struct sides){apply_2(ir, OP_MULTIPLY, ratio, high), high};
}

static struct sides choose(struct ir *ir, ref condition, struct sides a, struct sides b)
{
    ref low = build_select(ir, condition, a.low, b.low);
    return (struct sides){low, build_select(ir, condition, a.high, b.high)};
}

/* `or` is decided by the nearer of its conditions, and `and` by the farther. */
static struct sides sides_of_choice(struct ir *ir, const ref *in, const struct sides *known)
{
    struct sides a = known[in[0]], b = known[in[1]], c = known[in[2]];
    if (is_truth(ir, in[1], false) && is_truth(ir, in[2], true))
        return (struct sides){a.high, a.low};
    if (is_truth(ir, in[1], true))
        return extreme_of(ir, OP_MIN, a, c);
    if (is_truth(ir, in[2], false))
        return extreme_of(ir, OP_MAX, a, b);
    return choose(ir, in[0], b, c);
}

static bool is_choice(const struct value *value)
{
    return value->kind == VALUE_RESULT && value->operation == OP_SELECT;
}

struct sides condition_sides(struct ir *ir, ref condition)
{
    bool wanted[IR_MAX_VALUES] = {false};
    wanted[condition] = true;
    for (ref i = condition; i > ABSENT; i--)
        for (int k = 0; wanted[i] && is_choice(&ir->values[i]) && k < 3; k++)
            wanted[ir->values[i].in[k]] = true;

    struct sides known[IR_MAX_VALUES];
    for (ref i = 0; i <= condition; i++) {
        const struct value *value = &ir->values[i];
        if (!wanted[i])
            continue;
        if (is_choice(value))
            known[i] = sides_of_choice(ir, value->in, known);
        else if (value->kind == VALUE_RESULT && value->operation != OP_EQUAL)
            known[i] = (struct sides){value->in[0], value->in[1]};
        else
            known[i] = (struct sides){ir_constant(ir, 0.5), i};
    }
    return known[condition];
}
