#include "render/manager/job.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "render/cpu/engine.h"
#include "render/method.h"
#include "render/probe.h"
#include "render/util.h"

enum { POOL_SLICE_US = 2000, DEVICE_SLICE_US = 8000 };

/* Whoever comes next waits for a slice to end, and a guest should not make others wait. */
static uint32_t pool_slice_us(const struct job *job)
{
    return job->params.priority == PRIORITY_GUEST ? GUEST_SLICE_US : POOL_SLICE_US;
}

const char *const job_state_names[] = {"queued", "running", "done", "cancelled", "failed", NULL};

static void check_invariants(const struct job *job)
{
    const struct bands *bands = &job->bands;
    const struct pieces *pieces = &job->pieces;
    assert(job->piece_workers <= job->workers && job->pool_workers <= job->workers);
    assert(job->pool_workers <= job->choice.threads);
    assert(job->phase >= PHASE_RENDER || TAILQ_EMPTY(&bands->open));
    assert(bands->retired.rows <= bands->rows_opened && bands->rows_opened <= bands->crop.height);
    assert(pieces->pixels_done >= (uint64_t)bands->retired.rows * bands->crop.width);
    assert(pieces->pixels_done <= (uint64_t)bands->rows_opened * bands->crop.width);
    assert(pieces->pixels_done + pieces->pixels_unstarted <= rect_pixels(bands->crop));
    assert(!job->reused || job->samples || job->phase == PHASE_ENDED);
    assert(job->params.stream || job->times.stalled_since_ms == 0);
}

/* A job may have ended while a worker had dropped the lock. */
static void enter(struct job *job, enum phase phase)
{
    assert(phase > job->phase || job->phase == PHASE_ENDED);
    job->phase = MAX(job->phase, phase);
}

static void find_kept_samples(struct job *job)
{
    job->samples = kept_find(job->cache, &job->kept_key);
    job->reused = job->samples;
}

static enum phase phase_after_build(const struct job *job)
{
    return job->params.plan->provisional ? PHASE_SETTLE : PHASE_PREPARE;
}

enum status job_create(struct engines *engines, struct kept_cache *cache,
                       const struct job_params *params, size_t named, struct job **out,
                       struct error *err)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return fail_memory(err);
    job->engines = engines;
    job->cache = cache;
    job->params = *params;
    job->params.plan = plan_retain(params->plan);
    job->params.encoder = params->encoder ?: encoders[0];
    job->times.submitted_ms = now_ms();
    monotonic_cond_init(&job->changed);
    enum status status = bands_init(&job->bands, &job->params, engines->isa, err);
    if (status != STATUS_OK) {
        job_destroy(job);
        return status;
    }
    pieces_init(&job->pieces, &job->bands);
    job->iterations = job->bands.retired.iterations;
    choice_init(&job->choice, engines, &job->params, named, job->bands.row_bytes);
    job->kept_key = kept_key_of(&job->params);
    if (!params->plan->provisional)
        find_kept_samples(job);
    job->params.engine = NULL;
    job->params.checkpoint = (struct chunk){0};
    job->phase =
        choice_uses_device(&job->choice) && !job->reused ? PHASE_BUILD : phase_after_build(job);
    *out = job;
    return STATUS_OK;
}

void job_destroy(struct job *job)
{
    assert(job->workers == 0 && TAILQ_EMPTY(&job->pieces.waiting));
    kept_release(job->cache, job->samples);
    bands_destroy(&job->bands);
    plan_release(job->params.plan);
    pthread_cond_destroy(&job->changed);
    free(job);
}

enum job_class job_class(const struct job *job)
{
    if (job->params.priority == PRIORITY_MEMBER)
        return job->params.urgent ? CLASS_URGENT : CLASS_ORDINARY;
    return job->params.priority == PRIORITY_GUEST ? CLASS_GUEST : CLASS_BACKGROUND;
}

bool job_may_join_batch(const struct job *job, size_t engine)
{
    const struct engine *device = job->engines->states[engine].engine;
    return device->batches && job->params.urgent && !job->params.exclusive &&
           !job->params.plan->adaptive && job->choice.sharing != SHARING_ALL &&
           2 * job->choice.workload.samples <= device->task_samples;
}

/* The room that each of its tasks takes. */
static int task_size(const struct job *job, size_t engine)
{
    if (!job_may_join_batch(job, engine))
        return engine == POOL ? 1 : TASK_PARTS;
    return (int)howmany(TASK_PARTS * (uint64_t)job->choice.workload.samples,
                        job->engines->states[engine].engine->task_samples);
}

