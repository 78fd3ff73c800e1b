/* Opening and closing devices: drivers that are wrong, and the cache on disk. */
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/opencl/known_answer.h"
#include "render/opencl/program/binaries.h"
#include "render/opencl/program/flaws.h"
#include "render/opencl/program/programs.h"
#include "render/util.h"
#include "tests/support/device.h"

static char folder[] = "/tmp/fractile-test-XXXXXX";

static const char *in_folder(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Drivers read their settings once, so each setting needs a process that has not yet loaded them.
 * Returns the error that `attempt` left. */
static struct error in_child(const char *variable, const char *value,
                             void (*attempt)(struct error *err))
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct error err = {0};
    pid_t child = fork();
    if (child == 0) {
        setenv(variable, value, true);
        attempt(&err);
        _exit(write(ends[1], &err, sizeof err) != sizeof err);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &err, sizeof err), sizeof err);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return err;
}

static struct plan *f32_plan(void)
{
    struct view view = view_defaults;
    view.width = view.height = 32;
    return must_plan(&view);
}

static enum status await_ready(struct engine *device, const struct plan *plan, struct error *err)
{
    return AWAITED(device->ops->ready(device, plan, OUTPUT_COUNTS, err));
}

static void ask_pocl_for_strict_work(struct error *err)
{
    await_ready(must_open_device(NULL), f32_plan(), err);
}

static void a_compiler_that_reorders_is_refused_strict_work(void **state)
{
    (void)state;
    struct error err =
        in_child("POCL_EXTRA_BUILD_FLAGS", "-cl-fast-relaxed-math", ask_pocl_for_strict_work);
    assert_int_equal(err.status, STATUS_UNSUPPORTED);
    assert_non_null(strstr(err.detail, "fuses or reorders"));
    assert_non_null(strstr(err.detail, "math=relaxed"));
}

static bool allowed(struct flaws flaws, struct recipe recipe)
{
    struct device device = {0};
    struct error err;
    return flaws_allow(&device, flaws, &recipe, &err) == STATUS_OK;
}

static void a_flaw_bars_only_the_work_that_it_would_change(void **state)
{
    (void)state;
    const struct flaws division = {.f32 = 1 << ANSWER_QUOTIENT}, all = {~0U, ~0U},
                       f64 = {.f64 = ~0U};
    assert_true(allowed(all, (struct recipe){.code.real_bits = 32, .math = MATH_RELAXED}));
    assert_true(allowed(f64, (struct recipe){.code.real_bits = 32}));
    assert_false(allowed(f64, (struct recipe){.code.real_bits = 64}));
    assert_true(allowed(division, (struct recipe){.code.real_bits = 32}));
    assert_false(allowed(division, (struct recipe){.code = {32, .exact_f32_division = true}}));

    const struct flaws flushing = {.f32 = 1 << ANSWER_DENORMAL};
    assert_true(allowed(flushing, (struct recipe){.code = {32, .survives_flushing = true}}));
    assert_false(allowed(flushing, (struct recipe){.code.real_bits = 32}));
    assert_true(allowed(flushing, (struct recipe){.code.real_bits = 64}));
    assert_false(allowed(flushing, (struct recipe){.code.real_bits = 64, .exposes_f32 = true}));
}

static size_t count_files(const char *pattern, char first[PATH_MAX])
{
    glob_t found;
    if (glob(in_folder(pattern), 0, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    snprintf(first, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static void binaries_are_checked_and_bounded(void **state)
{
    (void)state;
    char cache[PATH_MAX], file[PATH_MAX];
    snprintf(cache, sizeof cache, "%s", in_folder("not/yet/made"));
    const unsigned char data[] = "a binary";
    const XXH128_hash_t key = {1, 0};
    binary_store(cache, key, data, sizeof data);
    size_t size;
    unsigned char *loaded = binary_load(cache, key, &size);
    assert_int_equal(size, sizeof data);
    assert_memory_equal(loaded, data, sizeof data);
    free(loaded);

    assert_int_equal(count_files("not/yet/made/*", file), 1);
    assert_int_equal(truncate(file, sizeof data + 7), 0);
    assert_null(binary_load(cache, key, &size));

    assert_int_equal(utimes(file, (struct timeval[2]){{0}}), 0);
    for (uint64_t i = 0; i < BINARIES_MAX_FILES; i++)
        binary_store(cache, (XXH128_hash_t){i, 1}, data, sizeof data);
    assert_int_equal(access(file, F_OK), -1);
    assert_int_equal(count_files("not/yet/made/*", file), BINARIES_MAX_FILES);
}

/* The cache then holds the base program and the method's. Describes the first of the two. */
static struct stat render_with_cache(const uint32_t *expected, char file[PATH_MAX])
{
    struct engine *device = must_open_device(in_folder("programs"));
    struct plan *plan = f32_plan();
    uint32_t counts[32 * 32];
    render_into(device, plan, OUTPUT_COUNTS, 5000, counts);
    assert_memory_equal(counts, expected, sizeof counts);
    plan_release(plan);
    device->ops->destroy(device);
    assert_int_equal(count_files("programs/*", file), 2);
    struct stat info;
    assert_int_equal(stat(file, &info), 0);
    return info;
}

static void programs_come_from_disk_unless_damaged(void **state)
{
    assert_int_equal(open_test_engines(state), 0);
    struct plan *plan = f32_plan();
    uint32_t expected[32 * 32];
    render_into(test_cpu, plan, OUTPUT_COUNTS, 5000, expected);
    plan_release(plan);
    close_test_engines(state);

    char file[PATH_MAX];
    struct stat built = render_with_cache(expected, file);
    assert_int_equal(utimes(file, (struct timeval[2]){{0}}), 0);
    struct stat reused = render_with_cache(expected, file);
    assert_int_equal(reused.st_ino, built.st_ino);
    assert_int_not_equal(reused.st_mtime, 0);

    assert_int_equal(truncate(file, 100), 0);
    assert_true(render_with_cache(expected, file).st_size > 100);
}

/* Building them all would take minutes. */
static void closing_drops_a_flood_of_builds(void **state)
{
    (void)state;
    struct engine *engine = must_open_device(NULL);
    struct plan *plan = f32_plan();
    struct context *context = must_take_context(engine);
    struct error err;
    assert_int_equal(await_ready(engine, plan, &err), STATUS_OK);

    for (int i = 0; i < 500; i++) {
        struct recipe recipe = method_recipe(plan, plan->channels);
        char text[64];
        snprintf(text, sizeof text, "__constant int variant = %d;", i);
        recipe.code.generated = text;
        struct program *program;
        assert_int_equal(programs_get(context->programs, &recipe, &program, &err), STATUS_WAIT);
    }
    assert_int_equal(engine->ops->ready(engine, plan, OUTPUT_COUNTS, &err), STATUS_OK);
    plan_release(plan);
    context_release(context, STATUS_OK);
    engine->ops->destroy(engine);
}

static int make_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) == NULL;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        /* This forks, so it comes before any that loads a driver. */
        cmocka_unit_test(a_compiler_that_reorders_is_refused_strict_work),

        cmocka_unit_test(a_flaw_bars_only_the_work_that_it_would_change),
        cmocka_unit_test(binaries_are_checked_and_bounded),
        cmocka_unit_test(programs_come_from_disk_unless_damaged),
        cmocka_unit_test(closing_drops_a_flood_of_builds),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
