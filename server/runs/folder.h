/* server/runs/folder.h: a run's folder, which holds its output, its last checkpoint and whatever
 * files its kind makes. It is locked while it is open. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "render/chunk.h"

#define FOLDER_OUTPUT "output"
#define FOLDER_TEMPORARY "fractile-run-" /* how such a folder's name begins */

/* Starts as zeroes. */
struct run_folder {
    bool open;
    char path[PATH_MAX];
    int fd, output;
    uint64_t output_bytes;
    struct chunk resumed; /* the state that the last checkpoint held when it was opened, or empty */
};

/* Makes it if need be, and cuts the output back to the last checkpoint. STATUS_CONFLICT: another
 * process has it open. */
MUST_USE enum status folder_open(struct run_folder *folder, const char *path, struct error *err);

/* The same for a new one in `parent`. */
MUST_USE enum status folder_open_temporary(struct run_folder *folder, const char *parent,
                                           struct error *err);

/* Cuts the output back to the last checkpoint again. */
MUST_USE enum status folder_rewind(struct run_folder *folder, struct error *err);

/* Leaves its files. Does nothing unless it is open. */
void folder_close(struct run_folder *folder);

MUST_USE enum status folder_write(struct run_folder *folder, const void *data, size_t size,
                                  struct error *err);

/* Puts the output on the disk, and then this state as the one that follows it. */
MUST_USE enum status folder_checkpoint(struct run_folder *folder, const void *state, size_t size,
                                       struct error *err);

/* Forgets the checkpoint. The output becomes the file at `path`, which is moved, or else empty. */
MUST_USE enum status folder_replace_output(struct run_folder *folder, const char *path,
                                           struct error *err);

/* Puts the whole output on the disk. */
MUST_USE enum status folder_finish(struct run_folder *folder, struct error *err);

/* Removes a folder and all in it or, with keep_output, all else in it. */
void folder_remove(const char *path, bool keep_output);

/* Removes one in which a run has left nothing. */
void folder_remove_if_unused(const char *path);

bool folder_is_open_elsewhere(const char *path);

/* Describes errno. */
enum status fail_to_store(struct error *err);
