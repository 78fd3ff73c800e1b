/* server/http/dispatch/access.h: who may use what: the token, and pages of other origins. */
#pragma once
#include "server/http/exchange/exchange.h"

/* The route may be NULL. */
void access_allow_origin(struct exchange *exchange, const struct route *route);

/* Whether it needs no token. */
bool access_is_open(const struct options *options, enum audience audience);

/* Sets exchange->client, or answers 401. */
MUST_USE enum status access_authorise(struct exchange *exchange, struct error *err);
