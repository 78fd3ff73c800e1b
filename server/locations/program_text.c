#include "server/locations/program_text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/place.h"

const char *number_text(struct reading *reading, double value)
{
    char buffer[SCALAR_TEXT_SIZE];
    return compose(reading, "%s", real_text(value + 0.0, buffer)); /* -0 + 0 is 0 */
}

const char *complex_text(struct reading *reading, double re, double im)
{
    if (im == 0)
        return compose(reading, re < 0 ? "(%s)" : "%s", number_text(reading, re));
    return compose(reading, "complex(%s, %s)", number_text(reading, re), number_text(reading, im));
}

const char *fill_pattern(struct reading *reading, const char *pattern, const char *const *arguments)
{
    const char *text = "";
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2)
        text = compose(reading, "%s%.*s%s", text, (int)(mark - pattern), pattern,
                       arguments[mark[1] - '1']);
    return compose(reading, "%s%s", text, pattern);
}

const char *draft_name(struct draft *draft, const char *value)
{
    if (!strpbrk(value, "(^*/+-"))
        return value;
    size_t i = 0;
    while (i < draft->let_count && strcmp(draft->lets[i], value))
        i++;
    if (i < COUNT_OF(draft->lets))
        draft->lets[i] = value;
    else if (!refused(draft->reading))
        refuse(draft->reading, 0, "the formula is too long");
    draft->let_count = MIN(MAX(draft->let_count, i + 1), COUNT_OF(draft->lets));
    return compose(draft->reading, "w%zu", i + 1);
}

static const char *folded(struct draft *draft, const char *value, unsigned folds)
{
    struct reading *reading = draft->reading;
    if (!folds)
        return value;
    if (folds == NEG_Y)
        return compose(reading, "conj(%s)", value);
    const char *names[] = {"re", "im"}, *texts[2];
    value = draft_name(draft, value);
    for (unsigned i = 0; i < 2; i++) {
        bool absolute = folds & (ABS_X << i), negative = folds & (NEG_X << i);
        texts[i] = compose(reading, "%s%s%s(%s)%s", negative ? "-" : "", absolute ? "abs(" : "",
                           names[i], value, absolute ? ")" : "");
    }
    return compose(reading, "complex(%s, %s)", texts[0], texts[1]);
}

const char *draft_power(struct draft *draft, const char *value, unsigned folds, double power)
{
    if (!(fabs(power) <= MAX_POWER) && !refused(draft->reading))
        refuse(draft->reading, 0, "the formula has power %.0f; Fractile reads up to %d", power,
               MAX_POWER);
    if (power == 1)
        return folded(draft, value, folds);
    return compose(draft->reading, "%s^%s",
                   folds ? folded(draft, value, folds) : draft_name(draft, value),
                   complex_text(draft->reading, power, 0));
}

const char *draft_fold_step(struct draft *draft, struct fold_step step)
{
    if (step.power < 2)
        refuse(draft->reading, 0, "the formula has power %.0f, but needs 2 or more", step.power);
    const char *raised = draft_power(draft, "z", step.before, step.power);
    return compose(draft->reading, "%s + c", folded(draft, raised, step.after));
}

/* Chooses among the phases by `counter`, which is 0 at the first one's first step. */
static const char *choice(struct reading *reading, const char *counter, const struct phase *phases,
                          size_t count, const char *otherwise)
{
    const char *text = "";
    double passed = 0;
    for (size_t i = 0; i < count; i++) {
        passed += phases[i].repeats;
        if (strcmp(phases[i].step, i + 1 < count ? phases[i + 1].step : otherwise))
            text = compose(reading, "%sif %s < %.0f then %s else ", text, counter, passed,
                           phases[i].step);
    }
    return compose(reading, "%s%s", text, otherwise);
}

const char *draft_hybrid(struct draft *draft, const struct phase *phases, size_t count,
                         size_t loop_start)
{
    struct reading *reading = draft->reading;
    double first = 1, period = 0;
    bool varies = false;
    for (size_t i = 0; i < count; i++) {
        *(i < loop_start ? &first : &period) += phases[i].repeats;
        varies |= i > loop_start && strcmp(phases[i].step, phases[loop_start].step);
    }
    const char *loop = phases[count - 1].step;
    if (varies) {
        const char *counter = compose(reading, "n - %.0f - %.0f*floor((n - %.0f)/%.0f)", first,
                                      period, first, period);
        loop = choice(reading, draft_name(draft, counter), phases + loop_start, count - loop_start,
                      loop);
    }
    return choice(reading, "n - 1", phases, loop_start, loop);
}

const char *draft_finish(const struct draft *draft, const char *result)
{
    const char *lets = "";
    for (size_t i = 0; i < draft->let_count; i++)
        lets = compose(draft->reading, "%slet w%zu = %s; ", lets, i + 1, draft->lets[i]);
    return compose(draft->reading, "%s%s", lets, result);
}

/* The program with `value` wherever it has c. */
static const char *with_c(struct reading *reading, const char *program, const char *value)
{
    if (!program)
        return NULL;
    char *renamed = compose(reading, "%s", program);
    bool reads_c = false;
    for (char *c = renamed; (c = strchr(c, 'c')); c++) {
        if ((c == renamed || !isalpha((unsigned char)c[-1])) && !isalpha((unsigned char)c[1])) {
            *c = 'k';
            reads_c = true;
        }
    }
    if (!strcmp(program, "c"))
        return value;
    return reads_c ? compose(reading, "let k = %s; %s", value, renamed) : program;
}

static const char *by_name_if_built_in(const char *step)
{
    static const char *const built_in[][2] = {
        {"z^2 + c", "mandelbrot"},
        {"complex(abs(re(z)), abs(im(z)))^2 + c", "burning_ship"},
        {"conj(z)^2 + c", "tricorn"},
    };
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (!strcmp(step, built_in[i][0]))
            return built_in[i][1];
    return step;
}

void place_programs(struct reading *reading, struct programs programs)
{
    static const struct setting julia = {.key = "the Julia point"};
    if (programs.plane) {
        const char *c = programs.plane;
        if (programs.julia_re)
            c = complex_text(reading, read_double(reading, &julia, programs.julia_re),
                             read_double(reading, &julia, programs.julia_im));
        programs.step = with_c(reading, programs.step, c);
        programs.stop = with_c(reading, programs.stop, c);
        programs.start = programs.julia_re ? programs.plane : with_c(reading, programs.start, c);
    } else if (programs.julia_re) {
        place_text(reading, "julia_re", programs.julia_re);
        place_text(reading, "julia_im", programs.julia_im);
        programs.start = NULL;
    }
    place_text(reading, "formula", by_name_if_built_in(programs.step));
    place_text(reading, "start", programs.start);
    place_text(reading, "stop", programs.stop);
}

void place_formula(struct reading *reading, unsigned folds, double power)
{
    struct draft draft = {.reading = reading};
    const char *step = draft_fold_step(&draft, (struct fold_step){folds, power, 0});
    place_programs(reading, (struct programs){.step = draft_finish(&draft, step)});
}
