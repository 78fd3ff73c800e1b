#include "render/deep/program/evaluator.h"

#include "render/deep/program/matrix.h"

enum { ROUGH_BITS = 63 };

void precise_init(struct precise *point)
{
    mpfr_inits2(ROUGH_BITS, point->re, point->im, NULL);
    mpfr_set_zero(point->re, 1);
    mpfr_set_zero(point->im, 1);
}

static void copy(mpfr_t to, const mpfr_t from)
{
    mpfr_set_prec(to, mpfr_get_prec(from));
    mpfr_set(to, from, MPFR_RNDN);
}

void precise_copy(struct precise *to, const struct precise *from)
{
    copy(to->re, from->re);
    copy(to->im, from->im);
}

void precise_clear(struct precise *point)
{
    mpfr_clears(point->re, point->im, NULL);
}

static void move_part(mpfr_t part, struct ext by, long bits)
{
    MPFR_DECL_INIT(step, ROUGH_BITS);
    ext_to_mpfr(step, by);
    mpfr_prec_round(part, MAX(bits, mpfr_get_prec(part)), MPFR_RNDN);
    mpfr_add(part, part, step, MPFR_RNDN);
}

void precise_move(struct precise *point, struct ext x, struct ext y, long bits)
{
    move_part(point->re, x, bits);
    move_part(point->im, y, bits);
}

void precise_apart(struct ext apart[2], const struct precise *a, const struct precise *b)
{
    MPFR_DECL_INIT(difference, ROUGH_BITS);
    mpfr_sub(difference, a->re, b->re, MPFR_RNDN);
    apart[0] = ext_from_mpfr(difference);
    mpfr_sub(difference, a->im, b->im, MPFR_RNDN);
    apart[1] = ext_from_mpfr(difference);
}

static void mark_pairs(bool *marked, const struct terms *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        marked[pairs[i].re] = marked[pairs[i].im] = true;
}

static void mark_extent(bool *marked, const struct step_form *step, enum extent extent)
{
    if (extent == EXTENT_NEXT) {
        mark_pairs(marked, &step->next, 1);
    } else if (extent == EXTENT_DERIVATIVES) {
        mark_pairs(marked, step->by_z, COUNT_OF(step->by_z));
        mark_pairs(marked, step->by_c, COUNT_OF(step->by_c));
    } else {
        for (enum path path = 0; path < PATH_COUNT; path++)
            mark_pairs(marked, step->paths[path], COUNT_OF(step->paths[path]));
    }
}

static void put_in_order(struct evaluator *evaluator, unsigned index, bool all_precise)
{
    const struct graph *graph = &evaluator->form->graph;
    const struct step_form *step = &evaluator->form->steps[index];
    struct order *order = &evaluator->orders[index];
    bool marked[GRAPH_MAX_TERMS] = {0}, listed[GRAPH_MAX_TERMS] = {0};
    size_t count = 0;
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++) {
        mark_extent(marked, step, extent);
        graph_mark_operands(graph, marked);
        bool precise = extent == EXTENT_NEXT ||
                       (extent == EXTENT_DERIVATIVES && (step->cancels || all_precise));
        for (term i = FIRST_TERMS; i < graph->count; i++) {
            const struct definition *of = &graph->terms[i];
            if (!marked[i] || listed[i] || of->varies || of->operation >= TERM_CONSTANT)
                continue;
            listed[i] = true;
            order->terms[count++] = i;
            evaluator->precise[i] |= precise;
            if (of->operation == TERM_COMPLEX_FMA)
                evaluator->precise[i + 1] |= precise;
        }
        order->ends[extent] = count;
    }
}

enum status evaluator_init(struct evaluator *evaluator, const struct deep_form *form,
                           bool all_precise, struct error *err)
{
    const struct graph *graph = &form->graph;
    evaluator->form = form;
    evaluator->precise = calloc(graph->count, sizeof *evaluator->precise);
    if (!evaluator->precise || !(evaluator->values = calloc(graph->count, sizeof(mpfr_t))))
        return fail_memory(err);
    mpfr_inits2(ROUGH_BITS, evaluator->scratch[0], evaluator->scratch[1], NULL);
    for (term i = 0; i < graph->count; i++) {
        if (!graph->terms[i].varies) {
            mpfr_init2(evaluator->values[i], ROUGH_BITS);
            mpfr_set_d(evaluator->values[i], graph->terms[i].constant, MPFR_RNDN);
        }
        evaluator->precise[i] = i >= Z_TERMS && i < ONE_TERM;
    }
    evaluator->bits = ROUGH_BITS;
    for (unsigned step = 0; step < form->step_count; step++) {
        if (!(evaluator->orders[step].terms = calloc(graph->count, sizeof(term))))
            return fail_memory(err);
        put_in_order(evaluator, step, all_precise);
    }
    return STATUS_OK;
}

void evaluator_clear(struct evaluator *evaluator)
{
    if (evaluator->values) {
        for (term i = 0; i < evaluator->form->graph.count; i++)
            if (!evaluator->form->graph.terms[i].varies)
                mpfr_clear(evaluator->values[i]);
        mpfr_clears(evaluator->scratch[0], evaluator->scratch[1], NULL);
    }
    for (size_t step = 0; step < COUNT_OF(evaluator->orders); step++)
        free(evaluator->orders[step].terms);
    free(evaluator->values);
    free(evaluator->precise);
    reservation_release(&evaluator->reservation);
    *evaluator = (struct evaluator){0};
}

