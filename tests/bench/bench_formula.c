/* Users' formulas on one core, beside the same vector loops from the C compiler. */
#include <string.h>

#include "render/cpu/engine.h"
#include "render/method.h"
#include "render/util.h"
#include "tests/bench/baselines/by_hand.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/random_view.h"

enum { SIDE = 256 };

struct entry {
    struct engine *engine;
    hand_loop *loop;
    struct plan *plan;
    enum output output;
    uint32_t out[SIDE * SIDE];
};

static void run_ours(void *context)
{
    struct entry *entry = context;
    render_into(entry->engine, entry->plan, entry->output, 2000, entry->out);
}

static void run_by_hand(void *context)
{
    struct entry *entry = context;
    entry->loop(plan_frame(entry->plan), entry->out);
}

/* Prints the compiler's time, ours over it, and our time with the distance over that without. */
static void race_view(struct engine *engine, struct view view, hand_loop *loop)
{
    static struct entry by_hand, counts, distances;
    struct plan *plan = must_plan(&view);
    by_hand = (struct entry){.loop = loop, .plan = plan};
    counts = (struct entry){.engine = engine, .plan = plan, .output = OUTPUT_COUNTS};
    distances = (struct entry){.engine = engine, .plan = plan, .output = OUTPUT_RECORDS};
    struct rival rivals[] = {
        {run_by_hand, &by_hand, 0}, {run_ours, &counts, 0}, {run_ours, &distances, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.08);
    if (memcmp(counts.out, by_hand.out, sizeof counts.out) != 0)
        fail_msg("%s: the counts differ from the compiled loop's", view.formula);
    printf(" | %6.2f %5.2f %5.2f", rivals[0].best_ms, rivals[1].best_ms / rivals[0].best_ms,
           rivals[2].best_ms / rivals[1].best_ms);
    plan_release(plan);
}

/* The whole set, a view in which every sample takes every step, and one on the boundary. */
static void race_formula(struct engine *engine, enum precision precision, const char *formula,
                         hand_loop *loop)
{
    struct view view = view_defaults;
    view.formula = formula;
    view.re = "0";
    view.width = view.height = SIDE;
    view.iterations = 500;
    view.precision = precision;
    view.shortcuts = false;
    view.channels = "distance";
    printf("%-51s", formula);
    race_view(engine, view, loop);
    view.span = "0.1";
    view.iterations = 200;
    race_view(engine, view, loop);

    view.im = "0";
    view.span = "3.5";
    view.iterations = 500;
    uint32_t *counts = render_view(engine, &view, OUTPUT_COUNTS);
    int slowest = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        slowest = counts[i] > counts[slowest] ? i : slowest;
    free(counts);
    char re[32], im[32];
    div_t place = div(slowest, SIDE);
    view.re = number(re, ((place.rem + 0.5) / SIDE - 0.5) * 3.5);
    view.im = number(im, (0.5 - (place.quot + 0.5) / SIDE) * 3.5);
    view.span = "0.02";
    race_view(engine, view, loop);
    putchar('\n');
}

static void race_precision(enum isa isa, enum precision precision)
{
    struct engine *engine = cpu_engine_create(isa, 1);
    const struct by_hand *loops = precision == PRECISION_F32 ? PICK_VARIANT(by_hand, f32, isa)
                                                             : PICK_VARIANT(by_hand, f64, isa);
    printf("\n%-6s %-44s | %-18s | %-18s | %-18s\n", isa_names[isa], precision_names[precision],
           "whole", "interior", "boundary");
#define AS_RACE(name, program) race_formula(engine, precision, program, loops->name);
    HAND_FORMULAS(AS_RACE)
    engine->ops->destroy(engine);
}

int main(void)
{
    enum isa widest = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&widest, &err) != STATUS_OK)
        fail_msg("%s", err.detail);
    puts("For each view: the compiled loop's ms; ours over that (target 1.3); with the distance "
         "over without (target 2)");
    for (enum isa isa = MIN(widest, ISA_AVX2); isa <= widest; isa++) {
        race_precision(isa, PRECISION_F32);
        race_precision(isa, PRECISION_F64);
    }
    return 0;
}
