#include "server/runs/part.h"

#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/runs/run.h"

static void wake(void *pointer)
{
    const struct run_part *part = pointer;
    if (part->awaited)
        sem_post(&part->work->run->wake);
}

/* Then to try again would not help. */
static bool holds_all_memory(const struct work *work)
{
    struct run *part;
    struct error ignored;
    size_t own = work->memory.bytes + work->thread_memory.bytes;
    pthread_mutex_lock(&work->run->runs->lock);
    LIST_FOREACH(part, &work->run->parts, sibling)
    {
        run_update(part);
        own += part->record.report.memory_bytes;
    }
    pthread_mutex_unlock(&work->run->runs->lock);
    return own > 0 && memory_reserved() <= own &&
           manager_check_room(work->service->manager, work->client.priority, work->client.address,
                              &ignored) == STATUS_OK;
}

enum status part_start(struct run_part *part, struct work *work, const struct job_params *job,
                       const char *kind, const struct request *request, struct error *err)
{
    struct run *parent = work->run;
    *part = (struct run_part){work,
                              .watcher = {.client = work->client, .notify = wake, .context = part},
                              .awaited = true};
    struct job_params unlimited = *job;
    unlimited.time_limit_ms = 0;
    TRY(work_check(work, err));
    enum status status =
        run_submit_job(parent->runs, kind, request, &unlimited, &part->watcher, err);
    if (status == STATUS_BUSY && holds_all_memory(work))
        return fail(err, STATUS_TOO_LARGE, NULL,
                    "this needs more memory than this server's limit of %zu MB (--max-memory-mb): "
                    "make the picture smaller",
                    memory_limit() >> 20);
    TRY(status);

    pthread_mutex_lock(&parent->runs->lock);
    part->watcher.run->parent = parent;
    LIST_INSERT_HEAD(&parent->parts, part->watcher.run, sibling);
    pthread_mutex_unlock(&parent->runs->lock);
    return STATUS_OK;
}

bool part_has_ended(const struct run_part *part)
{
    struct run *run = part->watcher.run;
    pthread_mutex_lock(&run->runs->lock);
    bool ended = run_update(run);
    pthread_mutex_unlock(&run->runs->lock);
    return ended;
}

enum status part_next(struct run_part *part, const void **data, size_t *size, struct error *err)
{
    enum status status;
    TRY(work_check(part->work, err));
    while ((status = run_read(&part->watcher, data, size, err)) == STATUS_WAIT)
        TRY(work_wait(part->work, INFINITY, err));
    return status;
}

enum status part_read(struct run_part *part, void *out, size_t size, struct error *err)
{
    for (char *to = out, *end = to + size; to < end;) {
        if (part->size == 0)
            TRY(part_next(part, (const void **)&part->data, &part->size, err));
        if (part->size == 0)
            return fail(err, STATUS_FAILED, NULL, "the render gave too few bytes");
        size_t some = MIN((size_t)(end - to), part->size);
        to = mempcpy(to, part->data, some);
        part->data += some;
        part->size -= some;
    }
    return STATUS_OK;
}

enum status part_end(struct run_part *part, struct run_record *record, struct error *err)
{
    const void *data;
    do
        TRY(part_next(part, &data, &part->size, err));
    while (part->size);
    run_record(&part->watcher, record);
    return STATUS_OK;
}

struct chunk part_checkpoint(struct run_part *part)
{
    return job_checkpoint(part->watcher.run->job);
}

struct plan *part_describe_work(struct run_part *part)
{
    struct run *whole = part->work->run, *picture = part->watcher.run;
    pthread_mutex_lock(&whole->runs->lock);
    char *facts = whole->output->facts;
    size_t used = strlen(facts);
    snprintf(facts + used, FACTS_SIZE - used, "%.*s", (int)(FACTS_SIZE - 1 - used),
             picture->output->facts);
    struct plan *plan = plan_retain(picture->plan);
    run_settle(whole, plan);
    pthread_mutex_unlock(&whole->runs->lock);
    return plan;
}

void part_free(struct run_part *part)
{
    struct error why;
    struct run_record record;
    if (part->watcher.run) {
        run_record(&part->watcher, &record);
        bool stopped = record.report.state < JOB_DONE && work_check(part->work, &why) != STATUS_OK;
        run_leave(&part->watcher, stopped ? &why : NULL);
    }
    *part = (struct run_part){0};
}
