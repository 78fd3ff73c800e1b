/* References that are long enough to be compressed, and their journals. */
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/cpu/engine.h"
#include "render/deep/deep.h"
#include "render/deep/journal.h"
#include "render/deep/orbit.h"
#include "tests/support/device.h"
#include "tests/support/oracle.h"

static struct engine *cpu;

/* ---- The points ---- */

static void check_point(struct deep_point actual, struct deep_point exact, unsigned folds)
{
    double size = fabs(exact.x) + fabs(exact.y);
    assert_true(fabs(actual.x - exact.x) <= 0x1p-40 * (folds & FOLD_ABS ? fabs(exact.x) : size));
    assert_true(fabs(actual.y - exact.y) <= 0x1p-40 * (folds & FOLD_ABS ? fabs(exact.y) : size));
    double gap = ldexp(exact.gap, exact.gap_exponent);
    assert_true(fabs(ldexp(actual.gap, actual.gap_exponent) - gap) <= 0x1p-22 * fabs(gap));
}

/* A chaotic orbit, which is the hardest to predict. */
static void chaos_from_mpfr(struct deep_point *exact, size_t count, struct deep_points formula)
{
    mpfr_t x, y, product;
    mpfr_inits2(256, x, y, product, NULL);
    mpfr_set_zero(x, 1);
    mpfr_set_zero(y, 1);
    for (size_t i = 0; i < count; i++) {
        exact[i] = orbit_round(x, y, sqrt(formula.radius2));
        mpfr_mul(product, x, y, MPFR_RNDN);
        mpfr_mul_si(product, product, formula.folds & FOLD_CONJUGATE ? -2 : 2, MPFR_RNDN);
        if (formula.folds & FOLD_ABS)
            mpfr_abs(product, product, MPFR_RNDN);
        mpfr_fmms(x, x, x, y, y, MPFR_RNDN);
        mpfr_add_d(x, x, formula.c_re, MPFR_RNDN);
        mpfr_add_d(y, product, formula.c_im, MPFR_RNDN);
    }
    mpfr_clears(x, y, product, NULL);
}

static void compressed_points_keep_close_to_the_orbit(void **state)
{
    (void)state;
    enum { COUNT = 500 };
    static const struct deep_points formulas[] = {
        {.c_re = -1.9, .c_im = 1e-200, .radius2 = 65536},
        {.c_re = -1.9999, .radius2 = 4},
        {.c_re = -1.9, .c_im = -1e-200, .radius2 = 65536, .folds = FOLD_ABS},
        {.c_re = -0.75, .c_im = 0.001, .radius2 = 65536},
        {.c_re = -0.3, .c_im = -0.2, .radius2 = 4, .folds = FOLD_ABS},
        {.c_re = -0.1, .c_im = 0.2, .radius2 = 4, .folds = FOLD_CONJUGATE},
    };
    struct points points;
    struct error err;
    points_init(&points, formulas[0], true);
    while (points.count < DEEP_WHOLE_POINTS)
        assert_int_equal(points_append(&points, &(struct deep_point){0}, &err), STATUS_OK);

    for (size_t f = 0; f < COUNT_OF(formulas); f++) {
        struct deep_point exact[COUNT], next = {0};
        chaos_from_mpfr(exact, COUNT, formulas[f]);
        points.table = formulas[f];
        points_set_count(&points, DEEP_WHOLE_POINTS);
        for (uint32_t i = 0; i < COUNT; i++) {
            assert_int_equal(points_append(&points, &exact[i], &err), STATUS_OK);
            if (i % 7 == 0) { /* as a settled reference is cut short */
                assert_int_equal(points_append(&points, &exact[0], &err), STATUS_OK);
                points_set_count(&points, points.count - 1);
            }
        }
        assert_true(points.kept.count - DEEP_WHOLE_POINTS < COUNT / 3);
        for (uint32_t i = 0; i < COUNT; i++) {
            struct deep_point point = points_at(points.table, DEEP_WHOLE_POINTS + i);
            next = points_next(points.table, DEEP_WHOLE_POINTS + i, next);
            assert_memory_equal(&point, &next, sizeof point);
            check_point(point, exact[i], formulas[f].folds);
        }
    }
    points_clear(&points);
}

/* ---- Pictures ---- */

/* Its orbits take about pi / 7e-7 steps, which is 4.5 million, to pass the neck of the set. */
static struct view neck(void)
{
    struct view view = view_defaults;
    view.re = "-0.75";
    view.im = "0.0000007";
    view.span = "1e-12";
    view.width = 4;
    view.height = 3;
    view.iterations = 5000000;
    view.precision = PRECISION_DEEP;
    view.channels = "count,z,distance";
    return view;
}

static struct plan *unprepared(const struct view *view)
{
    struct plan *plan = NULL;
    struct error err;
    assert_int_equal(plan_create(view, &plan, &err), STATUS_OK);
    return plan;
}

static void check_same(struct engine *engine, const struct plan *plan, const uint32_t *expected)
{
    uint32_t actual[256];
    render_into(engine, plan, OUTPUT_RECORDS, 100000, actual);
    assert_memory_equal(actual, expected, output_words(plan, OUTPUT_RECORDS) * sizeof *actual);
}

