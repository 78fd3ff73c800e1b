#include "render/formula/deep/form.h"

#include <stdlib.h>

#include <xxhash.h>

#include "render/formula/deep/rules.h"
#include "render/formula/deep/translate.h"
#include "render/formula/formula.h"
#include "render/formula/program.h"
#include "render/util.h"

enum { MOVING_CHAIN_DEGREE = 32 };

/* A real of one unit, along the real axis for column 0 and the imaginary for column 1. */
static struct terms along(unsigned column, term unit)
{
    return column ? (struct terms){ZERO_TERM, unit} : (struct terms){unit, ZERO_TERM};
}

static struct terms add_product(struct graph *graph, const struct terms matrix[2], term vector,
                                struct terms sum)
{
    for (term column = 0; column < 2; column++)
        sum = graph_complex_fma(graph, matrix[column], along(0, vector + column), sum);
    return sum;
}

/* Where linear parts cancel, the reference adds them up, with all its precision. */
static struct terms difference_for(struct graph *graph, const struct step_form *step)
{
    if (!step->cancels)
        return difference_of(graph, step->next);
    struct terms sum = add_product(graph, step->by_c, DC_TERMS, remainder_of(graph, step->next));
    return add_product(graph, step->by_z, D_TERMS, sum);
}

static enum status derive(struct deep_form *form, struct step_form *step, struct error *err)
{
    struct graph *graph = &form->graph;
    struct growth in_z = growth_of(graph, step->next, Z_TERMS);
    if (in_z.degree > FORM_MAX_DEGREE)
        return fail(err, STATUS_INVALID, NULL, "it has a power of z above %d", FORM_MAX_DEGREE);
    step->degree = MAX(1, (unsigned)in_z.degree);
    form->degree = MAX(form->degree, step->degree);
    struct growth in_c = growth_of(graph, step->next, C_TERMS);
    step->cancels = in_z.cancels || in_c.cancels;
    step->degree_in_c = in_c.degree;
    step->lowest_power = (unsigned)MIN(in_z.lowest, step->degree);

    const struct change same_z = {Z_TERMS, ZERO_TERMS}, same_c = {C_TERMS, ZERO_TERMS};
    for (unsigned column = 0; column < 2; column++) {
        struct terms unit = along(column, ONE_TERM);
        step->by_z[column] =
            derivative_of(graph, step->next, (struct change){Z_TERMS, unit}, same_c);
        step->by_c[column] =
            derivative_of(graph, step->next, same_z, (struct change){C_TERMS, unit});
        step->derivative_reads_c |= growth_of(graph, step->by_z[column], C_TERMS).degree > 0;
    }
    step->paths[PATH_DIFFERENCE][0] = difference_for(graph, step);
    for (enum path path = 0; path < PATH_COUNT; path++)
        for (unsigned column = 0; column < 2; column++)
            step->paths[path][1 + column] =
                derivative_of(graph, step->paths[path][0],
                              (struct change){D_TERMS, terms_from(BY_X_TERMS + 2 * column)},
                              (struct change){DC_TERMS, along(column, UNIT_TERM)});
    return STATUS_OK;
}

static enum status translate_step(const struct ir_slice *slice, unsigned n, struct graph *graph,
                                  struct step_form *step, struct error *err)
{
    TRY(translate(slice, n, Z_TERMS, C_TERMS, graph, &step->next, err));
    return translate(slice, n, D_TERMS, DC_TERMS, graph, &step->paths[PATH_DIRECT][0], err);
}

static enum status add_start(struct deep_form *form, const struct program *start, struct error *err)
{
    struct ir_slice slice;
    ir_slice(&slice, start->ir, start->results, PARTS_COMPLEX);
    struct error why;
    if (translate_step(&slice, 0, &form->graph, &form->steps[START_STEP], &why) != STATUS_OK)
        return fail(err, STATUS_INVALID, NULL, "in its start, %s", why.detail);
    form->has_start = !terms_equal(form->steps[START_STEP].next, ZERO_TERMS);
    return STATUS_OK;
}

static enum status add_phase(struct deep_form *form, const struct ir_slice *slice, unsigned phase,
                             struct error *err)
{
    struct step_form step = {0};
    TRY(translate_step(slice, phase + 1, &form->graph, &step, err));
    unsigned index = START_STEP + 1;
    while (index < form->step_count && !terms_equal(form->steps[index].next, step.next))
        index++;
    if (index == COUNT_OF(form->steps))
        return fail(err, STATUS_INVALID, NULL, "it has more than %d different steps",
                    FORM_MAX_STEPS);
    form->steps[index] = step;
    form->step_count = MAX(form->step_count, index + 1);
    form->step_at[phase] = (uint8_t)index;
    return STATUS_OK;
}

