#include "render/find/trial.h"

#include "render/cpu/host.h"
#include "render/deep/program/matrix.h"
#include "render/formula/formula.h"

/* A neighbour that is on a fold, but for rounding and curvature, is not across it. */
#define ACROSS 1.02

enum status trial_init(struct trial *trial, const struct plan *plan, const struct deep_form *form,
                       struct error *err)
{
    trial->plan = plan;
    precise_init(&trial->at.z);
    if (!(trial->slots = calloc(form->graph.count, sizeof *trial->slots)))
        return fail_memory(err);
    return stepper_init(&trial->stepper, form, false, err);
}

static void drop_fixed(struct trial *trial)
{
    if (trial->is_fixed)
        fixed_orbit_clear(&trial->fixed);
    trial->is_fixed = false;
}

void trial_clear(struct trial *trial)
{
    if (!trial->plan)
        return;
    drop_fixed(trial);
    stepper_clear(&trial->stepper);
    precise_clear(&trial->at.z);
    free(trial->slots);
}

static void round_point(struct trial *trial)
{
    trial->z[0] = ext_from_mpfr(trial->at.z.re);
    trial->z[1] = ext_from_mpfr(trial->at.z.im);
    trial->derivative = trial->at.derivative;
}

enum status trial_begin(struct trial *trial, const struct orbit_point *at, struct error *err)
{
    drop_fixed(trial);
    precise_copy(&trial->at.z, &at->z);
    trial->at.derivative = at->derivative;
    round_point(trial);
    if (!trial->plan->formula->quadratic)
        return STATUS_OK;
    struct fixed_start start = {.folds = trial->plan->formula->folds,
                                .c_re = trial->stepper.c.re,
                                .c_im = trial->stepper.c.im,
                                .z_re = at->z.re,
                                .z_im = at->z.im,
                                .radius = TRIAL_RADIUS,
                                .bits = stepper_bits(&trial->stepper, ext_of(0))};
    TRY(cpu_isa(&start.isa, err));
    trial->is_fixed = fixed_orbit_init(&trial->fixed, &start);
    return trial->is_fixed ? STATUS_OK : fail_memory(err);
}

/* Of a built-in formula's last step. */
static bool mirrors(const struct trial *trial)
{
    unsigned folds = trial->plan->formula->folds;
    const struct ext *z = trial->last;
    return folds & FOLD_ABS ? (z[0].mantissa < 0) != (z[1].mantissa < 0) : folds & FOLD_CONJUGATE;
}

static long step_in_fixed_point(struct trial *trial)
{
    memcpy(trial->last, trial->z, sizeof trial->z);
    trial->by_z = matrix_of_complex(trial->z[0], trial->z[1]);
    for (int i = 0; i < 4; i++)
        trial->by_z.entries[i] *= i >= 2 && mirrors(trial) ? -2 : 2;
    trial->derivative = matrix_add(matrix_mul(trial->by_z, trial->derivative), MATRIX_ONE);

    const double *entries = trial->derivative.entries;
    struct ext size = {largest_entry(entries), trial->derivative.exponent};
    long bits = stepper_bits(&trial->stepper, size), limbs = bits / GMP_NUMB_BITS + 8;
    fixed_orbit_step(&trial->fixed, bits);
    trial->z[0] = fixed_to_ext(&trial->fixed, &trial->fixed.x);
    trial->z[1] = fixed_to_ext(&trial->fixed, &trial->fixed.y);
    return limbs * limbs;
}

long trial_step(struct trial *trial, uint32_t taken, enum extent extent)
{
    if (trial->is_fixed)
        return step_in_fixed_point(trial);
    struct stepper *stepper = &trial->stepper;
    const struct deep_form *form = stepper->evaluator.form;
    trial->step = form->step_at[taken % form->period];
    stepper_take(stepper, trial->step, extent, &trial->at);
    trial->by_z = stepper->by_z;
    round_point(trial);
    return evaluator_cost(&stepper->evaluator, trial->step);
}

static struct ext ext_negate(struct ext a)
{
    return (struct ext){-a.mantissa, a.exponent};
}

