/* A batch is a series of rounds, each enqueued whole and waited for once: a launch of the method,
 * the tally, and a copy of that to the host. Members that have ended are delivered, which is to
 * colour and fetch them. Nothing is in flight between rounds, and the device writes only to the
 * workspace, so a member can leave at any time. */
#include "render/opencl/task/batch.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "render/opencl/program/programs.h"
#include "render/opencl/task/launch.h"
#include "render/opencl/task/pace.h"
#include "render/opencl/task/tables.h"
#include "render/util.h"

/* Sets of members have a bit for each index. */
#define ONLY(index) (UINT64_C(1) << (index))
#define EACH_IN(index, set)                                                                  \
    for (uint64_t left_ = (set), index = 0; left_ && (index = __builtin_ctzll(left_), true); \
         left_ &= left_ - 1)

struct batch {
    const struct context *context;
    struct program *method, *shader;
    unsigned samples_per_item;
    double least_rate; /* see pace.h */
    struct layout layout;
    struct workspace *workspace;
    struct bindings bindings;

    _Atomic uint64_t present, delivered;
    struct task_totals totals[BATCH_MAX_TASKS]; /* of those delivered */

    pthread_mutex_t lock; /* held for a round, and guards the rest */
    struct round round;   /* the next one; its set has the members that have not ended */
    uint32_t live[BATCH_MAX_TASKS];
    struct measured_launch last;
    struct error failure; /* its status is STATUS_OK until a round fails */
};

/* The commands of a round that are timed or waited for. */
struct events {
    cl_event iterated, tallied;
    cl_event copies[2 * BATCH_MAX_TASKS];
    size_t copy_count;
};

bool members_can_share(const struct member *a, const struct member *b)
{
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++) {
        const struct device_table *ours = &a->code.tables[i], *theirs = &b->code.tables[i];
        bool same = ours->key ? ours->key == theirs->key : ours->data == theirs->data;
        if (!same || ours->size != theirs->size)
            return false;
    }
    return a->method == b->method && a->shader == b->shader;
}

/* ---- Enqueueing ---- */

static size_t groups_to_iterate(const struct batch *batch, size_t index)
{
    const struct rectangle *own = &batch->layout.rectangles[index];
    if (batch->round.number > 0)
        return howmany(batch->live[index], GROUP_ITEMS * batch->samples_per_item);
    return (size_t)howmany(own->width, PATCH_WIDTH) *
           howmany(own->height, PATCH_HEIGHT * batch->samples_per_item);
}

static size_t groups_to_tally(const struct batch *batch, size_t index)
{
    const struct rectangle *own = &batch->layout.rectangles[index];
    return howmany(own->width * own->height, GROUP_ITEMS * TALLY_PER_ITEM);
}

static size_t groups_to_shade(const struct batch *batch, size_t index)
{
    const struct rectangle *own = &batch->layout.rectangles[index];
    return howmany(own->width * own->height, GROUP_ITEMS * own->side * own->side);
}

static struct launch launch_for(const struct batch *batch, uint64_t members,
                                size_t (*groups)(const struct batch *batch, size_t index))
{
    struct launch launch = {.round = batch->round};
    launch.round.rectangles = members;
    EACH_IN (i, members) {
        launch.rectangles = i + 1;
        launch.groups = MAX(launch.groups, groups(batch, i));
    }
    return launch;
}

static enum status enqueue_iteration(const struct batch *batch, struct events *events,
                                     struct error *err)
{
    cl_command_queue queue = batch->workspace->queue;
    const struct bindings *with = &batch->bindings;
    struct launch iterate = launch_for(batch, batch->round.rectangles, groups_to_iterate);
    struct launch tally = launch_for(batch, batch->round.rectangles, groups_to_tally);
    TRY(launch_iterate(queue, batch->method->kernel, with, &iterate, &events->iterated, err));
    TRY(launch_tally(queue, programs_tally(batch->context->programs), with, &tally, NULL, err));
    return check_call(clEnqueueReadBuffer(queue, with->inputs, CL_FALSE, 0,
                                          tally.rectangles * sizeof(struct rectangle),
                                          batch->workspace->host.data, 0, NULL, &events->tallied),
                      "fetch the tally", err);
}

