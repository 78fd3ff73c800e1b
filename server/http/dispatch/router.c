#include "server/http/dispatch/router.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/http/dispatch/access.h"
#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply.h"
#include "server/http/routes.h"
#include "server/request/query.h"

/* What the route's `*` matches, and its length. NULL if the path is another route's. */
static const char *match(const struct route *route, const char *path, size_t *length)
{
    size_t before = strcspn(route->path, "*");
    if (strncmp(route->path, path, before) || (!route->path[before] && path[before]))
        return NULL;
    const char *ending = route->path + before + (route->path[before] == '*');
    size_t rest = strlen(path + before), after = strlen(ending);
    *length = rest - after;
    return rest >= after && strcmp(path + before + *length, ending) == 0 ? path + before : NULL;
}

static unsigned verb_of(const char *method)
{
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        return VERB_GET;
    if (strcmp(method, "POST") == 0)
        return VERB_POST;
    return strcmp(method, "DELETE") == 0 ? VERB_DELETE : 0;
}

static void list_verbs(struct exchange *exchange, const char *header, unsigned verbs)
{
    reply_header(exchange, header, "%s%s%sOPTIONS", verbs & VERB_GET ? "GET, HEAD, " : "",
                 verbs & VERB_POST ? "POST, " : "", verbs & VERB_DELETE ? "DELETE, " : "");
}

/* A browser's preflight never has the token. */
static enum status answer_options(struct exchange *exchange, unsigned verbs, struct error *err)
{
    list_verbs(exchange, "Allow", verbs);
    list_verbs(exchange, "Access-Control-Allow-Methods", verbs);
    reply_header(exchange, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, If-None-Match, *");
    reply_header(exchange, "Access-Control-Max-Age", "86400");
    exchange->http_status = MHD_HTTP_NO_CONTENT;
    return reply_static(exchange, NULL, "", 0, err);
}

enum status router_check_body(const struct exchange *exchange, uint64_t size, struct error *err)
{
    const struct options *options = exchange->http->options;
    uint64_t limit_kb =
        exchange->route->takes_file ? options->max_file_mb << 10 : options->max_body_kb;
    if (size > limit_kb << 10)
        return fail(err, STATUS_TOO_LARGE, NULL, "this server allows a body of %u KB here",
                    (unsigned)limit_kb);
    return STATUS_OK;
}

/* Any page may send a form anywhere, but it cannot call one JSON without asking first. */
static enum status check_media_type(const struct exchange *exchange, struct error *err)
{
    static const char json[] = "application/json";
    const char *type = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE) ?: "";
    if (exchange->route->takes_file || !exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN) ||
        (strcspn(type, "; ") == strlen(json) && strncasecmp(type, json, strlen(json)) == 0))
        return STATUS_OK;
    return fail(err, STATUS_INVALID, NULL, "a POST with an Origin must have Content-Type: %s",
                json);
}

static enum status admit_to_route(struct exchange *exchange, const char *path, struct error *err)
{
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length)
        TRY(router_check_body(exchange, strtoull(length, NULL, 10), err));
    if (verb_of(exchange->method) == VERB_POST)
        TRY(check_media_type(exchange, err));

    const char *query = strchrnul(exchange->target, '?');
    TRY(exchange_reserve(exchange, query_memory(query), "the query", err));
    TRY(query_parse(query + (*query == '?'), &exchange->query, err));
    size_t tail_length = 0;
    const char *tail = match(exchange->route, path, &tail_length);
    exchange->tail = strndup(tail, tail_length);
    return exchange->tail ? STATUS_OK : fail_memory(err);
}

static enum status check_url(struct exchange *exchange, struct error *err)
{
    unsigned limit_kb = exchange->http->options->max_url_kb;
    if (strlen(exchange->target) <= (size_t)limit_kb << 10)
        return STATUS_OK;
    fail(err, STATUS_TOO_LARGE, NULL,
         "this server allows a URL of %u KB: POST the request as JSON, a tile to /v1/tiles",
         limit_kb);
    reply_problem(exchange, MHD_HTTP_URI_TOO_LONG, err);
    return err->status;
}

enum status router_admit(struct exchange *exchange, const char *path, struct error *err)
{
    const struct route *same_path = NULL;
    unsigned verb = verb_of(exchange->method), verbs = 0;
    for (const struct route *route = routes; route->path && !exchange->route; route++) {
        size_t length;
        if (!match(route, path, &length))
            continue;
        same_path = route;
        verbs |= route->verbs;
        if (route->verbs & verb)
            exchange->route = route;
    }

    access_allow_origin(exchange, same_path);
    if (same_path && strcmp(exchange->method, "OPTIONS") == 0)
        return answer_options(exchange, verbs, err);
    TRY(check_url(exchange, err));
    TRY(access_authorise(exchange, err));
    if (exchange->route)
        return admit_to_route(exchange, path, err);
    if (!same_path)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "there is nothing at %.100s: /openapi.yaml lists the routes", path);

    list_verbs(exchange, "Allow", verbs);
    fail(err, STATUS_INVALID, NULL, "%.100s does not take %s: use %s", path, exchange->method,
         reply_find_header(exchange, "Allow"));
    reply_problem(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, err);
    return err->status;
}
