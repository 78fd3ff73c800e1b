#include "tests/support/harness.h"

#include <string.h>
#include <unistd.h>

#include <jansson.h>

#include "render/adaptive.h"
#include "render/method.h"
#include "render/util.h"

uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)(random_next(seed) % bound);
}

double random_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)(random_next(seed) >> 11) * 0x1p-53;
}

/* Whether to call again. */
static bool unfinished(enum status status, const struct error *err)
{
    if (status == STATUS_WAIT)
        usleep(1000);
    else if (status != STATUS_OK && status != STATUS_AGAIN)
        fail_msg("%s: %s", err->field, err->detail);
    return status != STATUS_OK;
}

struct plan *must_plan(const struct view *view)
{
    struct plan *plan = NULL;
    struct error err;
    unfinished(plan_create(view, &plan, &err), &err);
    double progress = 0;
    if (plan->method->prepare)
        while (unfinished(plan->method->prepare(plan, 100000, &progress, &err), &err))
            continue;
    return plan;
}

size_t output_words(const struct plan *plan, enum output output)
{
    struct output_layout layout = output_layout(plan, output);
    return layout.bytes / sizeof(uint32_t) * layout.side * plan->view.crop.width * layout.side *
           plan->view.crop.height;
}

uint64_t render_into(struct engine *engine, const struct plan *plan, enum output output,
                     uint32_t budget_us, uint32_t *out)
{
    struct error err;
    if (engine->ops->ready)
        while (unfinished(engine->ops->ready(engine, plan, output, &err), &err))
            continue;

    struct rect crop = plan->view.crop;
    struct output_layout layout = output_layout(plan, output);
    size_t side = layout.side;
    uint32_t pixels = engine->task_samples / task_samples_per_pixel(plan, output);
    uint32_t height = MAX(8, pixels / crop.width / 8 * 8);
    uint32_t width = pixels / height;
    const struct engine_ops *ops = task_ops(engine, plan, output);
    uint64_t iterations = 0;
    for (uint32_t y = 0; y < crop.height; y += height) {
        for (uint32_t x = 0; x < crop.width; x += width) {
            struct task_totals totals;
            struct task_params params = {
                .plan = plan,
                .rect = {crop.x + x, crop.y + y, MIN(width, crop.width - x),
                         MIN(height, crop.height - y)},
                .output = output,
                .out = (char *)out + (y * side * crop.width + x) * side * layout.bytes,
                .stride_bytes = crop.width * side * layout.bytes,
                .totals = &totals,
            };
            struct task *task = NULL;
            while (unfinished(ops->start(engine, &params, &task, &err), &err))
                continue;
            while (unfinished(ops->advance(task, budget_us, &err), &err))
                continue;
            ops->finish(task);
            iterations += totals.iterations;
        }
    }
    return iterations;
}

uint32_t *render_view(struct engine *engine, const struct view *view, enum output output)
{
    struct plan *plan = must_plan(view);
    uint32_t *out = calloc(output_words(plan, output), sizeof *out);
    render_into(engine, plan, output, 2000, out);
    plan_release(plan);
    return out;
}

static struct scene read_scene(const char *name, json_t *json)
{
    struct scene scene = {.name = name, .view = view_defaults};
    struct view *view = &scene.view;
    json_t *exact = NULL;
    if (json_unpack(json, "{s?s, s:o, s:{s:s, s:s, s:s, s:i, s:i, s:I, s?F, s?s, s?s, s?s, s?s !}}",
                    "group", &scene.group, "exact", &exact, "request", "re", &view->re, "im",
                    &view->im, "span", &view->span, "width", &view->width, "height", &view->height,
                    "iterations", &view->iterations, "escape_radius", &view->escape_radius,
                    "formula", &view->formula, "julia_re", &view->julia_re, "julia_im",
                    &view->julia_im, "color", &view->color))
        fail_msg("cannot read scene %s", name);
    scene.exact_count = json_array_size(exact);
    scene.exact = calloc(scene.exact_count, sizeof *scene.exact);
    for (size_t i = 0; i < scene.exact_count; i++)
        json_unpack(json_array_get(exact, i), "[iii]", &scene.exact[i].column, &scene.exact[i].row,
                    &scene.exact[i].count);
    return scene;
}

/* The scenes borrow from *file. */
static struct scene *load_scenes(const char *path, json_t **file)
{
    *file = json_load_file(path, 0, NULL);
    assert_non_null(*file);
    struct scene *all = calloc(json_object_size(*file) + 1, sizeof *all), *next = all;
    for (void *it = json_object_iter(*file); it; it = json_object_iter_next(*file, it))
        *next++ = read_scene(json_object_iter_key(it), json_object_iter_value(it));
    return all;
}

const struct scene *scenes(void)
{
    static json_t *file;
    static struct scene *all;
    return all ?: (all = load_scenes(TESTS_DIR "/scenes.json", &file));
}

const struct scene *formula_scenes(void)
{
    static json_t *file;
    static struct scene *all;
    return all ?: (all = load_scenes(TESTS_DIR "/formula-scenes.json", &file));
}

const struct scene *scene_named(const char *name)
{
    for (const struct scene *scene = scenes(); scene->name; scene++)
        if (strcmp(scene->name, name) == 0)
            return scene;
    fail_msg("no scene %s", name);
}
