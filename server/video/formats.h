/* server/video/formats.h: the formats in which a video can be delivered. */
#pragma once
#include "render/error.h"

struct video_format {
    const char *name; /* also a file's ending */
    const char *media_type;
    const char *const *codec,
        *const *container; /* ffmpeg's arguments; NULL: the frames are the output */
};

extern const struct video_format video_formats[]; /* the default first */

MUST_USE enum status video_format_named(const char *name, const struct video_format **out,
                                        struct error *err);
