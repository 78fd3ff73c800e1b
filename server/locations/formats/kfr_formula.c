/* Kalles Fraktaler's formulas: a FractalType with a Power, or a HybridFormula. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/kfr.h"
#include "server/locations/program_text.h"

enum { MANDELBAR = 4, MAX_STANZAS = 4 };

/* By their numbers. */
static const struct fractal_type {
    const char *name;
    unsigned before, after;
    int highest_power; /* that the program offers */
} types[] = {
    {"Mandelbrot", 0, 0, 10},
    {"Burning Ship", ABS_X | ABS_Y, 0, 5},
    {"Buffalo", 0, ABS_X | ABS_Y, 5},
    {"Celtic", 0, ABS_X, 5},
    {"Mandelbar", NEG_Y, 0, 5},
    {"Mandelbar Celtic", NEG_Y, ABS_X, 2},
    {"Perpendicular Mandelbrot", ABS_X | NEG_Y, 0, 2},
    {"Perpendicular Burning Ship", ABS_Y | NEG_Y, 0, 2},
    {"Perpendicular Celtic", ABS_X | NEG_Y, ABS_X, 2},
    {"Perpendicular Buffalo", ABS_Y | NEG_Y, ABS_X, 2},
};

static struct fold_step step_of(size_t number, double power)
{
    const struct fractal_type *type = &types[number];
    /* The cubic Mandelbar alone negates the real part, which turns its set by 45 degrees. */
    unsigned before = number == MANDELBAR && power == 3 ? NEG_X : type->before;
    return (struct fold_step){before, power, type->after};
}

/* A hybrid is "loop start/stanza/stanza...", and a stanza, which ends by adding c, is
 * "repeats|line|line...". A line is "term;term;operator", and a term, a z^power, is
 * "abs x,abs y,-x,-y,power,re a,im a". These functions return NULL if the text is not so. */

static bool read_numbers(char *text, double *numbers, size_t count)
{
    struct error ignored;
    for (size_t i = 0; i < count; i++)
        if (!text || decimal_to_double(&numbers[i], strsep(&text, ","), "", &ignored) != STATUS_OK)
            return false;
    return !text;
}

static const char *read_term(struct draft *draft, char *text, const char *z)
{
    enum { POWER = 4, RE, IM, PARTS };
    double parts[PARTS];
    if (!read_numbers(text, parts, PARTS))
        return NULL;
    unsigned folds = 0;
    for (unsigned i = 0; i < POWER; i++)
        folds |= (unsigned)(parts[i] != 0) << i;
    const char *factor = complex_text(draft->reading, parts[RE], parts[IM]);
    if (parts[POWER] == 0)
        return factor;
    const char *raised = draft_power(draft, z, folds, trunc(parts[POWER]));
    return strcmp(factor, "1") ? compose(draft->reading, "%s*%s", factor, raised) : raised;
}

static const char *read_line(struct draft *draft, char *text, const char *z)
{
    static const char *const patterns[] = {"$1 + $2", "$1 - $2", "$1*$2", "$1/($2)"};
    z = draft_name(draft, z);
    const char *terms[2];
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (!(terms[i] = read_term(draft, strsep(&text, ";"), z)))
            return NULL;
    double number;
    if (!read_numbers(text, &number, 1) || number < 0 || number > 3)
        return NULL;
    if (number < 2 && !strcmp(terms[1], "0"))
        return terms[0];
    return fill_pattern(draft->reading, patterns[(size_t)number], terms);
}

static const char *read_stanza(struct draft *draft, char *text, double *repeats)
{
    if (!read_numbers(strsep(&text, "|"), repeats, 1) || !text || *repeats < 1 || *repeats > 1e6)
        return NULL;
    const char *z = "z";
    while (text && z && !refused(draft->reading))
        z = read_line(draft, strsep(&text, "|"), z);
    return z ? compose(draft->reading, "%s + c", z) : NULL;
}

