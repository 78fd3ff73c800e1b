#include "render/formula/formula.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "render/formula/ir/algebra.h"
#include "render/formula/ir/arithmetic.h"
#include "render/formula/program.h"
#include "render/formula/syntax/types.h"

static struct number next_z(const struct program *program)
{
    return (struct number){program->results[0], program->results[1]};
}

static void recognise(struct step_formula *formula)
{
    struct program *program = formula->program;
    for (enum node_kind kind = FIRST_BUILTIN; kind <= LAST_BUILTIN; kind++) {
        unsigned folds = signatures[kind].folds;
        if (!algebra_is_quadratic(program->ir, next_z(program), folds))
            continue;
        struct number next = build_quadratic(program->ir, folds);
        program->results[0] = next.re;
        program->results[1] = next.im;
        formula->quadratic = true;
        formula->folds = folds;
        formula->name = signatures[kind].name;
    }
}

static enum status analyse(const char *text, struct step_formula *formula, struct error *err)
{
    TRY(program_lower(text, LANGUAGE_FORMULA, &formula->program, err));
    struct program *program = formula->program;
    recognise(formula);
    double degree = algebra_degree(program->ir, next_z(program));
    formula->grows_as_power = isfinite(degree) && degree > 1;
    formula->degree = formula->grows_as_power ? degree : 2;
    return program_translate(program, PURPOSE_FORMULA, &program->code, err);
}

static enum status compile(const char *text, struct step_formula **out, struct error *err)
{
    struct step_formula *formula = calloc(1, sizeof *formula);
    enum status status = formula ? analyse(text, formula, err) : fail_memory(err);
    if (status == STATUS_OK)
        *out = formula;
    else
        formula_release(formula);
    return status;
}

/* Nearly every tile names one, so each is compiled once. */
static enum status find_builtin(enum node_kind kind, struct step_formula **out, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct step_formula *builtins[LAST_BUILTIN - FIRST_BUILTIN + 1];
    struct step_formula **builtin = &builtins[kind - FIRST_BUILTIN];
    enum status status = STATUS_OK;
    pthread_mutex_lock(&lock);
    if (!*builtin && (status = compile(signatures[kind].name, builtin, err)) == STATUS_OK)
        (*builtin)->shared = true;
    if (status == STATUS_OK)
        *out = *builtin;
    pthread_mutex_unlock(&lock);
    return status;
}

enum status formula_create(const char *text, struct step_formula **out, struct error *err)
{
    for (enum node_kind kind = FIRST_BUILTIN; kind <= LAST_BUILTIN; kind++)
        if (strcasecmp(text, signatures[kind].name) == 0)
            return find_builtin(kind, out, err);
    return compile(text, out, err);
}

void formula_release(struct step_formula *formula)
{
    if (!formula || formula->shared)
        return;
    program_free(formula->program);
    free(formula);
}
