/* A zoom video, whose frames are drawn from an exponential map. */
#include <inttypes.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/util.h"
#include "render/video/frames.h"
#include "server/kinds/kinds.h"
#include "server/request/parameters.h"
#include "server/runs/settle.h"
#include "server/runs/storage.h"
#include "server/video/map.h"
#include "server/video/writer.h"

enum { MAX_SIDE = 16384 };

struct video {
    struct request request;
    const struct video_format *format;
    double fps;
    struct zoom zoom;
    struct plan *first; /* of the first frame, if that is the deepest */
    struct zoom_map *map;
    struct frames *frames;
    struct video_writer writer;
};

static enum status plan_first_frame(struct video *video, const char *span,
                                    const struct limits *limits, struct error *err)
{
    struct request first = video->request;
    first.plan = NULL;
    first.view.span = span;
    first.view.span_y = NULL;
    enum status status = request_plan(&first, limits, &video->first, err);
    if (status != STATUS_OK && strcmp(err->field, "span") == 0)
        snprintf(err->field, sizeof err->field, "from_span");
    return status;
}

static enum status read_zoom(struct video *video, const json_t *parameters,
                             const struct limits *limits, struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *format = video_formats[0].name;
    TRY(parameter_text(parameters, "format", buffer, &format, err));
    TRY(video_format_named(format, &video->format, err));

    struct zoom_params params = {.fps = 30};
    TRY(parameter_text(parameters, "from_span", buffer, &params.from_span, err));
    TRY(parameter_real(parameters, "seconds", 1e-3, 1e9, &params.seconds, err));
    TRY(parameter_real(parameters, "fps", 0.01, 1000, &params.fps, err));
    video->fps = params.fps;
    TRY(zoom_init(&video->zoom, video->request.plan, &params, err));
    return video->zoom.outward && params.from_span
               ? plan_first_frame(video, params.from_span, limits, err)
               : STATUS_OK;
}

static enum status check_video(const struct video *video, const struct limits *limits,
                               struct error *err)
{
    const struct view *view = &video->request.plan->view;
    if (view->palette_scale == PALETTE_HISTOGRAM)
        return fail(err, STATUS_INVALID, "palette_scale",
                    "palette_scale=histogram would give each frame colours of its own: use log or "
                    "distance");
    if (MAX(view->width, view->height) > MAX_SIDE)
        return fail(err, STATUS_TOO_LARGE, view->width > MAX_SIDE ? "width" : "height",
                    "a video may have at most %d pixels a side", MAX_SIDE);
    const char *odd = view->crop.width % 2 ? "width" : "height";
    if (video->format->codec && (view->crop.width | view->crop.height) % 2)
        return fail(err, STATUS_INVALID, video->request.plan->asked.crop.width ? "crop" : odd,
                    "format=%s needs an even width and height", video->format->name);
    double samples =
        (double)view->width * view->height * view->samples * view->samples * video->zoom.frames;
    if (limits && limits->samples && samples > (double)limits->samples)
        return fail(err, STATUS_TOO_LARGE, "seconds",
                    "this server allows %" PRIu64
                    " samples in all (--max-samples), and the video's "
                    "%u frames have %.0f: lower seconds, fps or the size",
                    limits->samples, video->zoom.frames, samples);
    return STATUS_OK;
}

static enum status read_video(struct work *work, void *state, const json_t *parameters,
                              struct error *err)
{
    static const char *const own_fields[] = {"from_span", "seconds", "fps", "format", NULL};
    struct video *video = state;
    struct request *request = &video->request;
    size_t engine;
    request_init(request);
    TRY(request_set_json(request, parameters, own_fields, err));
    request->encoder = &rgba_encoder;
    request->stream = request->reuse = false;
    TRY(request_plan(request, work->limits, &request->plan, err));
    TRY(manager_find_engine(work->service->manager, request->engine, &engine, err));
    TRY(read_zoom(video, parameters, work->limits, err));
    TRY(check_video(video, work->limits, err));
    TRY(work_reserve(work, frames_memory(&video->zoom, &request->plan->view),
                     "a video of this size", err));
    uint64_t y4m_bytes = (uint64_t)video->zoom.frames * frames_bytes(&request->plan->view);
    TRY(video->format->codec ? ffmpeg_find(err) : work_check_size(work, y4m_bytes, err));
    return work_describe(work, request, request->plan, err);
}

