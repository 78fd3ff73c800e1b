/* tests/support/harness.h: what most tests and benchmarks of the library need. Failure aborts. */
#pragma once
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* cmocka's macro hides ours; tests use fail_msg() */
#undef fail_msg
#define fail_msg(...) \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#include <stdlib.h>

#include "render/engine.h"

/* Seeded random numbers. */
uint64_t random_next(uint64_t *seed);
uint32_t random_below(uint64_t *seed, uint32_t bound);
double random_between(uint64_t *seed, double low, double high);

/* A prepared plan. */
struct plan *must_plan(const struct view *view);

/* How many 32-bit values the plan's crop gives. */
size_t output_words(const struct plan *plan, enum output output);

/* Renders the crop on this thread, in tasks as large as the engine takes, advancing each by
 * budget_us at a time. Returns the sum of the counts. */
uint64_t render_into(struct engine *engine, const struct plan *plan, enum output output,
                     uint32_t budget_us, uint32_t *out);

/* The same from a view, into memory that the caller frees. */
uint32_t *render_view(struct engine *engine, const struct view *view, enum output output);

/* A scene of tests/scenes.json. */
struct scene {
    const char *name, *group;
    struct view view;
    size_t exact_count;
    struct exact_sample {
        uint32_t column, row, count;
    } * exact;
};

/* Every scene, then one whose name is NULL. They last as long as the process. */
const struct scene *scenes(void);
const struct scene *scene_named(const char *name);

/* The same for tests/formula-scenes.json, whose deep views of programs have no group. */
const struct scene *formula_scenes(void);
