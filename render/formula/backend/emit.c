#include "render/formula/backend/emit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "render/memstream.h"

struct emitter {
    FILE *out;
    const struct ir *ir;
    /* Results are numbered as they are written, so that programs that differ only in what they do
     * not use have one source, and share a build. */
    unsigned numbers[IR_MAX_VALUES];
};

/* From integers alone: %a and %g would write the locale's decimal separator. */
static void emit_literal(FILE *out, double value, const char *suffix)
{
    if (isnan(value)) {
        fputs("R_NAN", out);
        return;
    }
    fputs(signbit(value) ? "-" : "", out);
    value = fabs(value);
    if (isinf(value)) {
        fputs("R_INFINITY", out);
    } else if (value == floor(value) && value < 1e9) {
        fprintf(out, "%ld.0%s", (long)value, suffix);
    } else {
        int exponent = 0;
        unsigned long long digits = (unsigned long long)ldexp(frexp(value, &exponent), 53);
        int zeros = __builtin_ctzll(digits);
        fprintf(out, "0x%llxp%d%s", digits >> zeros, exponent - 53 + zeros, suffix);
    }
}

static void emit_constant(FILE *out, double value)
{
    if ((float)value == value || isnan(value)) {
        emit_literal(out, value, "F");
        return;
    }
    fputs("BY_PRECISION(", out);
    emit_literal(out, (float)value, "F");
    fputs(", ", out);
    emit_literal(out, value, "");
    fputs(")", out);
}

static bool starts_complex_result(const struct ir *ir, ref value)
{
    return value + 1U < ir->count && ir->values[value + 1].kind == VALUE_SECOND_PART;
}

static void emit_real(const struct emitter *emitter, ref real)
{
    static const char *const inputs[INPUT_COUNT] = {"z.x",
                                                    "z.y",
                                                    "c.x",
                                                    "c.y",
                                                    "n",
                                                    "smooth",
                                                    "escaped",
                                                    "distance",
                                                    "slope",
                                                    "palette",
                                                    "now.by_re.x",
                                                    "now.by_re.y",
                                                    "now.by_im.x",
                                                    "now.by_im.y",
                                                    "previous.x",
                                                    "previous.y",
                                                    "before.by_re.x",
                                                    "before.by_re.y",
                                                    "before.by_im.x",
                                                    "before.by_im.y"};
    const struct value *value = &emitter->ir->values[real];
    if (value->kind == VALUE_INPUT)
        fputs(inputs[real], emitter->out);
    else if (value->kind == VALUE_CONSTANT)
        emit_constant(emitter->out, value->constant);
    else if (value->kind == VALUE_SECOND_PART)
        fprintf(emitter->out, "t%u.y", emitter->numbers[real - 1]);
    else
        fprintf(emitter->out, "t%u%s", emitter->numbers[real],
                starts_complex_result(emitter->ir, real) ? ".x" : "");
}

static void emit_call(const struct emitter *emitter, const char *function, const ref *parts,
                      unsigned operands, unsigned operand_parts);

static void emit_complex(const struct emitter *emitter, const ref *parts)
{
    bool neighbours = parts[1] == parts[0] + 1;
    if (neighbours && (parts[0] == INPUT_Z_RE || parts[0] == INPUT_C_RE))
        fputs(parts[0] == INPUT_Z_RE ? "z" : "c", emitter->out);
    else if (neighbours && starts_complex_result(emitter->ir, parts[0]))
        fprintf(emitter->out, "t%u", emitter->numbers[parts[0]]);
    else
        emit_call(emitter, "point_of", parts, 2, PARTS_REAL);
}

static void emit_call(const struct emitter *emitter, const char *function, const ref *parts,
                      unsigned operands, unsigned operand_parts)
{
    fprintf(emitter->out, "%s(", function);
    for (unsigned i = 0; i < operands; i++, parts += operand_parts) {
        fputs(i ? ", " : "", emitter->out);
        if (operand_parts == PARTS_COMPLEX)
            emit_complex(emitter, parts);
        else
            emit_real(emitter, *parts);
    }
    fputs(")", emitter->out);
}

static void emit_values(struct emitter *emitter, const struct ir_slice *slice)
{
    unsigned written = 0;
    for (size_t i = 0; i < slice->ir->count; i++) {
        const struct value *value = &slice->ir->values[i];
        if (!slice->needed[i] || value->kind != VALUE_RESULT)
            continue;
        const struct operation_info *info = &operations[value->operation];
        emitter->numbers[i] = ++written;
        fprintf(emitter->out,
                "    %s t%u = ", info->result_parts == PARTS_COMPLEX ? "struct point" : "real",
                written);
        emit_call(emitter, info->function, value->in, info->operands, info->operand_parts);
        fputs(";\n", emitter->out);
    }
}

static void emit_state(const struct emitter *emitter, const ref *results, unsigned parts)
{
#define AS_MEMBER(name, member) #member,
    static const char *const members[] = {EACH_ORBIT_PART(AS_MEMBER)};
    fputs("    struct orbit_state next = {0};\n", emitter->out);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (!(parts & 1 << part))
            continue;
        fprintf(emitter->out, "    next.%s = ", members[part]);
        emit_real(emitter, *results++);
        fputs(";\n", emitter->out);
    }
    fputs("    return next;\n", emitter->out);
}

static void emit_trace(const struct emitter *emitter, const struct ir_slice *slice)
{
    for (size_t i = 0; i < slice->result_count; i++) {
        fprintf(emitter->out, "    results[%zu] = ", i);
        emit_real(emitter, slice->results[i]);
        fputs(";\n", emitter->out);
    }
}

static void emit_colour(const struct emitter *emitter, const struct ir_slice *slice)
{
    fputs("    return ", emitter->out);
    emit_call(emitter, "rgb_of", slice->results, 3, PARTS_REAL);
    fputs(";\n", emitter->out);
}

char *emit_opencl(const struct ir_slice *slice, enum purpose purpose, unsigned parts)
{
    static const char *const heads[] = {
        [PURPOSE_FORMULA] = ("struct orbit_state program_step(struct orbit_state now, "
                             "struct orbit_state before, struct point c, real n)"),
        [PURPOSE_START] = "struct orbit_state program_start(struct point z, struct point c)",
        [PURPOSE_COLOUR] = ("struct rgb program_colour(struct point z, struct point c, real n, "
                            "real smooth, real escaped, real distance, real slope, "
                            "GLOBAL const uint32_t *palette)"),
        [PURPOSE_TRACE] = ("void program_trace(struct point z, struct point previous, "
                           "struct point c, real n, GLOBAL real *results)")};
    struct memstream memory;
    struct emitter emitter = {.out = memstream_open(&memory), .ir = slice->ir};
    if (!emitter.out)
        return NULL;
    fprintf(emitter.out, "INLINE %s\n{\n", heads[purpose]);
    if (purpose == PURPOSE_FORMULA)
        fputs("    struct point z = now.z, previous = before.z;\n", emitter.out);
    emit_values(&emitter, slice);
    if (purpose == PURPOSE_COLOUR)
        emit_colour(&emitter, slice);
    else if (purpose == PURPOSE_TRACE)
        emit_trace(&emitter, slice);
    else
        emit_state(&emitter, slice->results, parts);
    fputs("}\n", emitter.out);

    return memstream_close(&memory, true);
}
