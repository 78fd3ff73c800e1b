#include "server/runs/storage.h"

#include <fcntl.h>
#include <unistd.h>

#include "render/util.h"
#include "server/runs/run.h"

/* Between checkpoints: so many times as long as the last one took, within these bounds. */
enum { CHECKPOINT_SPACING = 30, SOONEST_CHECKPOINT_MS = 200, LATEST_CHECKPOINT_MS = 3000 };

static const char *scratch_dir(const struct work *work)
{
    const char *variable = getenv("TMPDIR");
    return work->service->scratch_dir ?: variable && *variable ? variable : P_tmpdir;
}

enum status work_temporary_file(struct work *work, int *fd, struct error *err)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/" FOLDER_TEMPORARY "XXXXXX", scratch_dir(work));
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return fail_to_store(err);
    unlink(path);
    *fd = file;
    return STATUS_OK;
}

enum status work_folder(struct work *work, const char **path, struct error *err)
{
    if (!work->folder.open)
        TRY(folder_open_temporary(&work->folder, scratch_dir(work), err));
    *path = work->folder.path;
    return STATUS_OK;
}

enum status work_give_file(struct work *work, int fd, struct error *err)
{
    struct run *run = work->run;
    pthread_mutex_lock(&run->runs->lock);
    enum status status = run_check(run, err) ?: output_set_file(run->output, fd, err);
    pthread_mutex_unlock(&run->runs->lock);
    return status;
}

enum status work_write_file(struct work *work, const char *path, struct error *err)
{
    if (work->stored) {
        TRY(folder_replace_output(&work->folder, path, err));
        return work_check_size(work, work->folder.output_bytes, err);
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_store(err);
    enum status status = work_give_file(work, fd, err);
    close(fd);
    return status;
}

bool work_checkpoint_is_due(const struct work *work)
{
    return work->stored && now_ms() >= work->checkpoint_ms;
}

enum status work_checkpoint(struct work *work, const void *state, size_t size, struct error *err)
{
    double began_ms = now_ms();
    if (size == 0 || !work_checkpoint_is_due(work))
        return STATUS_OK;
    TRY(folder_checkpoint(&work->folder, state, size, err));
    double spacing_ms = CHECKPOINT_SPACING * (now_ms() - began_ms);
    work->checkpoint_ms =
        now_ms() + MIN(MAX(spacing_ms, SOONEST_CHECKPOINT_MS), LATEST_CHECKPOINT_MS);
    work->run->checkpointed = true;
    run_notify(work->run);
    return STATUS_OK;
}

struct chunk work_resumed(const struct work *work)
{
    return work->folder.resumed;
}

enum status work_start_over(struct work *work, struct error *err)
{
    return work->stored ? folder_replace_output(&work->folder, NULL, err) : STATUS_OK;
}
