#include "render/deep/program/critical.h"

#include "render/deep/program/matrix.h"
#include "render/deep/program/newton.h"

enum {
    GUARD_BITS = 64,
    MOST_BITS = 1 << 22,
    MOST_ROUNDS = 48,
    FURTHEST_LOG2 = 32, /* of a step that may yet lead somewhere */
};

struct search {
    struct evaluator *evaluator;
    unsigned step;
    long depth; /* of the result */
    struct precise *z, values[NEWTON_VALUES], move;
};

/* Sets the move that would make the derivative along the real axis 0. */
static bool find_move(struct search *search)
{
    struct evaluator *evaluator = search->evaluator;
    long depth = search->depth + GUARD_BITS;
    for (unsigned k = 0; k < NEWTON_VALUES; k++) {
        newton_point(&search->values[k], search->z, k, depth);
        evaluator_set(evaluator, Z_TERMS, &search->values[k]);
        evaluator_run(evaluator, search->step, EXTENT_DERIVATIVES);
        evaluator_get(evaluator, evaluator->form->steps[search->step].by_z[0], &search->values[k]);
    }
    if (precise_size(&search->values[0]).mantissa != 0)
        return newton_step(&search->move, search->values, depth, depth) &&
               ext_log2(precise_size(&search->move)) < FURTHEST_LOG2;
    precise_copy(&search->move, &search->values[0]);
    return true;
}

/* At a root of multiplicity m a move goes 1/m of the way, so two in a row tell m. */
static bool converge(struct search *search)
{
    long bits = search->depth + 2 * GUARD_BITS;
    double most = search->evaluator->form->degree - 1;
    for (int round = 0; round < MOST_ROUNDS && find_move(search); round++) {
        struct ext first = precise_size(&search->move);
        newton_take(search->z, &search->move, 1, bits);
        if (ext_log2(first) < -search->depth)
            return true;
        if (!find_move(search))
            break;
        double left = ext_to_double(ext_div(precise_size(&search->move), first));
        double multiplicity = left < 1 ? fmin(floor(1 / (1 - left) + 0.5), most) : 1;
        newton_take(search->z, &search->move, (unsigned)multiplicity, bits);
    }
    return false;
}

enum status critical_point_find(struct evaluator *evaluator, unsigned step, const struct precise *c,
                                long depth, struct precise *z, bool *found, struct error *err)
{
    long bits = MIN((depth + 2 * GUARD_BITS) * evaluator->form->degree, MOST_BITS);
    TRY(evaluator_reserve(evaluator, bits, err));
    evaluator_set_bits(evaluator, bits);
    evaluator_set(evaluator, C_TERMS, c);

    struct search search = {evaluator, step, depth, .z = z};
    precise_init(&search.move);
    for (unsigned k = 0; k < NEWTON_VALUES; k++)
        precise_init(&search.values[k]);
    *found = converge(&search);
    precise_clear(&search.move);
    for (unsigned k = 0; k < NEWTON_VALUES; k++)
        precise_clear(&search.values[k]);
    return STATUS_OK;
}
