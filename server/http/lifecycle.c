/* An exchange from its request line to its last byte. Everything that it acquires hangs from it, so
 * one teardown serves wherever the client leaves. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/http/errands.h"
#include "server/http/metrics.h"
#include "server/http/state.h"
#include "server/log.h"

enum {
    SLOWEST_BYTES_PER_MS = 16, /* a body that comes this fast never runs out of time */
    HTTP_CLIENT_LEFT = 499,    /* in the log and the metrics, as nginx has it */
};

static void resume(void *exchange)
{
    exchange_resume(exchange);
}

void *exchange_open(void *daemon_pointer, const char *target, struct MHD_Connection *connection)
{
    struct daemon *daemon = daemon_pointer;
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    size_t size = strlen(target) + 1;
    struct exchange *exchange = client ? malloc(sizeof *exchange + size) : NULL;
    if (!exchange)
        return NULL;
    *exchange = (struct exchange){
        .daemon = daemon,
        .client = client,
        .connection = connection,
        .started_ms = now_ms(),
        .limits = &daemon->options->limits,
        .wakeup = {.queue = &daemon->wakeups, .call = resume, .context = exchange},
        .http_status = MHD_HTTP_OK,
    };
    memcpy(exchange->target, target, size);
    client->exchange = exchange;
    client->unread = true;
    client_expect_request(daemon, client);
    return exchange;
}

void exchange_suspend(struct exchange *exchange)
{
    MHD_suspend_connection(exchange->connection);
    exchange->suspended = true;
    if (exchange->client->left)
        exchange_abandon(exchange);
}

void exchange_resume(struct exchange *exchange)
{
    if (exchange->suspended)
        MHD_resume_connection(exchange->connection);
    exchange->suspended = false;
}

void exchange_abandon(struct exchange *exchange)
{
    exchange->abandoned = true;
    errand_interrupt(exchange->errand);
    exchange_resume(exchange);
}

enum status exchange_reserve(struct exchange *exchange, uint64_t bytes, struct error *err)
{
    struct daemon *daemon = exchange->daemon;
    uint64_t limit_mb = daemon->options->max_memory_mb;
    if (exchange->reserved_bytes + bytes > limit_mb << 20)
        return fail(err, STATUS_TOO_LARGE, NULL,
                    "this needs %" PRIu64 " MB, and the server holds at most %" PRIu64
                    " MB in flight: ask for a large picture with stream=true",
                    howmany(exchange->reserved_bytes + bytes, 1 << 20), limit_mb);
    if (daemon->reserved_bytes + bytes > limit_mb << 20)
        return fail(err, STATUS_BUSY, NULL,
                    "other requests fill the %" PRIu64 " MB that may be in flight: try again",
                    limit_mb);
    exchange->reserved_bytes += bytes;
    daemon->reserved_bytes += bytes;
    return STATUS_OK;
}

static enum status fail_stopping(struct error *err)
{
    return fail(err, STATUS_BUSY, NULL, "the server is stopping: try again");
}

enum status exchange_admit(struct exchange *exchange, uint64_t bytes, struct error *err)
{
    return exchange->late ? fail_stopping(err) : exchange_reserve(exchange, bytes, err);
}

bool exchange_call(struct exchange *exchange, route_handler *handler)
{
    struct error err = {0};
    enum status status = handler(exchange, &err);
    if (exchange->abandoned && (status == STATUS_WAIT || status == STATUS_CANCELLED))
        status = fail_stopping(&err);
    if (status != STATUS_OK && status != STATUS_WAIT)
        reply_problem(exchange, 0, &err);
    return status != STATUS_WAIT;
}

static enum MHD_Result begin(struct exchange *exchange, const char *path, const char *method)
{
    exchange->stage = STAGE_BODY;
    exchange->late = exchange->daemon->draining;
    exchange->daemon->accepted++;
    exchange->head = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    snprintf(exchange->method, sizeof exchange->method, "%s", method);