static void count_tasks(struct job *job, size_t engine, int change)
{
    job->tasks[engine] += change;
    engines_count_tasks(job->engines, engine, job_class(job), change * task_size(job, engine));
}

void job_set_priority(struct job *job, enum priority priority)
{
    enum job_class before = job_class(job);
    job->params.priority = priority;
    for (size_t i = 0; i < job->engines->count; i++) {
        int room = (int)job->tasks[i] * task_size(job, i);
        engines_count_tasks(job->engines, i, before, -room);
        engines_count_tasks(job->engines, i, job_class(job), room);
    }
}

void job_stop_notifying(struct job *job)
{
    job->params.notify = NULL;
}

static void notify(struct job *job)
{
    pthread_cond_broadcast(&job->changed);
    if (job->params.notify)
        job->params.notify(job->params.context);
}

/* An exclusive job cannot wait for the tasks of others, which stand still. */
static bool may_start(const struct job *job, size_t engine)
{
    return engines_have_room(job->engines, engine, job_class(job)) ||
           (job->params.exclusive &&
            job->tasks[engine] < job->engines->states[engine].engine->workers);
}

static struct piece *waiting_piece(const struct job *job, size_t engine, bool or_new)
{
    return pieces_waiting(&job->pieces, job->engines->states[engine].engine, or_new);
}

static bool has_piece_for(const struct job *job, size_t engine)
{
    bool room = may_start(job, engine);
    return job->choice.share[engine] > 0 &&
           (waiting_piece(job, engine, room) || (room && bands_can_open(&job->bands)));
}

static struct band_strip *waiting_strip(const struct job *job)
{
    return bands_waiting_strip(&job->bands, may_start(job, POOL));
}

/* Wakes a worker of each engine that the job has work for, but for `awake`. */
static void wake_workers(const struct job *job, size_t awake)
{
    for (size_t i = 0; i < job->engines->count; i++)
        if (i != awake && job_has_work(job, i))
            engines_wake_one(job->engines, i);
}

static double share_left(const struct job *job)
{
    return 1 - (double)job->pieces.pixels_done / (double)rect_pixels(job->bands.crop);
}

static enum status await_programs(struct job *job, struct error *err)
{
    enum status status = choice_await_programs(&job->choice, err);
    if (status == STATUS_WAIT || job->times.compile_ms > 0)
        job->times.compile_ms = now_ms() - job->times.first_served_ms;
    TRY(status);
    enter(job, phase_after_build(job));
    return STATUS_OK;
}

static enum status settle(struct job *job, struct error *err)
{
    struct plan *first = job->params.plan, *settled = NULL;
    double progress = 0;
    uint32_t slice_us = pool_slice_us(job);
    pthread_mutex_unlock(&job->engines->lock);
    enum status status = job->probe
                             ? STATUS_OK
                             : probe_create(first, job->engines->states[POOL].engine,
                                            job->params.reuse != REUSE_NEVER, &job->probe, err);
    if (status == STATUS_OK)
        status = probe_advance(job->probe, slice_us, &progress, &settled, err);
    pthread_mutex_lock(&job->engines->lock);
    job->prepared = MAX(job->prepared, progress);
    job->prepares_long = status != STATUS_OK;
    TRY(status);

    job->params.plan = settled;
    choice_set_plan(&job->choice, settled);
    kept_key_set_plan(&job->kept_key, settled, job->params.encoder);
    find_kept_samples(job);
    plan_release(first); /* the probe holds it too */
    enter(job, PHASE_PREPARE);
    return STATUS_OK;
}

/* Without the lock. */
static enum status prepare_method(const struct job *job, double *prepared, struct error *err)
{
    const struct plan *plan = job->params.plan;
    return plan->method->prepare && !job->reused
               ? plan->method->prepare(plan, POOL_SLICE_US, prepared, err)
               : STATUS_OK;
}