/* Sets out[] to a b + c, in complex numbers. */
static void complex_fma(struct ext out[2], const struct ext a[2], const struct ext b[2],
                        const struct ext c[2])
{
    matrix_apply(out, matrix_of_complex(a[0], a[1]), b);
    for (int k = 0; k < 2; k++)
        out[k] = ext_add(out[k], c[k]);
}

static bool follow_quadratic(const struct trial *trial, struct ext d[2], const struct ext dc[2])
{
    const struct ext *z = trial->last;
    bool across = false;
    struct ext sum[2];
    for (int k = 0; k < 2; k++) {
        sum[k] = ext_add(ext_scale(z[k], 2), d[k]);
        if (trial->plan->formula->folds & FOLD_ABS)
            across |= (ext_add(ext_scale(z[k], ACROSS), d[k]).mantissa < 0) != (z[k].mantissa < 0);
    }
    matrix_apply(d, matrix_of_complex(sum[0], sum[1]), d);
    d[0] = ext_add(d[0], dc[0]);
    d[1] = ext_add(mirrors(trial) ? ext_negate(d[1]) : d[1], dc[1]);
    return across;
}

/* Returns whether it is a reflection that would have changed its operand. */
static bool run_instruction(const struct term_instruction *at, struct ext *slots)
{
    struct ext in[TERM_MAX_OPERANDS], *out = &slots[at->out];
    for (size_t k = 0; k < TERM_MAX_OPERANDS; k++)
        in[k] = slots[at->in[k]];
    switch (at->operation) {
    case TERM_ADD:
    case TERM_SUBTRACT:
        *out = ext_add(in[0], at->operation == TERM_ADD ? in[1] : ext_negate(in[1]));
        return false;
    case TERM_FMA:
        *out = ext_add(ext_mul(in[0], in[1]), in[2]);
        return false;
    case TERM_COMPLEX_FMA:
        complex_fma(out, &in[0], &in[2], &in[4]);
        return false;
    default: /* TERM_REFLECT, since a difference takes all its signs from the reference */
        *out = in[0];
        return ext_less(in[0], ext_scale(in[1], ACROSS / 2));
    }
}

bool trial_follow(struct trial *trial, struct ext d[2], const struct ext dc[2])
{
    if (trial->is_fixed)
        return follow_quadratic(trial, d, dc);
    const struct evaluator *evaluator = &trial->stepper.evaluator;
    unsigned index = routine_index(trial->step, PATH_DIFFERENCE);
    const struct term_routine *routine = &evaluator->form->routines[index];
    const term *numbers = evaluator->form->row_terms[index].terms;
    struct ext *slots = trial->slots;
    memcpy(&slots[D_TERMS], d, 2 * sizeof *d);
    memcpy(&slots[DC_TERMS], dc, 2 * sizeof *dc);
    bool across = false;
    for (uint32_t i = 0; i < routine->instruction_counts[false]; i++) {
        const struct term_instruction *at = &routine->instructions[i];
        if (at->operation == TERM_INPUT)
            slots[at->out] = evaluator_value(evaluator, numbers[at->in[0]]);
        else
            across |= run_instruction(at, slots);
    }
    d[0] = slots[routine->results[0]];
    d[1] = slots[routine->results[1]];
    return across;
}

struct ext trial_stretch_of_c(const struct trial *trial)
{
    return trial->is_fixed ? ext_of(1) : matrix_most(trial->stepper.by_c);
}

void trial_get(const struct trial *trial, struct precise *z)
{
    if (!trial->is_fixed) {
        precise_copy(z, &trial->at.z);
        return;
    }
    precise_clear(z);
    fixed_to_mpfr(z->re, &trial->fixed, &trial->fixed.x);
    fixed_to_mpfr(z->im, &trial->fixed, &trial->fixed.y);
}

/* That of a built-in formula is 0. */
void trial_apart(const struct trial *trial, const struct precise *origin, struct ext apart[2])
{
    if (trial->is_fixed)
        memcpy(apart, trial->z, sizeof trial->z);
    else
        precise_apart(apart, &trial->at.z, origin);
}
