#include "render/formula/deep/rules.h"

#include <math.h>

#include "render/util.h"

/* What the rules have made of each term so far. */
struct pass {
    struct graph *graph;
    term made[GRAPH_MAX_TERMS];
    const term *differences; /* for remainders */
};

struct rules {
    struct terms (*fma)(struct pass *pass, const struct definition *of);
    term (*sign)(struct pass *pass, const struct definition *of); /* SIGNED or REFLECT */
};

static void set_pair(term *made, term first, struct terms pair)
{
    made[first] = pair.re;
    made[first + 1] = pair.im;
}

/* Every pass is linear in sums, and makes 0 of a constant. */
static struct terms run(struct pass *pass, const struct rules *rules, struct terms value)
{
    struct graph *graph = pass->graph;
    term *made = pass->made;
    bool needed[GRAPH_MAX_TERMS] = {0};
    needed[value.re] = needed[value.im] = true;
    graph_mark_operands(graph, needed);
    term last = MAX(value.re, value.im);
    for (term i = FIRST_TERMS; i <= last; i++) {
        const struct definition *of = &graph->terms[i];
        if (!needed[i])
            continue;
        if (of->operation == TERM_ADD)
            made[i] = graph_add(graph, made[of->in[0]], made[of->in[1]]);
        else if (of->operation == TERM_SUBTRACT)
            made[i] = graph_subtract(graph, made[of->in[0]], made[of->in[1]]);
        else if (of->operation == TERM_FMA)
            made[i] = rules->fma(pass, of).re;
        else if (of->operation == TERM_COMPLEX_FMA)
            set_pair(made, i, rules->fma(pass, of));
        else if (of->operation == TERM_SIGNED || of->operation == TERM_REFLECT)
            made[i] = rules->sign(pass, of);
    }
    return (struct terms){made[value.re], made[value.im]};
}

/* A b + a B + c, where capitals are the operands and the rest what was made of them. */
static struct terms product_rule(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    struct terms left = graph_operand(of, 0, NULL), a = graph_operand(of, 0, pass->made);
    struct terms right = graph_operand(of, 1, NULL), b = graph_operand(of, 1, pass->made);
    struct terms c = graph_operand(of, 2, pass->made);
    if (terms_equal(left, right))
        return graph_complex_fma(graph, graph_complex_add(graph, left, left), a, c);
    return graph_complex_fma(graph, left, b, graph_complex_fma(graph, a, right, c));
}

/* A reflection's mirror is of the reference, and so does not change. */
static term sign_derivative(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    term a = of->in[0], b = of->in[1];
    if (of->operation == TERM_SIGNED)
        return graph_signed(graph, a, pass->made[b]);
    term side = graph_fma(graph, b, graph_constant(graph, -0.5), a);
    return graph_signed(graph, side, pass->made[a]);
}

struct terms derivative_of(struct graph *graph, struct terms value, struct change first,
                           struct change second)
{
    struct pass pass = {.graph = graph};
    set_pair(pass.made, first.inputs, first.by);
    set_pair(pass.made, second.inputs, second.by);
    return run(&pass, &(struct rules){product_rule, sign_derivative}, value);
}

static bool is_square_of(const struct graph *graph, struct terms square, struct terms root)
{
    const struct definition *of = &graph->terms[square.re];
    return of->operation == TERM_COMPLEX_FMA && square.im == square.re + 1 &&
           terms_equal(graph_operand(of, 0, NULL), root) &&
           terms_equal(graph_operand(of, 1, NULL), root) &&
           terms_equal(graph_operand(of, 2, NULL), ZERO_TERMS);
}

/* ((3B + b) b + 3B^2) b + c, which is shorter than the rule for a product makes it. */
static struct terms cube_difference(struct graph *graph, struct terms square, struct terms root,
                                    struct terms b, struct terms c)
{
    struct terms three = {graph_constant(graph, 3), ZERO_TERM};
    struct terms sum =
        graph_complex_add(graph, graph_complex_fma(graph, root, three, ZERO_TERMS), b);
    sum = graph_complex_fma(graph, sum, b, graph_complex_fma(graph, square, three, ZERO_TERMS));
    return graph_complex_fma(graph, sum, b, c);
}

/* (A + a)(B + b) - AB = A b + a (B + b), and a square's is (2A + a) a. */
static struct terms product_difference(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    struct terms left = graph_operand(of, 0, NULL), a = graph_operand(of, 0, pass->made);
    struct terms right = graph_operand(of, 1, NULL), b = graph_operand(of, 1, pass->made);
    struct terms c = graph_operand(of, 2, pass->made);
    if (is_square_of(graph, left, right))
        return cube_difference(graph, left, right, b, c);
    if (terms_equal(left, right))
        right = graph_complex_add(graph, right, right);
    else
        c = graph_complex_fma(graph, left, b, c);
    return graph_complex_fma(graph, a, graph_complex_add(graph, right, b), c);
}

