#include "server/video/ffmpeg.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "render/util.h"

#define PROGRAM "ffmpeg"

enum { WAIT_MS = 10, MOST_ARGUMENTS = 64, BACKGROUND_NICENESS = 19 };

static enum status fail_to_start(int error, struct error *err)
{
    return fail(err, STATUS_UNSUPPORTED, "format",
                "this format needs the ffmpeg program, which cannot be started (%s): install it, "
                "or use y4m",
                strerror(error));
}

static bool find_program(char path[PATH_MAX])
{
    for (const char *list = getenv("PATH") ?: "/bin:/usr/bin"; *list; list += *list == ':') {
        char candidate[PATH_MAX];
        int length = (int)strcspn(list, ":");
        snprintf(candidate, sizeof candidate, "%.*s/" PROGRAM, length, list);
        if (*list == '/' && access(candidate, X_OK) == 0)
            return memcpy(path, candidate, PATH_MAX);
        list += length;
    }
    return false;
}

enum status ffmpeg_find(struct error *err)
{
    char path[PATH_MAX];
    return find_program(path) ? STATUS_OK : fail_to_start(ENOENT, err);
}

/* In a process group of its own, so that Ctrl-C reaches us alone. */
static int spawn(struct ffmpeg *ffmpeg, const struct ffmpeg_params *params, char **arguments,
                 int its_input)
{
    char path[PATH_MAX];
    if (!find_program(path))
        return ENOENT;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, its_input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, params->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ffmpeg->messages, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    if (params->folder)
        posix_spawn_file_actions_addchdir_np(&files, params->folder);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    int error = posix_spawn(&ffmpeg->process, path, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!error && params->background)
        setpriority(PRIO_PGRP, (id_t)ffmpeg->process, BACKGROUND_NICENESS);
    return error;
}

enum status ffmpeg_start(struct ffmpeg *ffmpeg, const struct ffmpeg_params *params,
                         struct error *err)
{
    const char *arguments[MOST_ARGUMENTS] = {PROGRAM, "-v", "error", "-y"}, **next = arguments;
    while (*next)
        next++;
    for (size_t i = 0; i < COUNT_OF(params->arguments); i++)
        for (const char *const *argument = params->arguments[i]; argument && *argument; argument++)
            *next++ = *argument;
    *next = "file:/dev/stdout";

    int ends[2]; /* a socket, since writing to a pipe that has no reader raises a signal */
    ffmpeg->messages =
        memfd_create("messages", MFD_CLOEXEC); /* which may say that the disk is full */
    if (ffmpeg->messages < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_to_start(errno, err);
    ffmpeg->input = ends[0];
    int error = spawn(ffmpeg, params, (char **)arguments, ends[1]);
    close(ends[1]);
    return error ? fail_to_start(error, err) : STATUS_OK;
}

static enum status fail_with_messages(const struct ffmpeg *ffmpeg, struct error *err)
{
    char text[300] = "";
    bool told = pread(ffmpeg->messages, text, sizeof text - 1, 0) > 0;
    text[strcspn(text, "\n")] = 0;
    return fail(err, STATUS_FAILED, NULL, "ffmpeg failed: %s", told ? text : "it gave no reason");
}

enum status ffmpeg_feed(struct ffmpeg *ffmpeg, const void **data, size_t *size, struct error *err)
{
    poll(&(struct pollfd){ffmpeg->input, POLLOUT, 0}, 1, WAIT_MS);
    ssize_t sent = send(ffmpeg->input, *data, *size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0)
        return errno == EAGAIN || errno == EINTR ? STATUS_AGAIN : fail_with_messages(ffmpeg, err);
    *data = (const char *)*data + sent;
    *size -= (size_t)sent;
    return *size ? STATUS_AGAIN : STATUS_OK;
}

enum status ffmpeg_finish(struct ffmpeg *ffmpeg, struct error *err)
{
    shutdown(ffmpeg->input, SHUT_WR);
    int outcome = 0;
    pid_t ended = waitpid(ffmpeg->process, &outcome, WNOHANG);
    if (ended == 0) {
        usleep(WAIT_MS * 1000);
        return STATUS_AGAIN;
    }
    ffmpeg->process = 0;
    /* It may exit with 0 even if it could not write the file's end. */
    bool complained = lseek(ffmpeg->messages, 0, SEEK_END) > 0;
    return ended < 0 || outcome != 0 || complained ? fail_with_messages(ffmpeg, err) : STATUS_OK;
}

void ffmpeg_close(struct ffmpeg *ffmpeg)
{
    if (ffmpeg->process > 0) {
        kill(ffmpeg->process, SIGKILL);
        waitpid(ffmpeg->process, NULL, 0);
    }
    if (ffmpeg->input)
        close(ffmpeg->input);
    if (ffmpeg->messages > 0)
        close(ffmpeg->messages);
    *ffmpeg = (struct ffmpeg){0};
}
