/* These are the rules for differences and remainders, with every quantity replaced by its size. */
#include "render/deep/program/bounds.h"

#include "render/deep/program/matrix.h"

static struct term_bounds sum_of(struct term_bounds a, struct term_bounds b)
{
    return (struct term_bounds){ext_add(a.change, b.change), ext_add(a.remainder, b.remainder)};
}

/* Both parts of a complex result, or of an input, have the bounds of the whole. */
static struct term_bounds bounds_of_pair(const struct graph *graph,
                                         const struct term_bounds *bounds, struct terms pair)
{
    bool whole = pair.im == pair.re + 1 && (pair.re == Z_TERMS || pair.re == C_TERMS ||
                                            graph->terms[pair.im].operation == TERM_SECOND_PART);
    return whole ? bounds[pair.re] : sum_of(bounds[pair.re], bounds[pair.im]);
}

static struct term_bounds bounds_of_fma(const struct evaluator *evaluator,
                                        const struct term_bounds *bounds,
                                        const struct definition *of)
{
    const struct graph *graph = &evaluator->form->graph;
    struct term_bounds factors[2];
    struct term_bounds sum = bounds_of_pair(graph, bounds, graph_operand(of, 2, NULL));
    for (unsigned k = 0; k < 2; k++) {
        struct terms other = graph_operand(of, !k, NULL);
        struct ext size = vector_size((struct ext[]){evaluator_value(evaluator, other.re),
                                                     evaluator_value(evaluator, other.im)});
        factors[k] = bounds_of_pair(graph, bounds, graph_operand(of, k, NULL));
        sum = sum_of(sum, (struct term_bounds){ext_mul(size, factors[k].change),
                                               ext_mul(size, factors[k].remainder)});
    }
    struct ext both = ext_mul(factors[0].change, factors[1].change);
    return sum_of(sum, (struct term_bounds){both, both});
}

static struct ext share_of_way(struct ext change, struct ext way)
{
    if (change.mantissa == 0 || way.mantissa != 0)
        return change.mantissa == 0 ? change : ext_div(change, ext_abs(way));
    return (struct ext){1, -EXT_NEGLIGIBLE};
}

struct step_bounds bounds_of_step(const struct evaluator *evaluator, unsigned step, struct ext z,
                                  struct ext c, struct term_bounds *scratch)
{
    const struct graph *graph = &evaluator->form->graph;
    const struct order *order = &evaluator->orders[step];
    struct ext crossing = ext_of(0);
    scratch[Z_TERMS] = scratch[Z_TERMS + 1] = (struct term_bounds){.change = z};
    scratch[C_TERMS] = scratch[C_TERMS + 1] = (struct term_bounds){.change = c};
    for (size_t i = 0; i < order->ends[EXTENT_NEXT]; i++) {
        term result = order->terms[i];
        const struct definition *of = &graph->terms[result];
        if (of->operation == TERM_FMA || of->operation == TERM_COMPLEX_FMA)
            scratch[result] = bounds_of_fma(evaluator, scratch, of);
        else if (of->operation == TERM_SIGNED)
            scratch[result] = scratch[of->in[0]];
        else /* a sum, or the reciprocal of a constant */
            scratch[result] = sum_of(scratch[of->in[0]], scratch[of->in[1]]);

        if (of->operation == TERM_COMPLEX_FMA)
            scratch[result + 1] = scratch[result];
        if (of->operation == TERM_SIGNED)
            crossing = ext_max(crossing, share_of_way(scratch[result].change,
                                                      evaluator_value(evaluator, of->in[0])));
    }
    struct terms next = evaluator->form->steps[step].next;
    return (struct step_bounds){bounds_of_pair(graph, scratch, next).remainder, crossing};
}
