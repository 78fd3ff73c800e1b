/* server/http/exchange/wait.h: how a handler waits without holding up the event loop. It returns
 * STATUS_WAIT, its connection is suspended, and exchange->step is called when there may be more to
 * do: after its watcher has been notified, or a blocking call has returned. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Returns STATUS_WAIT. `step` then runs, now and then for no reason, until it gives anything else.
 */
MUST_USE enum status exchange_await(struct exchange *exchange, route_handler *step);

/* Each has a few of libuv's threads, so that no kind of call holds up another. */
enum pool { POOL_QUERIES, POOL_PLANS, POOL_GUESTS_PLANS, POOL_COUNT };

/* Returns STATUS_WAIT, and calls `call` on the pool. If that succeeds and `step` is not NULL,
 * `step` runs next. Otherwise the call has given the answer. */
MUST_USE enum status exchange_block(struct exchange *exchange, enum pool pool, route_handler *call,
                                    route_handler *step, struct error *err);

/* Call it before anything that plans exchange->request. STATUS_OK: that will now be quick.
 * STATUS_WAIT: a pool makes the plan, after which `step` runs, or the plan's fault is the answer.
 */
MUST_USE enum status exchange_plan(struct exchange *exchange, route_handler *step,
                                   struct error *err);

/* Call it before any thread starts. */
void pools_prepare_process(void);

/* The caller frees it. NULL if memory ran out. */
struct pools *pools_create(void);
bool pools_busy(const struct pools *pools);
