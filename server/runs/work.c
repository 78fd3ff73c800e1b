#include "server/runs/work.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "render/util.h"
#include "server/request/values.h"
#include "server/runs/registry.h"
#include "server/runs/run.h"

enum {
    PIECE_BYTES = 256 << 10, /* of a stream */
    FREE_THREADS = 16,       /* those past them draw on the memory budget... */
    THREAD_BYTES = 1 << 20,  /* ...for a stack, a plan and two pieces */
};

static void lock(const struct work *work)
{
    pthread_mutex_lock(&work->run->runs->lock);
}

static void unlock(const struct work *work)
{
    pthread_mutex_unlock(&work->run->runs->lock);
}

/* Called with the runs locked. */
static enum status check_not_ended(const struct run *run, struct error *err)
{
    if (run->record.report.state < JOB_DONE)
        return STATUS_OK;
    *err = run->record.report.error;
    return err->status;
}

static enum status check_wanted(const struct work *work, struct error *err)
{
    lock(work);
    enum status status = check_not_ended(work->run, err);
    unlock(work);
    return status;
}

enum status work_check(struct work *work, struct error *err)
{
    TRY(check_wanted(work, err));
    if (now_ms() > work->deadline_ms)
        return fail(err, STATUS_TIMEOUT, NULL, "the run passed the time limit of %g s: %s",
                    work->limits->seconds, work->kind->advice);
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
    enum status status = run_describe(work->run, request, plan, err);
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
    if (!names->id)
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
    return reservation_set(&work->memory, bytes, what, err);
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
    work->run->output->stream = stream;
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
    while ((status = check_not_ended(run, err)) == STATUS_OK && run->unread.data) {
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

enum status work_write(struct work *work, const void *data, size_t size, struct error *err)
{
    if (!work->run->output->stream) {
        TRY(check_wanted(work, err));
        return output_append(work->run->output, data, size, err);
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

static enum status begin(struct work *work, struct error *err)
{
    lock(work);
    enum status status = check_not_ended(work->run, err);
    if (status == STATUS_OK && work->recorded)
        status = registry_add(work->run, err);
    work->run->began_ms = now_ms();
    unlock(work);
    return status;
}

/* Parts that the state still has end for the same reason as the whole. */
static void end(struct work *work, const struct error *why)
{
    struct run *run = work->run;
    lock(work);
    if (why) {
        registry_stop(run, why);
    } else if (!run_update(run)) {
        run->output->timing = run->record.report.timing;
        run_end(run, NULL);
    }
    unlock(work);
}

static void perform(struct work *work)
{
    struct error err;
    void *state = calloc(1, work->kind->state_size);
    enum status status =
        state ? work->kind->read(work, state, work->parameters, &err) : fail_memory(&err);
    if (status == STATUS_OK)
        status = begin(work, &err);
    if (status == STATUS_OK)
        status = work->kind->perform(work, state, &err);
    if (status != STATUS_OK)
        end(work, &err);
    if (state)
        work->kind->clear(state);
    free(state);
    reservation_release(&work->memory);
    if (status == STATUS_OK)
        end(work, NULL);
}

static void work_free(struct work *work)
{
    struct runs *runs = work->service->runs;
    run_release(work->run);
    json_decref(work->parameters);
    reservation_release(&work->thread_memory);
    free(work);
    pthread_mutex_lock(&runs->lock);
    runs->threads--;
    pthread_cond_signal(&runs->thread_ended);
    pthread_mutex_unlock(&runs->lock);
}

static void *work_main(void *work)
{
    perform(work);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* which planning fills */
    work_free(work);
    return NULL;
}

/* Called with the runs locked. */
static enum status start_thread(struct work *work, struct error *err)
{
    unsigned threads = ++work->run->runs->threads;
    const struct options *options = work->service->options;
    if (options && threads > MAX(options->max_queue, FREE_THREADS))
        return fail(err, STATUS_BUSY, NULL, "%u runs fill the queue: try again shortly",
                    threads - 1);
    if (threads > FREE_THREADS)
        TRY(reservation_set(&work->thread_memory, THREAD_BYTES, "the run", err));
    pthread_t thread;
    if (pthread_create(&thread, NULL, work_main, work))
        return fail(err, STATUS_BUSY, NULL, "the system allows no more threads: try again shortly");
    pthread_detach(thread);
    return STATUS_OK;
}

enum status work_submit(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                        struct watcher *watcher, struct error *err)
{
    const struct limits *limits = watcher->client.limits;
    struct work *work = malloc(sizeof *work);
    struct run *run = work ? run_create(runs, kind->name) : NULL;
    if (!run) {
        free(work);
        return fail_memory(err);
    }
    run->progress_parts = 1;
    *work = (struct work){
        .service = runs->service,
        .limits = limits,
        .run = run,
        .kind = kind,
        .parameters = json_incref(parameters),
        .client = watcher->client,
        .deadline_ms = limits && limits->seconds ? now_ms() + limits->seconds * 1e3 : INFINITY,
    };
    pthread_mutex_lock(&runs->lock);
    enum status status = start_thread(work, err);
    if (status == STATUS_OK)
        run_attach(run, watcher);
    pthread_mutex_unlock(&runs->lock);
    if (status != STATUS_OK)
        work_free(work);
    return status;
}
