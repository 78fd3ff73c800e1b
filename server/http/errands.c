#include "server/http/errands.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "render/util.h"
#include "server/http/state.h"

enum {
    LANE_THREADS = 4,
    LANE_QUEUE = 256,
    MAX_UNSENT_BYTES = 256 << 10,
};

struct lane_queue {
    pthread_mutex_t lock; /* also over its errands' outputs */
    pthread_cond_t work;
    TAILQ_HEAD(, errand) waiting;
    unsigned length;
    bool stopping;
    pthread_t threads[LANE_THREADS];
    unsigned thread_count;
};

struct errands {
    struct lane_queue lanes[LANE_PLANS - LANE_INLINE]; /* each after LANE_INLINE */
};

struct errand {
    struct exchange *exchange;
    struct lane_queue *lane;
    route_handler *handler;
    route_handler *sequel; /* runs inline once the handler has succeeded, or is NULL */
    json_t *headers;
    struct wakeup ending; /* its thread's last act */
    bool running;         /* until the HTTP thread has heard of that */

    bool queued, streaming, failed;
    struct chunk unsent;
    pthread_cond_t drained;
    TAILQ_ENTRY(errand) link;
};

static enum status run_handler(struct exchange *exchange, struct error *err)
{
    enum status status = exchange->abandoned ? fail(err, STATUS_CANCELLED, NULL, "abandoned")
                                             : exchange->errand->handler(exchange, err);
    exchange->errand->failed = status != STATUS_OK;
    return status;
}

static void dequeue(struct errand *errand)
{
    TAILQ_REMOVE(&errand->lane->waiting, errand, link);
    errand->lane->length--;
    errand->queued = false;
}

static void run(struct errand *errand)
{
    exchange_call(errand->exchange, run_handler);
    wakeup_post(&errand->ending);
}

static void *work(void *pointer)
{
    struct lane_queue *lane = pointer;
    for (;;) {
        pthread_mutex_lock(&lane->lock);
        while (!lane->length && !lane->stopping)
            pthread_cond_wait(&lane->work, &lane->lock);
        struct errand *errand = TAILQ_FIRST(&lane->waiting);
        if (errand)
            dequeue(errand);
        pthread_mutex_unlock(&lane->lock);
        if (!errand)
            break;
        run(errand);
    }
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* which planning fills */
    return NULL;
}

struct errands *errands_create(void)
{
    struct errands *errands = calloc(1, sizeof *errands);
    if (!errands)
        return NULL;
    bool started = true;
    for (size_t i = 0; i < COUNT_OF(errands->lanes); i++) {
        struct lane_queue *lane = &errands->lanes[i];
        pthread_mutex_init(&lane->lock, NULL);
        pthread_cond_init(&lane->work, NULL);
        TAILQ_INIT(&lane->waiting);
        while (started && lane->thread_count < LANE_THREADS) {
            started = pthread_create(&lane->threads[lane->thread_count], NULL, work, lane) == 0;
            lane->thread_count += started;
        }
    }
    if (started)
        return errands;
    errands_destroy(errands);
    return NULL;
}

void errands_destroy(struct errands *errands)
{
    for (size_t i = 0; errands && i < COUNT_OF(errands->lanes); i++) {
        struct lane_queue *lane = &errands->lanes[i];
        pthread_mutex_lock(&lane->lock);
        lane->stopping = true;
        pthread_cond_broadcast(&lane->work);
        pthread_mutex_unlock(&lane->lock);
        while (lane->thread_count)
            pthread_join(lane->threads[--lane->thread_count], NULL);
        pthread_cond_destroy(&lane->work);
        pthread_mutex_destroy(&lane->lock);
    }
    free(errands);
}

static void end(void *pointer)
{
    struct errand *errand = pointer;
    struct exchange *exchange = errand->exchange;
    errand->running = false;
    if (errand->sequel && !errand->failed) {
        exchange->step = errand->sequel;
        exchange->errand = NULL;
        errand_free(errand);
    }
    if (exchange->connection)
        exchange_resume(exchange);
    else
        exchange_free(exchange);
}

static enum MHD_Result copy_header(void *headers, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    json_object_set_new_nocheck(headers, name, json_string_nocheck(value));
    return MHD_YES;
}

