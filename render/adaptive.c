/* A task begins with one sample at the centre of each pixel, and of a ring of pixels round its
 * rectangle. Each later round gives more samples to the pixels whose colour is still in doubt. A
 * pixel decides from its own samples and its neighbours' centres, so it comes out the same wherever
 * the picture is cut. */
#include "render/adaptive.h"

#include <stdlib.h>

#include "kernels/cpu/shade.h"
#include "render/image/gamma.h"
#include "render/memory.h"
#include "render/util.h"

enum {
    ROUNDS = 3,
    SAMPLES_AT_ONCE = 4,
    MOST_ON_TRUST = 1 + 3 * SAMPLES_AT_ONCE, /* before a pixel has a variance of its own */
    MOST_SAMPLES = 1 + 5 * SAMPLES_AT_ONCE,
    PIXEL_UNITS = VIEW_AUTO_SAMPLES * LIST_UNITS,
    CENTRE = (PIXEL_UNITS - LIST_UNITS) / 2, /* from the pixel's first sample of the grid */
    LIST_WIDTH = 64,
};

/* Where a pixel's samples lie after the first, on a grid of 16 by 16. They are Sobol's sequence:
 * the first 4, 8 and 16 are each spread evenly, across, down and over the area. */
static void place_of(uint32_t number, int32_t *across, int32_t *down)
{
    uint32_t x = 2, y = 6;
    for (uint32_t bit = 16, direction = 16; number;
         number >>= 1, bit >>= 1, direction ^= direction >> 1) {
        x ^= number & 1 ? bit : 0;
        y ^= number & 1 ? direction : 0;
    }
    *across = (int32_t)(x | 1) - LIST_UNITS / 2;
    *down = (int32_t)(y | 1) - LIST_UNITS / 2;
}

/* A pixel whose colour may be in doubt. */
struct pixel {
    light squares;  /* the sum of its samples' */
    float contrast; /* the variance that its neighbours suggest */
    uint32_t x, y;  /* in the rectangle */
    uint8_t taken, wanted;
};

struct adaptive {
    struct engine *engine;
    struct task_params params;
    struct reservation reservation;
    struct task_totals totals;
    int32_t across[MOST_SAMPLES], down[MOST_SAMPLES];

    /* For the rectangle and its ring, row by row: each pixel's first sample, and later the sum of
     * all its samples, and last their mean. */
    light *sums;
    size_t stride;
    struct pixel *pixels;
    size_t pixel_count;

    unsigned round;
    size_t listed, gathered; /* pixels of the round */

    /* The engine's task, and its list. */
    struct task *task;
    size_t length, room;
    struct task_totals list_totals;
    int32_t *columns, *rows;
    struct planes counts;
    light *lights;

    light arrays[];
};

static size_t round_pixels(const struct adaptive *a)
{
    return a->round ? a->pixel_count : a->stride * (a->params.rect.height + 2);
}

static light *sum_of(const struct adaptive *a, size_t x, size_t y)
{
    return a->sums + (y + 1) * a->stride + x + 1;
}

static void list_centres(struct adaptive *a)
{
    struct rect rect = a->params.rect;
    int32_t left = ((int32_t)rect.x - 1) * PIXEL_UNITS + CENTRE;
    int32_t top = ((int32_t)rect.y - 1) * PIXEL_UNITS + CENTRE;
    while (a->length < a->room && a->listed < round_pixels(a)) {
        int32_t x = (int32_t)(a->listed % a->stride), y = (int32_t)(a->listed / a->stride);
        int32_t run = (int32_t)MIN(a->stride - x, a->room - a->length);
        for (int32_t i = 0; i < run; i++) {
            a->columns[a->length + i] = left + (x + i) * PIXEL_UNITS;
            a->rows[a->length + i] = top + y * PIXEL_UNITS;
        }
        a->length += run;
        a->listed += run;
    }
}

static void list_wanted(struct adaptive *a)
{
    size_t length = 0;
    for (; a->listed < a->pixel_count && length + MOST_SAMPLES <= a->room; a->listed++) {
        const struct pixel pixel = a->pixels[a->listed];
        int32_t left = (int32_t)(a->params.rect.x + pixel.x) * PIXEL_UNITS;
        int32_t top = (int32_t)(a->params.rect.y + pixel.y) * PIXEL_UNITS;
        for (size_t number = pixel.taken; number < pixel.wanted; number++, length++) {
            a->columns[length] = left + a->across[number];
            a->rows[length] = top + a->down[number];
        }
    }
    a->length = length;
}

