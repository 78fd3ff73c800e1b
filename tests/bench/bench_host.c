/* What the host must do for a card, measured on a stand-in that answers at once. Like a real
 * device's task, the stand-in's copies its pixels out of the memory that the card wrote to. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include <isa-l/igzip_lib.h>

#include "render/util.h"
#include "tests/bench/jobs.h"
#include "tests/bench/stopwatch.h"
#include "tests/support/harness.h"
#include "tests/support/output.h"
#include "tests/support/simulated.h"

enum { WIDTH = 3840, HEIGHT = 2160, FRAME_BYTES = 4 * WIDTH * HEIGHT, CARD_TASK_SAMPLES = 1 << 22 };

struct frame {
    uint32_t *pixels;
    uint8_t *packed, *copy;
    size_t deflated_bytes;
};

static void copy_frame(void *context)
{
    struct frame *frame = context;
    memcpy(frame->copy, frame->pixels, FRAME_BYTES);
}

/* Only the deflating, of rows that are already packed. */
static void deflate_frame(void *context)
{
    static uint8_t memory[ISAL_DEF_LVL1_DEFAULT];
    struct frame *frame = context;
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = memory;
    stream.level_buf_size = sizeof memory;
    stream.next_in = frame->packed;
    stream.avail_in = 3 * WIDTH * HEIGHT;
    stream.next_out = frame->copy;
    stream.avail_out = FRAME_BYTES;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    frame->deflated_bytes = stream.total_out;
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
                          malloc(FRAME_BYTES), malloc(FRAME_BYTES), 0};
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT; i++)
        memcpy(frame.packed + 3 * i, frame.pixels + i, 3);
    card->frame = frame.pixels;
    struct rival rivals[] = {{copy_frame, &frame, 0},
                             {run_timed_job, &rgba, 0},
                             {deflate_frame, &frame, 0},
                             {run_timed_job, &png, 0},
                             {run_timed_job, &jpeg, 0}};
    race(rivals, COUNT_OF(rivals), CLOCK_PROCESS_CPUTIME_ID, 1.5);
    printf("%-10s %8.1f %8.1f %8.2f %8.1f %8.1f %10.2f %8.1f\n", scene->name, rivals[0].best_ms,
           rivals[1].best_ms, rivals[1].best_ms / rivals[0].best_ms, rivals[2].best_ms,
           rivals[3].best_ms, (double)png.output_bytes / (double)frame.deflated_bytes,
           rivals[4].best_ms);
    manager_destroy(rgba.manager);
    free(frame.pixels);
    free(frame.packed);
    free(frame.copy);
}

/* The pool's one thread is all that can feed the card, and a deep tile has the first claim on it.
 */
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
    deep.span = "1e-20000";
    deep.iterations = 1000000;
    struct job *tile = must_submit(picture.manager, &deep, (struct job_params){.urgent = true});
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
    printf("The host's CPU milliseconds for a 4K frame. Target: rgba/memcpy at most 1.5\n"
           "%-10s %8s %8s %8s %8s %8s %10s %8s\n",
           "scene", "memcpy", "rgba", "ratio", "ISA-L", "png", "size/ISA-L", "jpeg");
    static const char *const names[] = {"home-1024", "seahorse", "ship"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        race_frame(scene_named(names[i]));
    race_an_orbit();
    return 0;
}
