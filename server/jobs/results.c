#include "server/jobs/results.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/history/history.h"

void results_init(struct results *results, const struct service *service, const char *data_dir)
{
    *results = (struct results){service, .lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(results->dir, sizeof results->dir, "%s/results", data_dir);
}

void results_destroy(struct results *results)
{
    sqlite3_close(results->db);
    pthread_mutex_destroy(&results->lock);
}

struct folder_path results_folder(const struct results *results, int64_t number)
{
    struct folder_path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRId64, results->dir, number);
    return path;
}

enum status results_connect(struct results *results, struct error *err)
{
    return results->db ? STATUS_OK : history_connect(results->service->history, &results->db, err);
}

/* The file goes first, since that needs no room on the disk. */
static enum status drop(struct results *results, int64_t number, struct error *err)
{
    folder_remove(results_folder(results, number).text, false);
    return job_table_drop_result(results->db, number, err);
}

enum status results_expire(struct results *results, struct error *err)
{
    uint64_t max_bytes = (uint64_t)results->service->options->results_mb << 20;
    for (;;) {
        int64_t number;
        TRY(job_table_next_to_go(results->db, max_bytes, &number, err));
        if (!number)
            return STATUS_OK;
        TRY(drop(results, number, err));
    }
}

enum status results_tidy(struct results *results, struct error *err)
{
    DIR *dir = opendir(results->dir);
    enum status status = STATUS_OK;
    for (const struct dirent *entry; dir && status == STATUS_OK && (entry = readdir(dir));) {
        char path[PATH_MAX], *end;
        snprintf(path, sizeof path, "%s/%s", results->dir, entry->d_name);
        int64_t number = strtoll(entry->d_name, &end, 10);
        bool needed = strncmp(entry->d_name, FOLDER_TEMPORARY, strlen(FOLDER_TEMPORARY)) != 0;
        if (!*end)
            status = job_table_needs_files(results->db, number, &needed, err);
        if (!needed && !folder_is_open_elsewhere(path))
            folder_remove(path, false);
    }
    if (dir)
        closedir(dir);
    TRY(status);
    return job_table_trim(results->db, err);
}

static enum status find_done(struct results *results, const char *id, struct job_row *row,
                             struct error *err)
{
    TRY(results_connect(results, err));
    TRY(job_table_find(results->db, id, row, err));
    if (!row->number)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "there is no job \"%.64s\": only a run that was posted with \"Prefer: "
                    "respond-async\" keeps its result",
                    id);
    if (!row->done)
        return fail(err, STATUS_CONFLICT, NULL,
                    row->ended ? "the job has no result: /v1/runs/%s says why it ended"
                               : "the job is unfinished: /v1/runs/%s gives its progress",
                    id);
    return STATUS_OK;
}

static enum status open_file(struct results *results, const struct job_row *row, int *fd,
                             struct error *err)
{
    char path[PATH_MAX + sizeof FOLDER_OUTPUT];
    snprintf(path, sizeof path, "%s/" FOLDER_OUTPUT, results_folder(results, row->number).text);
    *fd = -1;
    if (row->expires_us <= unix_now_us())
        return STATUS_OK;
    struct stat file;
    if ((*fd = open(path, O_RDONLY | O_CLOEXEC)) < 0 && errno != ENOENT)
        return fail(err, STATUS_FAILED, NULL, "cannot read the result: %s", strerror(errno));
    if (*fd >= 0 && (fstat(*fd, &file) || (uint64_t)file.st_size != row->result_bytes)) {
        close(*fd);
        *fd = -1;
    }
    return STATUS_OK;
}

enum status results_open(struct results *results, const char *id, struct job_row *row, int *fd,
                         struct error *err)
{
    pthread_mutex_lock(&results->lock);
    enum status status = find_done(results, id, row, err);
    if (status == STATUS_OK)
        status = open_file(results, row, fd, err);
    pthread_mutex_unlock(&results->lock);
    return status;
}

enum status results_free(struct results *results, const char *id, struct error *err)
{
    struct job_row row;
    pthread_mutex_lock(&results->lock);
    enum status status = find_done(results, id, &row, err);
    if (status == STATUS_OK)
        status = drop(results, row.number, err);
    pthread_mutex_unlock(&results->lock);
    return status;
}
