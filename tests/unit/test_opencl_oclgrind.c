/* Every kernel under oclgrind, a simulated device that reports bad addresses, races and misuse of
 * the API. Each test starts this program again under it, with the name of an exercise. */
#include <string.h>

#include "render/opencl/once.h"
#include "render/opencl/transfer.h"
#include "render/util.h"
#include "tests/support/device.h"
#include "tests/support/script.h"
#include "tests/unit/selftest_views.h"

static void picture(const struct view *view)
{
    assert_same_bytes(view, 0); /* a step at a time, through the saved state */
    assert_same_bytes(view, 10000);
}

static void pictures(void)
{
    for_each_selftest_view(picture);
}

static void vectors(void)
{
    enum { VECTORS = 131 };
    static const float doubling[16] = {[0] = 2, [5] = 2, [10] = 2, [15] = 2};
    struct transfer *transfer;
    struct transfer_times times;
    double build_ms;
    struct error err;
    assert_int_equal(transfer_create(test_device, VECTORS, &transfer, &build_ms, &err), STATUS_OK);
    for (int i = 0; i < 4 * VECTORS; i++)
        transfer_input(transfer)[i] = (float)i;
    assert_int_equal(transfer_run(transfer, doubling, true, &times, &err), STATUS_OK);
    assert_true(transfer_output(transfer)[4 * VECTORS - 1] == 2 * (4 * VECTORS - 1));
    transfer_destroy(transfer);
}

static void overrun(void)
{
    struct device_code code = {
        .real_bits = 32,
        .generated = "__kernel void overrun(frame_t frame, __global int *in, __global int *out)\n"
                     "{ out[1] = 1; }\n"};
    int output = 0;
    struct plan *plan = must_plan(&view_defaults);
    struct single_run run = {"overrun", plan, .output = &output, .output_size = sizeof output};
    struct error err;
    assert_int_equal(AWAITED(opencl_run_once(test_device, &code, &run, &err)), STATUS_OK);
    plan_release(plan);
}

static int exercise(const char *name)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } exercises[] = {{"pictures", pictures}, {"vectors", vectors}, {"overrun", overrun}};

    open_test_engines(NULL);
    for (size_t i = 0; i < COUNT_OF(exercises); i++)
        if (strcmp(exercises[i].name, name) == 0)
            exercises[i].run();
    return close_test_engines(NULL);
}

/* oclgrind 21.10 lacks some operations that its optimiser produces, and its --uninitialized crashes
 * when a second thread makes a buffer. It is preloaded, which a sanitizer must be told to allow. */
static char *report_of(const char *name)
{
    static const char script[] =
        "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 oclgrind --check-api --data-races "
        "--uniform-writes --max-errors 3 --build-options '-cl-opt-disable -Dalways_inline=unused "
        "-fno-caret-diagnostics' "
        "\"/proc/$PPID/exe\" \"$1\" 2>&1; echo \"exit $?\"";
    char *report = run_script(script, name, "");
    assert_non_null(report);
    return report;
}

/* Debian 13 has no oclgrind. */
static void skip_without_oclgrind(void)
{
    char *path = run_script("command -v oclgrind", "", "");
    if (!path)
        skip();
    free(path);
}

static void is_clean(void **name)
{
    skip_without_oclgrind();
    char *report = report_of(*name);
    assert_string_equal(report, "exit 0\n");
    free(report);
}

static void a_fault_would_be_seen(void **state)
{
    (void)state;
    skip_without_oclgrind();
    char *report = report_of("overrun");
    assert_non_null(strstr(report, "Invalid write"));
    free(report);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return exercise(argv[1]);
    const struct CMUnitTest tests[] = {
        {"pictures_are_clean", is_clean, .initial_state = "pictures"},
        {"the_transfer_is_clean", is_clean, .initial_state = "vectors"},
        cmocka_unit_test(a_fault_would_be_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
