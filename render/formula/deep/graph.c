#include "render/formula/deep/graph.h"

#include <string.h>

#include <xxhash.h>

#include "render/util.h"

void graph_init(struct graph *graph)
{
    for (int i = ZERO_TERM + 1; i < ONE_TERM; i++)
        graph->terms[i] = (struct definition){.operation = TERM_INPUT, .varies = i < SAMPLE_TERMS};
    graph->terms[ZERO_TERM] = (struct definition){.operation = TERM_CONSTANT};
    graph->terms[ONE_TERM] = (struct definition){.operation = TERM_CONSTANT, .constant = 1};
    graph->count = FIRST_TERMS;
}

static bool same_definition(const struct definition *a, const struct definition *b)
{
    return a->operation == b->operation && a->constant == b->constant &&
           memcmp(a->in, b->in, sizeof a->in) == 0;
}

static term define(struct graph *graph, struct definition definition)
{
    for (size_t k = 0; k < TERM_MAX_OPERANDS; k++)
        definition.varies |= graph->terms[definition.in[k]].varies;
    size_t at = XXH3_64bits(&definition, sizeof definition) % COUNT_OF(graph->by_hash);
    for (; graph->by_hash[at]; at = (at + 1) % COUNT_OF(graph->by_hash))
        if (same_definition(&graph->terms[graph->by_hash[at]], &definition))
            return graph->by_hash[at];

    graph->full |= graph->count + 2 > GRAPH_MAX_TERMS;
    if (graph->full)
        return ZERO_TERM;
    term first = graph->by_hash[at] = graph->count;
    graph->terms[graph->count++] = definition;
    if (definition.operation == TERM_COMPLEX_FMA)
        graph->terms[graph->count++] = (struct definition){
            .operation = TERM_SECOND_PART, .in = {first}, .varies = definition.varies};
    return first;
}

static term apply(struct graph *graph, enum term_operation operation, term a, term b, term c)
{
    return define(graph, (struct definition){.operation = operation, .in = {a, b, c}});
}

term graph_constant(struct graph *graph, double constant)
{
    if (constant == 0 || constant == 1)
        return constant == 0 ? ZERO_TERM : ONE_TERM;
    return define(graph, (struct definition){.operation = TERM_CONSTANT, .constant = constant});
}

term graph_add(struct graph *graph, term a, term b)
{
    if (a == ZERO_TERM || b == ZERO_TERM)
        return MAX(a, b);
    return apply(graph, TERM_ADD, MIN(a, b), MAX(a, b), ZERO_TERM);
}

term graph_subtract(struct graph *graph, term a, term b)
{
    if (a == b || b == ZERO_TERM)
        return a == b ? ZERO_TERM : a;
    return apply(graph, TERM_SUBTRACT, a, b, ZERO_TERM);
}

term graph_fma(struct graph *graph, term a, term b, term c)
{
    if (a == ZERO_TERM || b == ZERO_TERM)
        return c;
    if (a == ONE_TERM || b == ONE_TERM)
        return graph_add(graph, a == ONE_TERM ? b : a, c);
    return apply(graph, TERM_FMA, MIN(a, b), MAX(a, b), c);
}

term graph_signed(struct graph *graph, term sign, term a)
{
    return a == ZERO_TERM ? a : apply(graph, TERM_SIGNED, sign, a, ZERO_TERM);
}

term graph_reflect(struct graph *graph, term a, term b)
{
    return apply(graph, TERM_REFLECT, a, b, ZERO_TERM);
}

term graph_reciprocal(struct graph *graph, term a)
{
    return apply(graph, TERM_RECIPROCAL, a, ZERO_TERM, ZERO_TERM);
}

struct terms graph_complex_add(struct graph *graph, struct terms a, struct terms b)
{
    term re = graph_add(graph, a.re, b.re);
    return (struct terms){re, graph_add(graph, a.im, b.im)};
}

static bool on_an_axis(struct terms a)
{
    return a.re == ZERO_TERM || a.im == ZERO_TERM;
}

struct terms graph_complex_fma(struct graph *graph, struct terms a, struct terms b, struct terms c)
{
    if (on_an_axis(a) || on_an_axis(b)) {
        term re = graph_fma(graph, a.re, b.re, c.re);
        re = graph_subtract(graph, re, graph_fma(graph, a.im, b.im, ZERO_TERM));
        return (struct terms){re, graph_fma(graph, a.re, b.im, graph_fma(graph, a.im, b.re, c.im))};
    }
    return terms_from(
        define(graph, (struct definition){.operation = TERM_COMPLEX_FMA,
                                          .in = {a.re, a.im, b.re, b.im, c.re, c.im}}));
}

struct terms graph_operand(const struct definition *fma, unsigned k, const term *map)
{
    struct terms operand = {fma->in[k], ZERO_TERM};
    if (fma->operation == TERM_COMPLEX_FMA)
        operand = (struct terms){fma->in[2 * k], fma->in[2 * k + 1]};
    return map ? (struct terms){map[operand.re], map[operand.im]} : operand;
}

void graph_mark_operands(const struct graph *graph, bool marked[GRAPH_MAX_TERMS])
{
    for (term i = graph->count - 1; i >= FIRST_TERMS; i--)
        for (size_t k = 0; marked[i] && k < TERM_MAX_OPERANDS; k++)
            marked[graph->terms[i].in[k]] = true;
}
