/* Every kernel compiles for NVIDIA and AMD cards, and keeps all its values in registers. The
 * vendors' own compilers come with their drivers, so this is clang with libclc. */
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "render/opencl/program/source.h"
#include "render/util.h"
#include "tests/support/script.h"
#include "tests/unit/selftest_views.h"

/* Debian 12's or Debian 13's, to match libclc. A driver defines the version itself. */
#define CLANG                                                                                  \
    "$(command -v clang-15 || echo clang-19) -x cl -O3 -S -o - - $1 -D__OPENCL_VERSION__=120 " \
    "-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/"

static const char for_amd[] =
    CLANG "amdgcn--amdhsa.bc -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib";
static const char for_nvidia[] =
    CLANG "nvptx64--nvidiacl.bc -target nvptx64-nvidia-nvcl -march=sm_80";
static const char assemble_ptx[] = "cat >\"$1\" && ptxas -arch=sm_90 -v -o /dev/null \"$1\" 2>&1";

/* The largest number that follows `label`, which must occur. */
static long most(const char *text, const char *label)
{
    long most = -1;
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (strtol(at + strlen(label), NULL, 10) > most)
            most = strtol(at + strlen(label), NULL, 10);
    if (most < 0)
        fail_msg("no \"%s\" in:\n%s", label, text);
    return most;
}

static char *must_compile(const char *script, const struct recipe *recipe)
{
    char *source;
    struct error err;
    assert_int_equal(recipe_source(recipe, &source, &err), STATUS_OK);
    char *assembly = run_script(script, recipe_options(recipe), source);
    assert_non_null(assembly);
    free(source);
    return assembly;
}

static void print_name(const struct recipe *recipe)
{
    const char *const *last = recipe->code.files;
    while (last + 1 < recipe->code.files + DEVICE_MAX_FILES && last[1])
        last++;
    print_message("%-36s f%u", *last, recipe->code.real_bits);
}

static void check_amd(const struct recipe *recipe)
{
    char *assembly = must_compile(for_amd, recipe);
    print_name(recipe);
    print_message("  gfx90a: %3ld vector registers\n", most(assembly, ".vgpr_count:"));
    assert_int_equal(most(assembly, ".vgpr_spill_count:"), 0);
    assert_int_equal(most(assembly, ".private_segment_fixed_size:"), 0);
    free(assembly);
}

static void check_nvidia_rounding(const struct recipe *recipe)
{
    char *ptx = must_compile(for_nvidia, recipe);
    /* Without .rn, ptxas would be free to fuse a product with a sum. */
    assert_null(strstr(ptx, "\tmul.f32"));
    assert_null(strstr(ptx, "\tmul.f64"));
    free(ptx);
}

static void check_nvidia_spills(const struct recipe *recipe)
{
    char *ptx = must_compile(for_nvidia, recipe);
    char path[] = "/tmp/fractile-ptx-XXXXXX";
    close(mkstemp(path));
    char *report = run_script(assemble_ptx, path, ptx);
    unlink(path);
    assert_non_null(report);
    print_name(recipe);
    print_message("  sm_90: %3ld registers\n", most(report, "Used "));
    assert_int_equal(most(report, "stack frame, "), 0); /* bytes of spill stores */
    free(report);
    free(ptx);
}

/* A bare `/` or sqrt() in f32 would be inexact on a device that gets them from fma. */
static void check_division_is_replaced(const struct recipe *recipe)
{
    if (recipe->code.real_bits != 32)
        return;
    struct recipe replaced = *recipe;
    replaced.fma_division = true;
    char *ptx = must_compile(for_nvidia, &replaced);
    regex_t inexact;
    assert_int_equal(regcomp(&inexact, "\t(div|rcp|r?sqrt)[.a-z]*f32", REG_EXTENDED | REG_NOSUB),
                     0);
    assert_int_equal(regexec(&inexact, ptx, 0, NULL, 0), REG_NOMATCH);
    regfree(&inexact);
    free(ptx);
}

static struct survey {
    void (*check)(const struct recipe *recipe);
    XXH128_hash_t seen[128];
    size_t seen_count;
} survey;

static void check_new_programs(const struct view *view)
{
    struct plan *plan = must_plan(view);
    struct recipe recipes[] = {method_recipe(plan, plan->channels), shader_recipe(plan)};
    for (struct recipe *recipe = recipes; recipe < recipes + 2; recipe++) {
        XXH128_hash_t key = recipe_key(recipe);
        if (memmem(survey.seen, survey.seen_count * sizeof key, &key, sizeof key))
            continue;
        assert_true(survey.seen_count < COUNT_OF(survey.seen));
        survey.seen[survey.seen_count++] = key;
        survey.check(recipe);
    }
    plan_release(plan);
}

static void check_every_program(void (*check)(const struct recipe *recipe))
{
    struct recipe base = base_recipe(true);
    check(&base);
    survey = (struct survey){.check = check};
    for_each_selftest_view(check_new_programs);
}

static void kernels_fit_an_amd_card(void **state)
{
    (void)state;
    check_every_program(check_amd);
}

static void kernels_round_each_product_on_an_nvidia_card(void **state)
{
    (void)state;
    check_every_program(check_nvidia_rounding);
}

static void kernels_fit_an_nvidia_card(void **state)
{
    (void)state;
    char *path = run_script("command -v ptxas", "", "");
    if (!path) {
        print_message("ptxas is not installed\n");
        skip();
    }
    free(path);
    check_every_program(check_nvidia_spills);
}

static void kernels_can_do_without_the_devices_division(void **state)
{
    (void)state;
    check_every_program(check_division_is_replaced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_fit_an_amd_card),
        cmocka_unit_test(kernels_round_each_product_on_an_nvidia_card),
        cmocka_unit_test(kernels_fit_an_nvidia_card),
        cmocka_unit_test(kernels_can_do_without_the_devices_division),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
