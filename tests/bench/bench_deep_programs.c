/* Deep zoom of programs on one core, beside scalar perturbation written by hand for each. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "tests/bench/baselines/hybrids.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/descent.h"
#include "tests/support/oracle_program.h"

enum { SIDE = 512, BASELINE_SIDE = 40, TARGET = 20 };

/* `timed_on` is the scene whose steps the baseline is timed on, since f64 cannot go below 1e-300.
 */
static const struct {
    const char *name, *timed_on;
    enum hybrid formula;
} baselines[] = {
    {"cubic", "cubic", CUBIC},
    {"fifth", "fifth", FIFTH},
    {"cubic-deep", "cubic", CUBIC},
    {"cubic-ship", "cubic-ship", CUBIC_SHIP},
    {"celtic", "celtic", CELTIC},
    {"hybrid", "hybrid", SHIP_IN_THREE},
    {"two-powers", "two-powers", SQUARE_THEN_CUBE},
};

static struct view view_named(const char *name)
{
    for (const struct scene *scene = formula_scenes(); scene->name; scene++)
        if (strcmp(scene->name, name) == 0)
            return scene->view;
    fail_msg("no scene %s", name);
}

struct baseline {
    struct hybrid_picture picture;
    uint64_t steps;
};

/* The caller frees the orbits. */
static struct hybrid_picture picture_of(struct view view, enum hybrid formula)
{
    struct hybrid_picture picture = {.formula = formula,
                                     .side = BASELINE_SIDE,
                                     .limit = (uint32_t)view.iterations,
                                     .spacing = strtod(view.span, NULL) / BASELINE_SIDE,
                                     .radius2 = view.escape_radius * view.escape_radius};
    mpfr_t re, im, x, y;
    mpfr_inits2(64 - ilogb(picture.spacing), re, im, x, y, NULL);
    mpfr_set_str(re, view.re, 10, MPFR_RNDN);
    mpfr_set_str(im, view.im, 10, MPFR_RNDN);
    struct oracle_program *program = oracle_program_create(view.formula, mpfr_get_prec(x));
    for (uint32_t phase = 0; phase < HYBRID_PHASES; phase++) {
        double(*orbit)[2] = picture.orbits[phase] = calloc(picture.limit + 1, sizeof *orbit);
        uint32_t steps = 0;
        mpfr_set_zero(x, 1);
        mpfr_set_zero(y, 1);
        while (steps < picture.limit && hypot(orbit[steps][0], orbit[steps][1]) <= 4) {
            oracle_program_step(program, x, y, re, im, ++steps + phase);
            orbit[steps][0] = mpfr_get_d(x, MPFR_RNDN);
            orbit[steps][1] = mpfr_get_d(y, MPFR_RNDN);
        }
        picture.orbit_steps[phase] = steps;
    }
    oracle_program_destroy(program);
    mpfr_clears(re, im, x, y, NULL);
    return picture;
}

static void run_baseline(void *context)
{
    struct baseline *baseline = context;
    baseline->steps = PICK_VARIANT(hybrids, f64, isa_best(ISA_AVX2))->render(&baseline->picture);
}

int main(void)
{
    printf(
        "Counts at %dx%d. Ours includes the references and their tables. The baseline leaves its\n"
        "own out, runs on a coarser grid, and is scaled by the number of steps. For cubic-deep it\n"
        "has the speed of plain f64, which could not draw that view.\n\n"
        "%-12s %15s %12s %9s %7s\n",
        SIDE, SIDE, "scene", "steps a sample", "baseline ms", "ours ms", "ratio");
    struct manager *manager = pool_manager();
    double log_sum = 0;
    for (size_t i = 0; i < COUNT_OF(baselines); i++) {
        struct timed_job ours = {manager, view_named(baselines[i].name),
                                 .params = {.engine = "single", .encoder = &iterations_encoder}};
        ours.view.width = ours.view.height = SIDE;
        ours.view.timed = true;
        struct baseline baseline = {
            .picture = picture_of(view_named(baselines[i].timed_on), baselines[i].formula)};
        struct rival rivals[] = {{run_timed_job, &ours, 0}, {run_baseline, &baseline, 0}};
        race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 1);
        double steps = (double)ours.report.iterations_total;
        double theirs = rivals[1].best_ms * steps / (double)baseline.steps;
        printf("%-12s %7.0f %7.0f %12.0f %9.1f %6.1fx\n", baselines[i].name, steps / SIDE / SIDE,
               (double)baseline.steps / BASELINE_SIDE / BASELINE_SIDE, theirs, rivals[0].best_ms,
               theirs / rivals[0].best_ms);
        log_sum += log(theirs / rivals[0].best_ms);
        for (size_t phase = 0; phase < HYBRID_PHASES; phase++)
            free(baseline.picture.orbits[phase]);
    }
    size_t count = COUNT_OF(baselines);
    double mean = exp(log_sum / (double)count);
    printf("\ngeometric mean %.1fx (target %dx): %s\n", mean, TARGET,
           mean >= TARGET ? "met" : "MISSED");
    manager_destroy(manager);
}