static enum status start_list(struct adaptive *a, struct error *err)
{
    size_t padded = roundup(a->length, LIST_WIDTH);
    for (size_t i = a->length; i < padded; i++) {
        a->columns[i] = a->columns[a->length - 1];
        a->rows[i] = a->rows[a->length - 1];
    }
    struct task_params params = {
        .plan = a->params.plan,
        .rect = {0, 0, LIST_WIDTH, (uint32_t)(padded / LIST_WIDTH)},
        .output = OUTPUT_LIGHT,
        .out = a->round ? a->lights : a->sums + a->gathered,
        .stride_bytes = LIST_WIDTH * sizeof(light),
        .totals = &a->list_totals,
        .columns = a->columns,
        .rows = a->rows,
        .keep = &a->counts,
    };
    return a->engine->ops->start(a->engine, &params, &a->task, err);
}

static void tally_counts(struct adaptive *a, size_t first, size_t end)
{
    uint64_t sum = a->totals.iterations, limit = a->params.plan->view.iterations;
    for (size_t i = first; i < end; i++)
        sum = add_counts(sum, planes_count(&a->counts, i) ?: limit);
    a->totals.iterations = sum;
}

/* The ring's counts belong to other tasks. */
static void gather_centres(struct adaptive *a)
{
    size_t last_row = MIN((a->listed - 1) / a->stride, a->params.rect.height);
    for (size_t row = MAX(a->gathered / a->stride, 1); row <= last_row; row++) {
        size_t first = MAX(row * a->stride + 1, a->gathered),
               end = MIN((row + 1) * a->stride - 1, a->listed);
        if (first < end)
            tally_counts(a, first - a->gathered, end - a->gathered);
    }
}

static void gather_wanted(struct adaptive *a)
{
    const light *sample = a->lights;
    for (struct pixel *pixel = a->pixels + a->gathered; pixel < a->pixels + a->listed; pixel++) {
        light sum = *sum_of(a, pixel->x, pixel->y), squares = pixel->squares;
        for (unsigned number = pixel->taken; number < pixel->wanted; number++, sample++) {
            sum += *sample;
            squares += *sample * *sample;
        }
        *sum_of(a, pixel->x, pixel->y) = sum;
        pixel->squares = squares;
        pixel->taken = pixel->wanted;
    }
    tally_counts(a, 0, a->length);
}

/* Turns a variance of light into one of 8-bit sRGB, summed over the colours. sRGB goes roughly as
 * the root of light, and is straight near black. */
static float visible(light variance, light mean)
{
    light scaled = variance / (mean + (float)WHITE / 256) * (255.0F * 255 / 5 / WHITE);
    return scaled[0] + scaled[1] + scaled[2] + scaled[3];
}

/* Error is least for the work when a pixel's samples go as their deviation. They rise far more
 * slowly here, since a picture of faint colours must be as clean as a vivid one. Mere noise needs
 * 15 of these samples to match a grid of 4 by 4. */
static uint8_t samples_for(float variance)
{
    static const float bounds[] = {0.5F, 12, 200, 1800, 9000};
    uint8_t samples = 1;
    for (size_t i = 0; i < COUNT_OF(bounds) && variance >= bounds[i]; i++)
        samples += SAMPLES_AT_ONCE;
    return samples;
}

/* An even slope across a pixel does no harm, so only second differences count. Each has six times
 * the variance of samples that are mere noise. */
static void find_doubtful(struct adaptive *a)
{
    const ptrdiff_t down = (ptrdiff_t)a->stride;
    size_t count = 0;
    for (uint32_t y = 0; y < a->params.rect.height; y++) {
        const light *at = sum_of(a, 0, y);
        for (uint32_t x = 0; x < a->params.rect.width; x++, at++) {
            light twice = *at + *at;
            light across = at[-1] + at[1] - twice, up = at[-down] + at[down] - twice;
            light falling = at[-down - 1] + at[down + 1] - twice,
                  rising = at[-down + 1] + at[down - 1] - twice;
            light bends = (across * across + up * up) + (falling * falling + rising * rising);
            float contrast = visible(bends, *at + (across + up) * 0.125F) * (1.0F / 24);
            if (samples_for(contrast) > 1)
                a->pixels[count++] = (struct pixel){
                    *at * *at, contrast, x,
                    y,         1,        MIN(samples_for(contrast / 2 + 0.25F), MOST_ON_TRUST)};
        }
    }
    a->pixel_count = count;
}

/* The neighbours weigh as much as three samples. A pixel that needs no more gets its mean. */
static void keep_doubtful(struct adaptive *a)
{
    float half = a->params.plan->view.bits == 8 ? 0.5F : 0;
    const light rounding = {half, half, half, 0};
    size_t count = 0;
    for (size_t i = 0; i < a->pixel_count; i++) {
        struct pixel pixel = a->pixels[i];
        light *sum = sum_of(a, pixel.x, pixel.y), mean = *sum * (1.0F / (float)pixel.taken);
        float spread = visible(pixel.squares - *sum * mean, mean);
        pixel.wanted = samples_for((spread + 3 * pixel.contrast) / (float)(pixel.taken + 2));
        if (pixel.wanted > pixel.taken && a->round + 1 < ROUNDS)
            a->pixels[count++] = pixel;
        else
            *sum = *sum / (float)pixel.taken + rounding;
    }
    a->pixel_count = count;
}