    struct error err;
    if (router_admit(exchange, path, &err) == STATUS_OK)
        return MHD_YES;
    if (!exchange->response)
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
    TRY(exchange_reserve(exchange, size, err));
    if (total >= exchange->body_room) {
        size_t room = MAX(total + 1, exchange->body_room * 2);
        char *body = realloc(exchange->body, room);
        if (!body)
            return fail_memory(err);
        exchange->body = body;
        exchange->body_room = room;
    }
    *(char *)mempcpy(exchange->body + exchange->body_size, data, size) = 0;
    exchange->body_size = total;
    exchange->client->deadline += (double)size / SLOWEST_BYTES_PER_MS;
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

static enum MHD_Result answer(struct exchange *exchange)
{
    if (exchange->stage == STAGE_BODY) {
        exchange->stage = STAGE_ANSWERING;
        exchange->client->deadline = INFINITY;
        exchange->client->unread = false;
        if (!exchange->response)
            exchange->step =
                exchange->route->lane == LANE_INLINE ? exchange->route->handler : errand_start;
    }
    if (exchange->abandoned && exchange->client->left)
        return MHD_NO;
    bool answered = exchange->errand ? errand_answered(exchange->errand)
                                     : !exchange->step || exchange_call(exchange, exchange->step);
    if (answered)
        return reply_send(exchange);
    exchange_suspend(exchange);
    return MHD_YES;
}

enum MHD_Result exchange_advance(void *daemon, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **exchange_pointer)
{
    (void)daemon, (void)connection, (void)version;
    struct exchange *exchange = *exchange_pointer;
    if (!exchange || exchange->stage == STAGE_SENDING)
        return MHD_NO;
    if (exchange->stage == STAGE_HEADERS)
        return begin(exchange, path, method);
    return *upload_size ? receive(exchange, upload, upload_size) : answer(exchange);
}

static void report(const struct exchange *exchange, bool sent)
{
    struct daemon *daemon = exchange->daemon;
    bool answered = exchange->stage == STAGE_SENDING;
    struct log_request line = {
        .client = exchange->client->address,
        .method = exchange->method,
        .target = exchange->target,
        .status = answered ? exchange->http_status : HTTP_CLIENT_LEFT,
        .complete = sent,
        .bytes = answered && !exchange->head ? exchange->bytes : 0,
        .ms = now_ms() - exchange->started_ms,
        .run = answered ? reply_find_header(exchange, "Fractile-Run") : NULL,
        .cache = answered ? reply_find_header(exchange, "Fractile-Cache") : NULL,
    };
    metrics_count_request(daemon->metrics, exchange->route, line.status, line.bytes, line.ms);
    if (!daemon->options->quiet)
        log_request(&line);
}

void exchange_close(struct exchange *exchange, bool sent)
{
    if (exchange->stage != STAGE_HEADERS)
        report(exchange, sent);
    exchange->client->exchange = NULL;
    client_expect_request(exchange->daemon, exchange->client);
    exchange->client = NULL;
    exchange->connection = NULL;
    exchange->suspended = false;
    if (errand_running(exchange->errand))
        exchange_abandon(exchange); /* its end frees the exchange */
    else
        exchange_free(exchange);
}

void exchange_complete(void *daemon, struct MHD_Connection *connection, void **exchange,
                       enum MHD_RequestTerminationCode code)
{
    (void)daemon, (void)connection;
    if (*exchange)
        exchange_close(*exchange, code == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *exchange = NULL;
}

void exchange_free(struct exchange *exchange)
{
    if (exchange->release_state)
        exchange->release_state(exchange->state);
    wakeup_withdraw(&exchange->wakeup);
    errand_free(exchange->errand);
    if (exchange->response && !exchange->response_kept)
        MHD_destroy_response(exchange->response);
    free(exchange->chunk.data);
    request_free(&exchange->request);
    json_decref(exchange->query);
    json_decref(exchange->json);
    json_decref(exchange->scalars);
    free(exchange->body);
    free(exchange->tail);
    exchange->daemon->reserved_bytes -= exchange->reserved_bytes;
    exchange->daemon->accepted -= exchange->stage != STAGE_HEADERS;
    free(exchange);
}
