/* server/http/exchange/problem.h: errors as RFC 9457 has them. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Answers with an error. An http_status of 0 follows from its cause. */
void reply_problem(struct exchange *exchange, unsigned http_status, const struct error *cause);

/* The same as JSON text, which the caller frees. */
char *problem_text(unsigned http_status, const struct error *err);

/* Answers with the problem in *err and an object's members, whose reference it takes. If that is
 * NULL, it just returns the problem's status. */
MUST_USE enum status reply_problem_with(struct exchange *exchange, json_t *members,
                                        struct error *err);
