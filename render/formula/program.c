#include "render/formula/program.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/formula/backend/schedule.h"
#include "render/formula/ir/lower.h"
#include "render/formula/syntax/types.h"
#include "render/util.h"

static void add_name(struct typed_name *typed, const char *name, enum type type)
{
    snprintf(typed->name, sizeof typed->name, "%s", name);
    typed->type = type;
}

/* An input whose name a `let` may take is listed only where it is used. */
static bool is_listed(const struct tree *tree, enum node_kind kind)
{
    bool listed = language_has(tree->language, kind) && !signatures[kind].yields;
    for (size_t i = 0; i < tree->node_count; i++)
        listed |= tree->nodes[i].kind == kind;
    return listed;
}

static void list_names(const struct tree *tree, struct program *program)
{
    for (enum node_kind kind = NODE_Z; kind <= NODE_ESCAPED; kind++)
        if (is_listed(tree, kind))
            add_name(&program->names[program->input_count++], signatures[kind].name,
                     signatures[kind].gives);
    for (size_t i = 0; i < tree->let_count; i++)
        add_name(&program->names[program->input_count + i], tree->lets[i].name,
                 tree->nodes[tree->lets[i].node].type);
    program->let_count = tree->let_count;
    program->result = tree->nodes[tree->result].type;
    program->holomorphic = tree->nodes[tree->result].varies != VARIES_OTHERWISE;
}

static enum status lower_formula(const struct tree *tree, union quantity *quantities,
                                 struct program *program)
{
    TRY(lower(tree, INPUT_ESCAPED, program->ir, quantities));
    for (size_t i = 0; i <= tree->let_count; i++) {
        struct number number = quantities[i ? tree->lets[i - 1].node : tree->result].number;
        program->results[PARTS_COMPLEX * i] = number.re;
        program->results[PARTS_COMPLEX * i + 1] = number.im;
    }
    return STATUS_OK;
}

/* To learn what unescaped samples read, it is first lowered as if no sample had escaped. */
static enum status lower_colour(const struct tree *tree, union quantity *quantities,
                                struct program *program)
{
    const union quantity *colour = &quantities[tree->result];
    struct ir *ir = program->ir;
    TRY(lower(tree, ir_constant(ir, 0), ir, quantities));
    for (size_t i = 0; i < COUNT_OF(colour->parts); i++)
        program->needs_last_z |= (ir->values[colour->parts[i]].reads & READS_Z) != 0;

    ir_init(ir);
    TRY(lower(tree, INPUT_ESCAPED, ir, quantities));
    memcpy(program->results, colour->parts, sizeof colour->parts);
    return STATUS_OK;
}

static enum status lower_tree(const struct tree *tree, union quantity *quantities,
                              struct program *program)
{
    list_names(tree, program);
    ir_init(program->ir);
    return tree->language == LANGUAGE_COLOUR ? lower_colour(tree, quantities, program)
                                             : lower_formula(tree, quantities, program);
}

static enum status hand_over(enum status status, struct program *program, struct program **out)
{
    if (status == STATUS_OK)
        *out = program;
    else
        program_free(program);
    return status;
}

static struct program *program_create(void)
{
    struct program *program = calloc(1, sizeof *program);
    if (program && (program->ir = malloc(sizeof *program->ir)))
        return program;
    free(program);
    return NULL;
}

enum status program_lower(const char *text, enum language language, struct program **out,
                          struct error *err)
{
    struct tree *tree = NULL;
    TRY(tree_parse(text, language, err, &tree));
    union quantity *quantities = calloc(tree->node_count, sizeof *quantities);
    struct program *program = quantities ? program_create() : NULL;
    enum status status = program ? lower_tree(tree, quantities, program) : fail_memory(err);
    free(quantities);
    free(tree);
    return hand_over(status, program, out);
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
    return slice->reads & 1U << INPUT_SLOPE;
}

struct number program_inline(const struct program *program, struct ir *ir, struct number z,
                             struct number previous)
{
    ref inputs[INPUT_COUNT] = {
        z.re, z.im, INPUT_C_RE, INPUT_C_IM, INPUT_N, [INPUT_PREVIOUS] = previous.re, previous.im};
    struct ir_slice slice;
    ir_slice(&slice, program->ir, program->results, PARTS_COMPLEX);
    ref result[PARTS_COMPLEX];
    ir_inline(ir, &slice, inputs, result);
    return (struct number){result[0], result[1]};
}

enum status executable_translate(const struct translation *translation, struct executable *code,
                                 struct error *err)
{
    enum purpose purpose = translation->purpose;
    struct blame blame = {purpose == PURPOSE_COLOUR  ? "color"
                          : purpose == PURPOSE_START ? "start"
                                                     : "formula",
                          err};
    struct ir_slice slice;
    ir_slice(&slice, translation->ir, translation->results, translation->result_count);
    if (translation->ir->full)
        return fail_full(blame, (struct position){1, 1});
    if (slice.cost > PROGRAM_MAX_COST)
        return fail_at(blame, STATUS_TOO_LARGE, (struct position){1, 1},
                       "a program may cost at most %d operations, and this costs %u%s: use fewer "
                       "functions and powers",
                       PROGRAM_MAX_COST, slice.cost,
                       translation->parts & CARRIES_BY_RE ? " with its derivative" : "");
    TRY(schedule(&slice, purpose == PURPOSE_FORMULA, blame, &code->routine));
    code->purpose = purpose;
    code->divides = divides(&slice);
    code->opencl = emit_opencl(&slice, purpose, translation->parts);
    return code->opencl ? STATUS_OK : fail_memory(err);
}

enum status program_translate(const struct program *program, enum purpose purpose,
                              struct executable *code, struct error *err)
{
    size_t lets = purpose == PURPOSE_TRACE ? program->let_count : 0;
    size_t results = purpose == PURPOSE_COLOUR ? 3 : PARTS_COMPLEX * (1 + lets);
    struct translation translation = {purpose, program->ir, program->results, results, CARRIES_Z};
    return executable_translate(&translation, code, err);
}

enum status program_compile(const char *text, enum purpose purpose, struct program **out,
                            struct error *err)
{
    struct program *program = NULL;
    TRY(program_lower(text, purpose == PURPOSE_COLOUR ? LANGUAGE_COLOUR : LANGUAGE_FORMULA,
                      &program, err));
    assert(program);
    return hand_over(program_translate(program, purpose, &program->code, err), program, out);
}

void executable_clear(struct executable *code)
{
    free(code->routine.instructions);
    free(code->routine.constants);
    free(code->routine.results);
    free(code->opencl);
}

void program_free(struct program *program)
{
    if (!program)
        return;
    executable_clear(&program->code);
    free(program->ir);
    free(program);
}

void executable_device_code(const struct executable *executable, unsigned real_bits,
                            const char *kernel, struct device_code *code)
{
    size_t files = 0;
    code->files[files++] = "kernels/elementary.h";
    code->files[files++] = "kernels/operations.h";
    if (executable->purpose == PURPOSE_COLOUR)
        code->files[files++] = "kernels/program_colour.h";
    if (executable->purpose == PURPOSE_FORMULA) {
        code->files[files++] = "kernels/orbit_parts.h";
        code->files[files++] = "kernels/program_orbit.h";
    }
    code->files[files] = kernel;
    code->generated = executable->opencl;
    code->real_bits = real_bits;
    code->exact_f32_division = executable->divides && real_bits == 32;
}
