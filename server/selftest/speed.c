#include "server/selftest/speed.h"

#include <inttypes.h>
#include <math.h>

#include "render/measure/ceiling.h"
#include "render/util.h"
#include "server/selftest/bytes.h"

enum {
    FRAME_WIDTH = 3840,
    FRAME_HEIGHT = 2160,
    TILES_ACROSS = 16,
    MOST_TILES = TILES_ACROSS * TILES_ACROSS,
    LEAST_ITERATIONS = 1024,
    ROUNDS = 3,
};

/* A frame's time at the ceiling: long enough for an idle card to raise its clock. */
static const double FRAME_MS = 250;

/* Pictures that are submitted together. */
struct load {
    struct view view; /* of each; tiles are crops of it */
    unsigned tiles;   /* 0: it is one frame */
    double best_rate; /* steps a millisecond */
};

/* Inside the main cardioid and without shortcuts, every sample takes every step. */
static struct view interior(enum precision precision)
{
    struct view view = view_defaults;
    view.re = "-0.1";
    view.im = "0.05";
    view.span = "0.4";
    view.shortcuts = false;
    view.precision = precision;
    return view;
}

static void size_loads(double ceiling, struct load *frame, struct load *burst)
{
    double steps = ceiling * FRAME_MS;
    double limit = fmax(LEAST_ITERATIONS, steps / FRAME_WIDTH / FRAME_HEIGHT);
    double share = steps / limit / FRAME_WIDTH / FRAME_HEIGHT;
    frame->view.iterations = burst->view.iterations = (uint32_t)limit;
    frame->view.width = (uint32_t)fmax(1, round(FRAME_WIDTH * sqrt(share)));
    frame->view.height = (uint32_t)fmax(1, round(FRAME_HEIGHT * sqrt(share)));
    burst->view.width = burst->view.height = TILES_ACROSS * TILE_SIDE;
    burst->tiles = (unsigned)fmax(2, round(MOST_TILES * share));
}

static enum status submit(struct manager *manager, const struct engine *engine,
                          const struct load *load, unsigned index, struct job **out,
                          struct error *err)
{
    struct view view = load->view;
    if (load->tiles)
        view.crop = (struct rect){index % TILES_ACROSS * TILE_SIDE,
                                  index / TILES_ACROSS * TILE_SIDE, TILE_SIDE, TILE_SIDE};
    struct job_params params = {
        .engine = engine->id, .encoder = &rgba_encoder, .urgent = load->tiles > 0};
    TRY(plan_create(&view, &params.plan, err));
    enum status status = job_submit(manager, &params, out, err);
    plan_release(params.plan);
    return status;
}

static enum status time_load(struct manager *manager, const struct engine *engine,
                             struct load *load, struct error *err)
{
    struct job *jobs[MOST_TILES] = {0};
    unsigned count = MAX(load->tiles, 1);
    double start = now_ms(), steps = 0;
    enum status status = STATUS_OK;
    for (unsigned i = 0; i < count && status == STATUS_OK; i++)
        status = submit(manager, engine, load, i, &jobs[i], err);
    for (unsigned i = 0; i < count; i++) {
        struct job_report report = {0};
        if (status == STATUS_OK)
            status = selftest_collect(jobs[i], &report, err);
        else
            job_release(jobs[i]);
        steps += (double)report.iterations_total;
    }
    load->best_rate = fmax(load->best_rate, steps / (now_ms() - start));
    return status;
}

static enum status raise_ceiling(struct engine *engine, const struct view *view, double *best,
                                 struct error *err)
{
    struct plan *plan;
    double rate = 0;
    TRY(plan_create(view, &plan, err));
    enum status status = step_ceiling(engine, plan, &rate, err);
    plan_release(plan);
    *best = fmax(*best, rate);
    return status;
}

enum status selftest_speed(struct manager *manager, struct engine *engine, enum precision precision,
                           FILE *out, struct error *err)
{
    struct load frame = {.view = interior(precision)}, burst = frame;
    double ceiling = 0;
    for (int round = 0; round < ROUNDS; round++) {
        TRY(raise_ceiling(engine, &frame.view, &ceiling, err));
        if (round == 0)
            size_loads(ceiling, &frame, &burst);
        TRY(time_load(manager, engine, &frame, err));
        TRY(time_load(manager, engine, &burst, err));
    }
    fprintf(out, "  %s step ceiling: %.2f billion steps a second\n", precision_names[precision],
            ceiling / 1e6);
    fprintf(out, "    %3.0f%% of it on a raw %ux%u frame of %" PRIu64 " iterations\n",
            100 * frame.best_rate / ceiling, frame.view.width, frame.view.height,
            frame.view.iterations);
    fprintf(out, "    %3.0f%% of it on a burst of %u tiles\n", 100 * burst.best_rate / ceiling,
            burst.tiles);
    return STATUS_OK;
}
