/* Fraktaler 3's formulas: a [[formula]] for each step of a cycle, with folds and a power, or with
 * opcodes. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/f3.h"
#include "server/locations/place.h"
#include "server/locations/program_text.h"

/* In the order of their bits. */
static const struct {
    const char *key, *opcode;
} folds[] = {{"formula.abs_x", "absx"},
             {"formula.abs_y", "absy"},
             {"formula.neg_x", "negx"},
             {"formula.neg_y", "negy"}};

/* fold(base)^power. Opcodes gather in it, so that a run of them is written as one term. */
struct value {
    const char *base;
    unsigned folds;
    double power;
};

static const char *text_of_value(struct draft *draft, struct value value)
{
    return draft_power(draft, value.base, value.folds, value.power);
}

static struct value product(struct draft *draft, struct value a, const char *b)
{
    const char *text = compose(draft->reading, "%s*%s", text_of_value(draft, a), b);
    return (struct value){text, 0, 1};
}

static struct value fold(struct draft *draft, struct value z, unsigned bit)
{
    if (z.power != 1)
        z = (struct value){text_of_value(draft, z), 0, 1};
    unsigned its_negative = bit * NEG_X;
    z.folds = bit & (NEG_X | NEG_Y) ? z.folds ^ bit : (z.folds | bit) & ~its_negative;
    return z;
}

/* rot{degrees}. Fraktaler 3 keeps the cosine and sine in f32, and a deep place is somewhere else
 * under any other constant. */
static bool rotate(struct draft *draft, char *opcode, struct value *z)
{
    char *end = strchr(opcode, '}');
    if (strncmp(opcode, "rot{", strlen("rot{")) || !end || end[1])
        return false;
    *end = 0;
    double degrees;
    struct error ignored;
    if (decimal_to_double(&degrees, opcode + strlen("rot{"), "", &ignored) != STATUS_OK)
        return false;
    double x, y;
    turn_of(degrees, &x, &y);
    *z = product(draft, *z, complex_text(draft->reading, (float)x, (float)y));
    return true;
}

static bool apply_opcode(struct draft *draft, char *opcode, struct value *z, struct value *stored)
{
    for (unsigned i = 0; i < COUNT_OF(folds); i++) {
        if (!strcmp(opcode, folds[i].opcode)) {
            *z = fold(draft, *z, 1U << i);
            return true;
        }
    }
    if (!strcmp(opcode, "store"))
        *stored = *z;
    else if (!strcmp(opcode, "sqr"))
        z->power *= 2;
    else if (strcmp(opcode, "mul"))
        return rotate(draft, opcode, z);
    else if (!strcmp(z->base, stored->base) && z->folds == stored->folds)
        z->power += stored->power;
    else
        *z = product(draft, *z, text_of_value(draft, *stored));
    return true;
}

static const char *read_opcodes(struct draft *draft, const struct setting *opcodes)
{
    struct reading *reading = draft->reading;
    struct value z = {"z", 0, 1}, stored = z; /* the program adds a missing `store` first */
    char *rest = compose(reading, "%s", opcodes->value);
    while (rest && strcmp(rest, "add") && !refused(reading)) {
        char *opcode = strsep(&rest, SPACES);
        if (*opcode && !apply_opcode(draft, opcode, &z, &stored))
            rest = NULL;
    }
    if (!rest)
        refuse(reading, opcodes->line,
               "the opcodes \"%.80s\" must be known to Fraktaler 3, and end with their only add",
               opcodes->value);
    return compose(reading, "%s + c", text_of_value(draft, z));
}

/* Of the one [[formula]] that is in view. */
static const char *read_step(struct draft *draft)
{
    struct reading *reading = draft->reading;
    struct fold_step step = {.power = take_integer(reading, "formula.power", 2)};
    for (unsigned i = 0; i < COUNT_OF(folds); i++)
        step.before |= (unsigned)take_flag(reading, folds[i].key) << i;

    const struct setting *name = take(reading, "formula.name"); /* before version 2 */
    const struct setting *opcodes = take(reading, "formula.opcodes");
    if (opcodes && *opcodes->value)
        return read_opcodes(draft, opcodes);
    if (name && !strcasecmp(name->value, "Burning Ship"))
        step.before = ABS_X | ABS_Y;
    else if (name && strcasecmp(name->value, "Mandelbrot"))
        refuse(reading, name->line, "Fractile cannot draw the formula %.60s", name->value);
    return draft_fold_step(draft, step);
}

void f3_read_formula(struct reading *reading)
{
    struct draft draft = {.reading = reading};
    struct phase phases[MAX_PERIOD];
    size_t count = 0;
    for (struct setting *header; (header = next_section(reading, "formula"));) {
        if (*header->value)
            refuse(reading, header->line, "formula must be a table, headed [[formula]]");
        else if (count < COUNT_OF(phases))
            phases[count++] = (struct phase){read_step(&draft), 1};
        else if (!refused(reading))
            refuse(reading, header->line, "a hybrid has at most %d formulas", MAX_PERIOD);
    }
    if (!count)
        phases[count++] = (struct phase){read_step(&draft), 1};
    const char *step = draft_hybrid(&draft, phases, count, 0);
    place_programs(reading, (struct programs){.step = draft_finish(&draft, step)});
}

static void write_folds(FILE *file, unsigned bits)
{
    for (unsigned i = 0; i < COUNT_OF(folds); i++)
        if (bits >> i & 1)
            fprintf(file, "%s ", folds[i].opcode);
}

static void write_opcodes(FILE *file, struct fold_step step)
{
    fputs("opcodes = \"", file);
    write_folds(file, step.before);
    fputs("store ", file);
    unsigned power = (unsigned)step.power;
    for (int bit = ilogb(step.power) - 1; bit >= 0; bit--)
        fputs(power >> bit & 1 ? "sqr mul " : "sqr ", file);
    write_folds(file, step.after);
    fputs("add\"\n", file);
}

void f3_write_formula(FILE *file, const struct saved_view *saved)
{
    for (const struct fold_step *step = saved->steps; step < saved->steps + saved->step_count;
         step++) {
        fputs("\n[[formula]]\n", file);
        if (step->after) {
            write_opcodes(file, *step);
            continue;
        }
        for (unsigned i = 0; i < COUNT_OF(folds); i++)
            if (step->before >> i & 1)
                fprintf(file, "%s = true\n", strchr(folds[i].key, '.') + 1);
        fprintf(file, "power = %.0f\n", step->power);
    }
}
