#include "render/formula/ir/arithmetic.h"

#include <math.h>
#include <string.h>

enum { MAX_WHOLE_EXPONENT = 1 << 16 }; /* beyond it, a logarithm is cheaper than multiplying */

ref apply_1(struct ir *ir, enum operation operation, ref a)
{
    return apply_2(ir, operation, a, ABSENT);
}

ref apply_2(struct ir *ir, enum operation operation, ref a, ref b)
{
    return ir_apply(ir, operation, (ref[MAX_OPERAND_PARTS]){a, b}).re;
}

static struct number apply_pair(struct ir *ir, enum operation operation, struct number a,
                                struct number b)
{
    return ir_apply(ir, operation, (ref[MAX_OPERAND_PARTS]){a.re, a.im, b.re, b.im});
}

struct number apply_complex(struct ir *ir, enum operation operation, struct number a)
{
    return apply_pair(ir, operation, a, a);
}

static bool equals(const struct ir *ir, ref value, double constant)
{
    return ir_is_constant(ir, value) && ir->values[value].constant == constant;
}

static bool comes_from(const struct ir *ir, ref value, enum operation operation)
{
    return ir->values[value].kind == VALUE_RESULT && ir->values[value].operation == operation;
}

ref build_select(struct ir *ir, ref condition, ref a, ref b)
{
    if (ir_is_constant(ir, condition))
        return equals(ir, condition, 0) ? b : a;
    return a == b ? a : ir_apply(ir, OP_SELECT, (ref[MAX_OPERAND_PARTS]){condition, a, b}).re;
}

static ref negate(struct ir *ir, ref a)
{
    if (a == ABSENT)
        return a;
    return comes_from(ir, a, OP_NEGATE) ? ir->values[a].in[0] : apply_1(ir, OP_NEGATE, a);
}

/* Operands that commute go in a fixed order, so that a + b and b + a are shared. */
static ref commute(struct ir *ir, enum operation operation, ref a, ref b)
{
    return a < b ? apply_2(ir, operation, a, b) : apply_2(ir, operation, b, a);
}

static ref add(struct ir *ir, ref a, ref b)
{
    if (a == ABSENT || b == ABSENT)
        return a == ABSENT ? b : a;
    if (comes_from(ir, b, OP_NEGATE))
        return apply_2(ir, OP_SUBTRACT, a, ir->values[b].in[0]);
    if (comes_from(ir, a, OP_NEGATE))
        return apply_2(ir, OP_SUBTRACT, b, ir->values[a].in[0]);
    return commute(ir, OP_ADD, a, b);
}

static ref multiply(struct ir *ir, ref a, ref b)
{
    if (a == ABSENT || b == ABSENT)
        return ABSENT;
    if (equals(ir, a, 1) || equals(ir, b, 1))
        return equals(ir, a, 1) ? b : a;
    return commute(ir, OP_MULTIPLY, a, b);
}

/* Multiplying by a reciprocal gives the same only for a power of two that f32 holds. */
static ref divide(struct ir *ir, ref a, ref b)
{
    int exponent = 0;
    double divisor = ir->values[b].constant;
    if (ir_is_constant(ir, b) && fabs(frexp(divisor, &exponent)) == 0.5 && exponent > -120 &&
        exponent < 120)
        return multiply(ir, a, ir_constant(ir, 1 / divisor));
    return apply_2(ir, OP_DIVIDE, a, b);
}

struct number build_negation(struct ir *ir, struct number a)
{
    ref re = negate(ir, a.re);
    return (struct number){re, negate(ir, a.im)};
}

struct number build_conjugate(struct ir *ir, struct number a)
{
    return (struct number){a.re, negate(ir, a.im)};
}

static bool changes_each_step(const struct ir *ir, struct number a)
{
    return (ir->values[a.re].reads | ir->values[a.im].reads) & ~READS_C;
}

/* A complex product and a sum are one instruction, unless the product need not be repeated. */
static bool fuse(struct ir *ir, struct number product, struct number addend, struct number *sum)
{
    static const enum operation fused[OP_COUNT] = {
        [OP_SQUARE] = OP_SQUARE_ADD, [OP_CUBE] = OP_CUBE_ADD, [OP_PRODUCT] = OP_PRODUCT_ADD};
    const struct value *value = &ir->values[product.re];
    if (value->kind != VALUE_RESULT || product.im != product.re + 1 || !fused[value->operation] ||
        changes_each_step(ir, product) < changes_each_step(ir, addend))
        return false;
    ref in[MAX_OPERAND_PARTS];
    memcpy(in, value->in, sizeof in);
    in[ir_operand_parts(value)] = addend.re;
    in[ir_operand_parts(value) + 1] = addend.im;
    *sum = ir_apply(ir, fused[value->operation], in);
    return true;
}

