/* server/jobs/results.h: where jobs keep their files, and the results of those that are done. Each
 * job has a folder, named by its number. Its output is a result once its row says so, so nobody is
 * given half of one. These functions wait for the disk. */
#pragma once
#include <pthread.h>

#include "server/history/job_table.h"
#include "server/runs/folder.h"
#include "server/service.h"

struct results {
    const struct service *service;
    char dir[PATH_MAX / 2];
    pthread_mutex_t lock;
    sqlite3 *db; /* NULL until the history could be opened */
};

void results_init(struct results *results, const struct service *service, const char *data_dir);
void results_destroy(struct results *results);

struct folder_path {
    char text[PATH_MAX];
};
struct folder_path results_folder(const struct results *results, int64_t number);

/* The next three are called with the lock held. */

/* Opens results->db, unless it is open. STATUS_BUSY: the disk is full, which may pass. */
MUST_USE enum status results_connect(struct results *results, struct error *err);

/* Frees the results that have expired, and the oldest of those past the limit. */
MUST_USE enum status results_expire(struct results *results, struct error *err);

/* Removes the folders and rows that nothing needs, such as a crash leaves. */
MUST_USE enum status results_tidy(struct results *results, struct error *err);

/* The caller closes *fd. STATUS_NOT_FOUND: no job has this id. STATUS_CONFLICT: it is not done.
 * STATUS_OK with *fd -1: its result is gone. */
MUST_USE enum status results_open(struct results *results, const char *id, struct job_row *row,
                                  int *fd, struct error *err);

/* Fails in the same ways. */
MUST_USE enum status results_free(struct results *results, const char *id, struct error *err);
