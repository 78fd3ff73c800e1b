#include "server/video/formats.h"

#include "render/util.h"
#include "server/request/values.h"

static const char *const h264[] = {"-c:v", "libx264", "-crf", "18", NULL};
static const char *const vp9[] = {"-c:v",      "libvpx-vp9", "-crf",    "24", "-b:v", "0",
                                  "-cpu-used", "4",          "-row-mt", "1",  NULL};
static const char *const mp4[] = {"-movflags", "+faststart", "-f", "mp4", NULL};
static const char *const webm[] = {"-f", "webm", NULL};

const struct video_format video_formats[] = {
    {"mp4", "video/mp4", h264, mp4},
    {"webm", "video/webm", vp9, webm},
    {"y4m", "video/x-yuv4mpeg", NULL, NULL},
};

enum status video_format_named(const char *name, const struct video_format **out, struct error *err)
{
    const char *names[COUNT_OF(video_formats) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(video_formats); i++)
        names[i] = video_formats[i].name;
    unsigned chosen;
    TRY(parse_choice(name, "format", names, &chosen, err));
    *out = &video_formats[chosen];
    return STATUS_OK;
}
