#include "server/commands/commands.h"
#include "server/devices.h"
#include "server/flags.h"
#include "server/request/values.h"
#include "server/selftest/bytes.h"
#include "server/selftest/cases.h"
#include "server/selftest/speed.h"

enum { WIDTH = 125, HEIGHT = 93 }; /* they fill no vector or work-group */

struct selftest {
    struct manager *manager, *scalar;
    json_t *cases;
    bool bytes_only;
};

struct tally {
    unsigned same, refused, failed;
};

/* Says whether it has any. If the test cannot be taken, each case will say why. */
static bool print_flaws(struct engine *engine)
{
    struct flaw_list flaws;
    device_await_test(engine);
    device_flaws(engine, &flaws, &(struct error){0});
    for (unsigned i = 0; i < flaws.count; i++)
        printf("  flaw     %s\n", flaws.texts[i]);
    return flaws.count > 0;
}

/* A device is held to the CPU, and the CPU's vector kernels to its scalar ones. */
static enum status compare(const struct selftest *test, const struct engine *engine,
                           const json_t *fields, const struct encoder **differing,
                           struct error *err)
{
    struct renderer subject = {test->manager, engine->id};
    struct renderer trusted = {engine->kind == ENGINE_CPU ? test->scalar : test->manager, "cpu"};
    struct plan *plan;
    TRY(selftest_plan(fields, WIDTH, HEIGHT, &plan, err));
    enum status status = selftest_compare(subject, trusted, plan, differing, err);
    plan_release(plan);
    return status;
}

static struct tally try_cases(const struct selftest *test, const struct engine *engine,
                              bool may_refuse)
{
    struct tally tally = {0};
    const char *name;
    const json_t *fields;
    json_object_foreach(test->cases, name, fields)
    {
        const struct encoder *differing = NULL;
        struct error why;
        enum status status = compare(test, engine, fields, &differing, &why);
        if (status == STATUS_OK && !differing) {
            printf("  same     %s\n", name);
            tally.same++;
        } else if (status == STATUS_UNSUPPORTED && may_refuse) {
            printf("  refused  %s: %s\n", name, why.detail);
            tally.refused++;
        } else {
            if (differing)
                printf("  DIFFERS  %s, as %s\n", name, differing->name);
            else
                printf("  FAILED   %s: %s\n", name, why.detail);
            tally.failed++;
        }
    }
    return tally;
}

static bool time_precision(const struct selftest *test, struct engine *engine,
                           enum precision precision)
{
    struct error why;
    enum status status = selftest_speed(test->manager, engine, precision, stdout, &why);
    if (status != STATUS_OK)
        printf("  %s is not timed: %s\n", precision_names[precision], why.detail);
    return status == STATUS_OK || status == STATUS_UNSUPPORTED;
}

/* A device may refuse what it is known to be unable to do, but must do something. */
static bool test_engine(const struct selftest *test, struct engine *engine)
{
    printf("%s: %s (%s), %u compute units%s\n", engine->id, engine->name, engine->driver,
           engine->compute_units,
           engine->kind == ENGINE_OPENCL_CPU ? "; it runs on the CPU, and is no GPU" : "");
    bool flawed = print_flaws(engine);
    struct tally tally = try_cases(test, engine, flawed || !engine->f64);
    bool passed = tally.same > 0 && tally.failed == 0;
    if (tally.same > 0 && !test->bytes_only) {
        passed &= time_precision(test, engine, PRECISION_F32);
        passed &= time_precision(test, engine, PRECISION_F64);
    }
    printf("%s %s: %u the same, %u refused, %u wrong or failed\n\n", engine->id,
           passed ? "passed" : "FAILED", tally.same, tally.refused, tally.failed);
    return passed;
}

static enum status test_engines(const struct selftest *test, const char *only, struct error *err)
{
    size_t chosen = 0;
    if (only)
        TRY(manager_find_engine(test->manager, only, &chosen, err));
    unsigned failed = 0;
    struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(test->manager, i)); i++)
        if (!only || i == chosen)
            failed += !test_engine(test, engine);
    if (manager_opencl_absence(test->manager))
        printf("No OpenCL device: %s\n", manager_opencl_absence(test->manager));
    if (failed)
        return fail(err, STATUS_FAILED, NULL, "%u %s the self-test", failed,
                    failed == 1 ? "engine failed" : "engines failed");
    return STATUS_OK;
}

static enum status open_and_test(struct selftest *test, const char *only, struct error *err)
{
    test->cases = selftest_cases();
    if (!test->cases)
        return fail_memory(err);
    struct manager_options scalar = {.without_opencl = true, .without_vectors = true};
    TRY(manager_create(&scalar, &test->scalar, err));
    TRY(manager_create(&(struct manager_options){0}, &test->manager, err));
    return test_engines(test, only, err);
}

static enum status selftest(int argc, char **argv, struct error *err)
{
    struct flag flags[] = {
        {.name = "engine"}, {"bytes_only", .is_switch = true, .value = "false"}, {0}};
    struct selftest test = {0};
    TRY(flags_parse(argc, argv, flags, NULL, err));
    TRY(parse_bool(flags[1].value, "bytes_only", &test.bytes_only, err));
    setvbuf(stdout, NULL, _IOLBF, 0);
    enum status status = open_and_test(&test, flags[0].value, err);
    if (test.manager)
        manager_destroy(test.manager);
    if (test.scalar)
        manager_destroy(test.scalar);
    json_decref(test.cases);
    return status;
}

static void print_help(FILE *out)
{
    fputs("It exits with 1 if any engine gives other bytes or fails.\n\nOptions:\n", out);
    flag_print_help(out, "engine", "NAME", "test only this one: cpu, gpu or opencl:N", NULL);
    flag_print_help(out, "bytes_only", "", "leave the speed unmeasured", NULL);
}

const struct command selftest_command = {
    .name = "selftest",
    .arguments = "[OPTIONS]",
    .summary = "Prove the same bytes on each engine, and measure its speed.",
    .run = selftest,
    .print_help = print_help,
};
