/* The deep scenes on one core beside scalar perturbation, and with distances; the burning ship
 * on its axis; tiles; a tenfold picture. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "render/deep/view.h"
#include "tests/bench/baselines/perturbation.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/descent.h"

enum { TILE_COLUMNS = 5, TILE_ROWS = 4, TILES = TILE_COLUMNS * TILE_ROWS };
enum { ZOOM = 16, MIDDLE_TILE = 1 << (ZOOM - 1) };

/* The baseline and shortcuts=false would take minutes on some scenes, so they run on as many
 * samples as take about this many steps. */
#define BASELINE_STEPS 3e7
#define RAW_STEPS 3e8

static struct manager *manager;

static struct timed_job job_of(struct view view)
{
    view.timed = true;
    return (struct timed_job){
        .manager = manager,
        .view = view,
        .params = {.engine = "single", .encoder = &iterations_encoder},
    };
}

/* The same square in fewer samples. */
static struct view thinned(struct view view, double all_steps, double steps)
{
    uint32_t side = (uint32_t)(view.width * sqrt(steps / all_steps));
    view.width = view.height = MIN(view.width, MAX(8, side / 8 * 8));
    return view;
}

static const char *verdict(bool met)
{
    return met ? "met" : "MISSED";
}

struct baseline {
    struct perturbed_picture picture;
    uint64_t steps;
};

/* The caller frees the orbit. */
static struct perturbed_picture perturbed_picture_of(struct view view)
{
    double span = strtod(view.span, NULL);
    struct perturbed_picture picture = {.orbit = calloc(view.iterations + 1, sizeof *picture.orbit),
                                        .side = view.width,
                                        .limit = view.iterations,
                                        .spacing = span / view.width,
                                        .radius2 = view.escape_radius * view.escape_radius};
    mpfr_t re, im, x, y, next_x;
    mpfr_inits2(64 - ilogb(picture.spacing), re, im, x, y, next_x, NULL);
    mpfr_set_str(re, view.re, 10, MPFR_RNDN);
    mpfr_set_str(im, view.im, 10, MPFR_RNDN);
    mpfr_set_zero(x, 1);
    mpfr_set_zero(y, 1);
    for (double norm = 0; picture.orbit_steps < picture.limit && norm <= picture.radius2;) {
        mpfr_fmms(next_x, x, x, y, y, MPFR_RNDN);
        mpfr_mul_2ui(x, x, 1, MPFR_RNDN);
        mpfr_fma(y, x, y, im, MPFR_RNDN);
        mpfr_add(x, next_x, re, MPFR_RNDN);
        double *z = picture.orbit[++picture.orbit_steps];
        z[0] = mpfr_get_d(x, MPFR_RNDN);
        z[1] = mpfr_get_d(y, MPFR_RNDN);
        norm = z[0] * z[0] + z[1] * z[1];
    }
    mpfr_clears(re, im, x, y, next_x, NULL);
    return picture;
}

static void run_baseline(void *context)
{
    struct baseline *baseline = context;
    baseline->steps =
        PICK_VARIANT(perturbation, f64, isa_best(ISA_AVX2))->render(&baseline->picture);
}

struct times {
    double ours, raw, baseline; /* milliseconds for the whole scene */
};

static struct times time_scene(struct view view, bool with_baseline)
{
    struct timed_job ours = job_of(view);
    run_timed_job(&ours);
    double steps = (double)ours.report.iterations_total;
    struct timed_job raw = job_of(thinned(view, steps, RAW_STEPS));
    raw.view.shortcuts = false;
    struct baseline baseline = {0};
    if (with_baseline)
        baseline.picture = perturbed_picture_of(thinned(view, steps, BASELINE_STEPS));

    struct rival rivals[] = {
        {run_timed_job, &ours, 0}, {run_timed_job, &raw, 0}, {run_baseline, &baseline, 0}};
    race(rivals, with_baseline ? 3 : 1, CLOCK_PROCESS_CPUTIME_ID, 1.5);
    free(baseline.picture.orbit);
    if (!with_baseline)
        return (struct times){.ours = rivals[0].best_ms};
    return (struct times){rivals[0].best_ms,
                          rivals[1].best_ms * steps / (double)raw.report.iterations_total,
                          rivals[2].best_ms * steps / (double)baseline.steps};
}

