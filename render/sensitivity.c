/* A count is a smooth count rounded, so it is wrong with a chance of the smooth count's error. The
 * promise leaves out samples whose count changes a sixteenth of a spacing away, which takes the
 * change from that shift off the chance. Each probe gives the mean of what is left, with margins
 * that make up for the samples that it does not try. */
#include "render/sensitivity.h"

#include <math.h>
#include <stdlib.h>

#include "render/cpu/engine.h"
#include "render/formula/iteration.h"
#include "render/spread.h"
#include "render/util.h"

#define PROMISED_SHARE 1e-3
/* Where z does not grow as a power, chaotic orbits escape within a few steps of each other, and
 * this share of them has one count at every shift. */
#define STABLE_BY_CHANCE 0.03

enum {
    /* Set by trial, on a thousand random views near the boundary. */
    ROUNDING_MARGIN = 8,
    SHIFT_MARGIN = 32, /* for programs, whose rounding is measured and not bounded */

    JULIA_SAMPLES = 64,
    JULIA_STEPS = 4096,
    PROGRAM_SAMPLES = 256,
    PROGRAM_WORK = 1 << 14, /* a sample's steps times their cost */
};

static double stable_shift(const struct plan *plan)
{
    return mpfr_get_d(plan->geometry.spacing, MPFR_RNDN) / 16;
}

static struct rect all_samples(const struct plan *plan)
{
    return (struct rect){0, 0, (uint32_t)plan->f64.columns, (uint32_t)plan->f64.rows};
}

/* Close enough, and unlike libm's the same on every host. */
static double rough_log2(double value)
{
    int exponent = 0;
    double excess = 2 * frexp(value, &exponent) - 1;
    return exponent - 1 + excess * (4 - excess) / 3;
}

/* For an orbit that has not escaped. If it has magnified the rounding of c by m, then c is about
 * 1/m^2 from where the orbit would leave, both near a cusp and in a miniature set. */
static double chance_of_leaving(double error, double rounding)
{
    return error * error / rounding;
}

/* Follows the orbit from x + iy with a bound on its error, and its distance from a shifted one. */
static double julia_chance(const struct plan *plan, double rounding, double x, double y)
{
    const struct frame_f64 *frame = &plan->f64;
    double error = 0, shifted = stable_shift(plan), leaving = 0;
    double earlier_x = x, earlier_y = y, earlier_shifted = 0;
    for (uint32_t step = 1; step <= MIN(frame->limit, JULIA_STEPS); step++) {
        double size = sqrt(x * x + y * y);
        error = (2 * size + error) * error + rounding * fmax(1, size * size);
        shifted *= 2 * size + shifted;
        double product = frame->folds & FOLD_ABS         ? fabs(x * y)
                         : frame->folds & FOLD_CONJUGATE ? -x * y
                                                         : x * y;
        x = x * x - y * y + frame->julia_re;
        y = 2 * product + frame->julia_im;

        double norm = x * x + y * y;
        if (norm > frame->radius2 || shifted > 1 + size || error > 1 + size)
            return (error - shifted) / (1 + size * size);
        if (error > shifted)
            leaving = fmax(leaving, chance_of_leaving(error, rounding));
        if (shifted < earlier_shifted && fabs(x - earlier_x) + fabs(y - earlier_y) < 0x1p-40)
            return leaving;
        if ((step & (step - 1)) == 0) {
            earlier_x = x;
            earlier_y = y;
            earlier_shifted = shifted;
        }
    }
    if (frame->limit <= JULIA_STEPS)
        return leaving;
    /* At worst it is creeping past a cusp, to escape at the limit n. The error then grows as n,
     * while the shifted orbit closes in, and a step gains, as 1/n^2. */
    double longer = (double)frame->limit / JULIA_STEPS;
    return (error * longer - shifted / longer / longer) * frame->limit * frame->limit;
}

static double julia_share(const struct plan *plan, unsigned real_bits)
{
    const struct frame_f64 *frame = &plan->f64;
    double rounding = ROUNDING_MARGIN * (real_bits == 32 ? 0x1p-25 : 0x1p-54);
    uint32_t samples = (uint32_t)MIN(JULIA_SAMPLES, (int64_t)frame->columns * frame->rows);
    double sum = 0;
    for (uint32_t i = 0; i < samples && sum <= PROMISED_SHARE * samples; i++) {
        int32_t column, row;
        spread_place(all_samples(plan), i, samples, &column, &row);
        double u = 2.0 * column / LIST_UNITS + 1 - frame->columns;
        double v = frame->rows - 1 - 2.0 * row / LIST_UNITS;
        double chance = julia_chance(plan, rounding, frame->re + u * frame->re_u + v * frame->re_v,
                                     frame->im + u * frame->im_u + v * frame->im_v);
        sum += fmax(0, chance);
    }
    return sum / samples;
}

enum trial { IN_F32, IN_F64, SHIFTED_ACROSS, SHIFTED_UP, TRIALS };

