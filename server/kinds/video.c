/* A zoom video. Each level of the exponential map is rendered in strips, one ahead of the frames
 * that read it, and the frames go out as YUV4MPEG2, or through ffmpeg. */
#include <inttypes.h>
#include <math.h>

#include "render/cpu/engine.h"
#include "render/util.h"
#include "render/video/frames.h"
#include "server/kinds/kinds.h"
#include "server/request/parameters.h"
#include "server/runs/part.h"
#include "server/runs/settle.h"
#include "server/runs/storage.h"
#include "server/video/ffmpeg.h"
#include "server/video/formats.h"

enum { STRIPS_UNDER_WAY = 2, RETRY_MS = 20, MAX_SIDE = 16384, FPS_UNITS = 1000 };

struct strip_part {
    struct row_range unread;
    struct run_part part;
};

/* One level's strips. */
struct supply {
    struct strip_part strips[STRIPS_UNDER_WAY];
    size_t started, finished;
    int64_t planned; /* the end of the last strip */
};

struct video {
    struct request request;
    const struct video_format *format;
    double fps;
    struct zoom zoom;
    struct frames *frames;
    struct supply supplies[RESAMPLE_MAX_LEVELS];
    struct ffmpeg ffmpeg;
};

static enum status read_zoom(struct video *video, const json_t *parameters, struct error *err)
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
    return zoom_init(&video->zoom, video->request.plan, &params, err);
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
    if (video->format->options && (view->crop.width | view->crop.height) % 2)
        return fail(err, STATUS_INVALID, view->crop.width % 2 ? "width" : "height",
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
    request_init(request);
    TRY(request_set_json(request, parameters, own_fields, err));
    request->encoder = &rgba_encoder;
    request->stream = request->reuse = false;
    TRY(request_plan(request, work->limits, &request->plan, err));
    TRY(read_zoom(video, parameters, err));
    TRY(check_video(video, work->limits, err));
    TRY(work_reserve(work, frames_memory(&video->zoom, &request->plan->view),
                     "a video of this size", err));
    TRY(video->format->options
            ? ffmpeg_start(&video->ffmpeg, video->format->options, err)
            : work_check_size(
                  work, (uint64_t)video->zoom.frames * frames_bytes(&request->plan->view), err));
    return work_describe(work, request, request->plan, err);
}

static enum status start_strip(struct work *work, struct video *video, size_t level,
                               struct error *err)
{
    struct supply *supply = &video->supplies[level];
    struct strip_part *strip = &supply->strips[supply->started % STRIPS_UNDER_WAY];
    struct row_range rows =
        zoom_next_strip(&video->zoom, level, supply->started ? supply->planned : INT64_MIN);
    if (rows.first == rows.end)
        return STATUS_OK;
    struct plan *plan;
    TRY(zoom_plan_strip(&video->zoom, video->request.plan, level, rows, &plan, err));
    struct job_params job = request_job_params(&video->request, plan, NULL);
    enum status status = part_start(&strip->part, work, &job, NULL, NULL, err);
    plan_release(plan);
    TRY(status);
    strip->unread = rows;
    supply->planned = rows.end;
    supply->started++;
    return STATUS_OK;
}

/* A full queue delays a video, and does not end it. */
static enum status start_strips(struct work *work, struct video *video, size_t under_way,
                                struct error *err)
{
    for (size_t level = 0; level < video->zoom.level_count; level++) {
        const struct supply *supply = &video->supplies[level];
        enum status status = supply->started - supply->finished < under_way
                                 ? start_strip(work, video, level, err)
                                 : STATUS_OK;
        if (status != STATUS_BUSY)
            TRY(status);
    }
    return STATUS_OK;
}

static enum status read_rows(struct work *work, struct video *video, size_t level, uint32_t frame,
                             struct error *err)
{
    struct supply *supply = &video->supplies[level];
    int64_t end = zoom_rows_needed(&video->zoom, level, frame).end;
    size_t row_bytes = video->zoom.levels[level].columns * sizeof(uint32_t);
    while (supply->finished < supply->started || !supply->started || supply->planned < end) {
        if (supply->finished == supply->started) {
            enum status status = start_strip(work, video, level, err);
            TRY(status == STATUS_BUSY ? work_wait(work, RETRY_MS, err) : status);
            continue;
        }
        struct strip_part *strip = &supply->strips[supply->finished % STRIPS_UNDER_WAY];
        for (; strip->unread.first < strip->unread.end; strip->unread.first++) {
            if (strip->unread.first >= end)
                return STATUS_OK;
            TRY(part_read(&strip->part, frames_row(video->frames, level, strip->unread.first),
                          row_bytes, err));
        }
        part_free(&strip->part);
        supply->finished++;
    }
    return STATUS_OK;
}

