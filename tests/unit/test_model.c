/* The cost model, against engines whose true times are formulas. No clock is read. */
#include <math.h>
#include <string.h>

#include "render/manager/model.h"
#include "render/util.h"
#include "tests/support/harness.h"

enum { POOL, DEVICE };

struct truth {
    double launch_ms, samples_per_ms;
    double steps_per_ms[PRECISION_COUNT];
    double bytes_per_ms; /* 0: it copies nothing */
    double full_samples; /* fewer leave some of its units idle */
};

static const struct truth eight_cores = {0.04, 2e6, {0, 1e8, 5e7, 1e7}, 0, 0};

/* None is what it claims to be, so the first guess is wrong. */
static const struct truth devices[] = {
    {0.5, 5e7, {0, 4e9, 2e9, 4e8}, 2e7, 0},   /* a data centre's card */
    {0.2, 3e7, {0, 2e9, 3e7, 5e6}, 1e7, 0},   /* a gamer's, with little f64 */
    {15, 5e7, {0, 2e9, 1e9, 2e8}, 1e6, 0},    /* fast, but far away */
    {1, 5e5, {0, 2e7, 5e6, 1e6}, 5e6, 0},     /* slow at everything */
    {0.1, 2e6, {0, 1.5e8, 4e7, 1e7}, 2e7, 0}, /* a near match for the pool */
};

struct host {
    struct engine engines[2];
    struct truth truths[2];
    struct model *model;
    uint64_t seed;
    double most_samples;
};

static void host_open(struct host *host, const struct truth *device, enum engine_kind kind,
                      unsigned units)
{
    *host = (struct host){
        .engines = {{.id = "cpu", .kind = ENGINE_CPU, .name = "A processor", .workers = 8},
                    {.id = "opencl:0", .kind = kind, .compute_units = units, .workers = 2}},
        .truths = {eight_cores, *device},
        .seed = 1,
        .most_samples = 1 << 22,
    };
    host->model = model_create((struct engine *[]){&host->engines[0], &host->engines[1]}, 2);
    assert_non_null(host->model);
}

static double transfer_ms(const struct truth *truth, const struct workload *work)
{
    return truth->bytes_per_ms > 0 ? work->bytes / truth->bytes_per_ms : 0;
}

static double true_ms(const struct truth *truth, const struct workload *work)
{
    double idleness = fmax(truth->full_samples / work->samples, 1);
    return truth->launch_ms + work->samples / truth->samples_per_ms +
           idleness * work->steps / truth->steps_per_ms[work->precision] + transfer_ms(truth, work);
}

static struct workload random_workload(struct host *host)
{
    uint64_t *seed = &host->seed;
    double samples = exp2(random_between(seed, 10, log2(host->most_samples)));
    return (struct workload){
        .precision = PRECISION_F32 + random_below(seed, 3),
        .samples = samples,
        .steps = samples * exp2(random_between(seed, 2, 12)),
        .bytes = 4 * samples,
    };
}

static struct choice choose(struct host *host, const struct workload *work, double pool_queue_ms,
                            double device_queue_ms)
{
    const struct candidate candidates[] = {{POOL, 8, pool_queue_ms}, {DEVICE, 0, device_queue_ms}};
    struct choice choice;
    model_choose(host->model, work, candidates, COUNT_OF(candidates), &choice);
    return choice;
}

static double predict(struct host *host, size_t engine, const struct workload *work)
{
    return model_predict(host->model, work, &(struct candidate){.engine = engine});
}

/* Times are out by up to a quarter, and one job in twenty is held up several times over. */
static void observe(struct host *host, size_t engine, const struct workload *work)
{
    double noise = random_between(&host->seed, 0.8, 1.25);
    if (random_below(&host->seed, 20) == 0)
        noise *= random_between(&host->seed, 2, 10);
    const struct truth *truth = &host->truths[engine];
    model_observe(host->model, &(struct observation){.engine = engine,
                                                     .workload = *work,
                                                     .busy_ms = true_ms(truth, work) * noise,
                                                     .transfer_ms = transfer_ms(truth, work)});
}

