#include "render/formula/ir/algebra.h"

#include <math.h>
#include <stdlib.h>

#include "render/util.h"

/* Two polynomials are equal if they agree at an arbitrary point of a large finite field, but for a
 * chance of their degree in 2^64. Every double is a fraction over a power of two, so it has an
 * exact image there. abs() is a polynomial wherever its argument's sign is known, so each quadrant
 * of z is tried in turn. */
#define PRIME UINT64_C(0xffffffffffffffc5)

struct term {
    bool polynomial;
    int sign; /* over the whole quadrant; 0 if it is not known */
    uint64_t residue;
};

struct complex_term {
    struct term re, im;
};

static uint64_t modular_product(uint64_t a, uint64_t b)
{
    return (uint64_t)((unsigned __int128)a * b % PRIME);
}

static struct term plus(struct term a, struct term b)
{
    int sign = !b.residue || a.sign == b.sign ? a.sign : !a.residue ? b.sign : 0;
    return (struct term){a.polynomial && b.polynomial, sign,
                         (uint64_t)(((unsigned __int128)a.residue + b.residue) % PRIME)};
}

static struct term times(struct term a, struct term b)
{
    return (struct term){a.polynomial && b.polynomial, a.sign * b.sign,
                         modular_product(a.residue, b.residue)};
}

static struct term negated(struct term a)
{
    return (struct term){a.polynomial, -a.sign, (PRIME - a.residue) % PRIME};
}

static struct term absolute(struct term a)
{
    a.polynomial &= a.sign != 0;
    return a.sign < 0 ? negated(a) : a;
}

static struct term constant_term(double constant)
{
    if (!isfinite(constant))
        return (struct term){0};
    int exponent = 0;
    struct term term = {true, 1, (uint64_t)ldexp(frexp(fabs(constant), &exponent), 53)};
    exponent -= 53;
    uint64_t factor = exponent < 0 ? PRIME / 2 + 1 : 2;
    for (int left = abs(exponent); left; left /= 2) {
        if (left % 2)
            term.residue = modular_product(term.residue, factor);
        factor = modular_product(factor, factor);
    }
    return constant < 0 ? negated(term) : term;
}

static struct complex_term product_plus(struct complex_term a, struct complex_term b,
                                        struct complex_term c)
{
    return (struct complex_term){plus(plus(times(a.re, b.re), negated(times(a.im, b.im))), c.re),
                                 plus(plus(times(a.re, b.im), times(a.im, b.re)), c.im)};
}

static struct complex_term result_term(const struct value *value, const struct term *terms)
{
    const ref *in = value->in;
    struct complex_term a = {terms[in[0]], terms[in[1]]};
    struct complex_term b = {terms[in[2]], terms[in[3]]};
    struct complex_term c = {terms[in[4]], terms[in[5]]};
    struct complex_term zero = {terms[ABSENT], terms[ABSENT]};
    switch (value->operation) {
    case OP_NEGATE:
        return (struct complex_term){.re = negated(a.re)};
    case OP_ABS:
        return (struct complex_term){.re = absolute(a.re)};
    case OP_ADD:
        return (struct complex_term){.re = plus(a.re, a.im)};
    case OP_SUBTRACT:
        return (struct complex_term){.re = plus(a.re, negated(a.im))};
    case OP_MULTIPLY:
        return (struct complex_term){.re = times(a.re, a.im)};
    case OP_NORM:
        return (struct complex_term){.re = plus(times(a.re, a.re), times(a.im, a.im))};
    case OP_SQUARE:
        return product_plus(a, a, zero);
    case OP_SQUARE_ADD:
        return product_plus(a, a, b);
    case OP_CUBE:
        return product_plus(product_plus(a, a, zero), a, zero);
    case OP_CUBE_ADD:
        return product_plus(product_plus(a, a, zero), a, b);
    case OP_PRODUCT:
        return product_plus(a, b, zero);
    case OP_PRODUCT_ADD:
        return product_plus(a, b, c);
    default:
        return (struct complex_term){0};
    }
}