/* What is left to do once the method is ready. Drops the lock meanwhile. */
static enum status finish_preparing(struct job *job, struct error *err)
{
    const struct plan *plan = job->params.plan;
    const struct engines *engines = job->engines;
    pthread_mutex_unlock(&job->engines->lock);
    probe_destroy(job->probe); /* not before, since the settled plan shares its work */
    job->probe = NULL;
    double start = now_ms();
    bool has_choice = engines->count > 1 && !job->reused;
    double steps = has_choice ? cpu_probe_steps(engines->states[POOL].engine, plan) : 0;
    struct kept_samples *samples = job->samples ?: kept_create(job->cache, &job->kept_key, plan);
    enum status status = bands_begin(&job->bands, &job->params, err);
    pthread_mutex_lock(&job->engines->lock);
    job->steps = steps;
    job->samples = samples;
    job->times.probe_ms = now_ms() - start;
    return status;
}

static enum status prepare(struct job *job, struct error *err)
{
    double prepared = job->prepared;
    pthread_mutex_unlock(&job->engines->lock);
    enum status status = prepare_method(job, &prepared, err);
    pthread_mutex_lock(&job->engines->lock);
    job->prepared = status == STATUS_OK ? 1 : MAX(job->prepared, prepared);
    job->prepares_long = status != STATUS_OK;
    TRY(status);
    TRY(finish_preparing(job, err));
    enter(job, PHASE_CHOOSE);
    return STATUS_OK;
}

static enum status choose(struct job *job, const double *queue_ms)
{
    double start = now_ms();
    if (job->reused)
        choice_reuse(&job->choice);
    else
        choice_make(&job->choice, job->steps, queue_ms);
    job->times.probe_ms += now_ms() - start;
    bands_fit_task(&job->bands, choice_task_pixels(&job->choice));
    enter(job, PHASE_RENDER);
    if (job->params.stream && job->phase == PHASE_RENDER)
        notify(job);
    return STATUS_OK;
}

static enum status take_piece(struct job *job, size_t engine, struct piece **out, struct error *err)
{
    bool room = may_start(job, engine);
    if (!waiting_piece(job, engine, room)) {
        struct band *band;
        TRY(bands_open(&job->bands, &band, err));
        TRY(pieces_add(&job->pieces, band, err));
    }
    struct piece *piece = *out = waiting_piece(job, engine, room);
    uint64_t pixels = job_may_join_batch(job, engine)
                          ? UINT64_MAX
                          : choice_piece_pixels(&job->choice, engine, job->pieces.pixels_unstarted,
                                                bands_window_pixels(&job->bands));
    TRY(pieces_take(&job->pieces, piece, job->engines->states[engine].engine, pixels, err));
    if (!piece->task)
        count_tasks(job, engine, 1);
    return STATUS_OK;
}

static struct task_params whole_task(const struct job *job)
{
    struct task_params whole = {.plan = job->params.plan};
    if (job->samples)
        *(job->reused ? &whole.kept : &whole.keep) = &job->samples->planes;
    return whole;
}

bool job_awaits_batch(const struct job *job, size_t engine)
{
    return job_may_join_batch(job, engine) && job->phase == PHASE_RENDER && !job->tasks[engine] &&
           has_piece_for(job, engine);
}

enum status job_join_batch(struct job *job, struct job *first, size_t engine, struct error *err)
{
    struct piece *piece;
    TRY(take_piece(job, engine, &piece, err));
    struct task_params whole = whole_task(job);
    whole.shares_launch = true;
    /* If it cannot start, it meets the same answer in its own turn. */
    if (piece_start(piece, &whole, &job->bands, err) != STATUS_OK)
        count_tasks(job, engine, -1);
    pieces_put_back(&job->pieces, piece);
    if (first)
        job->batched = first->batched = true;
    return STATUS_OK;
}

static enum status advance_piece(struct job *job, size_t engine, struct piece *piece,
                                 struct error *err)
{
    struct job_times *times = &job->times;
    double start = now_ms();
    struct task_params whole = whole_task(job);
    uint32_t slice_us = engine == POOL ? pool_slice_us(job) : DEVICE_SLICE_US;
    if (job->piece_workers++ == 0)
        times->busy_since_ms = start;
    pthread_mutex_unlock(&job->engines->lock);
    enum status status = piece_advance(piece, &whole, &job->bands, slice_us, err);
    double end = now_ms();
    pthread_mutex_lock(&job->engines->lock);
    times->worked_ms += end - start;
    if (--job->piece_workers == 0)
        times->busy_ms += end - times->busy_since_ms;
    if (!piece->task)
        count_tasks(job, engine, -1);
    return status;
}

