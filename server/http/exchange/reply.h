/* server/http/exchange/reply.h: the answer, as handlers write it. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Adds a header to the answer, be it a problem. Control characters are dropped. */
__attribute__((format(printf, 3, 4))) void reply_header(struct exchange *exchange, const char *name,
                                                        const char *format, ...);

/* The value given to reply_header(), or NULL. */
const char *reply_find_header(const struct exchange *exchange, const char *wanted);

/* Adds the ETag, given with its quotes. Where the client has it already, the reply becomes 304. */
void reply_etag(struct exchange *exchange, const char *etag);

/* Takes the response, even on failure. NULL means that memory ran out. The status is
 * exchange->http_status, which starts as 200. */
MUST_USE enum status reply_response(struct exchange *exchange, const char *type,
                                    struct MHD_Response *response, uint64_t bytes,
                                    struct error *err);

/* These take data from malloc(), or the reference to a value, in the same way. */
MUST_USE enum status reply_bytes(struct exchange *exchange, const char *type, void *data,
                                 size_t size, struct error *err);
MUST_USE enum status reply_text(struct exchange *exchange, const char *type, char *text,
                                struct error *err);
MUST_USE enum status reply_json(struct exchange *exchange, json_t *value, struct error *err);

/* For data that lives as long as the program. */
MUST_USE enum status reply_static(struct exchange *exchange, const char *type, const void *data,
                                  size_t size, struct error *err);

/* Hands the answer to libmicrohttpd. */
enum MHD_Result reply_send(struct exchange *exchange);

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
