/* /v1/render */
#include "server/http/body.h"
#include "server/http/picture.h"
#include "server/http/routes.h"

static void finish_run(void *run)
{
    run_finish(run);
}

/* The record is in the history before the answer's last byte leaves. */
static void finish_now(struct exchange *exchange)
{
    run_finish(exchange_state(exchange));
    exchange_keep(exchange, NULL, NULL);
}

static enum status read_job(struct exchange *exchange, struct chunk *chunk, struct error *err)
{
    enum status status = job_read(run_job(exchange_state(exchange)), chunk, err);
    if (status != STATUS_WAIT && (status != STATUS_OK || !chunk->data))
        finish_now(exchange);
    return status;
}

static enum status answer_whole(struct exchange *exchange, struct error *err)
{
    struct run *run = exchange_state(exchange);
    if (!run_ended(run))
        return STATUS_WAIT;
    struct picture_facts facts;
    picture_describe(run, &facts);
    picture_reply_headers(exchange, &facts);
    picture_reply_timing(exchange, &facts.timing);

    struct body *body = NULL;
    enum status status = body_from_job(run_job(run), &body, err);
    if (status == STATUS_OK && run_encoder(run)->no_output) {
        struct run_record record;
        run_record(run, &record);
        status = reply_json(exchange, run_record_json(&record), err);
    } else if (status == STATUS_OK) {
        status = reply_body(exchange, run_encoder(run)->media_type, body, err);
    }
    body_release(body);
    finish_now(exchange);
    return status;
}

/* The headers wait only for the choice of engine. */
static enum status answer_stream(struct exchange *exchange, struct error *err)
{
    struct run *run = exchange_state(exchange);
    struct job_report report;
    job_report(run_job(run), &report);
    if (report.state == JOB_FAILED || report.state == JOB_CANCELLED) {
        *err = report.error;
        return err->status;
    }
    if (!report.engine[0])
        return STATUS_WAIT;
    struct picture_facts facts;
    picture_describe(run, &facts);
    picture_reply_headers(exchange, &facts);
    return reply_stream(exchange, run_encoder(run)->media_type, read_job, err);
}

static enum status start_run(struct exchange *exchange, struct error *err)
{
    const struct request *request = exchange_last_request(exchange);
    TRY(exchange_plan_aside(exchange, start_run, err));
    TRY(exchange_admit(exchange, picture_bytes(request), err));

    struct run *run;
    TRY(run_picture(exchange_service(exchange)->runs, request, exchange_limits(exchange),
                    wakeup_post, exchange_wakeup(exchange), &run, err));
    exchange_keep(exchange, run, finish_run);
    bool stream = request->stream && !request->encoder->no_output;
    return exchange_await(exchange, stream ? answer_stream : answer_whole);
}

enum status route_render(struct exchange *exchange, struct error *err)
{
    struct request *request;
    TRY(exchange_request(exchange, NULL, &request, err));
    TRY(request_check_limits(request, exchange_limits(exchange), err));
    return start_run(exchange, err);
}
