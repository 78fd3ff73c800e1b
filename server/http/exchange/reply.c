#include "server/http/exchange/reply.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/request/values.h"

void reply_header(struct exchange *exchange, const char *name, const char *format, ...)
{
    size_t name_size = strlen(name) + 1, room = sizeof exchange->headers - exchange->headers_size;
    if (exchange->response || name_size >= room)
        return;
    char *value = mempcpy(exchange->headers + exchange->headers_size, name, name_size);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, room - name_size, format, arguments);
    va_end(arguments);

    char *end = value;
    for (const unsigned char *c = (unsigned char *)value; *c; c++)
        if (*c >= ' ' && *c != 0x7f)
            *end++ = (char)*c;
    *end = 0;
    if (end > value)
        exchange->headers_size = end + 1 - exchange->headers;
}

/* Names and values alternate. */
static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

const char *reply_find_header(const struct exchange *exchange, const char *wanted)
{
    const char *end = exchange->headers + exchange->headers_size;
    for (const char *name = exchange->headers; name < end; name = next_text(next_text(name)))
        if (strcmp(name, wanted) == 0)
            return next_text(name);
    return NULL;
}

void reply_etag(struct exchange *exchange, const char *etag)
{
    reply_header(exchange, MHD_HTTP_HEADER_ETAG, "%s", etag);
    /* The library leaves out a 304's body, and gives its length as it should. */
    if (exchange_has_etag(exchange, etag))
        exchange->http_status = MHD_HTTP_NOT_MODIFIED;
}

enum status reply_response(struct exchange *exchange, const char *type,
                           struct MHD_Response *response, uint64_t bytes, struct error *err)
{
    if (!response)
        return fail_memory(err);
    bool modified = exchange->http_status != MHD_HTTP_NOT_MODIFIED;
    if (type && modified)
        reply_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, "%s", type);
    if (!reply_find_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL))
        reply_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (!reply_find_header(exchange, "X-Content-Type-Options"))
        reply_header(exchange, "X-Content-Type-Options", "nosniff");
    exchange->response = response;
    exchange->bytes = modified ? bytes : 0;
    return STATUS_OK;
}

static bool attach_headers(struct exchange *exchange)
{
    const char *end = exchange->headers + exchange->headers_size;
    for (const char *name = exchange->headers; name < end; name = next_text(next_text(name)))
        if (!MHD_add_response_header(exchange->response, name, next_text(name)))
            return false;
    return !exchange->http->draining ||
           MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_CONNECTION, "close");
}

enum MHD_Result reply_send(struct exchange *exchange)
{
    if (!exchange->response || !(exchange->response_kept || attach_headers(exchange)))
        return MHD_NO;
    exchange->stage = STAGE_SENDING;
    connection_enter(exchange->connection, CONNECTION_SENDING);
    return MHD_queue_response(exchange->connection->mhd, exchange->http_status, exchange->response);
}

static bool is_ordinary(const struct exchange *exchange)
{
    return !exchange->http->draining && !exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
}

bool reply_again(struct exchange *exchange, const struct kept_reply *kept)
{
    exchange->preamble_size = exchange->headers_size;
    if (!kept->response || kept->preamble_size != exchange->preamble_size ||
        memcmp(kept->headers, exchange->headers, kept->preamble_size) || !is_ordinary(exchange))
        return false;
    memcpy(exchange->headers, kept->headers, kept->headers_size); /* for the log */
    exchange->headers_size = kept->headers_size;
    exchange->response = kept->response;
    exchange->response_kept = true;
    exchange->bytes = kept->bytes;
    return true;
}

void reply_keep(struct exchange *exchange, struct kept_reply *kept)
{
    char *headers =
        !kept->response && is_ordinary(exchange) ? malloc(exchange->headers_size) : NULL;
    if (!headers || !attach_headers(exchange)) {
        free(headers);
        return;
    }
    *kept = (struct kept_reply){
        .response = exchange->response,
        .headers = memcpy(headers, exchange->headers, exchange->headers_size),
        .headers_size = exchange->headers_size,
        .preamble_size = exchange->preamble_size,
        .bytes = exchange->bytes,
    };
    exchange->response_kept = true;
}

void kept_reply_free(struct kept_reply *kept)
{
    if (kept->response)
        MHD_destroy_response(kept->response); /* those that are sending it hold references */
    free(kept->headers);
}

enum status reply_bytes(struct exchange *exchange, const char *type, void *data, size_t size,
                        struct error *err)
{
    if (data && exchange->http_status < MHD_HTTP_BAD_REQUEST &&
        exchange_reserve(exchange, size, "the answer", err) != STATUS_OK) {
        free(data);
        return err->status;
    }
    struct MHD_Response *response =
        data ? MHD_create_response_from_buffer_with_free_callback(size, data, free) : NULL;
    if (!response)
        free(data);
    return reply_response(exchange, type, response, size, err);
}

enum status reply_static(struct exchange *exchange, const char *type, const void *data, size_t size,
                         struct error *err)
{
    return reply_response(
        exchange, type, MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_PERSISTENT),
        size, err);
}

enum status reply_text(struct exchange *exchange, const char *type, char *text, struct error *err)
{
    return reply_bytes(exchange, type, text, text ? strlen(text) : 0, err);
}

enum status reply_json(struct exchange *exchange, json_t *value, struct error *err)
{
    return reply_text(exchange, "application/json", json_to_line(value), err);
}