static bool repeats_after(const struct deep_form *form, unsigned period)
{
    for (unsigned phase = 0; phase < form->period; phase++)
        if (form->step_at[phase] != form->step_at[(phase + period) % form->period])
            return false;
    return true;
}

static const struct step_form *step_at(const struct deep_form *form, unsigned phase)
{
    return &form->steps[form->step_at[phase % form->period]];
}

/* A step that adds c breaks a chain, unless the critical points move with c too. Few such formulas
 * have a chain, and to assume a long one would cost them all millions of bits. */
static bool may_chain(const struct step_form *from, const struct step_form *to, uint64_t degree)
{
    if (from->lowest_power >= 2)
        return true;
    if (from->derivative_reads_c || to->derivative_reads_c)
        return degree < MOVING_CHAIN_DEGREE;
    bool adds_c = from->degree_in_c > 0 && from->lowest_power == 0;
    return !adds_c;
}

static unsigned chain_degree(const struct deep_form *form)
{
    uint64_t highest = form->degree;
    for (unsigned first = 0; first < form->period; first++) {
        uint64_t degree = step_at(form, first)->degree;
        for (unsigned phase = first + 1; phase < first + form->period; phase++) {
            const struct step_form *to = step_at(form, phase);
            if (!may_chain(step_at(form, phase - 1), to, degree))
                break;
            degree = MIN(degree * to->degree, FORM_MAX_CHAIN_DEGREE);
        }
        highest = MAX(highest, degree);
    }
    return (unsigned)highest;
}

static void set_key(struct deep_form *form)
{
    const struct graph *graph = &form->graph;
    struct terms nexts[COUNT_OF(form->steps)] = {0};
    for (unsigned i = 0; i < form->step_count; i++)
        nexts[i] = form->steps[i].next;
    const XXH128_hash_t parts[] = {XXH3_128bits(graph->terms, graph->count * sizeof *graph->terms),
                                   XXH3_128bits(form->step_at, form->period),
                                   XXH3_128bits(nexts, sizeof nexts)};
    form->key = XXH3_128bits(parts, sizeof parts);
}

static enum status compile(struct deep_form *form, struct error *err)
{
    for (unsigned step = 0; step < form->step_count; step++) {
        for (enum path path = 0; path < PATH_COUNT; path++) {
            unsigned index = routine_index(step, path);
            TRY(routine_of_terms(&form->graph, form->steps[step].paths[path],
                                 &form->routines[index], &form->row_terms[index], err));
        }
    }
    form->opencl = routines_opencl(form->routines, form->step_count * PATH_COUNT);
    return form->opencl ? STATUS_OK : fail_memory(err);
}

static enum status build(struct deep_form *form, const struct step_formula *formula,
                         struct error *err)
{
    struct ir_slice slice;
    ir_slice(&slice, formula->program->ir, formula->program->results, PARTS_COMPLEX);
    if (formula->stop || slice.reads & READS_PREVIOUS)
        return fail(err, STATUS_INVALID, NULL,
                    formula->stop ? "it has a stop" : "it reads previous");
    TRY(period_find(&slice, &form->period, err));
    if (formula->start)
        TRY(add_start(form, formula->start, err));
    for (unsigned phase = 0; phase < form->period; phase++)
        TRY(add_phase(form, &slice, phase, err));
    for (unsigned shorter = 1; shorter < form->period; shorter++)
        if (repeats_after(form, shorter))
            form->period = shorter;
    for (unsigned i = 0; i < form->step_count; i++)
        TRY(derive(form, &form->steps[i], err));
    if (form->graph.full)
        return fail(err, STATUS_INVALID, NULL,
                    "it is too long: its differences and derivatives need more than %d terms",
                    GRAPH_MAX_TERMS);
    form->chain_degree = chain_degree(form);
    set_key(form);
    return compile(form, err);
}

enum status form_create(const struct step_formula *formula, struct deep_form **out,
                        struct error *err)
{
    struct deep_form *form = calloc(1, sizeof *form);
    if (!form)
        return fail_memory(err);
    atomic_init(&form->references, 1);
    form->degree = 2;
    form->step_count = START_STEP + 1;
    graph_init(&form->graph);
    enum status status = build(form, formula, err);
    if (status == STATUS_OK)
        *out = form;
    else
        form_release(form);
    return status;
}

struct deep_form *form_retain(struct deep_form *form)
{
    if (form)
        atomic_fetch_add(&form->references, 1);
    return form;
}

void form_release(struct deep_form *form)
{
    if (!form || atomic_fetch_sub(&form->references, 1) > 1)
        return;
    for (size_t i = 0; i < COUNT_OF(form->routines); i++) {
        free(form->routines[i].instructions);
        free(form->row_terms[i].terms);
    }
    free(form->opencl);
    free(form);
}