static void finish_piece(struct job *job, size_t engine, struct piece *piece)
{
    engines_note_success(job->engines, engine);
    job->iterations = add_counts(job->iterations, piece->totals.iterations);
    job->times.transfer_ms += piece->totals.transfer_ms;
    pieces_finish(&job->pieces, piece);
    if (share_left(job) == 0)
        job->times.rendered_ms = now_ms();
}

/* The job has moved from this engine, so the pieces that it began must begin again. */
static void abandon_tasks(struct job *job, size_t engine)
{
    struct error err;
    for (struct piece *piece; (piece = waiting_piece(job, engine, false)) &&
                              pieces_take(&job->pieces, piece, NULL, 0, &err) == STATUS_OK;) {
        pthread_mutex_unlock(&job->engines->lock);
        piece_drop_task(piece);
        pthread_mutex_lock(&job->engines->lock);
        count_tasks(job, engine, -1);
        pieces_put_back(&job->pieces, piece);
    }
}

static enum status render(struct job *job, size_t engine, struct error *err)
{
    struct piece *piece;
    TRY(take_piece(job, engine, &piece, err));
    wake_workers(job, MAX_ENGINES);
    enum status status = advance_piece(job, engine, piece, err);
    if (status == STATUS_OK)
        finish_piece(job, engine, piece);
    else
        pieces_put_back(&job->pieces, piece);

    if (engine != POOL && status != STATUS_OK && status != STATUS_AGAIN && status != STATUS_WAIT) {
        engines_note_error(job->engines, engine, status);
        if (choice_fail_over(&job->choice, engine, err))
            status = STATUS_AGAIN;
    }
    if (choice_hand_over(&job->choice, share_left(job), job->times.worked_ms))
        bands_fit_task(&job->bands, choice_task_pixels(&job->choice));
    if (job->choice.share[engine] == 0)
        abandon_tasks(job, engine);
    return status;
}

static enum status compress(struct job *job, struct error *err)
{
    struct band_strip *strip = waiting_strip(job);
    if (strip->state == STRIP_NEW)
        count_tasks(job, POOL, 1);
    if (strip->band->strips_left > 1 || TAILQ_NEXT(strip->band, link))
        engines_wake_one(job->engines, POOL);
    double start = now_ms();
    enum status status =
        bands_compress(&job->bands, strip, POOL_SLICE_US, &job->engines->lock, err);
    double taken = now_ms() - start;
    job->times.encode_ms += taken;
    if (!job->times.rendered_ms && !choice_uses_device(&job->choice))
        job->times.interrupted_ms += taken / job->choice.threads;
    if (status == STATUS_OK)
        count_tasks(job, POOL, -1);
    return status;
}

static enum status retire(struct job *job, struct error *err)
{
    if (job->bands.encoder->ops && waiting_strip(job))
        engines_wake_one(job->engines, POOL);
    TRY(bands_retire(&job->bands, &job->engines->lock, err));
    if (job->params.stream && job->phase != PHASE_ENDED)
        notify(job);
    return STATUS_OK;
}

enum work { WORK_NONE, WORK_SETUP, WORK_HELP, WORK_RENDER, WORK_COMPRESS, WORK_RETIRE };

static enum work setup_work(const struct job *job)
{
    if (job->pool_workers >= job->choice.threads)
        return WORK_NONE;
    return !job->led ? WORK_SETUP : job->pool_workers <= job->helpers ? WORK_HELP : WORK_NONE;
}

static enum work work_for(const struct job *job, size_t engine)
{
    if (job->phase == PHASE_ENDED)
        return WORK_NONE;
    if (job->phase != PHASE_RENDER)
        return engine == POOL ? setup_work(job) : WORK_NONE;
    if (engine != POOL)
        return has_piece_for(job, engine) ? WORK_RENDER : WORK_NONE;
    if (job->pool_workers >= job->choice.threads)
        return WORK_NONE;
    if (bands_can_retire(&job->bands))
        return WORK_RETIRE;
    /* A band is encoded while it is in the cache, unless the pool shares the job with a device. */
    bool piece = has_piece_for(job, POOL);
    if ((!piece || job->params.stream || !choice_uses_device(&job->choice)) && waiting_strip(job))
        return WORK_COMPRESS;
    return piece ? WORK_RENDER : WORK_NONE;
}

bool job_has_work(const struct job *job, size_t engine)
{
    return work_for(job, engine) != WORK_NONE;
}

