#include "tests/support/random_program.h"

#include <stdio.h>

#include "tests/support/random_view.h"

/* What may be done to a value before or after a power. Each @ stands for that value. */
static const char *const folds[] = {
    "@",
    "@",
    "@",
    "@",
    "conj(@)",
    "complex(abs(re(@)), abs(im(@)))",
    "complex(abs(re(@)), im(@))",
    "complex(re(@), -abs(im(@)))",
    "(@*(0.6 + 0.8i))",
    "complex(re(@) + im(@)/4, im(@))",
};

/* In these, @ is the folded z. */
static const char *const polynomials[] = {
    "@^2",         "@^3",
    "@^3",         "@^4",
    "@^7",         "@*@*@/(1 + i/2)",
    "@^3 - @^2",   "@^3/3 - @/2",
    "@^4 + c*@^2", "(@ - 0.5)^2*(@ + 0.75i)",
    "(@^2 + c)^2", "@^2 + conj(@)^2/5",
    "@^2*z",       "@^2 + norm(@)/8",
    "@^2*(c - @)", "complex(re(@)^2 - 1.25*im(@)^2, 2*re(@)*im(@))",
};

static const char *const additions[] = {"c", "c", "c", "c", "conj(c)", "c^2", "c*(1 - i)/3 - 0.25"};

static void write_with(FILE *out, const char *pattern, char name, unsigned index)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            fprintf(out, "%c%u", name, index);
        else
            fputc(*pattern, out);
    }
}

/* Defines s0 or s1. */
static void write_step(FILE *out, uint64_t *seed, unsigned index)
{
    fprintf(out, "let z%u = z; let u%u = ", index, index);
    write_with(out, PICK(seed, folds), 'z', index);
    fprintf(out, "; let p%u = ", index);
    write_with(out, PICK(seed, polynomials), 'u', index);
    fprintf(out, "; let s%u = ", index);
    write_with(out, random_below(seed, 3) ? "@" : PICK(seed, folds), 'p', index);
    fprintf(out, " + %s; ", PICK(seed, additions));
}

struct random_program random_program(uint64_t *seed)
{
    static const char *const starts[] = {NULL, NULL, NULL, NULL, "0.5", "c", "c^2/2 - 0.25i"};
    static const char *const endings[] = {
        "s0",
        "s0",
        "s0",
        "if n - 3*floor(n/3) == 1 then s0 else mandelbrot",
        "if n - 2*floor(n/2) == 0 then s0 else s1",
        "let k = n - 5*floor(n/5); if k < 2 then s0 else if k == 3 then burning_ship else s1",
    };
    struct random_program program = {.start = PICK(seed, starts)};
    uint32_t ending = random_below(seed, COUNT_OF(endings));
    FILE *out = fmemopen(program.formula, sizeof program.formula, "w");
    write_step(out, seed, 0);
    if (ending >= COUNT_OF(endings) - 2)
        write_step(out, seed, 1);
    fputs(endings[ending], out);
    assert_int_equal(fclose(out), 0);
    return program;
}
