/* What a whole job adds to its kernels: PNG encoding, and sharing a picture among threads. */
#include <pthread.h>
#include <string.h>

#include <png.h>

#include "kernels/cpu/ceiling.h"
#include "render/cpu/engine.h"
#include "render/util.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"

struct libpng_run {
    uint32_t *pixels;
    size_t size;
};

/* The same opaque pixels as RGB, with libpng's default filters and compression. */
static void run_libpng(void *context)
{
    struct libpng_run *run = context;
    char *data = NULL;
    FILE *memory = open_memstream(&data, &run->size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, memory);
    png_set_IHDR(png, info, TILE_SIDE, TILE_SIDE, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
    png_write_info(png, info);
    png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (size_t row = 0; row < TILE_SIDE; row++)
        png_write_row(png, (png_bytep)(run->pixels + row * TILE_SIDE));
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(memory);
    free(data);
}

static void race_png_tile(struct manager *manager, const struct scene *scene)
{
    struct timed_job fast = {.manager = manager, .view = scene->view, .params.engine = "single"};
    fast.view.width = fast.view.height = TILE_SIDE;
    struct timed_job small = fast;
    small.params.compression = COMPRESSION_SMALL;
    struct libpng_run libpng = {render_view(manager_engine(manager, 0), &fast.view, OUTPUT_PIXELS),
                                0};
    struct rival rivals[] = {
        {run_timed_job, &fast, 0}, {run_libpng, &libpng, 0}, {run_timed_job, &small, 0}};
    race(rivals, 2, CLOCK_MONOTONIC, 0.5);
    race(rivals + 2, 1, CLOCK_MONOTONIC, 0.1);
    double beyond = rivals[0].best_ms - fast.best_compute_ms;
    printf("%-10s %8.2f %8.2f %8.2f %7.1f%% %8zu %8zu %8zu %9.1f\n", scene->name,
           fast.best_compute_ms, beyond, rivals[1].best_ms, 100 * beyond / rivals[1].best_ms,
           fast.output_bytes, libpng.size, small.output_bytes, small.report.timing.encode);
    free(libpng.pixels);
}

static void *one_ceiling(void *kernel)
{
    ((const struct ceiling_kernel *)kernel)->run(400000000);
    return NULL;
}

struct ceilings {
    const struct ceiling_kernel *kernel;
    unsigned threads;
};

static void run_ceilings(void *context)
{
    const struct ceilings *ceilings = context;
    pthread_t *threads = calloc(ceilings->threads, sizeof *threads);
    for (unsigned i = 0; i < ceilings->threads; i++)
        pthread_create(&threads[i], NULL, one_ceiling, (void *)ceilings->kernel);
    for (unsigned i = 0; i < ceilings->threads; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

/* Without shortcuts, the samples inside this view's minibrot cost fifty times the others. */
static void race_scaling(struct manager *manager, const struct scene *scene)
{
    enum isa isa = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&isa, &err))
        fail_msg("%s", err.detail);
    unsigned threads = manager_engine(manager, 0)->workers;
    struct timed_job one = {.manager = manager,
                            .view = scene->view,
                            .params = {.engine = "single", .encoder = &json_encoder}};
    one.view.shortcuts = false;
    one.view.samples = 2;
    struct timed_job pool = one;
    pool.params.engine = "cpu";
    struct ceilings lone = {PICK_VARIANT(ceiling_kernel, f32, isa), 1},
                    many = {lone.kernel, threads};
    struct rival rivals[] = {{run_timed_job, &one, 0},
                             {run_timed_job, &pool, 0},
                             {run_ceilings, &lone, 0},
                             {run_ceilings, &many, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_MONOTONIC, 4);
    double ours = rivals[0].best_ms / rivals[1].best_ms;
    double ideal = threads * rivals[2].best_ms / rivals[3].best_ms;
    printf("\n%s on %u threads: %.2fx one core; independent copies of the step ceiling: %.2fx\n"
           "the pool reaches %.0f%% of that scaling (target 90%%)\n",
           scene->name, threads, ours, ideal, 100 * ours / ideal);
}

int main(void)
{
    struct manager *manager = pool_manager();
    printf("A 256-pixel PNG tile on one core: ms beyond compute, as a share of libpng's (target "
           "10%%)\n"
           "%-10s %8s %8s %8s %8s %8s %8s %8s %9s\n",
           "scene", "compute", "beyond", "libpng", "share", "bytes", "libpng", "small", "small ms");
    for (const struct scene *scene = scenes(); scene->name; scene++)
        if (strcmp(scene->group, "shallow") == 0)
            race_png_tile(manager, scene);
    race_scaling(manager, scene_named("minibrot"));
    manager_destroy(manager);
}
