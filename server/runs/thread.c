#include "server/runs/thread.h"

#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/runs/registry.h"
#include "server/runs/run.h"

enum {
    FREE_THREADS = 16,      /* those past them draw on the memory budget... */
    THREAD_BYTES = 1 << 20, /* ...for a stack, a plan and two pieces of a stream */
    RETRY_MS = 500,
};

static enum status begin(struct work *work, struct error *err)
{
    struct run *run = work->run;
    pthread_mutex_lock(&run->runs->lock);
    enum status status = run_check(run, err);
    if (status == STATUS_OK && work->recorded && !run->listed)
        status = registry_add(run, err);
    if (!run->began_ms) {
        run->began_ms = now_ms();
        run->marks[1].progress = run->record.report.progress;
    }
    pthread_mutex_unlock(&run->runs->lock);
    return status;
}

/* Parts that the state still has end for the same reason as the whole. */
static void end(struct work *work, const struct error *why)
{
    struct run *run = work->run;
    pthread_mutex_lock(&run->runs->lock);
    if (why) {
        registry_stop(run, why);
    } else if (!run_update(run)) {
        run->output->timing = run->record.report.timing;
        if (work->stored)
            run->output->size = work->folder.output_bytes;
        if (run->held)
            run->finished = true;
        else
            run_end(run, NULL);
    }
    pthread_mutex_unlock(&run->runs->lock);
}

/* A job has nobody to tell to try again, so it does that itself. */
static bool tries_again(const struct work *work, enum status status)
{
    return work->run->held && status == STATUS_BUSY;
}

static enum status attempt(struct work *work, struct error *err)
{
    void *state = calloc(1, work->kind->state_size);
    if (!state)
        return fail_memory(err);
    enum status status = work->kind->read(work, state, work->parameters, err);
    if (status == STATUS_OK && !work->read_only)
        status = begin(work, err) ?: work->kind->perform(work, state, err);
    if (status != STATUS_OK && !tries_again(work, status))
        end(work, err);
    work->kind->clear(state);
    free(state);
    reservation_release(&work->memory);
    return status;
}

/* Goes back to the last checkpoint. The work holds no memory meanwhile, so none waits for ever. */
static enum status await_room(struct work *work, struct error *err)
{
    struct run *run = work->run;
    pthread_mutex_lock(&run->runs->lock);
    run->past.checksum = run->past.iterations_total = 0;
    run->progress_done = 0;
    run->progress_parts = 1;
    run->output->media_type = NULL;
    *run->output->facts = 0;
    output_add_fact(run->output, "Run", "%s", run->id);
    pthread_mutex_unlock(&run->runs->lock);
    for (double until_ms = now_ms() + RETRY_MS; now_ms() < until_ms;)
        TRY(work_wait(work, until_ms - now_ms(), err));
    return folder_rewind(&work->folder, err);
}

static enum status perform(struct work *work, struct error *err)
{
    enum status status;
    while (tries_again(work, status = attempt(work, err)))
        TRY(await_room(work, err));
    TRY(status);
    return work->stored ? folder_finish(&work->folder, err) : STATUS_OK;
}

/* The watcher of a work that never began would only try again at once. */
static void work_free(struct work *work, bool began)
{
    struct run *run = work->run;
    struct runs *runs = run->runs;
    if (work->folder.open && !work->stored)
        folder_remove(work->folder.path, false);
    folder_close(&work->folder);
    json_decref(work->parameters);
    reservation_release(&work->thread_memory);
    free(work);

    pthread_mutex_lock(&runs->lock);
    run->working = false;
    if (run->held && began)
        run_notify(run);
    pthread_mutex_unlock(&runs->lock);
    run_release(run);

    pthread_mutex_lock(&runs->lock);
    runs->threads--;
    pthread_cond_signal(&runs->thread_ended);
    pthread_mutex_unlock(&runs->lock);
}

static void *work_main(void *work)
{
    struct error err;
    end(work, perform(work, &err) == STATUS_OK ? NULL : &err);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* which planning fills */
    work_free(work, true);
    return NULL;
}

/* `threads` counts this one. */
static enum status admit(struct work *work, unsigned threads, const char *folder, struct error *err)
{
    const struct options *options = work->service->options;
    if (options && threads > MAX(options->max_queue, FREE_THREADS))
        return fail(err, STATUS_BUSY, NULL, "%u runs fill the queue: try again shortly",
                    threads - 1);
    if (threads > FREE_THREADS)
        TRY(reservation_set(&work->thread_memory, THREAD_BYTES, "the run", err));
    return folder ? folder_open(&work->folder, folder, err) : STATUS_OK;
}

/* The time that earlier processes gave the run counts against its limit. */
static struct work describe_work(struct run *run, const struct run_kind *kind, json_t *parameters,
                                 const struct client *client)
{
    double limit_ms =
        client->limits && client->limits->seconds ? client->limits->seconds * 1e3 : INFINITY;
    return (struct work){
        .service = run->runs->service,
        .limits = client->limits,
        .run = run,
        .kind = kind,
        .parameters = parameters,
        .client = *client,
        .deadline_ms = now_ms() + limit_ms - run->past.timing.total,
    };
}

enum status thread_start(struct run *run, const struct run_kind *kind, json_t *parameters,
                         const struct client *client, const char *folder, struct error *err)
{
    struct work *work = malloc(sizeof *work);
    if (!work)
        return fail_memory(err);
    pthread_mutex_lock(&run->runs->lock);
    *work = describe_work(run, kind, json_incref(parameters), client);
    work->stored = folder != NULL;
    run->references++;
    run->working = true;
    run->progress_parts = 1;
    unsigned threads = ++run->runs->threads;
    pthread_mutex_unlock(&run->runs->lock);
    pthread_t thread;
    enum status status = admit(work, threads, folder, err);
    if (status == STATUS_OK && pthread_create(&thread, NULL, work_main, work) == 0) {
        pthread_detach(thread);
        return STATUS_OK;
    }
    work_free(work, false);
    return status
               ?: fail(err, STATUS_BUSY, NULL,
                       "the system allows no more threads: try again shortly");
}

enum status thread_read_only(struct run *run, const struct run_kind *kind, json_t *parameters,
                             const struct client *client, struct error *err)
{
    struct work work = describe_work(run, kind, parameters, client);
    work.stored = work.read_only = true;
    TRY(attempt(&work, err));
    return work.recorded ? STATUS_OK : fail(err, STATUS_UNSUPPORTED, NULL, "this cannot be a job");
}

enum status work_submit_stored(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                               const char *folder, struct watcher *watcher, struct error *err)
{
    struct run *run = run_create(runs, kind->name);
    if (!run)
        return fail_memory(err);
    run_attach(run, watcher);
    enum status status = thread_start(run, kind, parameters, &watcher->client, folder, err);
    if (status != STATUS_OK)
        run_leave(watcher, err);
    run_release(run);
    return status;
}

enum status work_submit(struct runs *runs, const struct run_kind *kind, json_t *parameters,
                        struct watcher *watcher, struct error *err)
{
    return work_submit_stored(runs, kind, parameters, NULL, watcher, err);
}
