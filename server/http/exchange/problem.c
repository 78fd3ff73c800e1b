#include "server/http/exchange/problem.h"

#include <string.h>

#include "render/util.h"
#include "server/http/exchange/reply.h"
#include "server/log.h"
#include "server/request/values.h"

struct problem {
    unsigned http_status;
    enum status status; /* STATUS_OK for those that only HTTP has */
    const char *type, *title;
};

static const struct problem problems[] = {
    {400, STATUS_INVALID, "invalid", "Invalid request"},
    {401, STATUS_OK, "unauthorized", "Token needed"},
    {404, STATUS_NOT_FOUND, "not-found", "Not found"},
    {405, STATUS_OK, "method-not-allowed", "Method not allowed"},
    {409, STATUS_CONFLICT, "conflict", "Conflict"},
    {409, STATUS_CANCELLED, "cancelled", "Cancelled"},
    {410, STATUS_OK, "gone", "No longer kept"},
    {413, STATUS_TOO_LARGE, "too-large", "Past a limit"},
    {414, STATUS_OK, "url-too-long", "URL too long"},
    {416, STATUS_OK, "range", "No such range"},
    {422, STATUS_UNSUPPORTED, "unsupported", "Not possible on this host"},
    {429, STATUS_OK, "too-many-requests", "Past this address's share"},
    {503, STATUS_BUSY, "busy", "Busy"},
    {504, STATUS_TIMEOUT, "timeout", "Past the time limit"},
    {500, STATUS_FAILED, "failed", "Failed"},
};

static const struct problem *find_problem(unsigned http_status, const struct error *err)
{
    const struct problem *problem = problems, *last = problems + COUNT_OF(problems) - 1;
    while (problem < last && (http_status ? problem->http_status != http_status
                                          : !err->status || problem->status != err->status))
        problem++;
    return problem;
}

static json_t *problem_json(unsigned http_status, const struct error *err)
{
    const struct problem *problem = find_problem(http_status, err);
    return json_pack("{ss+ ss si so so* so* so*}", "type", "urn:fractile:", problem->type, "title",
                     problem->title, "status", problem->http_status, "detail",
                     json_text(err->detail), "field", err->field[0] ? json_text(err->field) : NULL,
                     "line", err->line ? json_integer(err->line) : NULL, "column",
                     err->column ? json_integer(err->column) : NULL);
}

char *problem_text(unsigned http_status, const struct error *err)
{
    return json_to_line(problem_json(http_status, err));
}

static bool plus_became_space(const struct exchange *exchange, const char *field)
{
    const char *value = exchange_query(exchange, field);
    return value && strchr(value, ' ') && strchr(exchange->target, '+') &&
           !json_object_get(exchange->json, field);
}

void reply_problem(struct exchange *exchange, unsigned http_status, const struct error *cause)
{
    struct error err = *cause, ignored;
    const struct problem *problem = find_problem(http_status, &err);
    if (problem->status == STATUS_FAILED)
        log_message("error", "%s", err.detail);
    if (exchange->response)
        return; /* whoever found the error has answered */

    size_t length = strlen(err.detail);
    if (err.status == STATUS_INVALID && plus_became_space(exchange, err.field))
        snprintf(err.detail + length, sizeof err.detail - length,
                 " (a + in a query is a space: write %%2B for a plus)");
    if (problem->status == STATUS_BUSY)
        reply_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    exchange->http_status = problem->http_status;
    if (reply_text(exchange, "application/problem+json", problem_text(http_status, &err),
                   &ignored) != STATUS_OK)
        log_message("error", "%s", ignored.detail);
}

enum status reply_problem_with(struct exchange *exchange, json_t *members, struct error *err)
{
    if (!members)
        return err->status;
    json_t *problem = problem_json(0, err);
    exchange->http_status = find_problem(0, err)->http_status;
    json_object_update_new(problem, members);
    return reply_text(exchange, "application/problem+json", json_to_line(problem), err);
}
