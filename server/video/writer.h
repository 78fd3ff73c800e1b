/* server/video/writer.h: turns a video's frames into its run's output.
 *
 * They go out as YUV4MPEG2, or through ffmpeg. ffmpeg cannot go on with a file, so a stored run has
 * it compress segments of a few seconds, and join them at the end. */
#pragma once
#include "server/runs/work.h"
#include "server/video/ffmpeg.h"
#include "server/video/formats.h"

/* What a checkpoint holds. */
struct writer_progress {
    uint32_t frames, segments; /* that are whole */
    uint64_t segment_bytes;
};

/* Set the members up to `progress`, and zero the rest. */
struct video_writer {
    struct work *work;
    const struct video_format *format;
    uint32_t width, height, frames;
    double fps;
    struct writer_progress progress;

    struct ffmpeg ffmpeg;
    int file; /* that ffmpeg writes, or 0 */
};

/* Takes the next frame, as frames_draw() gives it. */
MUST_USE enum status writer_add(struct video_writer *writer, const uint8_t *planes, size_t size,
                                struct error *err);

/* Whether a later writer could go on from `progress`. */
bool writer_can_resume(const struct video_writer *writer);

/* After the last frame. */
MUST_USE enum status writer_finish(struct video_writer *writer, struct error *err);
void writer_close(struct video_writer *writer);
