#include "tests/support/oracle_program.h"

#include "render/formula/syntax/tree.h"
#include "render/util.h"
#include "tests/support/harness.h"

struct value {
    mpfr_t re, im;
};

struct oracle_program {
    struct tree *tree;
    struct value z, c, scratch, values[];
};

static struct tree *must_parse(const char *text)
{
    struct tree *tree = NULL;
    struct error err;
    if (tree_parse(text, LANGUAGE_FORMULA, &err, &tree) != STATUS_OK)
        fail_msg("%s: %s", text, err.detail);
    return tree;
}

struct oracle_program *oracle_program_create(const char *text, mpfr_prec_t bits)
{
    struct tree *tree = must_parse(text);
    struct oracle_program *p = malloc(sizeof *p + tree->node_count * sizeof *p->values);
    p->tree = tree;
    mpfr_inits2(bits, p->z.re, p->z.im, p->c.re, p->c.im, p->scratch.re, p->scratch.im, NULL);
    for (size_t i = 0; i < tree->node_count; i++)
        mpfr_inits2(bits, p->values[i].re, p->values[i].im, NULL);
    return p;
}

void oracle_program_destroy(struct oracle_program *p)
{
    if (!p)
        return;
    mpfr_clears(p->z.re, p->z.im, p->c.re, p->c.im, p->scratch.re, p->scratch.im, NULL);
    for (size_t i = 0; i < p->tree->node_count; i++)
        mpfr_clears(p->values[i].re, p->values[i].im, NULL);
    free(p->tree);
    free(p);
}

static void set(struct value *out, const mpfr_t re, const mpfr_t im)
{
    mpfr_set(out->re, re, MPFR_RNDN);
    mpfr_set(out->im, im, MPFR_RNDN);
}

static void set_doubles(struct value *out, double re, double im)
{
    mpfr_set_d(out->re, re, MPFR_RNDN);
    mpfr_set_d(out->im, im, MPFR_RNDN);
}

static void multiply(struct oracle_program *p, struct value *out, const struct value *a,
                     const struct value *b)
{
    mpfr_fmms(p->scratch.re, a->re, b->re, a->im, b->im, MPFR_RNDN);
    mpfr_fmma(p->scratch.im, a->re, b->im, a->im, b->re, MPFR_RNDN);
    set(out, p->scratch.re, p->scratch.im);
}

static void divide(struct oracle_program *p, struct value *out, const struct value *a,
                   const struct value *b)
{
    mpfr_fmma(p->scratch.re, b->re, b->re, b->im, b->im, MPFR_RNDN);
    mpfr_fmma(out->re, a->re, b->re, a->im, b->im, MPFR_RNDN);
    mpfr_fmms(out->im, a->im, b->re, a->re, b->im, MPFR_RNDN);
    mpfr_div(out->re, out->re, p->scratch.re, MPFR_RNDN);
    mpfr_div(out->im, out->im, p->scratch.re, MPFR_RNDN);
}

static void raise_to(struct oracle_program *p, struct value *out, const struct value *a, long power)
{
    set(out, a->re, a->im);
    for (long i = 1; i < power; i++)
        multiply(p, out, out, a);
}

static void step_builtin(struct oracle_program *p, struct value *out, enum node_kind kind)
{
    multiply(p, out, &p->z, &p->z);
    if (kind == NODE_BURNING_SHIP)
        mpfr_abs(out->im, out->im, MPFR_RNDN);
    if (kind == NODE_TRICORN)
        mpfr_neg(out->im, out->im, MPFR_RNDN);
    mpfr_add(out->re, out->re, p->c.re, MPFR_RNDN);
    mpfr_add(out->im, out->im, p->c.im, MPFR_RNDN);
}

/* These have a real result, and leave its imaginary part 0. */
static void evaluate_real(mpfr_t out, enum node_kind kind, const struct value *a,
                          const struct value *b)
{
    if (kind == NODE_RE || kind == NODE_IM)
        mpfr_set(out, kind == NODE_RE ? a->re : a->im, MPFR_RNDN);
    else if (kind == NODE_ABS)
        mpfr_abs(out, a->re, MPFR_RNDN);
    else if (kind == NODE_NORM)
        mpfr_fmma(out, a->re, a->re, a->im, a->im, MPFR_RNDN);
    else if (kind == NODE_FLOOR)
        mpfr_floor(out, a->re);
    else if (kind == NODE_EQUAL || kind == NODE_LESS)
        mpfr_set_ui(out, (kind == NODE_EQUAL ? mpfr_equal_p : mpfr_less_p)(a->re, b->re) != 0,
                    MPFR_RNDN);
    else
        fail_msg("the oracle has no node of kind %d", kind);
}

