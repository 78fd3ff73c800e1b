/* precision=deep32 beside precision=deep: its speed on one core, and how often it is right. */
#include <math.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/descent.h"
#include "tests/support/random_view.h"

enum { TIMED_SIDE = 1024, JUDGED_SIDE = 256, DESCENTS = 60, DESCENT_SIDE = 96 };

static struct engine *cpu;

static struct view sized(struct view view, uint32_t side, enum precision precision)
{
    view.width = view.height = side;
    view.precision = precision;
    view.timed = true;
    return view;
}

static void render(void *view)
{
    free(render_view(cpu, view, OUTPUT_COUNTS));
}

/* MPFR would take hours for so many samples, so precision=deep speaks for it. A sample is stable if
 * a sixteenth of the spacing, each way, leaves its count alone. */
static struct verdict judge(struct view view, uint32_t side)
{
    static const double shifts[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const uint32_t unstable = UINT32_MAX;
    size_t samples = (size_t)side * side;
    view = sized(view, side, PRECISION_DEEP);
    uint32_t *exact = render_view(cpu, &view, OUTPUT_COUNTS);
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        struct descent shifted;
        descent_init(&shifted, &view);
        descent_move(&shifted, shifts[i][0] / 16 / side, shifts[i][1] / 16 / side, 1);
        uint32_t *counts = render_view(cpu, &shifted.view, OUTPUT_COUNTS);
        for (size_t j = 0; j < samples; j++)
            exact[j] = counts[j] == exact[j] ? exact[j] : unstable;
        free(counts);
        descent_clear(&shifted);
    }
    view.precision = PRECISION_DEEP32;
    uint32_t *ours = render_view(cpu, &view, OUTPUT_COUNTS);
    bool ship = view.formula && strcmp(view.formula, "burning_ship") == 0;
    struct verdict verdict = {0};
    for (size_t j = 0; j < samples; j++) {
        bool stable = exact[j] != unstable && (exact[j] || !ship);
        verdict.stable += stable;
        verdict.wrong += stable && ours[j] != exact[j];
    }
    free(exact);
    free(ours);
    return verdict;
}

static double percent_right(struct verdict verdict)
{
    return 100 - 100.0 * verdict.wrong / MAX(1, verdict.stable);
}

static void bench_scenes(void)
{
    printf("\nDeep scenes on one core, %d samples a side, with the reference and its tables.\n\n"
           "%-10s %9s %10s %7s %14s\n",
           TIMED_SIDE, "scene", "deep ms", "deep32 ms", "ratio", "stable right");
    double log_sum = 0;
    int count = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (!strstr(scene->name, "deep"))
            continue;
        struct view views[] = {sized(scene->view, TIMED_SIDE, PRECISION_DEEP),
                               sized(scene->view, TIMED_SIDE, PRECISION_DEEP32)};
        struct rival rivals[] = {{render, &views[0], 0}, {render, &views[1], 0}};
        race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.5);
        double ratio = rivals[0].best_ms / rivals[1].best_ms;
        printf("%-10s %9.1f %10.1f %6.2fx %13.3f%%\n", scene->name, rivals[0].best_ms,
               rivals[1].best_ms, ratio, percent_right(judge(scene->view, JUDGED_SIDE)));
        log_sum += log(ratio);
        count++;
    }
    double mean = exp(log_sum / count);
    printf("\ngeometric mean %.2fx (target 1.4x with AVX-512): %s\n", mean,
           mean >= 1.4 ? "met" : "MISSED");
}

static void bench_descents(void)
{
    struct verdict all = {0};
    double worst = 100;
    for (uint64_t i = 0; i < DESCENTS; i++) {
        uint64_t seed = i;
        struct descent place;
        descent_init_random(&place, builtin_formulas[i % 3], i % 2, cpu, &seed,
                            6 + random_below(&seed, i % 5 ? 60 : 200));
        struct verdict verdict = judge(place.view, DESCENT_SIDE);
        all.stable += verdict.stable;
        all.wrong += verdict.wrong;
        worst = fmin(worst, percent_right(verdict));
        descent_clear(&place);
    }
    printf("%d random places: %.3f%% of stable samples right, and %.2f%% at the worst (target "
           "99%%): %s\n",
           DESCENTS, percent_right(all), worst, worst >= 99 ? "met" : "MISSED");
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    bench_scenes();
    bench_descents();
    cpu->ops->destroy(cpu);
}
