#include "server/http/dispatch/lifecycle.h"

#include <string.h>

#include "render/util.h"
#include "server/http/dispatch/metrics.h"
#include "server/http/dispatch/quota.h"
#include "server/http/dispatch/router.h"
#include "server/http/exchange/forwarded.h"
#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply.h"
#include "server/http/exchange/wait.h"
#include "server/log.h"

enum {
    SLOWEST_BYTES_PER_MS = 16, /* a body that comes this fast never runs out of time */
    HTTP_CLIENT_LEFT = 499,    /* in the log and the metrics, as nginx has it */
};

static const struct error abandonments[] = {
    [CLIENT_LEFT] = {STATUS_CANCELLED,
                     .detail = "the run was cancelled, because its client disconnected"},
    [CLIENT_STALLED] = {STATUS_CANCELLED,
                        .detail = "the run was cancelled, because its client stopped reading"},
    [SERVER_STOPPING] = {STATUS_CANCELLED,
                         .detail = "the run was cancelled, because the server was stopping"},
};

void *lifecycle_open(void *pointer, const char *target, struct MHD_Connection *mhd)
{
    struct http *http = pointer;
    struct connection *connection =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    size_t size = strlen(target) + 1;
    struct exchange *exchange = connection ? malloc(sizeof *exchange + size) : NULL;
    if (!exchange)
        return NULL;
    *exchange = (struct exchange){
        .http = http,
        .service = http->service,
        .connection = connection,
        .started_ms = now_ms(),
        .client.limits = &http->options->limits,
        .http_status = MHD_HTTP_OK,
    };
    memcpy(exchange->target, target, size);
    connection->exchange = exchange;
    connection->unread = true;
    connection_enter(connection, CONNECTION_READING);

    /* The library would now list the parameters in the connection's memory, and hang up without a
     * word if they did not fit. We read them from our copy, so it is shown none. */
    char *query = strchr(target, '?');
    if (query && query[1])
        query[1] = 0;
    return exchange;
}

static enum MHD_Result begin(struct exchange *exchange, const char *path, const char *method)
{
    exchange->stage = STAGE_BODY;
    exchange->late = exchange->http->draining;
    exchange->http->exchanges++;
    exchange->head = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    exchange_find_address(exchange);

    struct error err;
    if (router_admit(exchange, path, &err) == STATUS_OK)
        return MHD_YES;
    reply_problem(exchange, 0, &err);
    /* Answering now spares the upload, but closes the connection. */
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    bool upload = (length && strcmp(length, "0")) ||
                  exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    return upload || !exchange->response ? reply_send(exchange) : MHD_YES;
}

static enum status append_to_body(struct exchange *exchange, const char *data, size_t size,
                                  struct error *err)
{
    size_t total = exchange->body_size + size;
    TRY(router_check_body(exchange, total, err));
    TRY(exchange_reserve(exchange, size, "the request's body", err));
    if (!growable_fit(&exchange->body, total + 1))
        return fail_memory(err);
    *(char *)mempcpy((char *)exchange->body.data + exchange->body_size, data, size) = 0;
    exchange->body_size = total;
    exchange->connection->deadline_ms += (double)size / SLOWEST_BYTES_PER_MS;
    return STATUS_OK;
}

/* The library cannot answer in the middle of an upload, so a refusal waits for its end. */
static enum MHD_Result receive(struct exchange *exchange, const char *data, size_t *size)
{
    struct error err;
    if (!exchange->response && append_to_body(exchange, data, *size, &err) != STATUS_OK) {
        reply_problem(exchange, 0, &err);
        if (!exchange->response)
            return MHD_NO;
    }
    *size = 0;
    return MHD_YES;
}

static enum status call_handler(struct exchange *exchange, struct error *err)
{
    const struct route *route = exchange->route;
    exchange->watcher =
        (struct watcher){exchange->client, connection_wake, exchange->connection, .run = NULL};
    TRY(quota_admit(exchange, err));
    return route->blocks ? exchange_block(exchange, POOL_QUERIES, route->handler, NULL, err)
                         : route->handler(exchange, err);
}