/* Members that are neighbours in the buffer come in one copy. */
static enum status enqueue_fetch(const struct batch *batch, uint64_t members, cl_mem buffer,
                                 const struct extent *extents, size_t host_start,
                                 struct events *events, struct error *err)
{
    char *host = (char *)batch->workspace->host.data + host_start;
    size_t start = SIZE_MAX;
    EACH_IN (i, members) {
        if (extents[i].size == 0)
            continue;
        start = MIN(start, extents[i].start);
        if (members >> i & 2 && extents[i + 1].size)
            continue;
        TRY(check_call(clEnqueueReadBuffer(batch->workspace->queue, buffer, CL_FALSE, start,
                                           extents[i].start + extents[i].size - start, host + start,
                                           0, NULL, &events->copies[events->copy_count]),
                       "fetch the picture", err));
        events->copy_count++;
        start = SIZE_MAX;
    }
    return STATUS_OK;
}

static enum status enqueue_delivery(const struct batch *batch, uint64_t members,
                                    struct events *events, struct error *err)
{
    const struct layout *layout = &batch->layout;
    const struct bindings *with = &batch->bindings;
    if (batch->shader) {
        struct launch shade = launch_for(batch, members, groups_to_shade);
        TRY(launch_shade(batch->workspace->queue, batch->shader->kernel, with, &shade, NULL, err));
    }
    TRY(enqueue_fetch(batch, members, with->results, layout->results, layout->host_results, events,
                      err));
    return enqueue_fetch(batch, members, with->pixels, layout->pixels, layout->host_pixels, events,
                         err);
}

/* ---- Rounds ---- */

static double live_samples(const struct batch *batch)
{
    double sum = 0;
    EACH_IN (i, batch->round.rectangles)
        sum += batch->live[i];
    return sum;
}

/* What a launch costs goes by this many samples. */
static double paced_samples(const struct batch *batch)
{
    return fmax(live_samples(batch), batch->context->device->busy_samples);
}

static enum status note_iteration(struct batch *batch, cl_event iterated, struct error *err)
{
    struct round *round = &batch->round;
    const struct rectangle *fetched = batch->workspace->host.data;
    double samples = paced_samples(batch);
    EACH_IN (i, round->rectangles) {
        struct tally tally = fetched[i].tallies[round->number % 2];
        batch->live[i] = tally.live;
        batch->totals[i].iterations =
            tally.overflowed ? UINT64_MAX : (uint64_t)tally.sum_high << 32 | tally.sum_low;
        if (tally.live == 0)
            round->rectangles &= ~ONLY(i);
    }
    batch->last = (struct measured_launch){.steps = round->steps};
    TRY(event_add_time(iterated, &batch->last.ms, err));
    if (round->number == 0)
        batch->method->step_ms =
            pace_learn(batch->method->step_ms, batch->last, samples, live_samples(batch));
    round->number++;
    round->taken += round->steps;
    return STATUS_OK;
}

static enum status note_delivery(struct batch *batch, uint64_t members, const struct events *events,
                                 struct error *err)
{
    double ms = 0;
    for (size_t i = 0; i < events->copy_count; i++)
        TRY(event_add_time(events->copies[i], &ms, err));
    EACH_IN (i, members)
        batch->totals[i].transfer_ms += ms / __builtin_popcountll(members);
    batch->delivered |= members & ~batch->round.rectangles;
    return STATUS_OK;
}

static enum status run_commands(struct batch *batch, bool iterate, uint64_t deliver,
                                struct events *events, struct error *err)
{
    if (iterate)
        TRY(enqueue_iteration(batch, events, err));
    if (deliver)
        TRY(enqueue_delivery(batch, deliver, events, err));
    cl_event last = deliver ? events->copies[events->copy_count - 1] : events->tallied;
    TRY(event_wait(batch->workspace->queue, last, LAUNCH_PATIENCE_MS, err));
    if (iterate)
        TRY(note_iteration(batch, events->iterated, err));
    return note_delivery(batch, deliver, events, err);
}

static enum status run_round(struct batch *batch, bool iterate, uint64_t deliver, struct error *err)
{
    struct events events = {0};
    enum status status = run_commands(batch, iterate, deliver, &events, err);
    event_release(&events.iterated);
    event_release(&events.tallied);
    for (size_t i = 0; i < events.copy_count; i++)
        event_release(&events.copies[i]);
    return status;
}

/* A launch that takes a member to its limit should be its last, so delivery follows with no wait.
 */
static enum status iterate(struct batch *batch, double budget_ms, struct error *err)
{
    struct round *round = &batch->round;
    struct pace pace = {batch->method->step_ms, batch->least_rate, batch->last};
    round->steps = pace_steps(pace, paced_samples(batch), budget_ms);
    uint64_t at_limit = 0;
    EACH_IN (i, round->rectangles) {
        uint32_t limit = batch->layout.rectangles[i].limit;
        if (round->taken < limit && round->steps >= limit - round->taken)
            at_limit |= ONLY(i);
    }
    return run_round(batch, true, at_limit, err);
}