static enum status enqueue(struct exchange *exchange, enum lane name, route_handler *handler,
                           route_handler *sequel, struct error *err)
{
    if (exchange->abandoned)
        return fail(err, STATUS_CANCELLED, NULL, "abandoned");
    if (name != LANE_QUICK)
        TRY(exchange_admit(exchange, 0, err));
    struct lane_queue *lane = &exchange->daemon->errands->lanes[name - LANE_QUICK];
    struct errand *errand = malloc(sizeof *errand);
    if (!errand)
        return fail_memory(err);
    *errand = (struct errand){
        .exchange = exchange,
        .lane = lane,
        .handler = handler,
        .sequel = sequel,
        .headers = json_object(),
        .ending = {.queue = &exchange->daemon->wakeups, .call = end, .context = errand},
        .drained = PTHREAD_COND_INITIALIZER,
    };
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, copy_header, errand->headers);
    exchange->errand = errand;

    pthread_mutex_lock(&lane->lock);
    errand->running = errand->queued = lane->length < LANE_QUEUE;
    if (errand->queued) {
        TAILQ_INSERT_TAIL(&lane->waiting, errand, link);
        lane->length++;
        pthread_cond_signal(&lane->work);
    }
    pthread_mutex_unlock(&lane->lock);
    return errand->running ? STATUS_WAIT
                           : fail(err, STATUS_BUSY, NULL, "too many such requests wait: try again");
}

enum status errand_start(struct exchange *exchange, struct error *err)
{
    return enqueue(exchange, exchange->route->lane, exchange->route->handler, NULL, err);
}

static enum status plan(struct exchange *exchange, struct error *err)
{
    return request_plan(&exchange->request, exchange->limits, &exchange->request.plan, err);
}

enum status exchange_plan_aside(struct exchange *exchange, route_handler *step, struct error *err)
{
    if (exchange->request.plan || request_plans_quickly(&exchange->request))
        return STATUS_OK;
    return enqueue(exchange, LANE_PLANS, plan, step, err);
}

bool errand_answered(struct errand *errand)
{
    pthread_mutex_lock(&errand->lane->lock);
    bool streaming = errand->streaming;
    pthread_mutex_unlock(&errand->lane->lock);
    return streaming || !errand->running;
}

bool errand_running(const struct errand *errand)
{
    return errand && errand->running;
}

void errand_interrupt(struct errand *errand)
{
    if (!errand_running(errand))
        return;
    pthread_mutex_lock(&errand->lane->lock);
    bool queued = errand->queued;
    if (queued)
        dequeue(errand);
    pthread_cond_signal(&errand->drained);
    pthread_mutex_unlock(&errand->lane->lock);
    if (queued)
        run(errand); /* which skips the handler */
}

const char *errand_header(const struct errand *errand, const char *name)
{
    const char *key;
    json_t *value;
    json_object_foreach(errand->headers, key, value)
    {
        if (strcasecmp(key, name) == 0)
            return json_string_value(value);
    }
    return NULL;
}

void errand_free(struct errand *errand)
{
    if (!errand)
        return;
    json_decref(errand->headers);
    free(errand->unsent.data);
    pthread_cond_destroy(&errand->drained);
    free(errand);
}

static enum status take_unsent(struct exchange *exchange, struct chunk *chunk, struct error *err)
{
    struct errand *errand = exchange->errand;
    pthread_mutex_lock(&errand->lane->lock);
    *chunk = errand->unsent;
    errand->unsent = (struct chunk){0};
    pthread_cond_signal(&errand->drained);
    pthread_mutex_unlock(&errand->lane->lock);
    if (chunk->data)
        return STATUS_OK;
    if (errand->running)
        return STATUS_WAIT;
    return errand->failed ? fail(err, STATUS_FAILED, NULL, "the handler failed") : STATUS_OK;
}

static enum status add_unsent(struct errand *errand, const void *data, size_t size,
                              struct error *err)
{
    struct chunk *unsent = &errand->unsent;
    while (unsent->size > MAX_UNSENT_BYTES && !errand->exchange->abandoned)
        pthread_cond_wait(&errand->drained, &errand->lane->lock);
    if (errand->exchange->abandoned)
        return fail(err, STATUS_CANCELLED, NULL, "the client has left");
    if (size == 0)
        return STATUS_OK;
    char *grown = realloc(unsent->data, unsent->size + size);
    if (!grown)
        return fail_memory(err);
    memcpy(grown + unsent->size, data, size);
    *unsent = (struct chunk){.data = grown, .size = unsent->size + size};
    return STATUS_OK;
}

enum status reply_part(struct exchange *exchange, const char *type, const void *data, size_t size,
                       struct error *err)
{
    struct errand *errand = exchange->errand;
    if (!exchange->response)
        TRY(reply_stream(exchange, type, take_unsent, err));
    pthread_mutex_lock(&errand->lane->lock);
    errand->streaming = true;
    enum status status = add_unsent(errand, data, size, err);
    pthread_mutex_unlock(&errand->lane->lock);
    wakeup_post(&exchange->wakeup);
    return status;
}
