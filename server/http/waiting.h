/* server/http/waiting.h: for inline handlers that wait for a job, without holding up the thread. */
#pragma once
#include "server/http/exchange.h"
#include "server/http/wakeups.h"

struct body;
struct daemon;

/* Admits new work, and counts its memory as in flight until the answer has been sent.
 * STATUS_BUSY: there is no room now, or the server is stopping. STATUS_TOO_LARGE: there never is.
 */
MUST_USE enum status exchange_admit(struct exchange *exchange, uint64_t bytes, struct error *err);

/* Keeps state until the exchange ends, however it does, and then releases it. */
void exchange_keep(struct exchange *exchange, void *state, void (*release)(void *state));
void *exchange_state(const struct exchange *exchange);

/* Returns STATUS_WAIT, for the handler to return. `step` then runs after each posting of the
 * wakeup, and now and then without one, until it gives anything else. */
MUST_USE enum status exchange_await(struct exchange *exchange, route_handler *step);

/* Call it before anything that plans the exchange's request. STATUS_OK: that will now be quick.
 * STATUS_WAIT: another thread makes the plan, after which `step` runs, or the plan's fault is the
 * answer. */
MUST_USE enum status exchange_plan_aside(struct exchange *exchange, route_handler *step,
                                         struct error *err);

/* The request that exchange_request() last gave. */
const struct request *exchange_last_request(const struct exchange *exchange);

/* Nobody may post it once the state has been released. */
struct wakeup *exchange_wakeup(struct exchange *exchange);

/* Retains the body. */
MUST_USE enum status reply_body(struct exchange *exchange, const char *type, struct body *body,
                                struct error *err);

/* An answer kept whole, since building its headers costs as much as sending it. Starts as zeroes.
 */
struct kept_reply {
    struct MHD_Response *response;
    char *headers;
    size_t headers_size, preamble_size; /* the preamble is what preceded reply_again() */
    uint64_t bytes;
};

/* Answers with the kept reply, if it suits this request and the headers added so far. */
bool reply_again(struct exchange *exchange, const struct kept_reply *kept);

/* Keeps the answer that was built after reply_again() had failed, unless there is one already. */
void reply_keep(struct exchange *exchange, struct kept_reply *kept);
void kept_reply_free(struct kept_reply *kept);

/* Like job_read(). After STATUS_WAIT, the wakeup says when to ask again. */
typedef enum status stream_source(struct exchange *exchange, struct chunk *chunk,
                                  struct error *err);

/* Sends the headers now, and the body as it comes. If the source fails, the connection is cut. */
MUST_USE enum status reply_stream(struct exchange *exchange, const char *type,
                                  stream_source *source, struct error *err);

/* Whether If-None-Match names this ETag. */
bool exchange_has_etag(const struct exchange *exchange, const char *etag);

/* 304 for a body that we do not have at hand. */
MUST_USE enum status reply_not_modified(struct exchange *exchange, struct error *err);
