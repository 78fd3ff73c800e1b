/* server/runs/storage.h: the files of a kind's work, and how it goes on after an interruption.
 *
 * The output of a stored run, such as a job, goes to a file. If the run is interrupted, its kind is
 * later read and performed again: from the start, unless it made a checkpoint. */
#pragma once
#include "server/runs/work.h"

/* A folder for the work's own files, whose path lives as long as its state. It is removed when the
 * run ends. A stored run finds it again as it was left. */
MUST_USE enum status work_folder(struct work *work, const char **path, struct error *err);

/* An empty file that has no name, and so cannot be left behind. The caller closes *fd. */
MUST_USE enum status work_temporary_file(struct work *work, int *fd, struct error *err);

/* Makes such a file the whole output of a run that is not stored. The caller still closes fd. */
MUST_USE enum status work_give_file(struct work *work, int fd, struct error *err);

/* Makes a file in the work's folder the whole output, after work_begin_output(). It may be moved
 * away. */
MUST_USE enum status work_write_file(struct work *work, const char *path, struct error *err);

/* Notes that this state follows all that has been written. Call it as often as is convenient: it
 * does nothing unless the run is stored and the last checkpoint is old enough. */
MUST_USE enum status work_checkpoint(struct work *work, const void *state, size_t size,
                                     struct error *err);

/* Whether it would now make one. */
bool work_checkpoint_is_due(const struct work *work);

/* The state of the checkpoint that the output now ends at, borrowed. Empty if there is none. */
struct chunk work_resumed(const struct work *work);

/* Forgets that state and the output. */
MUST_USE enum status work_start_over(struct work *work, struct error *err);