static void deliver(const struct adaptive *a)
{
    const struct task_params *params = &a->params;
    const struct shade_kernel *kernel = PICK_VARIANT(shade_kernel, f32, isa_best(ISA_COUNT - 1));
    enum resolve resolve = output_layout(params->plan, params->output).resolve;
    for (size_t y = 0; y < params->rect.height; y++)
        kernel->resolve[resolve](gamma_tables(), sum_of(a, 0, y), 0, 1, params->rect.width,
                                 (char *)params->out + y * params->stride_bytes);
    *params->totals = a->totals;
}

static enum status run_list(struct adaptive *a, uint32_t budget_us, struct error *err)
{
    if (!a->length)
        (a->round ? list_wanted : list_centres)(a);
    if (!a->task) {
        enum status status = start_list(a, err);
        if (status != STATUS_OK)
            return status == STATUS_WAIT ? STATUS_AGAIN : status;
    }
    TRY(a->engine->ops->advance(a->task, budget_us, err));
    a->engine->ops->finish(a->task);
    (a->round ? gather_wanted : gather_centres)(a);
    a->totals.transfer_ms += a->list_totals.transfer_ms;
    a->task = NULL;
    a->length = 0;
    a->gathered = a->listed;
    return STATUS_OK;
}

static enum status advance(struct task *task, uint32_t budget_us, struct error *err)
{
    struct adaptive *a = (struct adaptive *)task;
    double end = now_ms() + budget_us / 1e3;
    do {
        TRY(run_list(a, budget_us, err));
        if (a->gathered < round_pixels(a))
            continue;
        (a->round ? keep_doubtful : find_doubtful)(a);
        a->round++;
        a->listed = a->gathered = 0;
        if (a->pixel_count == 0) {
            deliver(a);
            return STATUS_OK;
        }
    } while (now_ms() < end);
    return STATUS_AGAIN;
}

static void finish(struct task *task)
{
    struct adaptive *a = (struct adaptive *)task;
    if (a->task)
        a->engine->ops->finish(a->task);
    reservation_release(&a->reservation);
    free(a);
}

static enum status start(struct engine *engine, const struct task_params *params, struct task **out,
                         struct error *err)
{
    struct rect rect = params->rect;
    size_t stride = rect.width + 2, sums = roundup(stride * (rect.height + 2), LIST_WIDTH);
    size_t pixels = (size_t)rect.width * rect.height;
    size_t room =
        MIN(roundup(4 * pixels, LIST_WIDTH), engine->task_samples / LIST_WIDTH * LIST_WIDTH);
    unsigned laps = params->plan->channels & CHANNELS_LAPS;
    size_t bytes = (sums + room) * sizeof(light) + pixels * sizeof(struct pixel) +
                   (laps ? 4 : 3) * room * sizeof(uint32_t);
    struct reservation reservation = {0};
    if (engine->kind != ENGINE_CPU) /* the pool's tasks are small */
        TRY(reservation_set(&reservation, bytes, "the device", err));
    struct adaptive *a = malloc(sizeof *a + bytes);
    if (!a) {
        reservation_release(&reservation);
        return fail_memory(err);
    }
    *a = (struct adaptive){.engine = engine,
                           .params = *params,
                           .reservation = reservation,
                           .stride = stride,
                           .room = room};
    a->sums = a->arrays;
    a->lights = a->sums + sums;
    a->pixels = (struct pixel *)(a->lights + room);
    a->columns = (int32_t *)(a->pixels + pixels);
    a->rows = a->columns + room;
    a->counts = planes_at((uint32_t *)(a->rows + room), laps, LIST_WIDTH, room / LIST_WIDTH);
    for (uint32_t number = 1; number < MOST_SAMPLES; number++)
        place_of(number - 1, &a->across[number], &a->down[number]);
    *out = (struct task *)a;
    return STATUS_OK;
}

const struct engine_ops *task_ops(const struct engine *engine, const struct plan *plan,
                                  enum output output)
{
    static const struct engine_ops adaptive_ops = {
        .start = start, .advance = advance, .finish = finish};
    return plan->adaptive && output == OUTPUT_PIXELS ? &adaptive_ops : engine->ops;
}

uint32_t task_samples_per_pixel(const struct plan *plan, enum output output)
{
    return plan->adaptive && output == OUTPUT_PIXELS ? SAMPLES_AT_ONCE
                                                     : plan->view.samples * plan->view.samples;
}
