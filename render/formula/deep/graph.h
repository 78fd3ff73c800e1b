/* render/formula/deep/graph.h: real terms, each computed once from earlier ones. Unlike the IR it
 * never rounds, since the same terms are evaluated in MPFR: constants are not folded. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/terms.h"

/* A term's index. kernels/terms.h names the first. */
typedef uint16_t term;

enum { GRAPH_MAX_TERMS = 1 << 14 };

/* A complex number, or a real one with ZERO_TERM for its imaginary part. */
struct terms {
    term re, im;
};

#define ZERO_TERMS ((struct terms){ZERO_TERM, ZERO_TERM})

static inline struct terms terms_from(term first)
{
    return (struct terms){first, first + 1};
}

static inline bool terms_equal(struct terms a, struct terms b)
{
    return a.re == b.re && a.im == b.im;
}

struct definition {
    double constant;
    term in[TERM_MAX_OPERANDS]; /* ZERO_TERM past those that it takes */
    uint16_t operation;
    uint16_t varies; /* 1 if it depends on the sample, and so not on the reference alone */
};

struct graph {
    term count;
    bool full; /* something did not fit, and ZERO_TERM was given for it */
    term by_hash[2 * GRAPH_MAX_TERMS];
    struct definition terms[GRAPH_MAX_TERMS];
};

/* The graph comes zeroed. */
void graph_init(struct graph *graph);

/* These leave out sums with 0, and products with 0 or 1. */
term graph_constant(struct graph *graph, double constant);
term graph_add(struct graph *graph, term a, term b);
term graph_subtract(struct graph *graph, term a, term b);
term graph_fma(struct graph *graph, term a, term b, term c);
term graph_signed(struct graph *graph, term sign, term a);
term graph_reflect(struct graph *graph, term a, term b);
term graph_reciprocal(struct graph *graph, term a);
struct terms graph_complex_add(struct graph *graph, struct terms a, struct terms b);
struct terms graph_complex_fma(struct graph *graph, struct terms a, struct terms b, struct terms c);

/* Operand k of a real or complex FMA, or what `map` gives for it unless that is NULL. */
struct terms graph_operand(const struct definition *fma, unsigned k, const term *map);

/* Adds to the terms that are marked all that they are computed from. */
void graph_mark_operands(const struct graph *graph, bool marked[GRAPH_MAX_TERMS]);
