#include "render/formula/deep/routines.h"

#include <stdio.h>
#include <stdlib.h>

#include "render/memstream.h"
#include "render/util.h"

#define AS_INFO(name, function, result_parts, operand_parts) \
    {#function, result_parts, operand_parts},
static const struct {
    const char *function;
    unsigned result_parts, operand_parts;
} infos[] = {TERM_OPERATIONS(AS_INFO)};

struct scheduler {
    const struct graph *graph;
    struct term_routine *routine;
    struct row_terms *row;
    uint32_t instructions, slots;
    uint16_t slot_of[GRAPH_MAX_TERMS]; /* 0 until it has one */
};

static void add_instruction(struct scheduler *s, term result, struct term_instruction instruction,
                            unsigned parts)
{
    instruction.out = (uint16_t)s->slots;
    s->routine->instructions[s->instructions++] = instruction;
    for (unsigned k = 0; k < parts; k++)
        s->slot_of[result + k] = (uint16_t)s->slots++;
}

/* A term of the reference is read when it is first wanted. */
static uint16_t slot_for(struct scheduler *s, term value)
{
    if (value != ZERO_TERM && !s->slot_of[value]) {
        add_instruction(s, value, (struct term_instruction){TERM_INPUT, .in = {s->row->count}}, 1);
        s->row->terms[s->row->count++] = value;
    }
    return s->slot_of[value];
}

static void add_results(struct scheduler *s, const struct terms *results, size_t first, size_t end)
{
    bool needed[GRAPH_MAX_TERMS] = {0};
    for (size_t i = first; i < end; i++)
        needed[results[i].re] = needed[results[i].im] = true;
    graph_mark_operands(s->graph, needed);
    for (term i = FIRST_TERMS; i < s->graph->count; i++) {
        const struct definition *of = &s->graph->terms[i];
        if (!needed[i] || !of->varies || s->slot_of[i])
            continue;
        struct term_instruction instruction = {.operation = of->operation};
        for (size_t k = 0; k < TERM_MAX_OPERANDS; k++)
            instruction.in[k] = slot_for(s, of->in[k]);
        add_instruction(s, i, instruction, infos[of->operation].result_parts);
    }
    for (size_t i = first; i < end; i++) {
        s->routine->results[2 * i] = slot_for(s, results[i].re);
        s->routine->results[2 * i + 1] = slot_for(s, results[i].im);
    }
    s->routine->instruction_counts[first > 0] = s->instructions;
    s->routine->slot_counts[first > 0] = s->slots;
    s->routine->number_counts[first > 0] = s->row->count;
}

enum status routine_of_terms(const struct graph *graph,
                             const struct terms results[RENEWED_TERMS / 2],
                             struct term_routine *routine, struct row_terms *row, struct error *err)
{
    routine->instructions = malloc(graph->count * sizeof *routine->instructions);
    row->terms = malloc(graph->count * sizeof *row->terms);
    if (!routine->instructions || !row->terms)
        return fail_memory(err);
    struct scheduler scheduler = {graph, routine, row, .slots = SAMPLE_TERMS};
    for (int i = 0; i < SAMPLE_TERMS; i++)
        scheduler.slot_of[i] = (uint16_t)i;
    add_results(&scheduler, results, 0, 1);
    add_results(&scheduler, results, 1, RENEWED_TERMS / 2);
    return STATUS_OK;
}

static void emit_instruction(FILE *out, const struct term_instruction *at)
{
    if (at->operation == TERM_INPUT) {
        fprintf(out, "    struct number t%u = number_at(traits, row + %u);\n", at->out, at->in[0]);
        return;
    }
    bool is_pair = infos[at->operation].result_parts == 2;
    fprintf(out, "    struct %s%u = %s(traits", is_pair ? "pair p" : "number t", at->out,
            infos[at->operation].function);
    for (unsigned k = 0; k < infos[at->operation].operand_parts; k++)
        fprintf(out, ", t%u", at->in[k]);
    fputs(");\n", out);
    if (is_pair)
        fprintf(out, "    struct number t%u = p%u.x, t%u = p%u.y;\n", at->out, at->out, at->out + 1,
                at->out);
}

/* The compiler drops the derivatives where they are not stored. */
static void emit_routine(FILE *out, const struct term_routine *routine)
{
    for (uint32_t i = 0; i < routine->instruction_counts[true]; i++)
        emit_instruction(out, &routine->instructions[i]);
    fputs("    return delta_of_terms(traits", out);
    for (size_t i = 0; i < COUNT_OF(routine->results); i++)
        fprintf(out, ", t%u", routine->results[i]);
    fputs(");\n", out);
}

char *routines_opencl(const struct term_routine *routines, size_t count)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    fputs("PROGRAM_STEP\n{\n", out);
    for (unsigned i = 0; i < SAMPLE_TERMS; i++)
        fprintf(out, "    struct number t%u = inputs.terms[%u];\n", i, i);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "if (direct == %d && routine == %zu) {\n", i % PATH_COUNT == PATH_DIRECT, i);
        emit_routine(out, &routines[i]);
        fputs("}\n", out);
    }
    fputs("    return delta_of_terms(traits, t0, t0, t0, t0, t0, t0);\n}\n", out);

    return memstream_close(&memory, true);
}
