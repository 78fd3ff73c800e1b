/* server/http/exchange/exchange.h: one request and its answer. Everything that it acquires hangs
 * from it, so one teardown serves wherever the client leaves. Whatever these functions give is
 * borrowed from it. */
#pragma once
#include "render/growable.h"
#include "server/http/connections/connection.h"
#include "server/http/route.h"
#include "server/request/tile.h"
#include "server/runs/runs.h"

enum stage { STAGE_HEADERS, STAGE_BODY, STAGE_ANSWERING, STAGE_SENDING };

enum { REPLY_HEADER_BYTES = 4096 };

/* What a guest's exchange costs, for dispatch/quota.h. */
struct meter {
    bool on;
    bool paused;         /* before its refusal */
    double uncharged_ms; /* of handlers and blocking calls */
    double run_ms;       /* of its run, as last charged */
    LIST_ENTRY(exchange) link;
};

struct exchange {
    struct http *http;
    const struct service *service;
    struct connection *connection;
    enum stage stage;
    double started_ms;
    bool late; /* it began after the stop signal */
    size_t memory_bytes;
    struct reservation memory;

    /* The request. */
    char method[16];
    bool head;
    const struct route *route; /* or NULL */
    struct in6_addr address;   /* of the client, which may be behind a proxy */
    struct client client;
    struct limits layer_limits; /* to which a guest's client may point */
    char *tail;                 /* what the `*` of the route's path matched, decoded */
    json_t *query, *json, *parameters;
    struct growable body; /* with a NUL after it, or no data if there is none */
    size_t body_size;
    struct request request;
    struct tile_key tile_key;

    /* The wait. */
    route_handler *step;
    struct watcher watcher;
    struct blocking_call *call;
    struct meter meter;

    /* The answer. */
    unsigned http_status;
    char headers[REPLY_HEADER_BYTES]; /* names and values, each ended by a NUL */
    size_t headers_size, preamble_size;
    struct MHD_Response *response;
    bool response_kept; /* it has its headers, and belongs to a kept_reply */
    uint64_t bytes;     /* of the body */
    const char *unsent; /* of the piece of a stream that is being sent */
    size_t unsent_size;

    char target[]; /* the path and query, as they came */
};

/* Counts more memory as the exchange's, until it ends. */
MUST_USE enum status exchange_reserve(struct exchange *exchange, size_t bytes, const char *what,
                                      struct error *err);

/* For new work. STATUS_BUSY: the server is stopping. */
MUST_USE enum status exchange_admit(const struct exchange *exchange, struct error *err);
enum status fail_stopping(struct error *err);

/* The first of that name. NULL if there is none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_query(const struct exchange *exchange, const char *name);

/* Whether `matches` is true of any line of a header that may be repeated. */
bool exchange_any_header(const struct exchange *exchange, const char *name,
                         bool (*matches)(const char *value, const char *wanted),
                         const char *wanted);

/* Whether If-None-Match names this ETag. */
bool exchange_has_etag(const struct exchange *exchange, const char *etag);

/* Fails if the query has a name that is not among names, which a NULL ends. */
MUST_USE enum status exchange_check_query(const struct exchange *exchange, const char *const *names,
                                          struct error *err);

/* The members of the query and of the JSON body, which wins, for request/parameters.h. */
MUST_USE enum status exchange_parameters(struct exchange *exchange, json_t **out,
                                         struct error *err);

/* Sets exchange->request from the same, less `others` (as for request_set_json). */
MUST_USE enum status exchange_read_request(struct exchange *exchange, const char *const *others,
                                           struct error *err);
