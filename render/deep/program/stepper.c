#include "render/deep/program/stepper.h"

enum {
    GUARD_BITS = 96,
    MOST_BITS = 1 << 22,
};

enum status stepper_init(struct stepper *stepper, const struct deep_form *form, bool julia,
                         struct error *err)
{
    stepper->scratch = calloc(form->graph.count, sizeof *stepper->scratch);
    if (!stepper->scratch)
        return fail_memory(err);
    precise_init(&stepper->c);
    stepper->julia = julia;
    return evaluator_init(&stepper->evaluator, form, false, err);
}

void stepper_clear(struct stepper *stepper)
{
    if (stepper->scratch)
        precise_clear(&stepper->c);
    free(stepper->scratch);
    evaluator_clear(&stepper->evaluator);
    *stepper = (struct stepper){0};
}

/* A rounding error need only be small beside the distance between samples, which is their first
 * distance times the derivative. The nearest that they come to a critical point is that distance,
 * and the next steps raise it to the chain's degree at most. */
long stepper_bits(const struct stepper *stepper, struct ext derivative)
{
    long most =
        MIN((stepper->depth + GUARD_BITS) * stepper->evaluator.form->chain_degree, MOST_BITS);
    long needed = MIN(MAX(0, stepper->depth - ext_log2(derivative)), MAX(most, stepper->depth));
    return roundup(needed + GUARD_BITS, GMP_NUMB_BITS) - 1;
}

static void set_bits(struct stepper *stepper, long bits)
{
    evaluator_set_bits(&stepper->evaluator, bits);
    evaluator_set(&stepper->evaluator, C_TERMS, &stepper->c);
}

enum status stepper_aim(struct stepper *stepper, const struct precise *c, long depth,
                        struct error *err)
{
    stepper->depth = depth;
    TRY(evaluator_reserve(&stepper->evaluator, stepper_bits(stepper, ext_of(0)), err));
    precise_copy(&stepper->c, c);
    set_bits(stepper, stepper_bits(stepper, ext_of(1)));
    return STATUS_OK;
}

/* Returns the derivative of the next z. */
static struct ext_matrix attempt(struct stepper *stepper, unsigned step, enum extent extent,
                                 const struct orbit_point *at)
{
    struct evaluator *evaluator = &stepper->evaluator;
    const struct step_form *form = &evaluator->form->steps[step];
    evaluator_set(evaluator, Z_TERMS, &at->z);
    evaluator_run(evaluator, step, extent);
    stepper->by_z = evaluator_matrix(evaluator, form->by_z);
    stepper->by_c = stepper->julia ? MATRIX_ZERO : evaluator_matrix(evaluator, form->by_c);
    return matrix_add(matrix_mul(stepper->by_z, at->derivative), stepper->by_c);
}

/* Dips come and go, and each change of precision costs as much as a step, so a limb may be spare.
 * Only the step itself shows that it needs more bits, and is then taken again. */
void stepper_take(struct stepper *stepper, unsigned step, enum extent extent,
                  struct orbit_point *at)
{
    struct evaluator *evaluator = &stepper->evaluator;
    long bits = stepper_bits(stepper, matrix_size(at->derivative));
    if (bits > evaluator->bits || bits < evaluator->bits - GMP_NUMB_BITS)
        set_bits(stepper, bits);
    struct ext_matrix derivative = attempt(stepper, step, extent, at);
    while ((bits = stepper_bits(stepper, matrix_size(derivative))) > evaluator->bits) {
        set_bits(stepper, bits);
        derivative = attempt(stepper, step, extent, at);
    }
    evaluator_get(evaluator, evaluator->form->steps[step].next, &at->z);
    at->derivative = derivative;
}

void stepper_try(struct stepper *stepper, unsigned step, struct orbit_point *at)
{
    at->derivative = MATRIX_ONE;
    stepper_take(stepper, step, EXTENT_DERIVATIVES, at);
}

struct step_bounds stepper_bounds(struct stepper *stepper, unsigned step, struct ext z,
                                  struct ext c)
{
    return bounds_of_step(&stepper->evaluator, step, z, stepper->julia ? ext_of(0) : c,
                          stepper->scratch);
}