/* a times the sign of A, which is of the reference. */
static term with_sign_of(struct graph *graph, term reference, term a)
{
    return graph_fma(graph, graph_signed(graph, reference, ONE_TERM), a, ZERO_TERM);
}

/* In a step, the only use of SIGNED is an absolute value. With t = sign(A) a, |A + a| - |A| is t
 * until A + a crosses 0, and then -2|A| - t, so nothing large cancels. */
static term fold_of(struct graph *graph, term reference, term a)
{
    term size = graph_signed(graph, reference, reference);
    term mirror = graph_fma(graph, size, graph_constant(graph, -2), ZERO_TERM);
    return a == ZERO_TERM ? a : graph_reflect(graph, with_sign_of(graph, reference, a), mirror);
}

static term abs_difference(struct pass *pass, const struct definition *of)
{
    return fold_of(pass->graph, of->in[0], pass->made[of->in[0]]);
}

static struct terms run_differences(struct pass *pass, struct terms step)
{
    set_pair(pass->made, Z_TERMS, terms_from(D_TERMS));
    set_pair(pass->made, C_TERMS, terms_from(DC_TERMS));
    return run(pass, &(struct rules){product_difference, abs_difference}, step);
}

struct terms difference_of(struct graph *graph, struct terms step)
{
    struct pass pass = {.graph = graph};
    return run_differences(&pass, step);
}

static struct terms product_remainder(struct pass *pass, const struct definition *of)
{
    struct terms inherited = product_rule(pass, of);
    return graph_complex_fma(pass->graph, graph_operand(of, 0, pass->differences),
                             graph_operand(of, 1, pass->differences), inherited);
}

static term abs_remainder(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    term a = of->in[0], change = pass->differences[a];
    term crossed = graph_subtract(graph, fold_of(graph, a, change), with_sign_of(graph, a, change));
    return graph_add(graph, crossed, with_sign_of(graph, a, pass->made[a]));
}

struct terms remainder_of(struct graph *graph, struct terms step)
{
    struct pass differences = {.graph = graph};
    run_differences(&differences, step);
    struct pass pass = {.graph = graph, .differences = differences.made};
    return run(&pass, &(struct rules){product_remainder, abs_remainder}, step);
}

/* The lowest and the highest power of the inputs in a term. */
struct powers {
    float lowest, highest;
};

static bool is_uniform(struct powers a)
{
    return a.lowest == a.highest;
}

static struct powers powers_of_either(struct powers a, struct powers b)
{
    return (struct powers){fminf(a.lowest, b.lowest), fmaxf(a.highest, b.highest)};
}

/* Terms that all have one power cannot cancel but along a line, and lose nothing that matters. */
static struct powers powers_of_sum(struct powers a, struct powers b, bool *cancels)
{
    struct powers sum = powers_of_either(a, b);
    *cancels |= a.highest > 0 && b.highest > 0 && !is_uniform(sum);
    return sum;
}

static struct powers powers_of_fma(const struct definition *of, const struct powers *powers,
                                   bool *cancels)
{
    struct powers in[3];
    for (unsigned k = 0; k < COUNT_OF(in); k++) {
        struct terms operand = graph_operand(of, k, NULL);
        in[k] = powers_of_either(powers[operand.re], powers[operand.im]);
    }
    struct powers product = {in[0].lowest + in[1].lowest, in[0].highest + in[1].highest};
    bool square = terms_equal(graph_operand(of, 0, NULL), graph_operand(of, 1, NULL));
    *cancels |= !square && in[0].highest > 0 && in[1].highest > 0 && !is_uniform(product);
    return powers_of_sum(product, in[2], cancels);
}

struct growth growth_of(const struct graph *graph, struct terms step, term inputs)
{
    bool needed[GRAPH_MAX_TERMS] = {0};
    needed[step.re] = needed[step.im] = true;
    graph_mark_operands(graph, needed);
    struct powers powers[GRAPH_MAX_TERMS] = {[ZERO_TERM] = {INFINITY, 0}};
    powers[inputs] = powers[inputs + 1] = (struct powers){1, 1};

    bool cancels = false;
    for (term i = FIRST_TERMS; i < graph->count; i++) {
        const struct definition *of = &graph->terms[i];
        if (!needed[i] || of->operation == TERM_CONSTANT)
            continue;
        if (of->operation == TERM_ADD || of->operation == TERM_SUBTRACT)
            powers[i] = powers_of_sum(powers[of->in[0]], powers[of->in[1]], &cancels);
        else if (of->operation == TERM_FMA || of->operation == TERM_COMPLEX_FMA)
            powers[i] = powers_of_fma(of, powers, &cancels);
        else
            powers[i] = powers[of->in[0]];
    }
    struct powers both = powers_of_either(powers[step.re], powers[step.im]);
    return (struct growth){both.highest, both.lowest, cancels};
}
