#include "server/runs/work.h"

#include <stdarg.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"
#include "server/runs/run.h"

enum { PIECE_BYTES = 256 << 10 }; /* of a stream */

static void lock(const struct work *work)
{
    pthread_mutex_lock(&work->run->runs->lock);
}

static void unlock(const struct work *work)
{
    pthread_mutex_unlock(&work->run->runs->lock);
}

static enum status check_wanted(const struct work *work, struct error *err)
{
    lock(work);
    enum status status = run_check(work->run, err);
    unlock(work);
    return status;
}

enum status work_check(struct work *work, struct error *err)
{
    TRY(check_wanted(work, err));
    if (now_ms() > work->deadline_ms)
        return fail(err, STATUS_TIMEOUT, NULL, "the run passed the time limit of %g s: %s",
                    work->limits->seconds,
                    work->stored ? "ask for less, or raise --max-job-seconds" : work->kind->advice);
    return STATUS_OK;
}

enum status work_wait(struct work *work, double ms, struct error *err)
{
    enum { LONGEST_MS = 3600000 };
    struct timespec until = deadline_at(MIN(now_ms() + MIN(ms, LONGEST_MS), work->deadline_ms));
    TRY(work_check(work, err));
    sem_clockwait(&work->run->wake, CLOCK_MONOTONIC, &until);
    return work_check(work, err);
}

enum status work_describe(struct work *work, const struct request *request, const struct plan *plan,
                          struct error *err)
{
    work->recorded = true;
    lock(work);
    enum status status =
        work->run->request ? STATUS_OK : run_describe(work->run, request, plan, err);
    unlock(work);
    return status;
}

static enum status describe_named(struct work *work, struct request whole, struct request *names,
                                  struct error *err)
{
    json_t *id = json_object_get(work->parameters, "id");
    json_t *given = json_pack("{sO*}", "id", id);
    enum status status = given ? request_set_json(names, given, NULL, err) : fail_memory(err);
    json_decref(given);
    TRY(status);
    if (!names->id && !work->run->held)
        return STATUS_OK;
    whole.id = names->id;
    struct plan *plan;
    TRY(request_plan(&whole, work->limits, &plan, err));
    status = work_describe(work, &whole, plan, err);
    plan_release(plan);
    return status;
}

enum status work_describe_group(struct work *work, const struct request *request, struct error *err)
{
    struct request names;
    request_init(&names);
    enum status status = describe_named(work, *request, &names, err);
    request_free(&names);
    return status;
}

enum status work_reserve(struct work *work, size_t bytes, const char *what, struct error *err)
{
    enum status status = reservation_set(&work->memory, bytes, what, err);
    return status == STATUS_BUSY && work->read_only ? STATUS_OK : status;
}

void work_progress(struct work *work, double done, double parts)
{
    lock(work);
    work->run->progress_done = done;
    work->run->progress_parts = parts;
    unlock(work);
}

void work_add_fact(struct work *work, const char *name, const char *format, ...)
{
    char value[FACTS_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    lock(work);
    if (!work->run->ready && work->run->record.report.state < JOB_DONE)
        output_add_fact(work->run->output, name, "%s", value);
    unlock(work);
}

void work_begin_output(struct work *work, const char *media_type, bool stream)
{
    lock(work);
    work->run->output->media_type = media_type;
    work->run->output->stream = stream && !work->stored;
    unlock(work);
}

/* Hands the reader a piece, once it has taken the last. Takes the piece's data, even on failure. A
 * run that is past its time limit may still say so. */
static enum status hand_over(struct work *work, struct chunk piece, struct error *err)
{
    struct run *run = work->run;
    double began_ms = now_ms();
    enum status status;
    lock(work);
    while ((status = run_check(run, err)) == STATUS_OK && run->unread.data) {
        unlock(work);
        sem_wait(&run->wake);
        lock(work);
    }
    if (status == STATUS_OK) {
        run->unread = piece;
        run->ready = true;
        run_notify(run);
    } else {
        chunk_free(&piece);
    }
    unlock(work);
    work->deadline_ms = work->deadline_ms + now_ms() - began_ms;
    return status;
}

enum status work_check_size(const struct work *work, uint64_t bytes, struct error *err)
{
    const struct options *options = work->service->options;
    if (!work->run->held || bytes <= (uint64_t)options->results_mb << 20)
        return STATUS_OK;
    return fail(err, STATUS_TOO_LARGE, NULL,
                "the result is larger than the %u MB that this server keeps (--results-mb)",
                options->results_mb);
}

enum status work_write(struct work *work, const void *data, size_t size, struct error *err)
{
    if (!work->run->output->stream) {
        TRY(check_wanted(work, err));
        if (!work->stored)
            return output_append(work->run->output, data, size, err);
        if (work->run->output->media_type)
            TRY(work_check_size(work, work->folder.output_bytes + size, err));
        return folder_write(&work->folder, data, size, err);
    }
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        struct chunk piece = {.size = MIN(size - done, PIECE_BYTES)};
        if (!(piece.data = malloc(piece.size)))
            return fail_memory(err);
        memcpy(piece.data, (const char *)data + done, piece.size);
        TRY(hand_over(work, piece, err));
    }
    return STATUS_OK;
}

enum status work_write_text(struct work *work, char *text, struct error *err)
{
    enum status status = text ? work_write(work, text, strlen(text), err) : fail_memory(err);
    free(text);
    return status;
}

enum status work_answer_json(struct work *work, json_t *value, struct error *err)
{
    work_begin_output(work, "application/json", false);
    return work_write_text(work, json_to_line(value), err);
}

json_t *work_record_json(struct work *work)
{
    lock(work);
    run_update(work->run);
    struct run_record record = work->run->record;
    unlock(work);
    record.report.state = JOB_DONE;
    return run_record_json(&record);
}
