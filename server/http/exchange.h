/* server/http/exchange.h: one request and its answer, as a route sees them. Whatever these
 * functions return is borrowed, and lives until the handler returns. */
#pragma once
#include <jansson.h>

#include "server/request/request.h"
#include "server/service.h"

struct exchange;

/* Answers by returning a reply_...() or, for problem+json, an error. It runs once the whole body
 * has come, on the thread that its row in routes.c names. HEAD arrives as GET. */
typedef enum status route_handler(struct exchange *exchange, struct error *err);

const struct service *exchange_service(const struct exchange *exchange);

/* The limits that this client is under. */
const struct limits *exchange_limits(const struct exchange *exchange);

/* What the `*` of the route's path matched, decoded. */
const char *exchange_tail(const struct exchange *exchange);

/* NULL if there is none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_query(const struct exchange *exchange, const char *name);

/* Fails if the query has a name that is not among names, which a NULL ends. */
MUST_USE enum status exchange_check_query(const struct exchange *exchange, const char *const *names,
                                          struct error *err);

/* The body, with a NUL after it. */
const char *exchange_body(const struct exchange *exchange, size_t *size);

/* The body as a JSON object, which is empty if there is no body. */
MUST_USE enum status exchange_json(struct exchange *exchange, json_t **out, struct error *err);

/* A scalar of the JSON body or else of the query, as text for request/values.h; NULL if neither has
 * it. */
MUST_USE enum status exchange_parameter(struct exchange *exchange, const char *name,
                                        const char **out, struct error *err);

/* The same, parsed. These leave *out as it is if the parameter is not given. */
MUST_USE enum status exchange_integer(struct exchange *exchange, const char *name, uint64_t min,
                                      uint64_t max, uint64_t *out, struct error *err);
MUST_USE enum status exchange_choice(struct exchange *exchange, const char *name,
                                     const char *const *choices, unsigned *out, struct error *err);

/* The request in the query and the JSON body, less `others` (as for request_set_json). */
MUST_USE enum status exchange_request(struct exchange *exchange, const char *const *others,
                                      struct request **out, struct error *err);

/* Whether the client has gone, or the server will wait no longer. Long errands ask every few
 * milliseconds, and then return STATUS_CANCELLED. */
bool exchange_abandoned(const struct exchange *exchange);

/* Adds a header to the answer, be it a problem. Control characters are dropped. */
__attribute__((format(printf, 3, 4))) void reply_header(struct exchange *exchange, const char *name,
                                                        const char *format, ...);

/* The status of the reply that follows, if not 200. */
void reply_status(struct exchange *exchange, unsigned http_status);

/* Adds the ETag, given with its quotes. Where the client has it already, the reply becomes 304. */
void reply_etag(struct exchange *exchange, const char *etag);

/* Takes data, which came from malloc(), even on failure. NULL means that memory ran out. */
MUST_USE enum status reply_bytes(struct exchange *exchange, const char *type, void *data,
                                 size_t size, struct error *err);

/* For data that lives as long as the program. */
MUST_USE enum status reply_static(struct exchange *exchange, const char *type, const void *data,
                                  size_t size, struct error *err);

/* Takes the reference to value, even on failure. NULL means that memory ran out. */
MUST_USE enum status reply_json(struct exchange *exchange, json_t *value, struct error *err);

/* Answers with the problem in *err and one more member, whose reference it takes. If that is NULL,
 * it just returns the problem's status. */
MUST_USE enum status reply_problem_with(struct exchange *exchange, const char *name, json_t *value,
                                        struct error *err);

/* For errands alone: sends a copy of data now. The first call sends the headers too. The answer
 * ends when the handler returns STATUS_OK; any other status cuts the connection. Waits while the
 * client is far behind. STATUS_CANCELLED: the exchange is abandoned. */
MUST_USE enum status reply_part(struct exchange *exchange, const char *type, const void *data,
                                size_t size, struct error *err);
