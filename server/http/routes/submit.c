/* The routes that submit a run and answer with its output or, for a job, with its record. */
#include <string.h>
#include <strings.h>

#include "server/http/exchange/reply_run.h"
#include "server/http/exchange/wait.h"
#include "server/http/routes.h"
#include "server/jobs/jobs.h"
#include "server/kinds/kinds.h"

#define RESPOND_ASYNC "respond-async"

/* The end of a list's item, whose quoted text may hold commas. */
static const char *skip_item(const char *text)
{
    for (bool quoted = false; *text && (quoted || *text != ','); text++) {
        quoted ^= *text == '"';
        text += quoted && *text == '\\' && text[1];
    }
    return text;
}

static bool lists_preference(const char *list, const char *name)
{
    for (; *(list += strspn(list, ", \t")); list = skip_item(list))
        if (strcspn(list, ",;= \t") == strlen(name) && strncasecmp(list, name, strlen(name)) == 0)
            return true;
    return false;
}

/* Any page may ask for a picture, but one that cannot read /v1/runs must not leave work behind. */
static bool is_from_foreign_page(const struct exchange *exchange)
{
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    return site && strcmp(site, "same-origin") != 0 && !exchange->http->options->cors_origins;
}

/* RFC 7240 says to ignore a preference that cannot be met. */
static bool becomes_job(const struct exchange *exchange)
{
    return strcmp(exchange->method, MHD_HTTP_METHOD_POST) == 0 && exchange->service->jobs &&
           exchange_any_header(exchange, "Prefer", lists_preference, RESPOND_ASYNC) &&
           run_kind_named(exchange->route->kind->name) && !is_from_foreign_page(exchange);
}

static enum status store_job(struct exchange *exchange, struct error *err)
{
    struct run_record *record;
    TRY(jobs_submit(exchange->service->jobs, exchange->route->kind, exchange->parameters, &record,
                    err));
    exchange->http_status = MHD_HTTP_ACCEPTED;
    reply_header(exchange, MHD_HTTP_HEADER_LOCATION, "/v1/runs/%s", record->id);
    reply_header(exchange, "Preference-Applied", RESPOND_ASYNC);
    reply_header(exchange, "Fractile-Run", "%s", record->id);
    json_t *answer = run_record_json(record);
    free(record);
    return reply_json(exchange, answer, err);
}

static enum status start_picture(struct exchange *exchange, struct error *err)
{
    TRY(exchange_plan(exchange, start_picture, err));
    TRY(run_submit_picture(exchange->service->runs, &exchange->request, NULL, &exchange->watcher,
                           err));
    return exchange_await(exchange, reply_run);
}

enum status route_render(struct exchange *exchange, struct error *err)
{
    if (becomes_job(exchange))
        return route_work(exchange, err);
    TRY(exchange_read_request(exchange, NULL, err));
    TRY(request_check_limits(&exchange->request, exchange->client.limits, err));
    TRY(exchange_admit(exchange, err));
    return start_picture(exchange, err);
}

enum status route_work(struct exchange *exchange, struct error *err)
{
    json_t *parameters;
    TRY(exchange_admit(exchange, err));
    TRY(exchange_parameters(exchange, &parameters, err));
    if (becomes_job(exchange))
        return exchange_block(exchange, POOL_PLANS, store_job, NULL, err);
    TRY(work_submit(exchange->service->runs, exchange->route->kind, parameters, &exchange->watcher,
                    err));
    return exchange_await(exchange, reply_run);
}
