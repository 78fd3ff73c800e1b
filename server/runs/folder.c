#include "server/runs/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#include "render/files.h"

#define CHECKPOINT "checkpoint"

/* The kind's state follows it. */
struct checkpoint_head {
    uint64_t output_bytes;
    uint64_t checksum; /* of the state, with output_bytes as the seed */
};

enum status fail_to_store(struct error *err)
{
    bool full = errno == ENOSPC || errno == EDQUOT;
    return fail(err, STATUS_FAILED, NULL, "cannot store the run's output: %s",
                full             ? "the disk is full"
                : errno == EFBIG ? "the disk has no room for so large a file"
                                 : strerror(errno));
}

static bool read_checkpoint(struct run_folder *folder, int fd)
{
    struct stat file, output;
    struct checkpoint_head head;
    if (fstat(fd, &file) || fstat(folder->output, &output) ||
        read(fd, &head, sizeof head) != sizeof head || head.output_bytes > (uint64_t)output.st_size)
        return false;
    struct chunk *state = &folder->resumed;
    folder->output_bytes = head.output_bytes;
    state->size = file.st_size - sizeof head;
    state->data = malloc(state->size);
    return state->data && read(fd, state->data, state->size) == (ssize_t)state->size &&
           XXH3_64bits_withSeed(state->data, state->size, head.output_bytes) == head.checksum;
}

static enum status open_output(struct run_folder *folder, struct error *err)
{
    folder->output =
        openat(folder->fd, FOLDER_OUTPUT, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    return folder->output < 0 ? fail_to_store(err) : STATUS_OK;
}

enum status folder_rewind(struct run_folder *folder, struct error *err)
{
    chunk_free(&folder->resumed);
    int fd = openat(folder->fd, CHECKPOINT, O_RDONLY | O_CLOEXEC);
    bool found = fd >= 0 && read_checkpoint(folder, fd);
    if (fd >= 0)
        close(fd);
    if (!found)
        return folder_replace_output(folder, NULL, err);
    return ftruncate(folder->output, (off_t)folder->output_bytes) ? fail_to_store(err) : STATUS_OK;
}

static enum status resume(struct run_folder *folder, struct error *err)
{
    if (flock(folder->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return fail(err, STATUS_CONFLICT, NULL, "another process is at work in %.400s",
                    folder->path);
    TRY(open_output(folder, err));
    return folder_rewind(folder, err);
}

enum status folder_open(struct run_folder *folder, const char *path, struct error *err)
{
    int fd = make_folder(path, 0700) ? open(path, O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail_to_store(err);
    *folder = (struct run_folder){.open = true, .fd = fd, .output = -1};
    snprintf(folder->path, sizeof folder->path, "%s", path);
    enum status status = resume(folder, err);
    if (status != STATUS_OK)
        folder_close(folder);
    return status;
}

enum status folder_open_temporary(struct run_folder *folder, const char *parent, struct error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FOLDER_TEMPORARY "XXXXXX", parent);
    return mkdtemp(path) ? folder_open(folder, path, err) : fail_to_store(err);
}

void folder_close(struct run_folder *folder)
{
    if (!folder->open)
        return;
    if (folder->output >= 0)
        close(folder->output);
    close(folder->fd);
    chunk_free(&folder->resumed);
    folder->open = false;
}

enum status folder_write(struct run_folder *folder, const void *data, size_t size,
                         struct error *err)
{
    folder->output_bytes += size;
    return write_all(folder->output, data, size) ? STATUS_OK : fail_to_store(err);
}

enum status folder_checkpoint(struct run_folder *folder, const void *state, size_t size,
                              struct error *err)
{
    static const char next[] = CHECKPOINT ".new";
    int fd = openat(folder->fd, next, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return fail_to_store(err);
    struct checkpoint_head head = {folder->output_bytes,
                                   XXH3_64bits_withSeed(state, size, folder->output_bytes)};
    bool stored = fdatasync(folder->output) == 0 && write_all(fd, &head, sizeof head) &&
                  write_all(fd, state, size) && fdatasync(fd) == 0 &&
                  renameat(folder->fd, next, folder->fd, CHECKPOINT) == 0 && fsync(folder->fd) == 0;
    enum status status = stored ? STATUS_OK : fail_to_store(err);
    close(fd);
    return status;
}

enum status folder_replace_output(struct run_folder *folder, const char *path, struct error *err)
{
    struct stat output;
    chunk_free(&folder->resumed);
    unlinkat(folder->fd, CHECKPOINT, 0);
    if (path ? renameat(AT_FDCWD, path, folder->fd, FOLDER_OUTPUT) : ftruncate(folder->output, 0))
        return fail_to_store(err);
    close(folder->output);
    TRY(open_output(folder, err));
    if (fstat(folder->output, &output))
        return fail_to_store(err);
    folder->output_bytes = output.st_size;
    return STATUS_OK;
}

enum status folder_finish(struct run_folder *folder, struct error *err)
{
    return fsync(folder->output) || fsync(folder->fd) ? fail_to_store(err) : STATUS_OK;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

static int remove_unless_output(const char *path, const struct stat *file, int type,
                                struct FTW *place)
{
    bool output = place->level == 1 && strcmp(path + place->base, FOLDER_OUTPUT) == 0;
    return output ? 0 : remove_entry(path, file, type, place);
}

void folder_remove(const char *path, bool keep_output)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, keep_output ? remove_unless_output : remove_entry, OPEN_FOLDERS,
         FTW_DEPTH | FTW_PHYS);
}

bool folder_is_open_elsewhere(const char *path)
{
    int fd = open(path, O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool locked = flock(fd, LOCK_EX | LOCK_NB) != 0;
    close(fd);
    return locked;
}

void folder_remove_if_unused(const char *path)
{
    char output[PATH_MAX + sizeof FOLDER_OUTPUT];
    struct stat file;
    snprintf(output, sizeof output, "%s/" FOLDER_OUTPUT, path);
    if (stat(output, &file) == 0 && file.st_size == 0 && !folder_is_open_elsewhere(path) &&
        unlink(output) == 0)
        rmdir(path);
}
