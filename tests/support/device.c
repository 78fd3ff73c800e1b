#include "tests/support/device.h"

#include "render/cpu/engine.h"
#include "render/opencl/opencl.h"

struct engine *test_cpu, *test_device;

void use_pocl(void)
{
    setenv("OCL_ICD_VENDORS", "libpocl.so.2", true);
}

struct engine *must_open_device(const char *cache_dir)
{
    use_pocl();
    struct engine *device;
    struct error why;
    if (opencl_open(cache_dir, &device, 1, &why) == 0)
        fail_msg("%s", why.detail);
    return device;
}

struct context *must_take_context(struct engine *device)
{
    struct device *described;
    struct context *context;
    struct error err;
    if (device_of(device, &described, &err) || context_take(described->contexts, &context, &err))
        fail_msg("%s", err.detail);
    return context;
}

int open_test_engines(void **state)
{
    (void)state;
    test_device = must_open_device(NULL);
    test_cpu = cpu_engine_create(isa_best(ISA_COUNT - 1), 1);
    return test_cpu == NULL;
}

int close_test_engines(void **state)
{
    (void)state;
    test_cpu->ops->destroy(test_cpu);
    test_device->ops->destroy(test_device);
    return 0;
}

static void assert_same_output(const struct plan *plan, enum output output, uint32_t budget_us)
{
    size_t words = output_words(plan, output);
    uint32_t *expected = malloc(words * sizeof *expected), *actual = malloc(words * sizeof *actual);
    uint64_t expected_sum = render_into(test_cpu, plan, output, 10000, expected);
    uint64_t actual_sum = render_into(test_device, plan, output, budget_us, actual);
    const struct view *view = &plan->view;
    for (size_t i = 0; i < words; i++)
        if (actual[i] != expected[i])
            fail_msg("word %zu is %#x on the device and %#x on the CPU: %s in %s at %s, %s, %ux%u, "
                     "limit %" PRIu64,
                     i, actual[i], expected[i], view->formula, precision_names[view->precision],
                     view->re, view->im, view->width, view->height, view->iterations);
    assert_int_equal(actual_sum, expected_sum);
    free(expected);
    free(actual);
}

void assert_same_bytes(const struct view *view, uint32_t budget_us)
{
    struct plan *plan = must_plan(view);
    assert_same_output(plan, OUTPUT_COUNTS, budget_us);
    assert_same_output(plan, OUTPUT_PIXELS, budget_us);
    plan_release(plan);
}
