/* server/http/dispatch/quota.h: --public-cpu-seconds. A guest is charged for its renders while they
 * run, so no number of requests at once takes it far past its share. */
#pragma once
#include "server/http/exchange/exchange.h"

/* NULL if memory ran out. The caller frees it, once the loop's handles are closed. */
struct quota *quota_create(struct http *http);

/* Before the route's handler. It starts a guest's meter, or refuses with 429.
 * STATUS_WAIT: call it again when the exchange is resumed. */
route_handler quota_admit;

/* Takes exchange->step at the guest's cost. If that must wait for a run and the address has nothing
 * left, it refuses. */
route_handler quota_step;

/* Before the exchange leaves its run for good. */
void quota_close(struct exchange *exchange);