static void bench_scenes(void)
{
    printf(
        "\nDeep scenes on one core, counts only. Ours includes the reference and its tables; the\n"
        "baseline leaves its reference out. It and shortcuts=false run on a coarser grid of the\n"
        "same view, and are scaled by the number of steps.\n\n"
        "%-10s %12s %12s %7s %9s %7s\n",
        "scene", "baseline ms", "no shortcuts", "ratio", "ours ms", "ratio");
    double log_sum = 0, least_raw = INFINITY, baseline_84 = 0, ours_1086 = 0;
    int scenes_summed = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (strcmp(scene->group, "deep") != 0)
            continue;
        bool fits_f64 = strtod(scene->view.span, NULL) > 1e-300;
        struct times t = time_scene(scene->view, fits_f64);
        if (scene == scene_named("deep-84"))
            baseline_84 = t.baseline;
        if (scene == scene_named("deep-1086"))
            ours_1086 = t.ours;
        if (!fits_f64) {
            printf("%-10s %12s %12s %7s %9.1f\n", scene->name, "", "", "", t.ours);
            continue;
        }
        printf("%-10s %12.0f %12.0f %6.1fx %9.1f %6.0fx\n", scene->name, t.baseline, t.raw,
               t.baseline / t.raw, t.ours, t.baseline / t.ours);
        log_sum += log(t.baseline / t.ours);
        least_raw = fmin(least_raw, t.baseline / t.raw);
        scenes_summed++;
    }
    double mean = exp(log_sum / scenes_summed);
    printf("\nwithout shortcuts, at least %.1fx (target 3x): %s\n", least_raw,
           verdict(least_raw >= 3));
    printf("geometric mean %.0fx (targets 30x and 100x): %s\n", mean, verdict(mean >= 100));
    printf("deep-1086 takes %.2f of the baseline's time for deep-84 (target 1): %s\n",
           ours_1086 / baseline_84, verdict(ours_1086 < baseline_84));
}

struct screenful {
    struct descent root;
    unsigned x, y; /* of its top left tile */
};

/* The scene is two tiles wide, and lies at these fractions of a square from a shared reference. */
static void screenful_init(struct screenful *screenful, const struct scene *scene, double right,
                           double down)
{
    unsigned side = tiles_per_reference(-halvings_of(scene->view.span) - 1 - ilogb(2 * TILE_SIDE));
    unsigned x = (unsigned)(right * side), y = (unsigned)(down * side);
    descent_init(&screenful->root, &scene->view);
    descent_move(&screenful->root, x / -2.0, y / 2.0, MIDDLE_TILE);
    screenful->x = MIDDLE_TILE + x - TILE_COLUMNS / 2;
    screenful->y = MIDDLE_TILE + y - TILE_ROWS / 2;
}

static void run_cold_tiles(void *context)
{
    const struct screenful *screenful = context;
    cache_drop_idle();
    for (unsigned i = 0; i < TILES; i++) {
        char x[16], y[16];
        snprintf(x, sizeof x, "%u", screenful->x + i % TILE_COLUMNS);
        snprintf(y, sizeof y, "%u", screenful->y + i / TILE_COLUMNS);
        struct timed_job tile = job_of(screenful->root.view);
        tile.view.timed = false;
        tile.view.tile_z = ZOOM;
        tile.view.tile_x = x;
        tile.view.tile_y = y;
        tile.view.width = tile.view.height = TILE_SIDE;
        run_timed_job(&tile);
    }
}

static const struct {
    const char *name;
    double right, down;
} placings[] = {{"inside", 0.24, 0.17}, {"edge", 0.5, 0.17}, {"corner", 0.5, 0.5}};
enum { PLACINGS = COUNT_OF(placings) };

/* Raises each placing's worst ratio of tiles to picture. */
static void time_tiles(const struct scene *scene, double worst[PLACINGS])
{
    struct descent area;
    descent_init(&area, &scene->view);
    descent_move(&area, 0.25, 0, TILE_COLUMNS / 2.0);
    struct timed_job picture = job_of(area.view);
    picture.view.width = TILE_COLUMNS * TILE_SIDE;
    picture.view.height = TILE_ROWS * TILE_SIDE;
    struct screenful screenfuls[PLACINGS];
    struct rival rivals[PLACINGS + 1] = {[PLACINGS] = {run_timed_job, &picture, 0}};
    for (size_t i = 0; i < PLACINGS; i++) {
        screenful_init(&screenfuls[i], scene, placings[i].right, placings[i].down);
        rivals[i] = (struct rival){run_cold_tiles, &screenfuls[i], 0};
    }
    race(rivals, PLACINGS + 1, CLOCK_PROCESS_CPUTIME_ID, 2);

    printf("%-10s %11.1f", scene->name, rivals[PLACINGS].best_ms);
    for (size_t i = 0; i < PLACINGS; i++) {
        double ratio = rivals[i].best_ms / rivals[PLACINGS].best_ms;
        printf(" %7.2f", ratio);
        worst[i] = fmax(worst[i], ratio);
        descent_clear(&screenfuls[i].root);
    }
    printf("\n");
    descent_clear(&area);
}