static void add_facts(struct work *work, const struct video *video)
{
    const struct plan *plan = video->first ?: video->request.plan;
    work_add_fact(work, "Size", "%ux%u", plan->view.crop.width, plan->view.crop.height);
    work_add_fact(work, "Iterations", "%" PRIu64, plan->view.iterations);
    for (size_t i = 0; warning_names[i]; i++)
        if (plan_warnings(plan) >> i & 1)
            work_add_fact(work, "Warning", "%s", warning_names[i]);
}

static enum status add_frame(struct work *work, struct video *video, uint32_t frame,
                             struct error *err)
{
    const struct request *request = &video->request;
    struct video_writer *writer = &video->writer;
    work_progress(work, (double)frame / video->zoom.frames, 0);
    TRY(work_check(work, err));
    TRY(zoom_map_fill(video->map, video->frames, frame, err));
    unsigned pool = manager_engine(work->service->manager, 0)->workers;
    const uint8_t *planes = frames_draw(video->frames, frame, MIN(request->threads ?: pool, pool));
    TRY(writer_add(writer, planes, frames_bytes(&request->plan->view), err));
    if (writer_can_resume(writer) && work_checkpoint_is_due(work)) {
        TRY(work_checkpoint(work, &writer->progress, sizeof writer->progress, err));
        zoom_map_forget(video->map, frame);
    }
    return STATUS_OK;
}

/* Every frame has the iteration limit that the deepest needs. */
static enum status settle_limit(struct work *work, struct video *video, struct error *err)
{
    struct request *request = &video->request;
    if (!video->first)
        return work_settle(work, &request->plan, err);
    TRY(work_settle(work, &video->first, err));
    request->view.iterations = video->first->view.iterations;
    struct request unplanned = *request;
    struct plan *plan;
    unplanned.plan = NULL;
    TRY(request_plan(&unplanned, work->limits, &plan, err));
    plan_release(request->plan);
    request->plan = plan;
    return STATUS_OK;
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct video *video = state;
    enum isa isa;
    TRY(cpu_isa(&isa, err));
    TRY(settle_limit(work, video, err));
    const struct view *view = &video->request.plan->view;
    video->writer = (struct video_writer){work,
                                          video->format,
                                          view->crop.width,
                                          view->crop.height,
                                          video->zoom.frames,
                                          .fps = video->fps};
    struct writer_progress *progress = &video->writer.progress;
    if (work_resumed(work).size == sizeof *progress)
        memcpy(progress, work_resumed(work).data, sizeof *progress);
    else
        TRY(work_start_over(work, err));

    TRY(frames_create(&video->zoom, view, isa, &video->frames, err));
    TRY(zoom_map_create(work, &video->request, &video->zoom,
                        MIN(progress->frames, video->zoom.frames - 1), &video->map, err));
    add_facts(work, video);
    work_begin_output(work, video->format->media_type, !video->format->codec);
    while (progress->frames < video->zoom.frames)
        TRY(add_frame(work, video, progress->frames, err));
    return writer_finish(&video->writer, err);
}

static void clear(void *state)
{
    struct video *video = state;
    writer_close(&video->writer);
    zoom_map_destroy(video->map);
    frames_destroy(video->frames);
    plan_release(video->first);
    request_free(&video->request);
}

const struct run_kind video_kind = {
    .name = "video",
    .advice = "send it with Prefer: respond-async, or lower the size or the depth",
    .state_size = sizeof(struct video),
    .read = read_video,
    .perform = perform,
    .clear = clear,
};
