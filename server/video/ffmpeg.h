/* server/video/ffmpeg.h: the ffmpeg program, as it writes one file. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

#include "render/error.h"

/* Zeroed, there is none. */
struct ffmpeg {
    pid_t process;
    int input, messages;
};

struct ffmpeg_params {
    const char *const *arguments[4]; /* lists that end with NULL; the output's name follows them */
    const char *folder;              /* to run in, or NULL */
    int output; /* a file, since a container gets its index and length last; it is borrowed */
    bool background;
};

/* STATUS_UNSUPPORTED: the program is not installed. */
MUST_USE enum status ffmpeg_find(struct error *err);

/* The caller calls ffmpeg_close(), even after a failure. */
MUST_USE enum status ffmpeg_start(struct ffmpeg *ffmpeg, const struct ffmpeg_params *params,
                                  struct error *err);

/* These two wait for a few milliseconds at most. STATUS_AGAIN: call again. */

/* Gives it bytes on its standard input, and moves *data and *size past what it took. */
MUST_USE enum status ffmpeg_feed(struct ffmpeg *ffmpeg, const void **data, size_t *size,
                                 struct error *err);

/* Ends the input. After STATUS_OK, the output is whole. */
MUST_USE enum status ffmpeg_finish(struct ffmpeg *ffmpeg, struct error *err);

/* Kills it, if it still runs. */
void ffmpeg_close(struct ffmpeg *ffmpeg);