static void bench_tiles(void)
{
    printf("\n%d cold tiles over one picture of the same area. They lie inside one of the squares\n"
           "that share a reference, across the edge of two, or across the corner of four.\n\n"
           "%-10s %11s",
           TILES, "scene", "picture ms");
    for (size_t i = 0; i < PLACINGS; i++)
        printf(" %7s", placings[i].name);
    printf("\n");
    double worst[PLACINGS] = {0};
    for (const struct scene *scene = scenes(); scene->name; scene++)
        if (strcmp(scene->group, "deep") == 0)
            time_tiles(scene, worst);
    printf("\n");
    for (size_t i = 0; i < PLACINGS; i++)
        printf("%s, at most %.2f (target 1.3): %s\n", placings[i].name, worst[i],
               verdict(worst[i] <= 1.3));
}

static void bench_distance(void)
{
    printf("\nDistance and slope as npy, over bare counts.\n\n%-10s %9s %7s\n", "scene",
           "counts ms", "ratio");
    double worst = 0;
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        if (!strstr(scene->name, "deep"))
            continue;
        struct timed_job counts = job_of(scene->view), distances = counts;
        distances.view.channels = "distance,slope";
        distances.params.encoder = &npy_encoder;
        struct rival rivals[] = {{run_timed_job, &counts, 0}, {run_timed_job, &distances, 0}};
        race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.5);
        double ratio = rivals[1].best_ms / rivals[0].best_ms;
        printf("%-10s %9.1f %7.2f\n", scene->name, rivals[0].best_ms, ratio);
        worst = fmax(worst, ratio);
    }
    printf("\nat most %.2f (target 2): %s\n", worst, verdict(worst <= 2));
}

static void bench_axis(void)
{
    static const char *const places[] = {"-1.99", "-1.9", "-1.7", "-1.55", "-1.43"};
    printf("\nThe burning ship on its real axis, at a span of 1e-200.\n\n%-6s %9s %12s %7s\n", "re",
           "ours ms", "no shortcuts", "ratio");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct view view = view_defaults;
        view.formula = "burning_ship";
        view.re = places[i];
        view.im = "0";
        view.span = "1e-200";
        view.width = view.height = 256;
        view.iterations = 10000;
        struct timed_job ours = job_of(view), raw = ours;
        raw.view.shortcuts = false;
        struct rival rivals[] = {{run_timed_job, &ours, 0}, {run_timed_job, &raw, 0}};
        race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 0.3);
        printf("%-6s %9.1f %12.1f %7.1f\n", places[i], rivals[0].best_ms, rivals[1].best_ms,
               rivals[1].best_ms / rivals[0].best_ms);
    }
}

/* Kilobytes, from /proc/self/status. */
static double memory_figure(const char *name)
{
    FILE *file = fopen("/proc/self/status", "re");
    assert_non_null(file);
    char line[256];
    while (fgets(line, sizeof line, file) && strncmp(line, name, strlen(name)) != 0)
        continue;
    fclose(file);
    return strtod(line + strlen(name), NULL);
}

/* How far the job raises resident memory. */
static double peak_megabytes(struct timed_job *job)
{
    malloc_trim(0);
    FILE *reset = fopen("/proc/self/clear_refs", "we");
    assert_non_null(reset);
    fputs("5", reset);
    fclose(reset);
    double before = memory_figure("VmRSS:");
    run_timed_job(job);
    return (memory_figure("VmHWM:") - before) / 1024;
}

static void bench_growth(void)
{
    printf("deep-114 at ten times the pixels, and at ten times the side\n%-10s %9s %9s %12s %15s\n",
           "size", "ms", "MB", "ns per pixel", "bytes per pixel");
    static const uint32_t sides[] = {512, 1620, 5120};
    double first_ns = 0, first_bytes = 0;
    bool in_step = true;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        struct timed_job job = job_of(scene_named("deep-114")->view);
        job.view.width = job.view.height = sides[i];
        double megabytes = peak_megabytes(&job), pixels = (double)sides[i] * sides[i];
        struct rival rival = {run_timed_job, &job, 0};
        race(&rival, 1, CLOCK_PROCESS_CPUTIME_ID, 0.5);
        double ns = rival.best_ms * 1e6 / pixels, bytes = megabytes * 0x1p20 / pixels;
        printf("%-10u %9.1f %9.1f %12.1f %15.1f\n", sides[i], rival.best_ms, megabytes, ns, bytes);
        first_ns = i ? first_ns : ns;
        first_bytes = i ? first_bytes : bytes;
        in_step &= ns <= 1.25 * first_ns && bytes <= 1.25 * first_bytes;
    }
    printf("cost per pixel within 1.25 of the first (target: in step): %s\n", verdict(in_step));
}

/* An argument names one part. */
int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {
        {"growth", bench_growth}, /* first, while no freed memory lies about for it to reuse */
        {"scenes", bench_scenes}, {"distance", bench_distance},
        {"axis", bench_axis},     {"tiles", bench_tiles},
    };
    manager = pool_manager();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (argc < 2 || strcmp(argv[1], parts[i].name) == 0)
            parts[i].run();
    manager_destroy(manager);
}