/* Runs a mixed workload. Returns its time, over that of the best engine for each job. */
static double serve(struct host *host, int jobs)
{
    double total = 0, best = 0;
    for (int i = 0; i < jobs; i++) {
        struct workload work = random_workload(host);
        size_t engine = choose(host, &work, 0, 0).engine;
        observe(host, engine, &work);
        total += true_ms(&host->truths[engine], &work);
        best += fmin(true_ms(&host->truths[POOL], &work), true_ms(&host->truths[DEVICE], &work));
    }
    return total / best;
}

static void assert_below(double value, double bound, const char *what)
{
    if (!(value < bound))
        fail_msg("%s: %g is not below %g", what, value, bound);
}

static void a_warmed_model_is_near_the_best_engine_for_each_job(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        for (unsigned units = 16; units <= 128; units *= 2) {
            struct host host;
            host_open(&host, &devices[i], ENGINE_GPU, units);
            serve(&host, 300);
            assert_below(serve(&host, 1000), 1.1, "the time over the best");
            model_destroy(host.model);
        }
    }
}

static void a_device_that_changes_is_followed(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    serve(&host, 500);
    host.truths[DEVICE] = devices[3];
    serve(&host, 100);
    assert_below(serve(&host, 500), 1.1, "once it has slowed");
    host.truths[DEVICE] = devices[0];
    serve(&host, 2000);
    assert_below(serve(&host, 500), 1.1, "once it has recovered");
    model_destroy(host.model);
}

static void engines_that_small_pictures_cannot_fill_are_learned(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        struct host host;
        host_open(&host, &devices[i], ENGINE_GPU, 32);
        host.truths[POOL].full_samples = 1 << 14;
        host.truths[DEVICE].full_samples = 1 << 19;
        host.most_samples = 1 << 18;
        serve(&host, 1000);
        assert_below(serve(&host, 1000), 1.1, "the time over the best");
        model_destroy(host.model);
    }
}

static const struct workload poster = {PRECISION_F32, false, 4e6, 4e9, 16e6};

static void teach(struct host *host)
{
    for (int i = 0; i < 600; i++) {
        struct workload work = random_workload(host);
        observe(host, i % 2, &work);
    }
}

static void assert_near(double value, double expected, double factor)
{
    assert_below(fmax(value / expected, expected / value), factor, "the factor between them");
}

static void predictions_are_near_the_truth_and_survive_an_outlier(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[2], ENGINE_GPU, 32);
    teach(&host);
    model_observe(host.model, &(struct observation){POOL, 0, poster, .busy_ms = 1e5});
    model_observe(host.model, &(struct observation){POOL, 0, poster, .busy_ms = NAN});
    model_observe(host.model, &(struct observation){POOL, 0, poster, .busy_ms = 0});
    for (int i = 0; i < 100; i++) {
        struct workload work = random_workload(&host);
        assert_near(predict(&host, i % 2, &work), true_ms(&host.truths[i % 2], &work), 1.5);
    }
    model_destroy(host.model);
}

static void a_job_that_no_term_explains_is_still_learned(void **state)
{
    (void)state;
    static const struct workload odd = {PRECISION_F32, false, 1e5, 1e8, 4e5};
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    double ms = 4 * true_ms(&devices[0], &odd);
    for (int i = 0; i < 300; i++) {
        struct workload work = random_workload(&host);
        observe(&host, DEVICE, &work);
        if (i % 10 == 0)
            model_observe(host.model, &(struct observation){DEVICE, 0, odd, ms, 0});
    }
    assert_near(predict(&host, DEVICE, &odd), ms, 1.2);
    assert_near(predict(&host, DEVICE, &poster), true_ms(&devices[0], &poster), 1.5);
    model_destroy(host.model);
}

static void fewer_threads_take_longer(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    /* Eight threads on four real cores: five times one thread, and not eight. */
    for (unsigned i = 0; i < 100; i++)
        model_observe(host.model,
                      &(struct observation){POOL, i % 2 ? 1 : 8, poster, i % 2 ? 200 : 40, 0});
    assert_near(model_predict(host.model, &poster, &(struct candidate){POOL, 1, 0}), 200, 1.1);
    assert_near(model_predict(host.model, &poster, &(struct candidate){POOL, 8, 0}), 40, 1.1);
    model_destroy(host.model);
}