static void a_compressed_reference_is_right_on_every_engine(void **state)
{
    (void)state;
    struct view view = neck();
    struct plan *plan = must_plan(&view);
    struct device_code code = {0};
    deep_method.device_code(plan, 0, &code);
    assert_true(code.tables[3].size > 0); /* it has blocks */

    uint32_t counts[12], records[256];
    render_into(cpu, plan, OUTPUT_COUNTS, 100000, counts);
    assert_true(counts[0] > DEEP_WHOLE_POINTS && counts[0] < counts[8]);
    assert_int_equal(counts[0], oracle_count(&view, 0, 0));
    render_into(cpu, plan, OUTPUT_RECORDS, 100000, records);
    struct engine *engines[] = {cpu_engine_create(ISA_SCALAR, 1), must_open_device(NULL)};
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        check_same(engines[i], plan, records);
        engines[i]->ops->destroy(engines[i]);
    }
    plan_release(plan);

    view.shortcuts = false;
    uint32_t *stepped = render_view(cpu, &view, OUTPUT_COUNTS);
    assert_memory_equal(stepped, counts, sizeof counts);
    free(stepped);
}

/* ---- Journals ---- */

static char folder[] = "/tmp/fractile-journal-XXXXXX";

static const char *path_of(const char *name)
{
    static char path[sizeof folder + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void remove_files(void)
{
    remove(path_of("orbit"));
    remove(path_of("critical-orbit"));
}

struct life {
    unsigned slices;     /* that it prepared for */
    unsigned save_every; /* slices */
    uint32_t records[256];
};

/* Works as a new process would, and is killed after life->slices unless it finishes first. */
static void live(const struct view *view, struct life *life)
{
    cache_drop_idle();
    struct plan *plan = unprepared(view);
    struct orbit_journal *journal = NULL;
    struct error err;
    assert_true(orbit_journal_suits(plan));
    assert_int_equal(orbit_journal_open(folder, plan, &journal, &err), STATUS_OK);
    enum status status = STATUS_AGAIN;
    unsigned slices = 0;
    for (double progress; status == STATUS_AGAIN && slices < life->slices;) {
        status = deep_method.prepare(plan, 0, &progress, &err);
        if (++slices % life->save_every == 0)
            orbit_journal_save(journal);
    }
    life->slices = slices;
    if (status == STATUS_OK)
        render_into(cpu, plan, OUTPUT_RECORDS, 100000, life->records);
    orbit_journal_close(journal);
    plan_release(plan);
}

static struct life whole_life(const struct view *view, const struct life *unbroken)
{
    struct life life = {.slices = UINT_MAX, .save_every = UINT_MAX};
    live(view, &life);
    if (unbroken)
        assert_memory_equal(life.records, unbroken->records, sizeof life.records);
    return life;
}

/* Where the orbit is most of the work, copying it takes a small part of the slices. */
static void an_orbit_goes_on_from_its_journal(void **state)
{
    (void)state;
    struct view views[] = {neck(), neck(), neck()};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i].im = "0.001";
        views[i].span = "1e-900";
    }
    views[1].formula = "burning_ship";
    views[1].re = "-1.9";
    views[1].im = "-1e-800";
    views[2].julia_re = "-0.75";
    views[2].julia_im = "0.001";
    views[2].re = "-0.3";
    for (const struct view *view = views; view < views + COUNT_OF(views); view++) {
        remove_files();
        struct life unbroken = whole_life(view, NULL);
        for (int kills = 0; kills < 3; kills++)
            live(view, &(struct life){.slices = unbroken.slices / 3, .save_every = 5});
        live(view, &(struct life){.slices = UINT_MAX, .save_every = 5});
        assert_true(whole_life(view, &unbroken).slices < unbroken.slices / 4);
        assert_int_equal(access(path_of("critical-orbit"), F_OK) == 0, view->julia_re != NULL);
    }
}

static void a_journal_holds_compressed_points(void **state)
{
    (void)state;
    struct view view = neck();
    remove_files();
    struct life unbroken = {.slices = UINT_MAX, .save_every = 397};
    live(&view, &unbroken);
    struct stat file;
    assert_int_equal(stat(path_of("orbit"), &file), 0);
    assert_true((size_t)file.st_size > DEEP_WHOLE_POINTS * sizeof(struct deep_point));
    assert_int_equal(truncate(path_of("orbit"), file.st_size - 9), 0);
    assert_true(whole_life(&view, &unbroken).slices < unbroken.slices / 2);
}

static void a_damaged_journal_changes_no_byte(void **state)
{
    (void)state;
    struct view view = neck();
    view.im = "0.001";
    view.span = "1e-900";
    remove_files();
    struct life unbroken = whole_life(&view, NULL);
    uint64_t seed = 1;
    for (int round = 0; round < 24; round++) {
        live(&view, &(struct life){.slices = UINT_MAX, .save_every = unbroken.slices / 5 + 1});
        FILE *file = fopen(path_of("orbit"), "r+e");
        fseek(file, 0, SEEK_END);
        long at = round < 8 ? 4 * round : (long)random_below(&seed, (uint32_t)ftell(file));
        fseek(file, at, SEEK_SET);
        fputs("bad!", file);
        fclose(file);
        whole_life(&view, &unbroken);
    }

    view.im = "0.0011"; /* the file is another view's */
    struct life other = whole_life(&view, NULL);
    remove_files();
    assert_int_equal(whole_life(&view, &other).slices, other.slices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_points_keep_close_to_the_orbit),
        cmocka_unit_test(a_compressed_reference_is_right_on_every_engine),
        cmocka_unit_test(an_orbit_goes_on_from_its_journal),
        cmocka_unit_test(a_journal_holds_compressed_points),
        cmocka_unit_test(a_damaged_journal_changes_no_byte),
    };
    if (!mkdtemp(folder))
        return 1;
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->ops->destroy(cpu);
    remove_files();
    rmdir(folder);
    return failed;
}