static enum status emit(struct work *work, struct video *video, const void *data, size_t size,
                        struct error *err)
{
    if (!video->format->options)
        return work_write(work, data, size, err);
    enum status status;
    while ((status = ffmpeg_feed(&video->ffmpeg, &data, &size, err)) == STATUS_AGAIN)
        TRY(work_check(work, err));
    return status;
}

static enum status emit_head(struct work *work, struct video *video, struct error *err)
{
    struct rect crop = video->request.plan->view.crop;
    long rate = lround(video->fps * FPS_UNITS), units = rate % FPS_UNITS ? FPS_UNITS : 1;
    char head[100];
    int size =
        snprintf(head, sizeof head, "YUV4MPEG2 W%u H%u F%ld:%ld Ip A1:1 C444 XCOLORRANGE=LIMITED\n",
                 crop.width, crop.height, rate * units / FPS_UNITS, units);
    return emit(work, video, head, (size_t)size, err);
}

static enum status emit_frame(struct work *work, struct video *video, uint32_t frame,
                              struct error *err)
{
    static const char mark[] = "FRAME\n";
    const struct request *request = &video->request;
    unsigned pool = manager_engine(work->service->manager, 0)->workers;
    for (size_t under_way = 1; under_way <= STRIPS_UNDER_WAY; under_way++)
        TRY(start_strips(work, video, under_way, err));
    for (size_t level = 0; level < video->zoom.level_count; level++)
        TRY(read_rows(work, video, level, frame, err));
    const uint8_t *planes = frames_draw(video->frames, frame, MIN(request->threads ?: pool, pool));
    TRY(emit(work, video, mark, sizeof mark - 1, err));
    return emit(work, video, planes, frames_bytes(&request->plan->view), err);
}

static enum status copy_compressed(struct work *work, struct video *video, struct error *err)
{
    enum status status;
    while ((status = ffmpeg_finish(&video->ffmpeg, err)) == STATUS_AGAIN)
        TRY(work_check(work, err));
    TRY(status);
    work_begin_output(work, video->format->media_type, true);
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, video->ffmpeg.output));)
        TRY(work_write(work, buffer, size, err));
    return STATUS_OK;
}

static void add_facts(struct work *work, const struct video *video)
{
    const struct plan *plan = video->request.plan;
    work_add_fact(work, "Size", "%ux%u", plan->view.crop.width, plan->view.crop.height);
    work_add_fact(work, "Iterations", "%u", plan->view.iterations);
    for (size_t i = 0; warning_names[i]; i++)
        if (plan_warnings(plan) >> i & 1)
            work_add_fact(work, "Warning", "%s", warning_names[i]);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct video *video = state;
    enum isa isa;
    TRY(cpu_isa(&isa, err));
    TRY(work_settle(work, &video->request.plan, err));
    TRY(frames_create(&video->zoom, &video->request.plan->view, isa, &video->frames, err));
    add_facts(work, video);
    if (!video->format->options)
        work_begin_output(work, video->format->media_type, true);
    TRY(emit_head(work, video, err));
    for (uint32_t frame = 0; frame < video->zoom.frames; frame++) {
        work_progress(work, (double)frame / video->zoom.frames, 0);
        TRY(work_check(work, err));
        TRY(emit_frame(work, video, frame, err));
    }
    return video->format->options ? copy_compressed(work, video, err) : STATUS_OK;
}

static void clear(void *state)
{
    struct video *video = state;
    ffmpeg_close(&video->ffmpeg);
    for (size_t level = 0; level < RESAMPLE_MAX_LEVELS; level++)
        for (size_t i = 0; i < STRIPS_UNDER_WAY; i++)
            part_free(&video->supplies[level].strips[i].part);
    frames_destroy(video->frames);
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
