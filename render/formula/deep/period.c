/* Trying values of n could not tell `n == 5000` from a condition that never holds. So each value
 * gets a slope: over a period, it grows by that for each step. A condition repeats if its sides
 * have one slope, and floor() keeps a slope over any period in which it adds up to a whole number.
 */
#include "render/formula/deep/period.h"

#include <math.h>

#include "render/util.h"

#define SLOPE_TOLERANCE 1e-13

enum { LAST_STEP = 2000000000, FAR_TRIALS = 8 };

bool is_known_from_n(const struct value *value)
{
    return !(value->reads & ~READS_N);
}

void evaluate_at_n(const struct ir_slice *slice, double n, double known[IR_MAX_VALUES])
{
    for (ref i = 0; i < slice->ir->count; i++) {
        const struct value *value = &slice->ir->values[i];
        if (value->kind == VALUE_INPUT || value->kind == VALUE_CONSTANT)
            known[i] = i == INPUT_N ? n : value->constant;
        if (value->kind != VALUE_RESULT || !slice->needed[i] || !is_known_from_n(value))
            continue;
        double operands[MAX_OPERAND_PARTS] = {0};
        for (unsigned k = 0; k < ir_operand_parts(value); k++)
            operands[k] = known[value->in[k]];
        ir_evaluate(value->operation, operands, known + i);
    }
}

static bool nearly(double a, double b)
{
    return fabs(a - b) <= SLOPE_TOLERANCE * fmax(fabs(a), fabs(b));
}

/* Lengthens the period until something that turns so far at each step is back where it began. */
static void lengthen(unsigned *period, double turns)
{
    unsigned longer = *period;
    while (longer <= MAX_PERIOD && !nearly(turns * longer, round(turns * longer)))
        longer += *period;
    *period = longer;
}

/* NaN if it has none. */
static double slope_of(const struct ir *ir, const struct value *value, const double *slopes,
                       unsigned *period)
{
    const ref *in = value->in;
    double a = slopes[in[0]], b = slopes[in[1]];
    double first = ir_is_constant(ir, in[0]) ? ir->values[in[0]].constant : NAN;
    double second = ir_is_constant(ir, in[1]) ? ir->values[in[1]].constant : NAN;
    bool level = true;
    for (unsigned k = 0; k < ir_operand_parts(value); k++)
        level &= slopes[in[k]] == 0;
    if (level)
        return 0;

    switch (value->operation) {
    case OP_NEGATE:
        return -a;
    case OP_ADD:
        return nearly(a, -b) ? 0 : a + b;
    case OP_SUBTRACT:
        return nearly(a, b) ? 0 : a - b;
    case OP_MULTIPLY:
        return isnan(first) ? a * second : first * b;
    case OP_DIVIDE:
        return a / second;
    case OP_FLOOR:
        lengthen(period, a);
        return a;
    case OP_SIN:
    case OP_COS:
        lengthen(period, a / (2 * M_PI));
        return 0;
    case OP_POWER:
        lengthen(period, b / 2);
        return first == -1 ? 0 : NAN;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
        return nearly(a, b) ? 0 : NAN;
    default:
        return NAN;
    }
}

/* Marks the values of n alone that the rest of the slice takes. */
static void mark_taken(const struct ir_slice *slice, bool *taken)
{
    const struct value *values = slice->ir->values;
    for (size_t i = 0; i < slice->result_count; i++)
        taken[slice->results[i]] = values[slice->results[i]].reads == READS_N;
    for (ref i = 0; i < slice->ir->count; i++)
        if (slice->needed[i] && !is_known_from_n(&values[i]))
            for (unsigned k = 0; k < ir_operand_parts(&values[i]); k++)
                taken[values[i].in[k]] = values[values[i].in[k]].reads == READS_N;
}

static bool has_level_slopes(const struct ir_slice *slice, const bool *taken, unsigned *period)
{
    const struct ir *ir = slice->ir;
    double slopes[IR_MAX_VALUES] = {[INPUT_N] = 1};
    for (ref i = 0; i < ir->count; i++) {
        const struct value *value = &ir->values[i];
        if (slice->needed[i] && value->reads == READS_N && value->kind != VALUE_INPUT)
            slopes[i] = slope_of(ir, value, slopes, period);
        if (taken[i] && slopes[i] != 0)
            return false;
    }
    return true;
}

/* Rounding can undo what is so in exact arithmetic, as in `cos(pi*n/2) > 0`. */
static bool repeats_when_rounded(const struct ir_slice *slice, const bool *taken, unsigned period)
{
    double first[IR_MAX_VALUES], later[IR_MAX_VALUES];
    for (unsigned n = 1; n <= period; n++) {
        evaluate_at_n(slice, n, first);
        for (unsigned trial = 0; trial < FAR_TRIALS; trial++) {
            unsigned periods = (LAST_STEP / period >> 4 * trial) + trial;
            evaluate_at_n(slice, n + periods * period, later);
            for (ref i = 0; i < slice->ir->count; i++)
                if (taken[i] && first[i] != later[i])
                    return false;
        }
    }
    return true;
}

enum status period_find(const struct ir_slice *slice, unsigned *period, struct error *err)
{
    bool taken[IR_MAX_VALUES] = {0};
    unsigned found = 1;
    mark_taken(slice, taken);
    if (!has_level_slopes(slice, taken, &found))
        return fail(err, STATUS_INVALID, NULL,
                    "it depends on n in a way that does not repeat, as n - 3*floor(n/3) would");
    if (found > MAX_PERIOD)
        return fail(err, STATUS_INVALID, NULL, "its use of n does not repeat within %d steps",
                    MAX_PERIOD);
    if (!repeats_when_rounded(slice, taken, found))
        return fail(err, STATUS_INVALID, NULL,
                    "rounding keeps its use of n from repeating: compare whole numbers, such as "
                    "n - %u*floor(n/%u)",
                    found, found);
    *period = found;
    return STATUS_OK;
}
