#include "server/http/dispatch/quota.h"

#include <math.h>

#include "render/util.h"
#include "server/http/dispatch/usage.h"
#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply.h"

enum {
    CHARGE_MS = 50, /* between two charges for the renders under way */
    /* To refuse a client that asks again at once would keep the event loop busy. So after so many
     * refusals in its minute, each comes after a pause. */
    PROMPT_REFUSALS = 256,
    PAUSE_MS = 250,
};

#define REQUEST_MS 0.02 /* what reading a request and sending its answer costs, roughly */

struct quota {
    uv_timer_t timer;
    LIST_HEAD(, exchange) metered;
    struct usage_table table;
};

struct quota *quota_create(struct http *http)
{
    struct quota *quota = calloc(1, sizeof *quota);
    if (quota) {
        uv_timer_init(&http->loop, &quota->timer);
        quota->timer.data = quota;
    }
    return quota;
}

static struct usage *usage_of(const struct exchange *exchange)
{
    return usage_find(&exchange->http->quota->table, exchange->client.address, now_ms());
}

static bool is_spent(const struct exchange *exchange)
{
    return usage_of(exchange)->used_ms >= exchange->http->options->public_cpu_seconds * 1e3;
}

/* A shared render counts for each of its guests. */
static void charge(struct exchange *exchange)
{
    struct meter *meter = &exchange->meter;
    if (exchange->watcher.run) {
        struct run_record record;
        run_record(&exchange->watcher, &record);
        meter->uncharged_ms += record.report.service_ms - meter->run_ms;
        meter->run_ms = record.report.service_ms;
    }
    usage_of(exchange)->used_ms += meter->uncharged_ms;
    meter->uncharged_ms = 0;
}

static void charge_all(uv_timer_t *timer)
{
    struct quota *quota = timer->data;
    struct exchange *exchange;
    LIST_FOREACH(exchange, &quota->metered, meter.link)
    charge(exchange);
    LIST_FOREACH(exchange, &quota->metered, meter.link)
    if (exchange->watcher.run && is_spent(exchange))
        connection_wake(exchange->connection);
    if (LIST_EMPTY(&quota->metered))
        uv_timer_stop(timer);
}

static enum status refuse(struct exchange *exchange, struct error *err)
{
    double seconds = fmax(ceil((usage_of(exchange)->ends_ms - now_ms()) / 1e3), 1);
    reply_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "%.0f", seconds);
    fail(err, STATUS_BUSY, NULL,
         "this address has used its %g s of computing for the minute: try again in %.0f s, or send "
         "the token",
         exchange->http->options->public_cpu_seconds, seconds);
    reply_problem(exchange, MHD_HTTP_TOO_MANY_REQUESTS, err);
    return err->status;
}

enum status quota_admit(struct exchange *exchange, struct error *err)
{
    struct quota *quota = exchange->http->quota;
    if (exchange->client.priority != PRIORITY_GUEST || !quota)
        return STATUS_OK;
    if (is_spent(exchange)) {
        if (usage_of(exchange)->refusals++ < PROMPT_REFUSALS || exchange->meter.paused)
            return refuse(exchange, err);
        exchange->meter.paused = true;
        exchange->watcher.deadline_ms = now_ms() + PAUSE_MS;
        return STATUS_WAIT;
    }
    exchange->meter = (struct meter){.on = true, .uncharged_ms = REQUEST_MS};
    LIST_INSERT_HEAD(&quota->metered, exchange, meter.link);
    if (!uv_is_active((uv_handle_t *)&quota->timer))
        uv_timer_start(&quota->timer, charge_all, CHARGE_MS, CHARGE_MS);
    return STATUS_OK;
}

enum status quota_step(struct exchange *exchange, struct error *err)
{
    if (exchange->client.priority != PRIORITY_GUEST || !exchange->http->quota)
        return exchange->step(exchange, err);
    if (exchange->meter.on)
        charge(exchange); /* the step may leave the run */
    double began_ms = now_ms();
    enum status status = exchange->step(exchange, err);
    exchange->meter.uncharged_ms += now_ms() - began_ms;
    return status == STATUS_WAIT && exchange->watcher.run && is_spent(exchange)
               ? refuse(exchange, err)
               : status;
}

void quota_close(struct exchange *exchange)
{
    if (!exchange->meter.on)
        return;
    charge(exchange);
    LIST_REMOVE(exchange, meter.link);
}
