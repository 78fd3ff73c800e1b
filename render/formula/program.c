#include "render/formula/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/formula/algebra.h"
#include "render/formula/arithmetic.h"
#include "render/formula/emit.h"
#include "render/formula/lower.h"
#include "render/formula/schedule.h"
#include "render/formula/types.h"

/* What compiling needs, and the program then does not. */
struct workspace {
    struct ir ir;
    struct ir_slice slice;
    ref results[PARTS_COMPLEX * (1 + PROGRAM_MAX_LETS)];
    size_t result_count;
    union quantity quantities[];
};

static void add_name(struct typed_name *typed, const char *name, enum type type)
{
    snprintf(typed->name, sizeof typed->name, "%s", name);
    typed->type = type;
}

static void list_names(const struct tree *tree, struct program *program)
{
    for (enum node_kind kind = NODE_Z; kind <= NODE_ESCAPED; kind++)
        if (language_has(tree->language, kind))
            add_name(&program->names[program->input_count++], signatures[kind].name,
                     signatures[kind].gives);
    for (size_t i = 0; i < tree->let_count; i++)
        add_name(&program->names[program->input_count + i], tree->lets[i].name,
                 tree->nodes[tree->lets[i].node].type);
    program->let_count = tree->let_count;
    program->result = tree->nodes[tree->result].type;
}

static void add_result(struct workspace *work, struct number result)
{
    work->results[work->result_count++] = result.re;
    work->results[work->result_count++] = result.im;
}

static enum status lower_formula(const struct tree *tree, enum purpose purpose,
                                 struct workspace *work, struct program *program)
{
    /* First, so that they are sure to fit. */
    struct number builtins[FORMULA_PROGRAM];
    for (enum formula formula = 0; formula < FORMULA_PROGRAM; formula++)
        builtins[formula] = build_builtin_step(&work->ir, formula);

    TRY(lower(tree, INPUT_ESCAPED, &work->ir, work->quantities));
    struct number next = work->quantities[tree->result].number;
    program->builtin = algebra_identify(&work->ir, next);
    if (program->builtin != FORMULA_PROGRAM)
        next = builtins[program->builtin];
    program->degree = algebra_degree(&work->ir, next);

    add_result(work, next);
    for (size_t i = 0; purpose == PURPOSE_TRACE && i < tree->let_count; i++)
        add_result(work, work->quantities[tree->lets[i].node].number);
    return STATUS_OK;
}

/* To learn what unescaped samples read, it is first lowered as if no sample had escaped. */
static enum status lower_colour(const struct tree *tree, struct workspace *work,
                                struct program *program)
{
    const union quantity *colour = &work->quantities[tree->result];
    work->result_count = 3;
    TRY(lower(tree, ir_constant(&work->ir, 0), &work->ir, work->quantities));
    for (size_t i = 0; i < work->result_count; i++)
        program->needs_last_z |= (work->ir.values[colour->parts[i]].reads & READS_Z) != 0;

    ir_init(&work->ir);
    TRY(lower(tree, INPUT_ESCAPED, &work->ir, work->quantities));
    memcpy(work->results, colour->parts, sizeof colour->parts);
    return STATUS_OK;
}

static bool divides(const struct ir_slice *slice)
{
    static const bool dividing[OP_COUNT] = {
        [OP_SQRT] = true,         [OP_LOG] = true,         [OP_DIVIDE] = true,
        [OP_POWER] = true,        [OP_MODULUS] = true,     [OP_ARG] = true,
        [OP_COMPLEX_SQRT] = true, [OP_COMPLEX_LOG] = true, [OP_QUOTIENT] = true,
        [OP_COMPLEX_POWER] = true};
    for (size_t i = 0; i < slice->ir->count; i++) {
        const struct value *value = &slice->ir->values[i];
        if (slice->needed[i] && value->kind == VALUE_RESULT && dividing[value->operation])
            return true;
    }
    return false;
}

static enum status translate(const struct tree *tree, enum purpose purpose, struct workspace *work,
                             struct program *program)
{
    program->builtin = FORMULA_PROGRAM;
    list_names(tree, program);
    ir_init(&work->ir);
    work->result_count = 0;
    TRY(purpose == PURPOSE_COLOUR ? lower_colour(tree, work, program)
                                  : lower_formula(tree, purpose, work, program));

    ir_slice(&work->slice, &work->ir, work->results, work->result_count);
    if (work->slice.cost > PROGRAM_MAX_COST)
        return fail_at(tree->blame, STATUS_TOO_LARGE, (struct position){1, 1},
                       "a program may cost at most %d operations, and this costs %u: use fewer "
                       "functions and powers",
                       PROGRAM_MAX_COST, work->slice.cost);
    TRY(schedule(&work->slice, purpose == PURPOSE_FORMULA, tree->blame, &program->routine));
    program->divides = divides(&work->slice);
    program->opencl = emit_opencl(&work->slice, purpose);
    return program->opencl ? STATUS_OK : fail_memory(tree->blame.err);
}

enum status program_compile(const char *text, enum purpose purpose, struct program **out,
                            struct error *err)
{
    struct tree *tree = NULL;
    TRY(tree_parse(text, purpose == PURPOSE_COLOUR ? LANGUAGE_COLOUR : LANGUAGE_FORMULA, err,
                   &tree));
    struct workspace *work = malloc(sizeof *work + tree->node_count * sizeof *work->quantities);
    struct program *program = calloc(1, sizeof *program);
    enum status status =
        work && program ? translate(tree, purpose, work, program) : fail_memory(err);
    free(work);
    free(tree);
    if (status == STATUS_OK)
        *out = program;
    else
        program_free(program);
    return status;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    routine_clear(&program->routine);
    free(program->opencl);
    free(program);
}

void program_device_code(const struct program *program, unsigned real_bits, const char *kernel,
                         struct device_code *code)
{
    size_t files = 0;
    code->files[files++] = "kernels/elementary.h";
    code->files[files++] = "kernels/operations.h";
    if (program->result == TYPE_COLOUR) {
        code->files[files++] = "kernels/colour.h";
        code->files[files++] = "kernels/program_colour.h";
    }
    code->files[files] = kernel;
    code->generated = program->opencl;
    code->real_bits = real_bits;
    code->exact_f32_division = program->divides && real_bits == 32;
}
