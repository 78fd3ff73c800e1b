/* server/commands/destination.h: where a command writes. A regular file appears whole or not at
 * all. */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "render/error.h"

struct destination {
    const char *name;
    int fd;

    /* For a regular file. Its own name may leave no room for a longer one, or for a longer path. */
    char *path;
    int folder;
    char temporary[32]; /* in the folder; empty while there is none */
    sigset_t signals;   /* blocked */

    char *progress; /* the folder of a run that can be resumed, or NULL */
};

/* For an output that is not text. STATUS_INVALID: the name is "-", and that is a terminal. */
MUST_USE enum status destination_refuse_terminal(const char *name, struct error *err);

/* "-" is standard output. Call it before any thread starts: for a file it blocks the signals that
 * would end the program, so that destination_interrupted() can see them. Close it even on failure.
 */
MUST_USE enum status destination_open(struct destination *destination, const char *name,
                                      struct error *err);

/* The same for a stored run, whose folder becomes `progress`. That is NAME.resume/KEY, so that a
 * mistyped request neither uses nor destroys another's. The run's output is what gets committed. */
MUST_USE enum status destination_open_resumable(struct destination *destination, const char *name,
                                                uint64_t key, struct error *err);

MUST_USE enum status destination_write(struct destination *destination, const void *data,
                                       size_t size, struct error *err);

bool destination_interrupted(const struct destination *destination);

/* Puts the file in place. */
MUST_USE enum status destination_commit(struct destination *destination, struct error *err);

/* Removes a file that was not committed, and progress that has nothing in it. */
void destination_close(struct destination *destination);
