/* The f32 and f64 kernels on one core, beside the loops that people write. */
#include <math.h>
#include <string.h>

#include "kernels/cpu/ceiling.h"
#include "render/cpu/engine.h"
#include "render/util.h"
#include "tests/bench/baselines/loops.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

struct setup {
    struct engine *engine;
    const struct loops *loops;
    const struct ceiling_kernel *ceiling;
    struct plan *plan;
    uint32_t *counts;
    uint64_t iterations;
};

static void run_ours(void *context)
{
    struct setup *setup = context;
    setup->iterations = render_into(setup->engine, setup->plan, OUTPUT_COUNTS, 2000, setup->counts);
}

static void run_textbook(void *context)
{
    struct setup *setup = context;
    setup->loops->textbook(&setup->plan->f64, setup->counts);
}

static void run_one_vector(void *context)
{
    struct setup *setup = context;
    setup->loops->one_vector(&setup->plan->f64, setup->counts);
}

static void run_ceiling(void *context)
{
    struct setup *setup = context;
    setup->ceiling->run(setup->iterations);
}

static void load(struct setup *setup, struct view view, enum precision precision, bool shortcuts)
{
    view.precision = precision;
    view.shortcuts = shortcuts;
    plan_release(setup->plan);
    free(setup->counts);
    setup->plan = must_plan(&view);
    setup->counts = malloc(output_words(setup->plan, OUTPUT_COUNTS) * sizeof *setup->counts);
}

/* Returns our speed over the one-vector loop's. */
static double race_scene(struct setup *setup, const struct scene *scene, enum precision precision)
{
    load(setup, scene->view, precision, true);
    struct rival rivals[] = {
        {run_ours, setup, 0}, {run_one_vector, setup, 0}, {run_textbook, setup, 0}};
    race(rivals + 2, 1, CLOCK_PROCESS_CPUTIME_ID, 0);
    race(rivals, 2, CLOCK_PROCESS_CPUTIME_ID, 0.5);
    double ours = rivals[0].best_ms;
    printf("%-12s %4s %9.2f %11.2f %9.1f %12.1fx %10.0fx\n", scene->name,
           precision_names[precision], ours, rivals[1].best_ms, rivals[2].best_ms,
           rivals[1].best_ms / ours, rivals[2].best_ms / ours);
    return rivals[1].best_ms / ours;
}

static void race_ceiling(struct setup *setup, const struct scene *scene, enum precision precision)
{
    load(setup, scene->view, precision, false);
    struct rival rivals[] = {{run_ours, setup, 0}, {run_ceiling, setup, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 1);
    printf(
        "%s %s, shortcuts=false: %.1f billion steps/s, %.0f%% of the step ceiling (target 90%%)\n",
        scene->name, precision_names[precision],
        (double)setup->iterations / rivals[0].best_ms / 1e6,
        100 * rivals[1].best_ms / rivals[0].best_ms);
}

/* Further views, to show whether the listed scenes are typical. */
static void race_other_views(struct setup *setup, enum precision precision)
{
    static const char *const places[][4] = {
        {"elephants", "0.2925", "0.0149", "0.01"},
        {"dendrite", "-0.1011", "0.9563", "0.05"},
        {"spirals", "-0.0886", "0.6547", "0.008"},
        {"scepters", "-1.2563", "0.0463", "0.02"},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct scene scene = {.name = places[i][0], .view = view_defaults};
        scene.view.re = places[i][1];
        scene.view.im = places[i][2];
        scene.view.span = places[i][3];
        scene.view.width = scene.view.height = 512;
        race_scene(setup, &scene, precision);
    }
}

static void race_precision(struct setup *setup, enum precision precision)
{
    printf("\n%-12s %4s %9s %11s %9s %13s %11s\n", "scene", "", "ours ms", "one-vector", "textbook",
           "/ one-vector", "/ textbook");
    double log_sum = 0;
    double least = INFINITY;
    int count = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (strcmp(scene->group, "shallow") != 0)
            continue;
        double ratio = race_scene(setup, scene, precision);
        log_sum += log(ratio);
        least = fmin(least, ratio);
        count++;
    }
    printf(
        "over the one-vector loop: least %.1fx (target 1.8x), geometric mean %.1fx (target 6x)\n",
        least, exp(log_sum / count));
    race_other_views(setup, precision);
    race_ceiling(setup, scene_named("interior"), precision);
}

int main(void)
{
    enum isa isa = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&isa, &err))
        fail_msg("%s", err.detail);
    struct setup setup = {.engine = cpu_engine_create(isa, 1)};
    printf("%s, %s, one core, counts only\n", setup.engine->name, isa_names[isa]);
    setup.loops = PICK_VARIANT(loops, f32, isa);
    setup.ceiling = PICK_VARIANT(ceiling_kernel, f32, isa);
    race_precision(&setup, PRECISION_F32);
    setup.loops = PICK_VARIANT(loops, f64, isa);
    setup.ceiling = PICK_VARIANT(ceiling_kernel, f64, isa);
    race_precision(&setup, PRECISION_F64);
    plan_release(setup.plan);
    free(setup.counts);
    setup.engine->ops->destroy(setup.engine);
}