struct outcomes {
    uint32_t count[PROGRAM_SAMPLES];
    float x[PROGRAM_SAMPLES], y[PROGRAM_SAMPLES];
};

static enum status run_trial(const struct plan *plan, enum trial trial, uint32_t steps,
                             struct block list, struct outcomes *out, struct error *err)
{
    struct plan probe = {.f32 = plan->f32, .f64 = plan->f64, .formula = plan->formula};
    probe.real_bits = trial == IN_F32 ? 32 : 64;
    probe.f32.limit = probe.f64.limit = steps;
    probe.f32.shortcuts = probe.f64.shortcuts = false;
    if (trial >= SHIFTED_ACROSS)
        *(trial == SHIFTED_UP ? &probe.f64.im_low : &probe.f64.re_low) +=
            stable_shift(plan) / SHIFT_MARGIN;
    list.out = (struct planes){
        out->count, {[CHANNEL_Z_RE] = out->x, [CHANNEL_Z_IM] = out->y}, PROGRAM_SAMPLES};

    enum isa isa = ISA_SCALAR;
    TRY(cpu_isa(&isa, err));
    void *state = aligned_alloc(64, roundup(program_method.state_bytes(&probe, &list), 64));
    if (!state)
        return fail_memory(err);
    program_method.begin(&probe, isa, &list, state);
    for (uint64_t taken = 0; !program_method.advance(state, &taken);)
        continue;
    free(state);
    return STATUS_OK;
}

/* How far sample i of a trial is from that in f64: in counts if either escaped, or else in z. */
static double departure(const struct outcomes *trials, enum trial trial, size_t i)
{
    const struct outcomes *a = &trials[IN_F64], *b = &trials[trial];
    double apart = fabs((double)a->x[i] - b->x[i]) + fabs((double)a->y[i] - b->y[i]);
    if (!a->count[i] || !b->count[i])
        return a->count[i] == b->count[i] ? apart : 1;
    double size_a = (double)a->x[i] * a->x[i] + (double)a->y[i] * a->y[i];
    double size_b = (double)b->x[i] * b->x[i] + (double)b->y[i] * b->y[i];
    double fraction = rough_log2(rough_log2(size_a)) - rough_log2(rough_log2(size_b));
    return a->count[i] != b->count[i] ? 1 : isfinite(fraction) ? fabs(fraction) : 0;
}

/* `longer` is the limit over the steps that were taken. */
static double program_chance(const struct step_formula *formula, const struct outcomes *trials,
                             size_t i, double longer)
{
    double error = departure(trials, IN_F32, i);
    double shifted = fmax(departure(trials, SHIFTED_ACROSS, i), departure(trials, SHIFTED_UP, i));
    uint32_t count = trials[IN_F64].count[i];
    bool flipped = trials[IN_F32].count[i] != count;
    if (!count && !flipped)
        return error > shifted && shifted < 0x1p-10
                   ? fmin(1, chance_of_leaving(error * longer, 0x1p-25))
                   : 0;
    if (shifted >= 0.25)
        return flipped && !formula->grows_as_power ? STABLE_BY_CHANCE : 0;
    return fmin(1, ROUNDING_MARGIN * fmax(0, error - shifted));
}

static enum status program_share(const struct plan *plan, double *share, struct error *err)
{
    uint32_t limit = plan->f64.limit;
    uint32_t cost = plan->formula->counts->step.routine.cost;
    uint32_t steps = MIN(limit, PROGRAM_WORK / (cost + 8) + 16);
    int32_t columns[PROGRAM_SAMPLES], rows[PROGRAM_SAMPLES];
    for (uint32_t i = 0; i < PROGRAM_SAMPLES; i++)
        spread_place(all_samples(plan), i, PROGRAM_SAMPLES, &columns[i], &rows[i]);
    struct block list = {.width = PROGRAM_SAMPLES,
                         .height = 1,
                         .columns = columns,
                         .rows = rows,
                         .channels = CHANNELS_Z};
    struct outcomes trials[TRIALS];
    for (enum trial trial = 0; trial < TRIALS; trial++)
        TRY(run_trial(plan, trial, steps, list, &trials[trial], err));

    double sum = 0;
    for (size_t i = 0; i < PROGRAM_SAMPLES; i++)
        sum += program_chance(plan->formula, trials, i, (double)limit / steps);
    *share = sum / PROGRAM_SAMPLES;
    return STATUS_OK;
}

enum status sensitivity_probe(const struct plan *plan, unsigned real_bits, bool *sensitive,
                              struct error *err)
{
    double share = 0;
    if (plan->formula->quadratic && plan->f64.julia)
        share = julia_share(plan, real_bits);
    else if (plan->formula->stop) /* it compares small differences, of which f32 keeps too little */
        share = real_bits == 32;
    else if (!plan->formula->quadratic && real_bits == 32)
        TRY(program_share(plan, &share, err));
    *sensitive = share > PROMISED_SHARE;
    return STATUS_OK;
}