/* False if the step is still waiting. Its failure becomes the answer. */
static bool take_step(struct exchange *exchange)
{
    struct error err = {0};
    enum abandonment abandoned = exchange->connection->abandoned;
    enum status status = quota_step(exchange, &err);
    if (status == STATUS_WAIT && abandoned) {
        run_leave(&exchange->watcher, &abandonments[abandoned]);
        status = fail_stopping(&err);
    }
    if (status != STATUS_OK && status != STATUS_WAIT) {
        run_leave(&exchange->watcher, &err);
        reply_problem(exchange, 0, &err);
    }
    return status != STATUS_WAIT;
}

static enum MHD_Result answer(struct exchange *exchange)
{
    struct connection *connection = exchange->connection;
    if (exchange->stage == STAGE_BODY) {
        exchange->stage = STAGE_ANSWERING;
        exchange->step = exchange->response ? NULL : call_handler;
        connection->unread = false;
        connection_enter(connection, CONNECTION_ANSWERING);
    }
    if (connection->abandoned && connection->abandoned != SERVER_STOPPING)
        return MHD_NO;
    if (!exchange->step || take_step(exchange))
        return reply_send(exchange);
    connection_suspend(connection, exchange->watcher.deadline_ms);
    return MHD_YES;
}

enum MHD_Result lifecycle_advance(void *http, struct MHD_Connection *mhd, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **pointer)
{
    (void)http, (void)mhd;
    struct exchange *exchange = *pointer;
    if (!exchange || exchange->stage == STAGE_SENDING)
        return MHD_NO;
    if (exchange->stage != STAGE_HEADERS)
        return *upload_size ? receive(exchange, upload, upload_size) : answer(exchange);
    exchange->connection->takes_interim = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
    return begin(exchange, path, method);
}

static void report(const struct exchange *exchange, bool sent)
{
    struct http *http = exchange->http;
    bool answered = exchange->stage == STAGE_SENDING;
    char forwarded[INET6_ADDRSTRLEN] = "";
    if (!IN6_ARE_ADDR_EQUAL(&exchange->address, &exchange->connection->peer))
        address_format(&exchange->address, forwarded);
    struct log_request line = {
        .client = *forwarded ? forwarded : exchange->connection->address,
        .method = exchange->method,
        .target = exchange->target,
        .status = answered ? exchange->http_status : HTTP_CLIENT_LEFT,
        .complete = sent,
        .bytes = answered && !exchange->head ? exchange->bytes : 0,
        .ms = now_ms() - exchange->started_ms,
        .run = answered ? reply_find_header(exchange, "Fractile-Run") : NULL,
        .cache = answered ? reply_find_header(exchange, "Fractile-Cache") : NULL,
    };
    metrics_count_request(http->metrics, exchange->route, line.status, line.bytes, line.ms);
    if (!http->options->quiet)
        log_request(&line);
    http->exchanges--;
}

static void close_exchange(struct exchange *exchange, bool sent)
{
    struct connection *connection = exchange->connection;
    quota_close(exchange);
    run_leave(&exchange->watcher,
              sent ? NULL : &abandonments[connection->abandoned ?: CLIENT_LEFT]);
    if (exchange->stage != STAGE_HEADERS)
        report(exchange, sent);
    connection->exchange = NULL;
    connection_enter(connection, CONNECTION_READING);

    if (exchange->response && !exchange->response_kept)
        MHD_destroy_response(exchange->response);
    request_free(&exchange->request);
    json_decref(exchange->query);
    json_decref(exchange->json);
    json_decref(exchange->parameters);
    free(exchange->tile_key.text);
    free(exchange->call);
    growable_clear(&exchange->body);
    free(exchange->tail);
    reservation_release(&exchange->memory);
    free(exchange);
}

void lifecycle_complete(void *http, struct MHD_Connection *mhd, void **exchange,
                        enum MHD_RequestTerminationCode code)
{
    (void)http, (void)mhd;
    if (*exchange)
        close_exchange(*exchange, code == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *exchange = NULL;
}

void lifecycle_connection(void *http, struct MHD_Connection *mhd, void **pointer,
                          enum MHD_ConnectionNotificationCode code)
{
    struct connection *connection = *pointer;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *pointer = connection_open(http, mhd);
    } else if (connection) {
        if (connection->exchange)
            close_exchange(connection->exchange, false);
        connection_close(connection);
    }
}
