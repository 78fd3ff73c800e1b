/* server/video/ffmpeg.h: the ffmpeg program, as it compresses one video. */
#pragma once
#include <stdio.h>
#include <sys/types.h>

#include "render/error.h"

/* Zeroed, there is none. */
struct ffmpeg {
    pid_t process;
    int input;
    /* Temporary files without names. A container gets its index and length last, so it is no stream. */
    FILE *output, *messages;
};

/* `options` choose the codec and the container, and end with NULL. The caller calls ffmpeg_close(),
 * even after a failure. STATUS_UNSUPPORTED: the program is not installed. */
MUST_USE enum status ffmpeg_start(struct ffmpeg *ffmpeg, const char *const *options, struct error *err);

/* These two wait for a few milliseconds at most. STATUS_AGAIN: call again. */

/* Gives it YUV4MPEG2, and moves *data and *size past what it took. */
MUST_USE enum status ffmpeg_feed(struct ffmpeg *ffmpeg, const void **data, size_t *size, struct error *err);

/* Ends the input. After STATUS_OK, `output` can be read from its start. */
MUST_USE enum status ffmpeg_finish(struct ffmpeg *ffmpeg, struct error *err);

/* Kills it, if it still runs. */
void ffmpeg_close(struct ffmpeg *ffmpeg);
