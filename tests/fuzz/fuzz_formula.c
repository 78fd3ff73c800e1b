/* Any text is refused at a place in it, or compiles to a program that can be run. */
#include "render/formula/program.h"
#include "tests/fuzz/fuzz.h"

static void check_routine(const struct routine *routine)
{
    REQUIRE(routine->slot_count <= ROUTINE_MAX_SLOTS);
    for (uint32_t i = 0; i < routine->instruction_count; i++) {
        const struct instruction *instruction = &routine->instructions[i];
        REQUIRE(instruction->operation < OP_COUNT);
        for (int k = 0; k < MAX_OPERAND_PARTS; k++)
            REQUIRE(instruction->in[k] < routine->slot_count);
        for (int k = 0; k < PARTS_COMPLEX; k++)
            REQUIRE(instruction->out[k] < routine->slot_count);
    }
}

static bool same_real(double a, double b)
{
    return a == b || (a != a && b != b);
}

/* Whether it compiled. */
static bool run(const char *text, enum purpose purpose, double *results)
{
    struct program *program = NULL;
    struct error err;
    if (!accepted(program_compile(text, purpose, &program, &err), &err)) {
        REQUIRE(err.line >= 1 && err.column >= 1 && err.line + err.column <= strlen(text) + 2);
        return false;
    }
    check_routine(&program->code.routine);
    static const double inputs[INPUT_COUNT] = {0.3, -1.2, -0.7, 0.2, 5, 4.5, 1};
    routine_kernel_scalar_f32.evaluate(&program->code.routine, inputs, results);
    routine_kernel_scalar_f64.evaluate(&program->code.routine, inputs, results);
    program_free(program);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    double results[3];
    double traced[PARTS_COMPLEX * (1 + PROGRAM_MAX_LETS)];
    run(text, PURPOSE_COLOUR, results);
    /* The two are scheduled differently, and must give the same z. */
    if (run(text, PURPOSE_FORMULA, results) && run(text, PURPOSE_TRACE, traced))
        REQUIRE(same_real(results[0], traced[0]) && same_real(results[1], traced[1]));
    free(text);
    return 0;
}
