/* server/commands/destination.h: where `render` writes. A regular file appears whole or not at all.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "render/error.h"

struct destination {
    const char *name;
    int fd;

    /* For a regular file. Its own name may leave no room for a longer one, or for a longer path. */
    char *path;
    int folder;
    char temporary[32]; /* in the folder; empty while there is none */
    sigset_t signals;   /* blocked, while there is a temporary file */
};

/* "-" is standard output. Call it before any thread starts: for a file it blocks the signals that
 * would end the program, so that destination_interrupted() can see them. Close it even on failure.
 */
MUST_USE enum status destination_open(struct destination *destination, const char *name,
                                      struct error *err);

MUST_USE enum status destination_write(struct destination *destination, const void *data,
                                       size_t size, struct error *err);

bool destination_interrupted(const struct destination *destination);

/* Puts the file in place. */
MUST_USE enum status destination_commit(struct destination *destination, struct error *err);

/* Removes a file that was not committed. */
void destination_close(struct destination *destination);
