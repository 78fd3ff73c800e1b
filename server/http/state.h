/* server/http/state.h: what the daemon's own files share. Routes see exchange.h and waiting.h.
 * All of it belongs to the HTTP thread, but for an exchange whose errand is running. */
#pragma once
#include <stdatomic.h>

#include <microhttpd.h>

#include "server/http/routes.h"
#include "server/http/waiting.h"
#include "server/http/wakeups.h"

/* A descriptor in the daemon's epoll set. */
struct watch {
    int fd;
    void (*ready)(struct daemon *daemon, struct watch *watch);
};

struct client {
    struct watch watch; /* first; it fires once, when the peer closes */
    char address[48];
    double deadline; /* by which a whole request must have come; INFINITY while it is answered */
    bool left;       /* the peer has closed */
    bool unread;     /* it may be sending a request that we answered without reading */
    struct exchange *exchange; /* or NULL */
    LIST_ENTRY(client) link;
};
LIST_HEAD(clients, client);

struct daemon {
    const struct service *service;
    const struct options *options;
    const char *token; /* or NULL */
    char url[80];

    struct MHD_Daemon *mhd;
    int epoll_fd;
    struct watch listener, signals, woken, sockets;
    struct wakeups wakeups;

    struct clients clients, closing;
    unsigned client_count, client_limit, closing_count;

    struct errands *errands;
    struct tiles *tiles;
    struct metrics *metrics;

    unsigned accepted;       /* exchanges that have begun, and that still hold anything */
    uint64_t reserved_bytes; /* by those exchanges */
    bool draining;
    double abandon_at; /* the end of the grace period */
};

enum stage { STAGE_HEADERS, STAGE_BODY, STAGE_ANSWERING, STAGE_SENDING };

enum { REPLY_HEADER_BYTES = 4096 };

struct exchange {
    struct daemon *daemon;
    struct client *client;             /* NULL once closed, which an errand may outlive */
    struct MHD_Connection *connection; /* likewise */
    enum stage stage;
    double started_ms;
    bool late; /* it began after the stop signal */
    bool suspended;
    atomic_bool abandoned;
    uint64_t reserved_bytes;

    /* The request. */
    char method[16];
    bool head;
    const struct route *route; /* or NULL */
    const struct limits *limits;
    char *tail;
    json_t *query, *json, *scalars; /* the last keeps the text of exchange_parameter() */
    char *body;
    size_t body_size, body_room;
    struct request request;

    /* The work. */
    route_handler *step;
    void *state;
    void (*release_state)(void *state);
    struct wakeup wakeup;
    struct errand *errand; /* until it has ended and its output has been sent */

    /* The answer. */
    unsigned http_status;
    char headers[REPLY_HEADER_BYTES]; /* names and values, each ended by a NUL */
    size_t headers_size, preamble_size;
    struct MHD_Response *response;
    bool response_kept; /* it has its headers, and belongs to a kept_reply */
    uint64_t bytes;     /* of the body */
    stream_source *source;
    struct chunk chunk; /* the part of a stream that is being sent */
    size_t chunk_sent;

    char target[]; /* the path and query, as they came */
};

/* daemon.c */
bool daemon_watch(struct daemon *daemon, struct watch *watch, uint32_t events);
void daemon_unwatch(struct daemon *daemon, struct watch *watch);

/* listener.c: sets daemon->listener.fd and daemon->url. */
MUST_USE enum status listener_open(struct daemon *daemon, struct error *err);

/* clients.c: connections. */
unsigned clients_limit(const struct options *options);
void clients_accept(struct daemon *daemon, struct watch *listener);
void clients_notify(void *daemon, struct MHD_Connection *connection, void **client,
                    enum MHD_ConnectionNotificationCode code);
void client_expect_request(struct daemon *daemon, struct client *client);
/* Closes those past their deadline, at `now`. */
void clients_sweep(struct daemon *daemon, double now);

/* lifecycle.c: libmicrohttpd's calls for one request, in order. */
void *exchange_open(void *daemon, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_advance(void *daemon, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **exchange);
void exchange_complete(void *daemon, struct MHD_Connection *connection, void **exchange,
                       enum MHD_RequestTerminationCode code);

void exchange_suspend(struct exchange *exchange);
void exchange_resume(struct exchange *exchange);
void exchange_abandon(struct exchange *exchange);
void exchange_close(struct exchange *exchange, bool sent);
void exchange_free(struct exchange *exchange);
/* Calls a handler, and turns its failure into the answer. False if it is still waiting. */
bool exchange_call(struct exchange *exchange, route_handler *handler);
MUST_USE enum status exchange_reserve(struct exchange *exchange, uint64_t bytes, struct error *err);

/* router.c: finds the route and checks what the headers allow. It may answer at once. */
MUST_USE enum status router_admit(struct exchange *exchange, const char *path, struct error *err);
MUST_USE enum status router_check_body(const struct exchange *exchange, uint64_t size,
                                       struct error *err);

/* access.c */
void access_allow_origin(struct exchange *exchange, const struct route *route);
MUST_USE enum status access_authorise(struct exchange *exchange, struct error *err);

/* reply.c */
MUST_USE enum status reply_response(struct exchange *exchange, const char *type,
                                    struct MHD_Response *response, uint64_t bytes,
                                    struct error *err);
/* Takes text, which came from malloc() or is NULL, and ends it with a newline. */
MUST_USE enum status reply_text(struct exchange *exchange, const char *type, char *text,
                                struct error *err);
/* Hands the answer to libmicrohttpd. */
enum MHD_Result reply_send(struct exchange *exchange);
/* The value given to reply_header(), or NULL. */
const char *reply_find_header(const struct exchange *exchange, const char *wanted);

/* problem.c: answers with an error. An http_status of 0 follows from its cause. */
void reply_problem(struct exchange *exchange, unsigned http_status, const struct error *cause);
/* The same as JSON text, which the caller frees. */
char *problem_text(unsigned http_status, const struct error *err);