static void evaluate(struct oracle_program *p, size_t index, uint32_t n)
{
    const struct node *node = &p->tree->nodes[index];
    struct value *out = &p->values[index];
    const struct value *a = &p->values[node->arguments[0]], *b = &p->values[node->arguments[1]];
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_N:
        set_doubles(out, node->kind == NODE_N ? n : node->number, 0);
        break;
    case NODE_IMAGINARY:
    case NODE_I:
        set_doubles(out, 0, node->kind == NODE_I ? 1 : node->number);
        break;
    case NODE_Z:
    case NODE_C:
        a = node->kind == NODE_Z ? &p->z : &p->c;
        set(out, a->re, a->im);
        break;
    case NODE_MANDELBROT:
    case NODE_BURNING_SHIP:
    case NODE_TRICORN:
        step_builtin(p, out, node->kind);
        break;
    case NODE_COMPLEX:
        set(out, a->re, b->re);
        break;
    case NODE_CONJ:
    case NODE_NEGATE:
        (node->kind == NODE_CONJ ? mpfr_set : mpfr_neg)(out->re, a->re, MPFR_RNDN);
        mpfr_neg(out->im, a->im, MPFR_RNDN);
        break;
    case NODE_ADD:
    case NODE_SUBTRACT:
        (node->kind == NODE_ADD ? mpfr_add : mpfr_sub)(out->re, a->re, b->re, MPFR_RNDN);
        (node->kind == NODE_ADD ? mpfr_add : mpfr_sub)(out->im, a->im, b->im, MPFR_RNDN);
        break;
    case NODE_MULTIPLY:
        multiply(p, out, a, b);
        break;
    case NODE_DIVIDE:
        divide(p, out, a, b);
        break;
    case NODE_POWER:
        raise_to(p, out, a, mpfr_get_si(b->re, MPFR_RNDN));
        break;
    case NODE_IF:
        b = mpfr_zero_p(a->re) ? &p->values[node->arguments[2]] : b;
        set(out, b->re, b->im);
        break;
    default:
        mpfr_set_zero(out->im, 1);
        evaluate_real(out->re, node->kind, a, b);
        break;
    }
}

void oracle_program_step(struct oracle_program *p, mpfr_t x, mpfr_t y, const mpfr_t c_re,
                         const mpfr_t c_im, uint32_t n)
{
    set(&p->z, x, y);
    set(&p->c, c_re, c_im);
    for (size_t i = 0; i < p->tree->node_count; i++)
        evaluate(p, i, n);
    mpfr_set(x, p->values[p->tree->result].re, MPFR_RNDN);
    mpfr_set(y, p->values[p->tree->result].im, MPFR_RNDN);
}

static long degree_of(const struct tree *tree, size_t index)
{
    const struct node *node = &tree->nodes[index];
    if (node->kind < NODE_RE)
        return node->kind == NODE_Z ? 1 : node->kind >= FIRST_BUILTIN ? 2 : 0;
    long a = degree_of(tree, node->arguments[0]);
    switch (node->kind) {
    case NODE_POWER:
        return a * (long)tree->nodes[node->arguments[1]].number;
    case NODE_NORM:
        return 2 * a;
    case NODE_MULTIPLY:
        return a + degree_of(tree, node->arguments[1]);
    case NODE_ADD:
    case NODE_SUBTRACT:
    case NODE_COMPLEX:
        return MAX(a, degree_of(tree, node->arguments[1]));
    case NODE_IF:
        return MAX(degree_of(tree, node->arguments[1]), degree_of(tree, node->arguments[2]));
    default:
        return a;
    }
}

long oracle_program_degree(const char *text)
{
    struct tree *tree = must_parse(text);
    long degree = degree_of(tree, tree->result);
    free(tree);
    return degree;
}
