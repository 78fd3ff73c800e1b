#include "render/formula/deep/translate.h"

#include <math.h>

#include "render/formula/deep/period.h"

struct translator {
    const struct ir *ir;
    struct graph *graph;
    double known[IR_MAX_VALUES];
    bool needed[IR_MAX_VALUES]; /* at this step */
    term terms[IR_MAX_VALUES];
};

static ref chosen(const struct translator *t, const struct value *select)
{
    return select->in[t->known[select->in[0]] != 0 ? 1 : 2];
}

static bool is_known(const struct translator *t, ref value)
{
    return is_known_from_n(&t->ir->values[value]);
}

/* A branch that this step does not take may hold anything. */
static void mark_needed(struct translator *t)
{
    for (ref i = t->ir->count - 1; i > ABSENT; i--) {
        const struct value *value = &t->ir->values[i];
        if (!t->needed[i] || is_known(t, i))
            continue;
        if (value->kind == VALUE_SECOND_PART)
            t->needed[i - 1] = true;
        else if (value->operation == OP_SELECT && is_known(t, value->in[0]))
            t->needed[chosen(t, value)] = true;
        else
            for (unsigned k = 0; k < ir_operand_parts(value); k++)
                t->needed[value->in[k]] = true;
    }
}

static const char *obstacle(const struct translator *t, const struct value *value)
{
    switch (value->operation) {
    case OP_DIVIDE:
    case OP_QUOTIENT: {
        const ref *divisor = value->in + operations[value->operation].operand_parts;
        ref im = value->operation == OP_QUOTIENT ? divisor[1] : ABSENT;
        if (!is_known(t, divisor[0]) || !is_known(t, im))
            return "it divides by something that depends on z or c";
        return t->known[divisor[0]] == 0 && t->known[im] == 0 ? "it divides by 0" : NULL;
    }
    case OP_SELECT:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
        return value->operation == OP_SELECT && is_known(t, value->in[0])
                   ? NULL
                   : "it has a condition on z or c, and not on n alone";
    case OP_MODULUS:
        return "it takes abs() of a complex number, which is a square root; abs() of a real and "
               "norm() would do";
    case OP_POWER:
    case OP_COMPLEX_POWER:
    case OP_SQRT:
    case OP_COMPLEX_SQRT:
        return "it has a root, or a power that is not a constant whole number";
    case OP_NEGATE:
    case OP_ABS:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_NORM:
    case OP_SQUARE:
    case OP_SQUARE_ADD:
    case OP_CUBE:
    case OP_CUBE_ADD:
    case OP_PRODUCT:
    case OP_PRODUCT_ADD:
        return NULL;
    default:
        return "it applies a function other than conj, re, im, norm and abs to z or c";
    }
}

static term norm(struct graph *graph, struct terms a)
{
    return graph_fma(graph, a.re, a.re, graph_fma(graph, a.im, a.im, ZERO_TERM));
}

static struct terms inverse(struct graph *graph, struct terms a)
{
    struct terms scale = {graph_reciprocal(graph, norm(graph, a)), ZERO_TERM};
    struct terms conjugate = {a.re, graph_subtract(graph, ZERO_TERM, a.im)};
    return graph_complex_fma(graph, conjugate, scale, ZERO_TERMS);
}

static struct terms complex_result(const struct translator *t, const struct value *value)
{
    struct graph *graph = t->graph;
    struct terms in[3] = {0};
    for (unsigned k = 0; k < operations[value->operation].operands; k++)
        in[k] = (struct terms){t->terms[value->in[2 * k]], t->terms[value->in[2 * k + 1]]};
    switch (value->operation) {
    case OP_SQUARE:
    case OP_SQUARE_ADD:
        return graph_complex_fma(graph, in[0], in[0], in[1]);
    case OP_CUBE:
    case OP_CUBE_ADD:
        return graph_complex_fma(graph, graph_complex_fma(graph, in[0], in[0], ZERO_TERMS), in[0],
                                 in[1]);
    case OP_QUOTIENT:
        return graph_complex_fma(graph, in[0], inverse(graph, in[1]), ZERO_TERMS);
    default: /* OP_PRODUCT, OP_PRODUCT_ADD */
        return graph_complex_fma(graph, in[0], in[1], in[2]);
    }
}

static term real_result(const struct translator *t, const struct value *value)
{
    struct graph *graph = t->graph;
    term a = t->terms[value->in[0]], b = t->terms[value->in[1]];
    switch (value->operation) {
    case OP_NEGATE:
        return graph_subtract(graph, ZERO_TERM, a);
    case OP_ABS:
        return graph_signed(graph, a, a);
    case OP_ADD:
        return graph_add(graph, a, b);
    case OP_SUBTRACT:
        return graph_subtract(graph, a, b);
    case OP_MULTIPLY:
        return graph_fma(graph, a, b, ZERO_TERM);
    case OP_DIVIDE:
        return graph_fma(graph, a, graph_reciprocal(graph, b), ZERO_TERM);
    case OP_NORM:
        return norm(graph, (struct terms){a, b});
    default: /* OP_SELECT */
        return t->terms[chosen(t, value)];
    }
}

/* Returns why it cannot, or NULL. */
static const char *translate_value(struct translator *t, ref i)
{
    const struct value *value = &t->ir->values[i];
    if (is_known(t, i)) {
        if (!isfinite(t->known[i]))
            return "one of its constants is not finite";
        t->terms[i] = graph_constant(t->graph, t->known[i]);
    }
    if (is_known(t, i) || value->kind != VALUE_RESULT)
        return NULL;
    const char *why = obstacle(t, value);
    if (why)
        return why;
    if (operations[value->operation].result_parts == PARTS_REAL) {
        t->terms[i] = real_result(t, value);
    } else {
        struct terms result = complex_result(t, value);
        t->terms[i] = result.re;
        t->terms[i + 1] = result.im;
    }
    return NULL;
}

enum status translate(const struct ir_slice *slice, unsigned n, term z, term c, struct graph *graph,
                      struct terms *out, struct error *err)
{
    struct translator t = {
        .ir = slice->ir,
        .graph = graph,
        .terms = {[INPUT_Z_RE] = z, [INPUT_Z_IM] = z + 1, [INPUT_C_RE] = c, [INPUT_C_IM] = c + 1},
    };
    evaluate_at_n(slice, n, t.known);
    t.needed[slice->results[0]] = t.needed[slice->results[1]] = true;
    mark_needed(&t);
    for (ref i = 0; i < slice->ir->count; i++) {
        const char *why = t.needed[i] ? translate_value(&t, i) : NULL;
        if (why)
            return fail(err, STATUS_INVALID, NULL, "%s", why);
    }
    *out = (struct terms){t.terms[slice->results[0]], t.terms[slice->results[1]]};
    return STATUS_OK;
}