/* terms holds the inputs already. */
static void evaluate(const struct ir *ir, struct term *terms)
{
    for (size_t i = INPUT_COUNT; i < ir->count; i++) {
        const struct value *value = &ir->values[i];
        terms[i] = value->kind == VALUE_CONSTANT ? constant_term(value->constant)
                   : value->kind == VALUE_RESULT ? result_term(value, terms).re
                                                 : result_term(value, terms).im;
    }
}

static bool same_term(struct term a, struct term b)
{
    return a.polynomial && a.residue == b.residue;
}

bool algebra_is_quadratic(const struct ir *ir, struct number next, unsigned folds)
{
    struct term terms[IR_MAX_VALUES];
    uint64_t arbitrary = 0x9e3779b97f4a7c15;
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        for (size_t i = 0; i < INPUT_COUNT; i++) {
            arbitrary = (arbitrary ^ arbitrary >> 29) * 0xbf58476d1ce4e5b9;
            terms[i] = (struct term){.polynomial = true, .residue = arbitrary % PRIME};
        }
        terms[INPUT_Z_RE].sign = quadrant % 2 ? -1 : 1;
        terms[INPUT_Z_IM].sign = quadrant / 2 ? -1 : 1;
        evaluate(ir, terms);

        struct complex_term z = {terms[INPUT_Z_RE], terms[INPUT_Z_IM]};
        if (folds & FOLD_CONJUGATE)
            z.im = negated(z.im);
        if (folds & FOLD_ABS)
            z = (struct complex_term){absolute(z.re), absolute(z.im)};
        struct complex_term step =
            product_plus(z, z, (struct complex_term){terms[INPUT_C_RE], terms[INPUT_C_IM]});
        if (!same_term(terms[next.re], step.re) || !same_term(terms[next.im], step.im))
            return false;
    }
    return true;
}

/* Unlike fmax(), it keeps a NaN. */
static double larger(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static double result_degree(const struct ir *ir, const struct value *value, const double *degrees)
{
    unsigned parts = operations[value->operation].operand_parts;
    double operands[3];
    for (unsigned i = 0; i < COUNT_OF(operands); i++)
        operands[i] =
            larger(degrees[value->in[i * parts]], degrees[value->in[(i + 1) * parts - 1]]);
    double a = operands[0];
    double b = operands[1];
    switch (value->operation) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MIN:
    case OP_MAX:
        return larger(a, b);
    case OP_SELECT:
        return larger(b, operands[2]);
    case OP_MULTIPLY:
    case OP_PRODUCT:
        return a + b;
    case OP_PRODUCT_ADD:
        return larger(a + b, operands[2]);
    case OP_DIVIDE:
    case OP_QUOTIENT:
        return a - b;
    case OP_NORM:
    case OP_SQUARE:
        return 2 * a;
    case OP_SQUARE_ADD:
        return larger(2 * a, b);
    case OP_CUBE:
        return 3 * a;
    case OP_CUBE_ADD:
        return larger(3 * a, b);
    case OP_SQRT:
    case OP_COMPLEX_SQRT:
        return a / 2;
    case OP_POWER:
    case OP_COMPLEX_POWER:
        return ir_is_constant(ir, value->in[parts]) ? a * ir->values[value->in[parts]].constant
                                                    : NAN;
    case OP_NEGATE:
    case OP_ABS:
    case OP_FLOOR:
    case OP_MODULUS:
        return a;
    case OP_EXP:
    case OP_COMPLEX_EXP:
    case OP_COMPLEX_SIN:
    case OP_COMPLEX_COS:
        return a <= 0 ? 0 : NAN;
    default: /* bounded, or as slow as a logarithm */
        return 0;
    }
}

double algebra_degree(const struct ir *ir, struct number next)
{
    double degrees[IR_MAX_VALUES];
    for (size_t i = 0; i < ir->count; i++) {
        const struct value *value = &ir->values[i];
        degrees[i] = !(value->reads & READS_Z)    ? 0
                     : value->kind == VALUE_INPUT ? 1
                                                  : result_degree(ir, value, degrees);
    }
    return larger(degrees[next.re], degrees[next.im]);
}