static void a_queue_sends_work_elsewhere_unless_the_cores_are_the_same(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    teach(&host);
    assert_int_equal(choose(&host, &poster, 0, 0).engine, DEVICE);
    struct choice choice = choose(&host, &poster, 0, 500);
    assert_int_equal(choice.engine, POOL);
    assert_non_null(strstr(choice.reason, " ms on opencl:0 (500 queued)"));
    model_destroy(host.model);

    for (enum engine_kind kind = ENGINE_OPENCL_CPU; kind <= ENGINE_GPU; kind++) {
        host_open(&host, &devices[3], kind, 8);
        teach(&host);
        assert_int_equal(choose(&host, &poster, 5000, 0).engine,
                         kind == ENGINE_GPU ? DEVICE : POOL);
        model_destroy(host.model);
    }
}

static void a_trial_needs_an_idle_engine_and_is_free_if_it_never_runs(void **state)
{
    (void)state;
    static const struct workload tile = {PRECISION_F64, false, 65536, 1e8, 262144};
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 4);
    for (int i = 0; i < 100; i++) /* while its program builds */
        assert_non_null(strstr(choose(&host, &tile, 0, 0).reason, "measuring opencl:0: "));
    assert_int_equal(choose(&host, &tile, 0, 0.1).engine, POOL);
    model_destroy(host.model);
}

static void the_reason_gives_each_prediction_the_best_first(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    for (int i = 0; i < 400; i++)
        model_observe(host.model, &(struct observation){i % 2, 0, poster, i % 2 ? 4 : 9, 0});
    char expected[64];
    snprintf(expected, sizeof expected, "predicted %.1f ms on opencl:0, %.1f ms on cpu",
             predict(&host, DEVICE, &poster), predict(&host, POOL, &poster));
    assert_string_equal(choose(&host, &poster, 0, 0).reason, expected);
    model_destroy(host.model);
}

static void a_measured_transfer_rate_enters_the_prediction(void **state)
{
    (void)state;
    struct host host;
    host_open(&host, &devices[0], ENGINE_GPU, 32);
    model_observe_transfer(host.model, DEVICE, 64e6, 640);
    assert_near(predict(&host, DEVICE, &(struct workload){PRECISION_F32, .bytes = 1e8}), 1000,
                1.05);
    model_destroy(host.model);
}

static void what_was_learned_is_restored_on_the_same_hardware_alone(void **state)
{
    (void)state;
    struct host first, same, other;
    host_open(&first, &devices[2], ENGINE_GPU, 32);
    host_open(&same, &devices[2], ENGINE_GPU, 32);
    host_open(&other, &devices[2], ENGINE_GPU, 33);
    assert_int_equal(model_key(first.model), model_key(same.model));
    assert_int_not_equal(model_key(first.model), model_key(other.model));
    teach(&first);
    size_t size;
    char *bytes = model_export(first.model, &size);

    double guess = predict(&same, DEVICE, &poster);
    assert_false(model_import(other.model, bytes, size));
    assert_false(model_import(same.model, bytes, size - 1));
    bytes[100] ^= 1;
    assert_false(model_import(same.model, bytes, size));
    assert_true(predict(&same, DEVICE, &poster) == guess);
    bytes[100] ^= 1;
    assert_true(model_import(same.model, bytes, size));
    assert_true(predict(&same, DEVICE, &poster) == predict(&first, DEVICE, &poster));
    assert_true(predict(&same, DEVICE, &poster) != guess);

    free(bytes);
    model_destroy(first.model);
    model_destroy(same.model);
    model_destroy(other.model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warmed_model_is_near_the_best_engine_for_each_job),
        cmocka_unit_test(a_device_that_changes_is_followed),
        cmocka_unit_test(engines_that_small_pictures_cannot_fill_are_learned),
        cmocka_unit_test(predictions_are_near_the_truth_and_survive_an_outlier),
        cmocka_unit_test(a_job_that_no_term_explains_is_still_learned),
        cmocka_unit_test(fewer_threads_take_longer),
        cmocka_unit_test(a_queue_sends_work_elsewhere_unless_the_cores_are_the_same),
        cmocka_unit_test(a_trial_needs_an_idle_engine_and_is_free_if_it_never_runs),
        cmocka_unit_test(the_reason_gives_each_prediction_the_best_first),
        cmocka_unit_test(a_measured_transfer_rate_enters_the_prediction),
        cmocka_unit_test(what_was_learned_is_restored_on_the_same_hardware_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