static const char *read_hybrid(struct draft *draft, char *text)
{
    struct phase phases[MAX_PERIOD];
    size_t count = 0;
    double loop_start;
    if (!read_numbers(strsep(&text, "/"), &loop_start, 1))
        return NULL;
    for (; text && count < COUNT_OF(phases); count++)
        if (!(phases[count].step = read_stanza(draft, strsep(&text, "/"), &phases[count].repeats)))
            return NULL;
    if (text || loop_start < 0 || loop_start >= (double)count)
        return NULL;
    return draft_hybrid(draft, phases, count, (size_t)loop_start);
}

static struct setting *take_hybrid(struct reading *reading)
{
    return take_flag(reading, "UseHybridFormula") ? take(reading, "HybridFormula") : NULL;
}

bool kfr_can_draw(struct reading *reading)
{
    const size_t known = COUNT_OF(types);
    return take_integer(reading, "FractalType", 0) < (double)known || take_hybrid(reading);
}

static const char *read_type(struct draft *draft, size_t number, double power)
{
    if (types[number].highest_power == 2 && power != 2) {
        add_warning(draft->reading, "%s has only power 2", types[number].name);
        power = 2;
    }
    return draft_fold_step(draft, step_of(number, power));
}

void kfr_read_formula(struct reading *reading)
{
    double number = take_integer(reading, "FractalType", 0);
    double power = take_integer(reading, "Power", 2);
    double seed_re = take_number(reading, "SeedR", 0), seed_im = take_number(reading, "SeedI", 0);
    const struct setting *hybrid = take_hybrid(reading);
    if (!kfr_can_draw(reading)) {
        refuse(reading, 0, "Fractile cannot draw FractalType %.0f, only types 0 to %zu and hybrids",
               number, COUNT_OF(types) - 1);
        return;
    }
    struct draft draft = {.reading = reading};
    const char *step = hybrid ? read_hybrid(&draft, compose(reading, "%s", hybrid->value))
                              : read_type(&draft, (size_t)number, power);
    if (hybrid && !step) {
        refuse(reading, hybrid->line, "HybridFormula is damaged");
        return;
    }
    struct programs programs = {.step = draft_finish(&draft, step)};
    if (seed_re != 0 || seed_im != 0)
        programs.start = complex_text(reading, seed_re, seed_im);
    place_programs(reading, programs);
}

static void write_line(FILE *file, unsigned folds, double power)
{
    fprintf(file, "|%d,%d,%d,%d,%.0f,1,0;0,0,0,0,0,0,0;0", !!(folds & ABS_X), !!(folds & ABS_Y),
            !!(folds & NEG_X), !!(folds & NEG_Y), power);
}

enum status kfr_write_formula(FILE *file, const struct saved_view *saved, struct error *err)
{
    const struct fold_step *steps = saved->steps;
    double power = steps->power;
    for (size_t i = 0; i < COUNT_OF(types) && saved->step_count == 1; i++) {
        if (power <= types[i].highest_power && fold_steps_agree(*steps, step_of(i, power))) {
            fprintf(file, "FractalType: %zu" KFR_LINE_END "Power: %.0f" KFR_LINE_END, i, power);
            return STATUS_OK;
        }
    }
    fputs("UseHybridFormula: 1" KFR_LINE_END "HybridFormula: 0", file);
    for (size_t i = 0, stanzas = 0, repeats; i < saved->step_count; i += repeats) {
        if (++stanzas > MAX_STANZAS)
            return fail(err, STATUS_INVALID, "formula",
                        "a .kfr file holds a hybrid of at most %d parts: save it as .f3.toml",
                        MAX_STANZAS);
        for (repeats = 1; i + repeats < saved->step_count; repeats++)
            if (!fold_steps_agree(steps[i], steps[i + repeats]))
                break;
        fprintf(file, "/%zu", repeats);
        write_line(file, steps[i].before, steps[i].power);
        if (steps[i].after)
            write_line(file, steps[i].after, 1);
    }
    fputs(KFR_LINE_END, file);
    return STATUS_OK;
}