/* Comes and leaves with the lock held. */
static enum status work_for(struct batch *batch, size_t index, double budget_ms, double start_ms,
                            struct error *err)
{
    for (bool launched = false; !(batch->delivered & ONLY(index));) {
        uint64_t present = batch->present;
        batch->round.rectangles &= present;
        uint64_t ended = present & ~batch->round.rectangles & ~batch->delivered;
        if (ended) {
            TRY(run_round(batch, false, ended, err));
            continue;
        }
        /* A launch may take the whole budget, so none begins in its second half. */
        if (launched && now_ms() - start_ms >= budget_ms / 2)
            return STATUS_AGAIN;
        TRY(iterate(batch, budget_ms, err));
        launched = true;
    }
    return STATUS_OK;
}

static enum status take_turn(struct batch *batch, size_t index, double budget_ms, struct error *err)
{
    double start_ms = now_ms();
    pthread_mutex_lock(&batch->lock);
    enum status status =
        batch->failure.status ?: work_for(batch, index, budget_ms, start_ms, &batch->failure);
    *err = batch->failure;
    pthread_mutex_unlock(&batch->lock);
    return status;
}

enum status batch_advance(struct batch *batch, size_t index, const struct member *member,
                          double budget_ms, struct error *err)
{
    if (!(batch->delivered & ONLY(index)))
        TRY(take_turn(batch, index, budget_ms, err));
    layout_read_output(&batch->layout, index, member, batch->workspace->host.data);
    *member->params.totals = batch->totals[index];
    return STATUS_OK;
}

/* ---- Beginning and ending ---- */

static void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < DEVICE_MAX_TABLES; i++)
        buffer_release(&batch->bindings.tables[i]);
    /* Until the first round, the inputs may still be on their way. */
    bool sound = batch->failure.status == STATUS_OK && batch->round.number > 0;
    if (batch->workspace)
        workspace_give_back(batch->context->workspaces, batch->workspace, sound);
    pthread_mutex_destroy(&batch->lock);
    free(batch);
}

static enum status set_up(struct batch *batch, const struct member *const *members,
                          struct error *err)
{
    const struct layout *layout = &batch->layout;
    TRY(workspace_take(batch->context->workspaces, &layout->sizes, &batch->workspace, err));
    const cl_mem *buffers = batch->workspace->buffers;
    batch->bindings = (struct bindings){.inputs = buffers[SLOT_INPUTS],
                                        .results = buffers[SLOT_RESULTS],
                                        .state = buffers[SLOT_STATE],
                                        .live = buffers[SLOT_LIVE],
                                        .pixels = buffers[SLOT_PIXELS],
                                        .gamma = batch->context->gamma};
    double start = now_ms();
    TRY(tables_upload(batch->context->tables, &members[0]->code, batch->bindings.tables, err));
    batch->totals[0].transfer_ms = now_ms() - start;

    layout_write_inputs(layout, members, batch->workspace->host.data);
    return check_call(clEnqueueWriteBuffer(batch->workspace->queue, buffers[SLOT_INPUTS], CL_FALSE,
                                           0, layout->sizes.device[SLOT_INPUTS],
                                           batch->workspace->host.data, 0, NULL, NULL),
                      "send the tasks", err);
}

enum status batch_create(const struct context *context, const struct member *const *members,
                         size_t count, struct batch **out, struct error *err)
{
    struct batch *batch = malloc(sizeof *batch);
    if (!batch)
        return fail_memory(err);
    const struct device_code *code = &members[0]->code;
    uint64_t all = UINT64_MAX >> (BATCH_MAX_TASKS - count);
    *batch = (struct batch){
        .context = context,
        .method = members[0]->method,
        .shader = members[0]->shader,
        .samples_per_item = code->samples_per_item,
        .least_rate = code->step_cost ? context->device->least_rate / code->step_cost : 0,
        .present = all,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .round.rectangles = all,
    };
    layout_plan(members, count, &batch->layout);
    for (size_t i = 0; i < count; i++)
        batch->live[i] = members[i]->block.width * members[i]->block.height;
    enum status status = set_up(batch, members, err);
    if (status == STATUS_OK)
        *out = batch;
    else
        batch_free(batch);
    return status;
}

void batch_leave(struct batch *batch, size_t index)
{
    if (atomic_fetch_and(&batch->present, ~ONLY(index)) == ONLY(index))
        batch_free(batch);
}
