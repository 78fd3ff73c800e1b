#include "server/http/exchange/wait.h"

#include <stdlib.h>

#include "render/util.h"

enum { POOL_THREADS = 4 };

struct blocking_call {
    uv_work_t request;
    struct exchange *exchange;
    struct pool_queue *queue;
    route_handler *call, *step;
    enum status status;
    struct error error;
    double ms; /* that it took */
    STAILQ_ENTRY(blocking_call) link;
};

/* libuv has one queue for all its threads, so a call waits here until one of its share is free. */
struct pool_queue {
    STAILQ_HEAD(, blocking_call) waiting;
    unsigned running;
};

struct pools {
    struct pool_queue queues[POOL_COUNT];
};

void pools_prepare_process(void)
{
    char threads[16];
    snprintf(threads, sizeof threads, "%d", POOL_COUNT * POOL_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, true);
}

struct pools *pools_create(void)
{
    struct pools *pools = calloc(1, sizeof *pools);
    for (size_t i = 0; pools && i < POOL_COUNT; i++)
        STAILQ_INIT(&pools->queues[i].waiting);
    return pools;
}

bool pools_busy(const struct pools *pools)
{
    for (size_t i = 0; i < POOL_COUNT; i++)
        if (pools->queues[i].running)
            return true;
    return false;
}

enum status exchange_await(struct exchange *exchange, route_handler *step)
{
    exchange->step = step;
    return STATUS_WAIT;
}

static void make_call(uv_work_t *request)
{
    struct blocking_call *call = request->data;
    double began_ms = now_ms();
    call->status = call->call(call->exchange, &call->error);
    call->ms = now_ms() - began_ms;
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* which planning fills */
}

static void end_call(uv_work_t *request, int status);

/* A call for a client that has gone is skipped. */
static void start_calls(struct pool_queue *queue)
{
    for (struct blocking_call *call;
         queue->running < POOL_THREADS && (call = STAILQ_FIRST(&queue->waiting));) {
        STAILQ_REMOVE_HEAD(&queue->waiting, link);
        if (call->exchange->connection->abandoned) {
            call->status = fail_stopping(&call->error);
            connection_resume(call->exchange->connection);
        } else {
            queue->running++;
            uv_queue_work(&call->exchange->http->loop, &call->request, make_call, end_call);
        }
    }
}

static void end_call(uv_work_t *request, int status)
{
    (void)status;
    struct blocking_call *call = request->data;
    call->queue->running--;
    call->exchange->meter.uncharged_ms += call->ms;
    connection_resume(call->exchange->connection);
    start_calls(call->queue);
}

static enum status take_outcome(struct exchange *exchange, struct error *err)
{
    struct blocking_call *call = exchange->call;
    *err = call->error;
    if (call->status != STATUS_OK || !call->step)
        return call->status;
    exchange->step = call->step;
    return exchange->step(exchange, err);
}

enum status exchange_block(struct exchange *exchange, enum pool pool, route_handler *call,
                           route_handler *step, struct error *err)
{
    if (exchange->connection->abandoned)
        return fail_stopping(err);
    if (!exchange->call && !(exchange->call = malloc(sizeof *exchange->call)))
        return fail_memory(err);
    struct pool_queue *queue = &exchange->http->pools->queues[pool];
    *exchange->call = (struct blocking_call){{.data = exchange->call}, exchange, queue, call, step,
                                             .status = STATUS_OK};
    exchange->step = take_outcome;
    exchange->connection->pinned = true; /* the call reads the request from its memory */
    STAILQ_INSERT_TAIL(&queue->waiting, exchange->call, link);
    start_calls(queue);
    return STATUS_WAIT;
}

static enum status plan(struct exchange *exchange, struct error *err)
{
    struct request *request = &exchange->request;
    return request_plan(request, exchange->client.limits, &request->plan, err);
}

enum status exchange_plan(struct exchange *exchange, route_handler *step, struct error *err)
{
    if (exchange->request.plan || request_plans_quickly(&exchange->request))
        return STATUS_OK;
    TRY(exchange_admit(exchange, err));
    bool guest = exchange->client.priority == PRIORITY_GUEST;
    return exchange_block(exchange, guest ? POOL_GUESTS_PLANS : POOL_PLANS, plan, step, err);
}
