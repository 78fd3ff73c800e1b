#include "render/formula/formula.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "render/formula/ir/algebra.h"
#include "render/formula/ir/arithmetic.h"
#include "render/formula/iteration.h"
#include "render/formula/syntax/types.h"
#include "render/util.h"

static void recognise(struct step_formula *formula)
{
    struct program *program = formula->program;
    for (enum node_kind kind = FIRST_BUILTIN; kind <= LAST_BUILTIN; kind++) {
        unsigned folds = signatures[kind].folds;
        if (!algebra_is_quadratic(program->ir, program_result(program), folds))
            continue;
        struct number next = build_quadratic(program->ir, folds);
        program->results[0] = next.re;
        program->results[1] = next.im;
        program->holomorphic = folds == FOLD_NONE;
        if (formula->start || formula->stop)
            return;
        formula->quadratic = true;
        formula->folds = folds;
        formula->name = signatures[kind].name;
    }
}

static bool is_zero(const struct ir *ir, ref value)
{
    return ir_is_constant(ir, value) && ir->values[value].constant == 0;
}

/* Where `start` makes no difference it is still checked, and then dropped. */
static enum status lower_start(const char *text, struct step_formula *formula, struct error *err)
{
    struct program *start = NULL;
    TRY(program_lower(text, LANGUAGE_START, &start, err));
    struct number z = program_result(start);
    if (formula->julia || (is_zero(start->ir, z.re) && is_zero(start->ir, z.im)))
        program_free(start);
    else
        formula->start = start;
    return STATUS_OK;
}

enum { TRIED_STEPS = 32 };

/* Returns how many steps the orbit stays finite, and leaves its last z in inputs. */
static int try_orbit(const struct orbit_code *code, double *inputs)
{
    double next[PART_COUNT];
    routine_kernel_scalar_f64.evaluate(code->start, inputs, next);
    int step = 0;
    for (; step < TRIED_STEPS && isfinite(next[0]) && isfinite(next[1]); step++) {
        for (int k = 0; k < PARTS_COMPLEX; k++) {
            inputs[INPUT_PREVIOUS + k] = inputs[INPUT_Z_RE + k];
            inputs[INPUT_Z_RE + k] = next[k];
        }
        inputs[INPUT_N] = step + 1;
        routine_kernel_scalar_f64.evaluate(code->step, inputs, next);
    }
    return step;
}

/* As c*sin(z) stays at 0, and 1/z + c leaves it for infinity, whatever c is. */
static bool ignores_the_sample(const struct step_formula *formula)
{
    const struct program *stop = formula->stop;
    if (formula->julia || formula->quadratic ||
        (stop && stop->ir->values[stop->results[0]].reads & READS_C))
        return false;
    static const double samples[][2] = {{0.31, 0.47}, {-1.13, 0.29}, {-0.07, -0.83}, {2.9, -1.7}};
    double first[INPUT_COUNT] = {0};
    int steps = try_orbit(&formula->counts->code, first);
    if (steps == TRIED_STEPS && formula->counts->code.step->reads_n) /* it may take c later */
        return false;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        double other[INPUT_COUNT] = {[INPUT_C_RE] = samples[i][0], [INPUT_C_IM] = samples[i][1]};
        if (try_orbit(&formula->counts->code, other) != steps ||
            other[INPUT_Z_RE] != first[INPUT_Z_RE] || other[INPUT_Z_IM] != first[INPUT_Z_IM])
            return false;
    }
    return true;
}

enum status formula_iteration(const struct step_formula *formula, unsigned channels,
                              unsigned real_bits, struct iteration **out, struct error *err)
{
    struct iteration_params params = {
        .step = formula->program,
        .start = formula->start,
        .stop = formula->stop,
        .julia = formula->julia,
        .holomorphic = formula->holomorphic,
        .channels = channels,
        .real_bits = real_bits,
    };
    return iteration_create(&params, out, err);
}

static enum status analyse(const struct view *view, struct step_formula *formula, struct error *err)
{
    formula->julia = view->julia_re != NULL;
    TRY(program_lower(view->formula, LANGUAGE_FORMULA, &formula->program, err));
    if (view->start)
        TRY(lower_start(view->start, formula, err));
    if (view->stop)
        TRY(program_lower(view->stop, LANGUAGE_STOP, &formula->stop, err));
    const struct program *program = formula->program;
    recognise(formula);

    double degree = algebra_degree(program->ir, program_result(program));
    formula->grows_as_power = isfinite(degree) && degree > 1;
    formula->degree = formula->grows_as_power ? degree : 2;
    formula->holomorphic = program->holomorphic && (!formula->start || formula->start->holomorphic);
    TRY(formula_iteration(formula, CHANNELS_Z, 64, &formula->counts, err));
    formula->needs_start = ignores_the_sample(formula);
    return STATUS_OK;
}

static enum status compile(const struct view *view, struct step_formula **out, struct error *err)
{
    struct step_formula *formula = calloc(1, sizeof *formula);
    enum status status = formula ? analyse(view, formula, err) : fail_memory(err);
    if (status == STATUS_OK)
        *out = formula;
    else
        formula_release(formula);
    return status;
}

/* Nearly every tile names one, so each is compiled once. */
static enum status find_builtin(const struct view *view, enum node_kind kind,
                                struct step_formula **out, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct step_formula *builtins[LAST_BUILTIN - FIRST_BUILTIN + 1][2];
    struct step_formula **builtin = &builtins[kind - FIRST_BUILTIN][view->julia_re != NULL];
    enum status status = STATUS_OK;
    pthread_mutex_lock(&lock);
    if (!*builtin && (status = compile(view, builtin, err)) == STATUS_OK)
        (*builtin)->shared = true;
    if (status == STATUS_OK)
        *out = *builtin;
    pthread_mutex_unlock(&lock);
    return status;
}

enum status formula_create(const struct view *view, struct step_formula **out, struct error *err)
{
    for (enum node_kind kind = FIRST_BUILTIN; kind <= LAST_BUILTIN; kind++)
        if (!view->start && !view->stop && strcasecmp(view->formula, signatures[kind].name) == 0)
            return find_builtin(view, kind, out, err);
    return compile(view, out, err);
}

void formula_release(struct step_formula *formula)
{
    if (!formula || formula->shared)
        return;
    program_free(formula->program);
    program_free(formula->start);
    program_free(formula->stop);
    iteration_free(formula->counts);
    free(formula);
}

/* f32 ends at 2^128, which leaves ample room for a coefficient. */
unsigned formula_smooth_channels(const struct step_formula *formula, double radius)
{
    bool may_overflow = formula->grows_as_power && formula->degree * (ilogb(radius) + 1) > 96;
    return formula->stop || may_overflow ? CHANNELS_FRACTION : 0;
}
