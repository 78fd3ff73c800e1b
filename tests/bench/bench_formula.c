/* Users' formulas on one core, beside the same formulas as scalar C. */
#include <math.h>

#include "render/cpu/engine.h"
#include "render/util.h"
#include "tests/bench/baselines/by_hand.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

enum { SIDE = 384 };

struct entry {
    struct engine *engine;
    hand_loop *loop;
    struct plan *plan;
    uint32_t counts[SIDE * SIDE];
};

static void run_ours(void *context)
{
    struct entry *entry = context;
    render_into(entry->engine, entry->plan, OUTPUT_COUNTS, 2000, entry->counts);
}

static void run_by_hand(void *context)
{
    struct entry *entry = context;
    entry->loop(&entry->plan->f64, entry->counts);
}

/* Rounding parts the two along the boundary, but they must draw the same picture. */
static void require_same_picture(const struct entry *ours, const struct entry *theirs)
{
    size_t differing = 0;
    for (size_t i = 0; i < COUNT_OF(ours->counts); i++)
        differing += ours->counts[i] != theirs->counts[i];
    if (differing > COUNT_OF(ours->counts) / 20)
        fail_msg("%s: %zu counts differ from the scalar loop's", ours->plan->view.formula,
                 differing);
}

/* Returns our speed without shortcuts over the scalar loop's. */
static double race_formula(struct engine *engine, struct view view, const char *formula,
                           hand_loop *loop)
{
    static struct entry every_step, shortcuts;
    static struct entry by_hand;
    view.formula = formula;
    shortcuts.plan = must_plan(&view);
    view.shortcuts = false;
    by_hand.plan = every_step.plan = must_plan(&view);
    shortcuts.engine = every_step.engine = engine;
    by_hand.loop = loop;

    struct rival rivals[] = {
        {run_by_hand, &by_hand, 0}, {run_ours, &every_step, 0}, {run_ours, &shortcuts, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.3);
    require_same_picture(&every_step, &by_hand);
    double ratio = rivals[0].best_ms / rivals[1].best_ms;
    printf("%-44s %5s %9.1f %9.2f %10.1fx %10.1fx\n", formula, view.span, rivals[0].best_ms,
           rivals[1].best_ms, ratio, rivals[0].best_ms / rivals[2].best_ms);
    plan_release(every_step.plan);
    plan_release(shortcuts.plan);
    return ratio;
}

static void race_precision(enum isa isa, enum precision precision)
{
    struct engine *engine = cpu_engine_create(isa, 1);
    const struct by_hand *loops = precision == PRECISION_F32 ? PICK_VARIANT(by_hand, f32, isa)
                                                             : PICK_VARIANT(by_hand, f64, isa);
    struct view whole = view_defaults;
    whole.re = "0";
    whole.span = "3.5";
    whole.width = whole.height = SIDE;
    whole.iterations = 500;
    whole.precision = precision;
    struct view edge = whole;
    edge.re = "-0.2";
    edge.im = "1.095";
    edge.span = "0.05";

    printf("\n%-6s %-37s %5s %9s %9s %11s %11s\n", isa_names[isa], precision_names[precision],
           "span", "scalar ms", "ours ms", "every step", "shortcuts");
    double least = race_formula(engine, whole, "z^3 + c", loops->cubic);
    least = fmin(least, race_formula(engine, edge, "z^3 + c", loops->cubic));
    race_formula(engine, whole, "let w = z*z; w*w + c*0.5i", loops->quartic);
    race_formula(engine, whole, "let w = z*z; complex(abs(re(w)), im(w)) + c", loops->celtic);
    race_formula(engine, whole, "(z^3 + c)/(1 + 0.1z)", loops->rational);
    whole.iterations = 50;
    race_formula(engine, whole, "cos(z) + c", loops->cosine);
    printf("z^3 + c at every step, over the scalar loop: at least %.1fx (target 3x)\n", least);
    engine->ops->destroy(engine);
}

int main(void)
{
    enum isa widest = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&widest, &err) != STATUS_OK)
        fail_msg("%s", err.detail);
    for (enum isa isa = MIN(widest, ISA_AVX2); isa <= widest; isa++) {
        race_precision(isa, PRECISION_F32);
        race_precision(isa, PRECISION_F64);
    }
    return 0;
}