enum status evaluator_reserve(struct evaluator *evaluator, long bits, struct error *err)
{
    size_t bytes = 0;
    for (term i = 0; i < evaluator->form->graph.count; i++)
        bytes += evaluator->precise[i] ? (size_t)bits / 8 : 0;
    return reservation_set(&evaluator->reservation, MAX(bytes, evaluator->reservation.bytes),
                           "the formula's arithmetic at this depth", err);
}

void evaluator_set_bits(struct evaluator *evaluator, long bits)
{
    if (bits == evaluator->bits)
        return;
    evaluator->bits = bits;
    mpfr_set_prec(evaluator->scratch[true], bits);
    for (term i = 0; i < evaluator->form->graph.count; i++)
        if (evaluator->precise[i])
            mpfr_set_prec(evaluator->values[i], bits);
}

void evaluator_set(struct evaluator *evaluator, term inputs, const struct precise *point)
{
    mpfr_set(evaluator->values[inputs], point->re, MPFR_RNDN);
    mpfr_set(evaluator->values[inputs + 1], point->im, MPFR_RNDN);
}

/* A square takes two products of reals, and not four. */
static void multiply_complex(struct evaluator *evaluator, term result, const term *in)
{
    mpfr_t *v = evaluator->values;
    mpfr_ptr re = v[result], im = v[result + 1];
    mpfr_ptr scratch = evaluator->scratch[evaluator->precise[result]];
    if (in[0] == in[2] && in[1] == in[3]) {
        mpfr_add(scratch, v[in[0]], v[in[1]], MPFR_RNDN);
        mpfr_sub(im, v[in[0]], v[in[1]], MPFR_RNDN);
        mpfr_mul(re, scratch, im, MPFR_RNDN);
        mpfr_mul(im, v[in[0]], v[in[1]], MPFR_RNDN);
        mpfr_mul_2ui(im, im, 1, MPFR_RNDN);
        return;
    }
    mpfr_mul(re, v[in[0]], v[in[2]], MPFR_RNDN);
    mpfr_mul(scratch, v[in[1]], v[in[3]], MPFR_RNDN);
    mpfr_sub(re, re, scratch, MPFR_RNDN);
    mpfr_mul(im, v[in[0]], v[in[3]], MPFR_RNDN);
    mpfr_mul(scratch, v[in[1]], v[in[2]], MPFR_RNDN);
    mpfr_add(im, im, scratch, MPFR_RNDN);
}

static void add_to(mpfr_t *values, term sum, term addend)
{
    if (addend != ZERO_TERM)
        mpfr_add(values[sum], values[sum], values[addend], MPFR_RNDN);
}

static void compute(struct evaluator *evaluator, term result)
{
    const struct definition *of = &evaluator->form->graph.terms[result];
    mpfr_t *v = evaluator->values;
    mpfr_srcptr a = v[of->in[0]], b = v[of->in[1]];
    switch (of->operation) {
    case TERM_ADD:
        mpfr_add(v[result], a, b, MPFR_RNDN);
        break;
    case TERM_SUBTRACT:
        mpfr_sub(v[result], a, b, MPFR_RNDN);
        break;
    case TERM_FMA:
        mpfr_mul(v[result], a, b, MPFR_RNDN);
        add_to(v, result, of->in[2]);
        break;
    case TERM_COMPLEX_FMA:
        multiply_complex(evaluator, result, of->in);
        add_to(v, result, of->in[4]);
        add_to(v, result + 1, of->in[5]);
        break;
    case TERM_SIGNED:
        mpfr_setsign(v[result], b, !mpfr_signbit(b) == (mpfr_sgn(a) < 0), MPFR_RNDN);
        break;
    default: /* TERM_RECIPROCAL, since a reflection always varies */
        mpfr_ui_div(v[result], 1, a, MPFR_RNDN);
    }
}

void evaluator_run(struct evaluator *evaluator, unsigned step, enum extent extent)
{
    const struct order *order = &evaluator->orders[step];
    for (size_t i = 0; i < order->ends[extent]; i++)
        compute(evaluator, order->terms[i]);
}

void evaluator_get(const struct evaluator *evaluator, struct terms terms, struct precise *out)
{
    copy(out->re, evaluator->values[terms.re]);
    copy(out->im, evaluator->values[terms.im]);
}

struct ext_matrix evaluator_matrix(const struct evaluator *evaluator, const struct terms columns[2])
{
    const struct ext entries[4] = {
        evaluator_value(evaluator, columns[0].re), evaluator_value(evaluator, columns[1].re),
        evaluator_value(evaluator, columns[0].im), evaluator_value(evaluator, columns[1].im)};
    return matrix_of_entries(entries);
}

long evaluator_cost(const struct evaluator *evaluator, unsigned step)
{
    long limbs = evaluator->bits / GMP_NUMB_BITS + 8;
    return limbs * limbs * (long)(1 + evaluator->orders[step].ends[EXTENT_NEXT]);
}
