#include "server/commands/destination.h"

#include <dirent.h>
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

#include "render/files.h"
#include "render/util.h"
#include "server/runs/folder.h"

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

static enum status locate(struct destination *destination, struct error *err)
{
    /* Beside the file that a link leads to, since a rename cannot cross file systems. */
    char *path = realpath(destination->name, NULL) ?: strdup(destination->name);
    if (!path)
        return fail_memory(err);
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
    destination->path = path;
    destination->folder = open(folder, O_PATH | O_CLOEXEC);
    if (destination->folder < 0)
        return fail_to_write(destination, err);
    destination->signals = ending_signals();
    sigprocmask(SIG_BLOCK, &destination->signals, NULL);
    return STATUS_OK;
}

static enum status open_temporary(struct destination *destination, struct error *err)
{
    char temporary[sizeof destination->temporary];
    uint64_t noise;
    TRY(locate(destination, err));
    if (getrandom(&noise, sizeof noise, 0) < 0)
        return fail_to_write(destination, err);
    snprintf(temporary, sizeof temporary, ".fractile-%016" PRIx64, noise);
    destination->fd = openat(destination->folder, temporary,
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (destination->fd < 0)
        return fail_to_write(destination, err);
    memcpy(destination->temporary, temporary, sizeof temporary);
    return STATUS_OK;
}

enum status destination_refuse_terminal(const char *name, struct error *err)
{
    if (strcmp(name, "-") == 0 && isatty(STDOUT_FILENO))
        return fail(err, STATUS_INVALID, NULL,
                    "stdout is a terminal: redirect it, or give -o FILE");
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

/* Of the folder that holds `progress`. */
static void parent_path(const struct destination *destination, char path[PATH_MAX])
{
    const char *progress = destination->progress;
    snprintf(path, PATH_MAX, "%.*s", (int)(strrchr(progress, '/') - progress), progress);
}

enum status destination_open_resumable(struct destination *destination, const char *name,
                                       uint64_t key, struct error *err)
{
    static const char ending[] = ".resume";
    *destination = (struct destination){.name = name, .fd = -1};
    struct stat existing;
    bool exists = stat(name, &existing) == 0;
    if (!exists && errno == ENAMETOOLONG)
        return fail_to_write(destination, err);
    if (strcmp(name, "-") == 0 || (exists && !S_ISREG(existing.st_mode)))
        return fail(err, STATUS_INVALID, "resume", "--resume needs -o to name an ordinary file");
    TRY(locate(destination, err));

    const char *path = destination->path, *base = basename(path);
    int length = (int)(base - path + MIN(strlen(base), NAME_MAX - strlen(ending)));
    if (asprintf(&destination->progress, "%.*s%s/%016" PRIx64, length, path, ending, key) < 0) {
        destination->progress = NULL;
        return fail_memory(err);
    }
    char parent[PATH_MAX];
    parent_path(destination, parent);
    return make_folder(parent, ACCESSPERMS) ? STATUS_OK : fail_to_write(destination, err);
}

enum status destination_write(struct destination *destination, const void *data, size_t size,
                              struct error *err)
{
    return write_all(destination->fd, data, size) ? STATUS_OK : fail_to_write(destination, err);
}

bool destination_interrupted(const struct destination *destination)
{
    return destination->path &&
           sigtimedwait(&destination->signals, NULL, &(struct timespec){0}) > 0;
}

/* Once the file exists, the progress of other requests for it is of no use either. */
static void remove_progress(const struct destination *destination)
{
    enum { KEY_DIGITS = 16 };
    char parent[PATH_MAX], path[2 * PATH_MAX];
    parent_path(destination, parent);
    DIR *dir = opendir(parent);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        const char *name = entry->d_name;
        snprintf(path, sizeof path, "%s/%s", parent, name);
        if (strspn(name, "0123456789abcdef") == KEY_DIGITS && !name[KEY_DIGITS] &&
            !folder_is_open_elsewhere(path))
            folder_remove(path, false);
    }
    if (dir)
        closedir(dir);
}

static enum status commit_progress(struct destination *destination, struct error *err)
{
    char output[PATH_MAX + sizeof FOLDER_OUTPUT];
    struct stat existing;
    snprintf(output, sizeof output, "%s/" FOLDER_OUTPUT, destination->progress);
    if (stat(destination->path, &existing) == 0)
        chmod(output, existing.st_mode & ACCESSPERMS);
    if (rename(output, destination->path))
        return fail_to_write(destination, err);
    remove_progress(destination);
    return STATUS_OK;
}

enum status destination_commit(struct destination *destination, struct error *err)
{
    if (destination->progress)
        return commit_progress(destination, err);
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
    if (destination->progress) {
        char parent[PATH_MAX];
        parent_path(destination, parent);
        folder_remove_if_unused(destination->progress);
        rmdir(parent);
    }
    free(destination->progress);
    free(destination->path);
}
