#include "server/commands/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/util.h"

/* One that is ignored, as under nohup, stays ignored. */
static sigset_t ending_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

static enum status fail_to_write(const struct destination *destination, struct error *err)
{
    return fail(err, STATUS_FAILED, NULL, "cannot write %s: %s", destination->name,
                strerror(errno));
}

static enum status open_temporary(struct destination *destination, struct error *err)
{
    /* Beside the file that a link leads to, since a rename cannot cross file systems. */
    char *path = realpath(destination->name, NULL) ?: strdup(destination->name);
    if (!path)
        return fail_memory(err);
    char folder[PATH_MAX + 1], temporary[sizeof destination->temporary];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    destination->path = path;
    destination->folder = open(folder, O_PATH | O_CLOEXEC);
    uint64_t noise;
    if (destination->folder < 0 || getrandom(&noise, sizeof noise, 0) < 0)
        return fail_to_write(destination, err);

    destination->signals = ending_signals();
    sigprocmask(SIG_BLOCK, &destination->signals, NULL);
    snprintf(temporary, sizeof temporary, ".fractile-%016" PRIx64, noise);
    destination->fd = openat(destination->folder, temporary,
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (destination->fd < 0)
        return fail_to_write(destination, err);
    memcpy(destination->temporary, temporary, sizeof temporary);
    return STATUS_OK;
}

enum status destination_open(struct destination *destination, const char *name, struct error *err)
{
    *destination = (struct destination){.name = name, .fd = -1};
    struct stat existing;
    if (strcmp(name, "-") == 0) {
        destination->name = "standard output";
        destination->fd = dup(STDOUT_FILENO);
    } else if (stat(name, &existing) != 0) {
        if (errno != ENAMETOOLONG)
            return open_temporary(destination, err);
    } else if (S_ISREG(existing.st_mode)) {
        TRY(open_temporary(destination, err));
        fchmod(destination->fd, existing.st_mode & ACCESSPERMS);
    } else {
        destination->fd = open(name, O_WRONLY | O_CLOEXEC);
    }
    return destination->fd < 0 ? fail_to_write(destination, err) : STATUS_OK;
}

enum status destination_write(struct destination *destination, const void *data, size_t size,
                              struct error *err)
{
    for (const char *next = data, *end = next + size; next < end;) {
        ssize_t written = write(destination->fd, next, end - next);
        if (written < 0)
            return fail_to_write(destination, err);
        next += written;
    }
    return STATUS_OK;
}

bool destination_interrupted(const struct destination *destination)
{
    return *destination->temporary &&
           sigtimedwait(&destination->signals, NULL, &(struct timespec){0}) > 0;
}

enum status destination_commit(struct destination *destination, struct error *err)
{
    int fd = destination->fd;
    destination->fd = -1;
    if (close(fd) ||
        (*destination->temporary && renameat(destination->folder, destination->temporary,
                                             destination->folder, basename(destination->path))))
        return fail_to_write(destination, err);
    *destination->temporary = 0;
    return STATUS_OK;
}

void destination_close(struct destination *destination)
{
    if (destination->fd >= 0)
        close(destination->fd);
    if (*destination->temporary)
        unlinkat(destination->folder, destination->temporary, 0);
    if (destination->path && destination->folder >= 0)
        close(destination->folder);
    free(destination->path);
}
