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
    term (*sign)(struct pass *pass, const struct definition *of); /* SIGNED or FOLD */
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
    for (term i = FIRST_TERMS; i <= MAX(value.re, value.im); i++) {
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
        else if (of->operation == TERM_SIGNED || of->operation == TERM_FOLD)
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

/* A fold of a by b is |a + b| - |a| + sign(a) (c - b), in which a is of the reference. */
static term sign_derivative(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    term a = of->in[0], b = pass->made[of->in[1]], c = pass->made[of->in[2]];
    if (of->operation == TERM_SIGNED)
        return graph_signed(graph, a, b);
    term folded = graph_signed(graph, graph_add(graph, a, of->in[1]), b);
    if (b == c)
        return folded;
    term crossing = graph_subtract(graph, folded, graph_signed(graph, a, b));
    return graph_add(graph, crossing, graph_signed(graph, a, c));
}

struct terms derivative_of(struct graph *graph, struct terms value, struct change first,
                           struct change second)
{
    struct pass pass = {.graph = graph};
    set_pair(pass.made, first.inputs, first.by);
    set_pair(pass.made, second.inputs, second.by);
    return run(&pass, &(struct rules){product_rule, sign_derivative}, value);
}

/* (A + a)(B + b) - AB = A b + a (B + b), and a square's is (2A + a) a. */
static struct terms product_difference(struct pass *pass, const struct definition *of)
{
    struct graph *graph = pass->graph;
    struct terms left = graph_operand(of, 0, NULL), a = graph_operand(of, 0, pass->made);
    struct terms right = graph_operand(of, 1, NULL), b = graph_operand(of, 1, pass->made);
    struct terms c = graph_operand(of, 2, pass->made);
    if (terms_equal(left, right))
        right = graph_complex_add(graph, right, right);
    else
        c = graph_complex_fma(graph, left, b, c);
    return graph_complex_fma(graph, a, graph_complex_add(graph, right, b), c);
}

/* In a step, the only use of SIGNED is an absolute value. */
static term abs_difference(struct pass *pass, const struct definition *of)
{
    term a = pass->made[of->in[0]];
    return graph_fold(pass->graph, of->in[0], a, a);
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
    term a = of->in[0];
    return graph_fold(pass->graph, a, pass->differences[a], pass->made[a]);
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
    return (struct growth){fmaxf(powers[step.re].highest, powers[step.im].highest), cancels};
}
