/* The routes that submit a run and answer with its output. */
#include "server/http/exchange/reply_run.h"
#include "server/http/exchange/wait.h"
#include "server/http/routes.h"
#include "server/runs/work.h"

static enum status start_picture(struct exchange *exchange, struct error *err)
{
    TRY(exchange_plan(exchange, start_picture, err));
    TRY(run_submit_picture(exchange->service->runs, &exchange->request, NULL, &exchange->watcher,
                           err));
    return exchange_await(exchange, reply_run);
}

enum status route_render(struct exchange *exchange, struct error *err)
{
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
    TRY(work_submit(exchange->service->runs, exchange->route->kind, parameters, &exchange->watcher,
                    err));
    return exchange_await(exchange, reply_run);
}
