#include "server/video/ffmpeg.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MS = 10, MOST_ARGUMENTS = 64 };

/* In a process group of its own, so that Ctrl-C reaches us alone. */
static int spawn(struct ffmpeg *ffmpeg, char **arguments, int its_input)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, its_input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, fileno(ffmpeg->output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, fileno(ffmpeg->messages), STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(&ffmpeg->process, arguments[0], &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

enum status ffmpeg_start(struct ffmpeg *ffmpeg, const char *const *options, struct error *err)
{
    /* Browsers play only colour at half the resolution. */
    const char *arguments[MOST_ARGUMENTS] = {
        "ffmpeg", "-v", "error", "-y", "-f", "yuv4mpegpipe", "-i", "pipe:0", "-pix_fmt", "yuv420p",
        "-color_range", "tv", "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"};
    size_t count = 0;
    while (arguments[count])
        count++;
    while (*options)
        arguments[count++] = *options++;
    arguments[count] = "file:/dev/stdout";

    int ends[2]; /* a socket, since writing to a pipe that has no reader raises a signal */
    ffmpeg->output = tmpfile();
    ffmpeg->messages = ffmpeg->output ? tmpfile() : NULL;
    if (!ffmpeg->messages || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(err, STATUS_FAILED, NULL, "cannot make a temporary file for the video: %m");
    ffmpeg->input = ends[0];
    int error = spawn(ffmpeg, (char **)arguments, ends[1]);
    close(ends[1]);
    if (error)
        return fail(err, STATUS_UNSUPPORTED, "format",
                    "this format needs the ffmpeg program, which cannot be started (%s): install it, or use y4m",
                    strerror(error));
    return STATUS_OK;
}

static enum status fail_with_messages(const struct ffmpeg *ffmpeg, struct error *err)
{
    char line[300] = "it gave no reason";
    rewind(ffmpeg->messages);
    if (fgets(line, sizeof line, ffmpeg->messages))
        line[strcspn(line, "\n")] = 0;
    return fail(err, STATUS_FAILED, NULL, "ffmpeg failed: %s", line);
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
    return ended < 0 || outcome != 0 ? fail_with_messages(ffmpeg, err) : STATUS_OK;
}

void ffmpeg_close(struct ffmpeg *ffmpeg)
{
    if (ffmpeg->process > 0) {
        kill(ffmpeg->process, SIGKILL);
        waitpid(ffmpeg->process, NULL, 0);
    }
    if (ffmpeg->input)
        close(ffmpeg->input);
    if (ffmpeg->output)
        fclose(ffmpeg->output);
    if (ffmpeg->messages)
        fclose(ffmpeg->messages);
    *ffmpeg = (struct ffmpeg){0};
}
