/* What the host must do for a card, measured on a stand-in that answers at once. Like a real
 * device's task, the stand-in's copies its pixels out of the memory that the card wrote to. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include <isa-l/igzip_lib.h>

#include "kernels/cpu/rgb.h"
#include "render/util.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"
#include "tests/support/output.h"
#include "tests/support/simulated.h"

enum { WIDTH = 3840, HEIGHT = 2160, FRAME_BYTES = 4 * WIDTH * HEIGHT, CARD_TASK_SAMPLES = 1 << 22 };

struct frame {
    uint32_t *pixels;
    uint8_t *copy;
    size_t deflated_bytes;
};

static void copy_frame(void *context)
{
    struct frame *frame = context;
    memcpy(frame->copy, frame->pixels, FRAME_BYTES);
}

/* The plain way to a PNG: each strip is packed, summed and deflated by ISA-L. */
static void deflate_frame(void *context)
{
    enum { ROW_BYTES = 1 + 3 * WIDTH, STRIP_ROWS = 24, STRIP_BYTES = STRIP_ROWS * ROW_BYTES };
    static uint8_t memory[ISAL_DEF_LVL1_DEFAULT], packed[STRIP_BYTES + RGB_OVERRUN];
    const struct rgb_kernel *rgb = PICK_VARIANT(rgb_kernel, f32, isa_best(ISA_COUNT - 1));
    struct frame *frame = context;
    frame->deflated_bytes = 0;
    for (size_t y = 0; y < HEIGHT; y += STRIP_ROWS) {
        for (size_t row = 0; row < STRIP_ROWS; row++) {
            packed[row * ROW_BYTES] = 0;
            rgb->pack(packed + row * ROW_BYTES + 1,
                      (const uint8_t *)(frame->pixels + (y + row) * WIDTH), WIDTH);
        }
        isal_adler32(1, packed, STRIP_BYTES);
        struct isal_zstream stream;
        isal_deflate_stateless_init(&stream);
        stream.level = 1;
        stream.level_buf = memory;
        stream.level_buf_size = sizeof memory;
        stream.next_in = packed;
        stream.avail_in = STRIP_BYTES;
        stream.next_out = frame->copy;
        stream.avail_out = FRAME_BYTES;
        assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
        frame->deflated_bytes += stream.total_out;
    }
}

static struct simulated *instant_card(void)
{
    struct simulated *card = simulated_create(132);
    card->engine.task_samples = CARD_TASK_SAMPLES;
    card->steps_per_ms = INFINITY;
    return card;
}

static void race_frame(const struct scene *scene)
{
    struct simulated *card = instant_card();
    struct timed_job rgba = {.manager = simulated_manager(card, 0),
                             .view = scene->view,
                             .params = {.engine = "opencl", .encoder = &rgba_encoder}};
    rgba.view.width = WIDTH;
    rgba.view.height = HEIGHT;
    struct timed_job png = rgba, jpeg = rgba;
    png.params.encoder = &png_encoder;
    jpeg.params.encoder = &jpeg_encoder;

    struct frame frame = {render_view(manager_engine(rgba.manager, 0), &rgba.view, OUTPUT_PIXELS),
                          malloc(FRAME_BYTES), 0};
    card->frame = frame.pixels;
    struct rival rivals[] = {{copy_frame, &frame, 0},
                             {run_timed_job, &rgba, 0},
                             {deflate_frame, &frame, 0},
                             {run_timed_job, &png, 0},
                             {run_timed_job, &jpeg, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 1.5);
    double plain_png = rivals[1].best_ms + rivals[2].best_ms;
    printf("%-10s %8.1f %8.1f %8.2f %8.1f %8.1f %8.2f %8.2f %8.1f\n", scene->name,
           rivals[0].best_ms, rivals[1].best_ms, rivals[1].best_ms / rivals[0].best_ms, plain_png,
           rivals[3].best_ms, rivals[3].best_ms / plain_png,
           (double)png.output_bytes / (double)frame.deflated_bytes, rivals[4].best_ms);
    manager_destroy(rgba.manager);
    free(frame.pixels);
    free(frame.copy);
}

/* A deep tile has the first claim on the pool's one thread, which the card's jobs need too. */
static void race_an_orbit(void)
{
    struct simulated *card = instant_card();
    card->launch_ms = 2;
    struct timed_job picture = {.manager = simulated_manager(card, 1),
                                .view = view_defaults,
                                .params = {.engine = "opencl", .encoder = &json_encoder}};
    picture.view.iterations = 100;
    struct rival alone = {run_timed_job, &picture, 0}, beside = alone;
    race(&alone, 1, CLOCK_MONOTONIC, 0.3);

    struct view deep = view_defaults;
    deep.re = "-1.9";
    deep.width = deep.height = TILE_SIDE;
    deep.span = "1e-20000";
    deep.iterations = 1000000;
    struct plan *plan = NULL;
    struct job *tile = NULL;
    struct error err;
    if (plan_create(&deep, &plan, &err) ||
        job_submit(picture.manager, &(struct job_params){.plan = plan, .urgent = true}, &tile,
                   &err))
        fail_msg("%s", err.detail);
    plan_release(plan);
    race(&beside, 1, CLOCK_MONOTONIC, 0.3);
    assert_false(job_wait(tile, 0));
    printf("\nA small picture on the card takes %.1f ms, and %.1f ms while the pool's only thread "
           "computes a reference orbit\n",
           alone.best_ms, beside.best_ms);
    job_release(tile);
    manager_destroy(picture.manager);
}

int main(void)
{
    /* As in the program, so that bands do not come fresh from the kernel. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    printf("The host's CPU milliseconds for a 4K frame. Targets: rgba at most 1.5 times memcpy,\n"
           "and png at most half of rgba followed by ISA-L\n"
           "%-10s %8s %8s %8s %8s %8s %8s %8s %8s\n",
           "scene", "memcpy", "rgba", "ratio", "+ ISA-L", "png", "ratio", "size", "jpeg");
    static const char *const names[] = {"home-1024", "seahorse", "ship"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        race_frame(scene_named(names[i]));
    race_an_orbit();
    return 0;
}
