/* server/runs/thread.h: the thread that takes a kind's work from its parameters to its end. This is
 * for the service's own files, which call it with the runs unlocked. */
#pragma once
#include "server/runs/work.h"

/* Starts the work of a run that has a watcher. With a folder, which may be NULL, it is stored. */
MUST_USE enum status thread_start(struct run *run, const struct run_kind *kind, json_t *parameters,
                                  const struct client *client, const char *folder,
                                  struct error *err);

/* Checks the parameters of a run that will be stored, and describes it, on the caller's thread. */
MUST_USE enum status thread_read_only(struct run *run, const struct run_kind *kind,
                                      json_t *parameters, const struct client *client,
                                      struct error *err);
