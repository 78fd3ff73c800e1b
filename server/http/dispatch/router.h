/* server/http/dispatch/router.h: from a request's headers to its route. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Finds the route and checks what the headers allow. It may answer at once. */
MUST_USE enum status router_admit(struct exchange *exchange, const char *path, struct error *err);

MUST_USE enum status router_check_body(const struct exchange *exchange, uint64_t size,
                                       struct error *err);
