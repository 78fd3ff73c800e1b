/* What the better pictures cost on one core: samples=auto beside samples=4, and distances beside
 * bare counts. Each scene is judged by a few strips, since its 16x16 truth would take minutes. */
#include <math.h>

#include "render/cpu/engine.h"
#include "render/util.h"
#include "tests/support/harness.h"

enum { STRIPS = 3, STRIP_ROWS = 8, REPEATS = 3 };

static struct engine *cpu;

static double thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns the least time. The reference orbit is no part of it. The caller frees *out. */
static double render_strips(struct view view, enum output output, int repeats, uint32_t **out)
{
    view.crop = (struct rect){0, 0, view.width, STRIP_ROWS};
    struct plan *plan = must_plan(&view);
    size_t words = output_words(plan, output);
    *out = malloc(STRIPS * words * sizeof **out);
    double least = INFINITY;
    while (repeats--) {
        double start = thread_ms();
        for (size_t strip = 0; strip < STRIPS; strip++) {
            plan->view.crop.y = (uint32_t)((3 * strip + 2) * view.height / (3 * STRIPS + 2));
            render_into(cpu, plan, output, 100000, *out + strip * words);
        }
        least = fmin(least, thread_ms() - start);
    }
    plan_release(plan);
    return least;
}

struct cost {
    double ms, error; /* the root of the mean square, in steps of sRGB */
};

static struct cost cost_of(struct view view, uint32_t samples, const uint32_t *truth)
{
    view.samples = samples;
    uint32_t *pixels;
    double ms = render_strips(view, OUTPUT_PIXELS, REPEATS, &pixels), squares = 0;
    size_t count = (size_t)STRIPS * STRIP_ROWS * view.width;
    for (size_t i = 0; i < count * 4; i++)
        squares += pow(((const uint8_t *)pixels)[i] - ((const uint8_t *)truth)[i], 2);
    free(pixels);
    return (struct cost){ms, sqrt(squares / 3 / (double)count)};
}

static double gradient_over_counts(struct view view)
{
    uint32_t *counts, *distances;
    view.samples = 2;
    view.channels = "count";
    double bare = render_strips(view, OUTPUT_RECORDS, REPEATS, &counts);
    view.channels = "distance";
    double ratio = render_strips(view, OUTPUT_RECORDS, REPEATS, &distances) / bare;
    free(counts);
    free(distances);
    return ratio;
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_COUNT - 1), 1);
    printf("%-18s %10s %10s %10s %10s\n", "scene", "auto/4 ms", "auto error", "4's error",
           "distance");
    double logs = 0, count = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        struct view view = scene->view;
        view.samples = 16;
        uint32_t *truth;
        render_strips(view, OUTPUT_PIXELS, 1, &truth);
        struct cost four = cost_of(view, 4, truth), chosen = cost_of(view, 0, truth);
        printf("%-18s %10.2f %10.2f %10.2f %9.2fx\n", scene->name, chosen.ms / four.ms,
               chosen.error, four.error, gradient_over_counts(view));
        logs += log(chosen.ms / four.ms);
        count++;
        free(truth);
    }
    printf("%-18s %10.2f\n", "geometric mean", exp(logs / count));
}