bool job_feeds_a_device(const struct job *job)
{
    enum work work = work_for(job, POOL);
    bool unchosen = job->choice.sharing == SHARING_AUTO && job->phase < PHASE_RENDER;
    return work != WORK_NONE && work != WORK_RENDER && !job->prepares_long &&
           (unchosen || choice_uses_device(&job->choice));
}

/* Helpers spin between tasks, so a job has them only while no other wants the threads. */
static enum status set_up(struct job *job, bool alone, const double *queue_ms, struct error *err)
{
    job->led = true;
    job->helpers = alone ? job->helpers : 0;
    if (setup_work(job) == WORK_HELP)
        engines_wake_one(job->engines, POOL);
    crew_begin(&job->crew);
    enum status status = job->phase == PHASE_BUILD     ? await_programs(job, err)
                         : job->phase == PHASE_SETTLE  ? settle(job, err)
                         : job->phase == PHASE_PREPARE ? prepare(job, err)
                                                       : choose(job, queue_ms);
    unsigned wanted = crew_end(&job->crew);
    job->helpers = job->prepares_long ? wanted : 0;
    job->led = false;
    return status;
}

static enum status help(struct job *job)
{
    if (setup_work(job) == WORK_HELP)
        engines_wake_one(job->engines, POOL);
    pthread_mutex_unlock(&job->engines->lock);
    crew_help(&job->crew, POOL_SLICE_US);
    pthread_mutex_lock(&job->engines->lock);
    return STATUS_AGAIN;
}

static enum status do_work(struct job *job, enum work work, size_t engine, bool alone,
                           const double *queue_ms, struct error *err)
{
    switch (work) {
    case WORK_RENDER:
        return render(job, engine, err);
    case WORK_COMPRESS:
        return compress(job, err);
    case WORK_RETIRE:
        return retire(job, err);
    case WORK_HELP:
        return help(job);
    default:
        assert(work == WORK_SETUP);
        return set_up(job, alone, queue_ms, err);
    }
}

/* The time limit stands still while a stream can do nothing but wait for its reader. */
static void note_stall(struct job *job)
{
    const struct bands *bands = &job->bands;
    struct job_times *times = &job->times;
    bool stalled = job->params.stream && TAILQ_EMPTY(&bands->open) && !bands_can_open(bands);
    if (stalled && !times->stalled_since_ms) {
        times->stalled_since_ms = now_ms();
    } else if (!stalled && times->stalled_since_ms) {
        times->stalled_ms += now_ms() - times->stalled_since_ms;
        times->stalled_since_ms = 0;
    }
}

enum status job_work(struct job *job, size_t engine, bool alone, const double *queue_ms,
                     struct error *err)
{
    enum work work = work_for(job, engine);
    struct job_times *times = &job->times;
    times->first_served_ms = times->first_served_ms ?: now_ms();
    if (job->phase != PHASE_BUILD)
        times->started_ms = times->started_ms ?: now_ms();
    job->contended |= !alone;

    job->workers++;
    job->pool_workers += engine == POOL;
    check_invariants(job);
    enum status status = do_work(job, work, engine, alone, queue_ms, err);
    job->pool_workers -= engine == POOL;
    job->workers--;
    check_invariants(job);

    if (job->phase == PHASE_RENDER) {
        note_stall(job);
        wake_workers(job, engine); /* this one looks for more work itself */
    }
    bool complete = job->bands.retired.rows == job->bands.crop.height;
    return status == STATUS_OK && !complete ? STATUS_AGAIN : status;
}

double job_remaining_ms(const struct job *job)
{
    /* One that has overrun its prediction is not nearly done. */
    return MAX(job->choice.predicted_ms, job->times.worked_ms) * share_left(job);
}

bool job_is_late(const struct job *job, double now)
{
    const struct job_times *times = &job->times;
    return job->params.time_limit_ms > 0 && !times->stalled_since_ms &&
           now - times->submitted_ms - times->stalled_ms >= job->params.time_limit_ms;
}

struct job_timing job_timing(const struct job *job)
{
    const struct job_times *times = &job->times;
    double now = now_ms(), started = times->started_ms ?: now;
    double compute =
        (times->rendered_ms ?: now) - started - times->probe_ms - times->interrupted_ms;
    return (struct job_timing){
        .queue = started - times->submitted_ms - times->compile_ms + times->probe_ms,
        .compile = times->compile_ms,
        .compute = compute,
        .transfer = MIN(times->transfer_ms, compute),
        .encode = times->encode_ms,
        .total = now - times->submitted_ms,
    };
}