struct number build_sum(struct ir *ir, struct number a, struct number b)
{
    struct number sum;
    if (!fuse(ir, a, b, &sum) && !fuse(ir, b, a, &sum)) {
        sum.re = add(ir, a.re, b.re);
        sum.im = add(ir, a.im, b.im);
    }
    return sum;
}

struct number build_difference(struct ir *ir, struct number a, struct number b)
{
    return build_sum(ir, a, build_negation(ir, b));
}

static bool on_an_axis(struct number a)
{
    return a.re == ABSENT || a.im == ABSENT;
}

static bool is_square_of(const struct ir *ir, struct number square, struct number a)
{
    const ref *in = ir->values[square.re].in;
    return comes_from(ir, square.re, OP_SQUARE) && square.im == square.re + 1 && in[0] == a.re &&
           in[1] == a.im;
}

struct number build_product(struct ir *ir, struct number a, struct number b)
{
    if (on_an_axis(a) || on_an_axis(b)) {
        ref re_re = multiply(ir, a.re, b.re);
        ref im_im = multiply(ir, a.im, b.im);
        ref re_im = multiply(ir, a.re, b.im);
        ref im_re = multiply(ir, a.im, b.re);
        ref re = add(ir, re_re, negate(ir, im_im));
        return (struct number){re, add(ir, re_im, im_re)};
    }
    if (a.re == b.re && a.im == b.im)
        return apply_complex(ir, OP_SQUARE, a);
    if (is_square_of(ir, a, b))
        return apply_complex(ir, OP_CUBE, b);
    if (is_square_of(ir, b, a))
        return apply_complex(ir, OP_CUBE, a);
    return apply_pair(ir, OP_PRODUCT, a, b);
}

struct number build_quotient(struct ir *ir, struct number a, struct number b)
{
    if (b.im != ABSENT)
        return apply_pair(ir, OP_QUOTIENT, a, b);
    ref re = divide(ir, a.re, b.re);
    return (struct number){re, a.im == ABSENT ? ABSENT : divide(ir, a.im, b.re)};
}

static struct number whole_power(struct ir *ir, struct number base, unsigned exponent)
{
    if (exponent == 1)
        return base;
    if (exponent % 2 == 0) {
        struct number root = whole_power(ir, base, exponent / 2);
        return build_product(ir, root, root);
    }
    if (exponent % 3 == 0) {
        struct number root = whole_power(ir, base, exponent / 3);
        return build_product(ir, build_product(ir, root, root), root);
    }
    return build_product(ir, whole_power(ir, base, exponent - 1), base);
}

struct number build_power(struct ir *ir, struct number base, struct number exponent, bool real)
{
    double k = ir->values[exponent.re].constant;
    bool known = ir_is_constant(ir, exponent.re) && equals(ir, exponent.im, 0);
    if (known && k == floor(k) && fabs(k) <= MAX_WHOLE_EXPONENT) {
        struct number one = {ir_constant(ir, 1), ABSENT};
        struct number power = k == 0 ? one : whole_power(ir, base, (unsigned)fabs(k));
        return k < 0 ? build_quotient(ir, one, power) : power;
    }
    if (known && k == 0.5)
        return apply_complex(ir, real ? OP_SQRT : OP_COMPLEX_SQRT, base);
    if (real)
        return (struct number){apply_2(ir, OP_POWER, base.re, exponent.re), ABSENT};
    if (ir_is_constant(ir, base.re) && ir->values[base.re].constant > 0 && base.im == ABSENT) {
        struct number logarithm = {apply_1(ir, OP_LOG, base.re), ABSENT};
        return apply_complex(ir, OP_COMPLEX_EXP, build_product(ir, exponent, logarithm));
    }
    return apply_pair(ir, OP_COMPLEX_POWER, base, exponent);
}

struct number build_quadratic(struct ir *ir, unsigned folds)
{
    struct number z = {INPUT_Z_RE, INPUT_Z_IM};
    if (folds & FOLD_CONJUGATE)
        z = build_conjugate(ir, z);
    if (folds & FOLD_ABS) {
        z.re = apply_1(ir, OP_ABS, z.re);
        z.im = apply_1(ir, OP_ABS, z.im);
    }
    return apply_pair(ir, OP_SQUARE_ADD, z, (struct number){INPUT_C_RE, INPUT_C_IM});
}
