#include "server/video/writer.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/util.h"
#include "server/runs/storage.h"

#define SEGMENT_NAME "segment-%u"
#define LIST_NAME "segments"

enum {
    FPS_UNITS = 1000,
    SEGMENT_PIXELS = 100000000, /* which two cores compress in a few seconds */
    LEAST_SEGMENT_FRAMES = 30,
    MOST_SEGMENT_FRAMES = 240,
};

static long frame_rate(const struct video_writer *writer)
{
    return lround(writer->fps * FPS_UNITS);
}

/* Segments depend on the video alone, so an interruption changes no pixel. */
static uint32_t segment_count(const struct video_writer *writer)
{
    uint32_t most = SEGMENT_PIXELS / (writer->width * writer->height);
    most = MIN(MAX(most, LEAST_SEGMENT_FRAMES), MOST_SEGMENT_FRAMES);
    return writer->work->stored && writer->format->codec ? (writer->frames + most - 1) / most : 1;
}

static uint32_t first_frame(const struct video_writer *writer, uint32_t segment)
{
    return (uint32_t)((uint64_t)writer->frames * segment / segment_count(writer));
}

static bool begins_segment(const struct video_writer *writer)
{
    return writer->progress.frames == first_frame(writer, writer->progress.segments);
}

bool writer_can_resume(const struct video_writer *writer)
{
    return !writer->format->codec || begins_segment(writer);
}

void writer_close(struct video_writer *writer)
{
    ffmpeg_close(&writer->ffmpeg);
    if (writer->file)
        close(writer->file);
    writer->file = 0;
}

struct file_path {
    char text[PATH_MAX + 32];
};

/* The file after the last segment's is the whole. */
static struct file_path path_of(const struct video_writer *writer, uint32_t segment)
{
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%s/" SEGMENT_NAME, writer->work->folder.path, segment);
    return path;
}

/* A new file, since the ffmpeg of a server that was killed may still write to the old one. */
static enum status create_file(struct video_writer *writer, struct error *err)
{
    if (!writer->work->stored)
        return work_temporary_file(writer->work, &writer->file, err);
    struct file_path path = path_of(writer, writer->progress.segments);
    unlink(path.text);
    int fd = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return fail_to_store(err);
    writer->file = fd;
    return STATUS_OK;
}

static enum status start_ffmpeg(struct video_writer *writer, const char *const *input,
                                const char *const *codec, struct error *err)
{
    struct work *work = writer->work;
    writer_close(writer);
    TRY(create_file(writer, err));
    struct ffmpeg_params params = {
        .arguments = {input, codec, writer->format->container},
        .folder = work->stored ? work->folder.path : NULL,
        .output = writer->file,
        .background = work->client.priority == PRIORITY_BACKGROUND,
    };
    return ffmpeg_start(&writer->ffmpeg, &params, err);
}

static enum status await_ffmpeg(struct video_writer *writer, struct error *err)
{
    enum status status;
    while ((status = ffmpeg_finish(&writer->ffmpeg, err)) == STATUS_AGAIN)
        TRY(work_check(writer->work, err));
    return status;
}

static enum status emit(struct video_writer *writer, const void *data, size_t size,
                        struct error *err)
{
    if (!writer->format->codec)
        return work_write(writer->work, data, size, err);
    enum status status;
    while ((status = ffmpeg_feed(&writer->ffmpeg, &data, &size, err)) == STATUS_AGAIN)
        TRY(work_check(writer->work, err));
    return status;
}

static enum status begin_segment(struct video_writer *writer, struct error *err)
{
    /* Browsers play only colour at half the resolution. */
    static const char *const input[] = {
        "-f",           "yuv4mpegpipe", "-i",          "pipe:0", "-pix_fmt",         "yuv420p",
        "-color_range", "tv",           "-colorspace", "bt709",  "-color_primaries", "bt709",
        "-color_trc",   "bt709",        NULL};
    if (writer->format->codec)
        TRY(start_ffmpeg(writer, input, writer->format->codec, err));
    long rate = frame_rate(writer), units = rate % FPS_UNITS ? FPS_UNITS : 1;
    char head[100];
    int size =
        snprintf(head, sizeof head, "YUV4MPEG2 W%u H%u F%ld:%ld Ip A1:1 C444 XCOLORRANGE=LIMITED\n",
                 writer->width, writer->height, rate * units / FPS_UNITS, units);
    return emit(writer, head, (size_t)size, err);
}

static enum status end_segment(struct video_writer *writer, struct error *err)
{
    struct stat file;
    TRY(await_ffmpeg(writer, err));
    if ((writer->work->stored && fdatasync(writer->file)) || fstat(writer->file, &file))
        return fail_to_store(err);
    writer->progress.segments++;
    writer->progress.segment_bytes += file.st_size;
    return work_check_size(writer->work, writer->progress.segment_bytes, err);
}

enum status writer_add(struct video_writer *writer, const uint8_t *planes, size_t size,
                       struct error *err)
{
    static const char mark[] = "FRAME\n";
    if (begins_segment(writer))
        TRY(begin_segment(writer, err));
    TRY(emit(writer, mark, sizeof mark - 1, err));
    TRY(emit(writer, planes, size, err));
    bool last = ++writer->progress.frames == first_frame(writer, writer->progress.segments + 1);
    return last && writer->format->codec ? end_segment(writer, err) : STATUS_OK;
}

static long long start_us(const struct video_writer *writer, uint32_t segment)
{
    return llround(first_frame(writer, segment) * 1e6 * FPS_UNITS / (double)frame_rate(writer));
}

/* With their lengths, which a container holds only roughly. */
static enum status list_segments(const struct video_writer *writer, struct error *err)
{
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%s/" LIST_NAME, writer->work->folder.path);
    FILE *list = fopen(path.text, "we");
    if (!list)
        return fail_to_store(err);
    for (uint32_t i = 0; i < writer->progress.segments; i++)
        fprintf(list, "file " SEGMENT_NAME "\nduration %lldus\n", i,
                start_us(writer, i + 1) - start_us(writer, i));
    bool failed = ferror(list);
    return fclose(list) || failed ? fail_to_store(err) : STATUS_OK;
}

enum status writer_finish(struct video_writer *writer, struct error *err)
{
    static const char *const input[] = {"-f", "concat", "-i", LIST_NAME, NULL};
    static const char *const copy[] = {"-c", "copy", NULL};
    if (!writer->format->codec)
        return STATUS_OK;
    if (!writer->work->stored)
        return work_give_file(writer->work, writer->file, err);
    TRY(list_segments(writer, err));
    TRY(start_ffmpeg(writer, input, copy, err));
    TRY(await_ffmpeg(writer, err));
    return work_write_file(writer->work, path_of(writer, writer->progress.segments).text, err);
}