void job_describe(const struct job *job, struct job_report *out)
{
    if (job->phase == PHASE_ENDED) {
        *out = job->last_report;
    } else {
        double rendered = 1 - share_left(job);
        *out = (struct job_report){
            .state = job->times.first_served_ms ? JOB_RUNNING : JOB_QUEUED,
            /* Which half takes longer is unknown until both are over. */
            .progress =
                job->params.plan->method->prepare ? (job->prepared + rendered) / 2 : rendered,
            .timing = job_timing(job),
            .reused = job->reused,
            .iterations_total = job->iterations,
        };
        choice_describe(&job->choice, out);
        if (job->reused) {
            memcpy(out->engine, job->samples->engine, sizeof out->engine);
            memcpy(out->device, job->samples->device, sizeof out->device);
        }
    }
    out->memory_bytes = job->bands.chunks.reservation.bytes;
}

/* To the jobs that come after one that is done. */
static void pass_on_results(const struct job *job)
{
    const struct job_times *times = &job->times;
    if (job->reused)
        return;
    if (job->samples)
        kept_complete(job->cache, job->samples, &job->last_report);
    /* A resumable job's bands are small, and it may have done only a part. */
    if (!job->params.resumable && !job->batched)
        choice_learn(&job->choice, job->contended ? 0 : times->busy_ms, times->worked_ms,
                     job->last_report.timing.transfer);
}

void job_end(struct job *job, const struct error *err)
{
    assert(job->phase != PHASE_ENDED);
    struct job_report *report = &job->last_report;
    job_describe(job, report);
    if (err) {
        report->state = err->status == STATUS_CANCELLED ? JOB_CANCELLED : JOB_FAILED;
        report->error = *err;
    } else {
        assert(job->pieces.pixels_unstarted == 0 && TAILQ_EMPTY(&job->bands.open));
        report->state = JOB_DONE;
        report->checksum = XXH3_64bits_digest(job->bands.retired.checksum);
        pass_on_results(job);
        chunks_end_work(&job->bands.chunks);
    }
    enter(job, PHASE_ENDED);
    notify(job);
}

void job_free_work(struct job *job)
{
    assert(job->phase == PHASE_ENDED && job->workers == 0);
    pthread_mutex_unlock(&job->engines->lock);
    probe_destroy(job->probe);
    job->probe = NULL;
    pieces_destroy(&job->pieces);
    bands_free_work(&job->bands);
    kept_release(job->cache, job->samples);
    pthread_mutex_lock(&job->engines->lock);
    job->samples = NULL;
    chunks_end_work(&job->bands.chunks);
    chunks_drop_work(&job->bands.chunks, job->bands.chunks.work_bytes);
    for (size_t i = 0; i < job->engines->count; i++) {
        if (job->tasks[i]) {
            count_tasks(job, i, -(int)job->tasks[i]);
            engines_wake_all(job->engines);
        }
    }
}

/* The reader is done with what it took before, which may let a stream go on. */
static void resume_stream(struct job *job)
{
    if (job->params.stream && job->phase == PHASE_RENDER) {
        note_stall(job);
        wake_workers(job, MAX_ENGINES);
    }
}

enum status job_take_chunk(struct job *job, struct chunk *chunk, struct error *err)
{
    struct chunks *chunks = &job->bands.chunks;
    chunks_take_back(chunks);
    if (job->last_report.error.status != STATUS_OK) {
        *err = job->last_report.error;
        return err->status;
    }
    bool waits = chunks->queued_bytes == 0 && job->phase != PHASE_ENDED;
    if (!waits)
        *chunk = chunks->queued_bytes ? chunks_take(chunks) : (struct chunk){0};
    resume_stream(job);
    return waits ? STATUS_WAIT : STATUS_OK;
}

static bool has_answer(const struct job *job)
{
    return job->phase == PHASE_ENDED || (job->params.stream && job->bands.chunks.queued_bytes);
}

bool job_await_answer(struct job *job, double timeout_ms)
{
    chunks_take_back(&job->bands.chunks);
    resume_stream(job);
    struct timespec deadline = deadline_at(now_ms() + MIN(timeout_ms, 1e12));
    while (!has_answer(job) &&
           pthread_cond_timedwait(&job->changed, &job->engines->lock, &deadline) != ETIMEDOUT)
        continue;
    return has_answer(job);
}
