/* /v1/runs: the runs that are under way, and the history of those that have ended. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/csv.h"
#include "server/history/history.h"
#include "server/history/page.h"
#include "server/history/timestamp.h"
#include "server/http/exchange/reply.h"
#include "server/http/routes.h"
#include "server/jobs/jobs.h"
#include "server/kinds/kinds.h"
#include "server/request/values.h"
#include "server/runs/registry.h"

enum { DEFAULT_LIMIT = 100, CURSOR_SIZE = 32 };
enum listing { LISTING_JSON, LISTING_CSV };

/* No id has this character, so `before` can take either. */
#define CURSOR_MARK '@'

/* Scripts may count columns, so new ones go at the end. */
static const char *const csv_columns[] = {
    "id",
    "kind",
    "host",
    "fingerprint",
    "started",
    "status",
    "label",
    "engine",
    "device",
    "threads",
    "precision",
    "reason",
    "request.width",
    "request.height",
    "request.samples",
    "request.iterations",
    "timing_ms.queue",
    "timing_ms.compile",
    "timing_ms.compute",
    "timing_ms.transfer",
    "timing_ms.encode",
    "timing_ms.total",
    "iterations_total",
    "checksum",
    "render_version",
    "warnings",
    "error",
    "request",
    "request_hash",
    "warmup",
    "release",
    "driver",
    NULL,
};

/* A form sends its empty fields too. */
static const char *given(const struct exchange *exchange, const char *name)
{
    const char *text = exchange_query(exchange, name);
    return text && *text ? text : NULL;
}

static enum status read_name(const struct exchange *exchange, const char *field,
                             const char *const *names, const char **out, struct error *err)
{
    unsigned index;
    if (!given(exchange, field))
        return STATUS_OK;
    TRY(parse_choice(given(exchange, field), field, names, &index, err));
    *out = names[index];
    return STATUS_OK;
}

/* Records may name devices that this host no longer has, so the manager is not asked. */
static enum status read_engine(const char *text, char *room, size_t size, const char **out,
                               struct error *err)
{
    static const char *const names[] = {"single", "cpu", "opencl", "all", NULL};
    static const char device[] = "opencl:";
    if (!text)
        return STATUS_OK;
    unsigned index;
    uint64_t number;
    if (parse_choice(text, "engine", names, &index, err) == STATUS_OK) {
        *out = names[index];
    } else if (strncasecmp(text, device, strlen(device)) == 0 &&
               parse_integer(text + strlen(device), "engine", 0, 999, &number, err) == STATUS_OK) {
        snprintf(room, size, "%s%" PRIu64, device, number);
        *out = room;
    } else {
        return fail(err, STATUS_INVALID, "engine",
                    "engine is where a run took place: single, cpu, opencl, opencl:N or all, not "
                    "\"%.40s\"",
                    text);
    }
    return STATUS_OK;
}

static enum status read_time(const struct exchange *exchange, const char *field, int64_t *out,
                             struct error *err)
{
    const char *text = given(exchange, field);
    if (text && !timestamp_parse(text, out))
        return fail(err, STATUS_INVALID, field,
                    "%s must be a time such as 2026-12-25 or 2026-12-25T12:00:00Z, not \"%.40s\"",
                    field, text);
    return STATUS_OK;
}

static enum status read_hash(const char *text, struct run_filter *filter, struct error *err)
{
    enum { DIGITS = 16 };
    if (!text)
        return STATUS_OK;
    if (strspn(text, "0123456789abcdefABCDEF") != DIGITS || text[DIGITS])
        return fail(err, STATUS_INVALID, "request_hash",
                    "request_hash must be 16 hexadecimal digits, as in a record, not \"%.40s\"",
                    text);
    filter->by_hash = true;
    filter->request_hash = strtoull(text, NULL, 16);
    return STATUS_OK;
}

/* The caller frees *out. */
static enum status find_record(const struct service *service, const char *id,
                               const struct error *cancel, struct run_record **out,
                               struct error *err)
{
    *out = cancel ? runs_cancel(service->runs, id, cancel) : runs_find(service->runs, id);
    if (*out && cancel && service->jobs && jobs_await_end(service->jobs, id)) {
        free(*out);
        *out = runs_find(service->runs, id);
    }
    if (*out)
        return STATUS_OK;
    if (!service->history)
        return fail(err, STATUS_NOT_FOUND, NULL,
                    "no run \"%.64s\" is under way, and this server keeps no history", id);
    return history_find(service->history, id, out, err);
}

/* A page's `next`, a run's id or a time. */
static enum status read_before(const struct service *service, const char *text, int64_t *out,
                               struct error *err)
{
    if (!text)
        return STATUS_OK;
    uint64_t cursor;
    if (text[0] == CURSOR_MARK &&
        parse_integer(text + 1, "before", 0, 1ULL << 53, &cursor, err) == STATUS_OK) {
        *out = (int64_t)cursor;
        return STATUS_OK;
    }
    struct run_record *record = NULL;
    if (find_record(service, text, NULL, &record, err) == STATUS_OK)
        *out = record->started_us;
    free(record);
    if (*out == INT64_MAX && !timestamp_parse(text, out))
        return fail(err, STATUS_INVALID, "before",
                    "before must be a page's `next`, a run's id or a time, not \"%.64s\"", text);
    return STATUS_OK;
}

static enum status read_filter(const struct exchange *exchange, struct run_filter *filter,
                               struct error *err)
{
    int64_t before_us = INT64_MAX;
    filter->host = given(exchange, "host");
    filter->label = given(exchange, "label");
    filter->until_us = INT64_MAX;
    const char *kinds[RUNS_MAX_KINDS + 1] = {0};
    for (size_t i = 0; i < RUNS_MAX_KINDS; i++)
        kinds[i] = run_kind_name(i);
    TRY(read_name(exchange, "kind", kinds, &filter->kind, err));
    TRY(read_name(exchange, "status", job_state_names, &filter->status, err));
    TRY(read_hash(given(exchange, "request_hash"), filter, err));
    filter->by_warmup = given(exchange, "warmup") != NULL;
    if (filter->by_warmup)
        TRY(parse_bool(given(exchange, "warmup"), "warmup", &filter->warmup, err));
    TRY(read_time(exchange, "since", &filter->since_us, err));
    TRY(read_time(exchange, "until", &filter->until_us, err));
    TRY(read_before(exchange->service, given(exchange, "before"), &before_us, err));
    if (before_us < filter->until_us)
        filter->until_us = before_us;
    return STATUS_OK;
}

static void offer(const struct run_record *record, void *page)
{
    page_offer(page, record);
}

static enum status fill_page(const struct service *service, struct page *page, struct error *err)
{
    runs_each(service->runs, offer, page);
    if (service->history)
        TRY(history_list(service->history, page, err));
    return page->out_of_memory ? fail_memory(err) : STATUS_OK;
}

static json_t *records_json(const struct page *page)
{
    json_t *records = json_array();
    for (size_t i = 0; i < page->count; i++) {
        if (json_array_append_new(records, run_record_json(page->records[i]))) {
            json_decref(records);
            return NULL;
        }
    }
    return records;
}

static enum status reply_page(struct exchange *exchange, const struct page *page,
                              enum listing listing, struct error *err)
{
    enum { RECORD_BYTES = 12 << 10, TEXT_COPIES = 4 }; /* as JSON values, and then as text */
    TRY(exchange_reserve(exchange, page->count * RECORD_BYTES + TEXT_COPIES * page->bytes,
                         "a page of this limit", err));
    char next[CURSOR_SIZE];
    if (page->more) {
        snprintf(next, sizeof next, "%c%" PRId64, CURSOR_MARK,
                 page->records[page->count - 1]->started_us);
        reply_header(exchange, "Fractile-Next", "%s", next);
    }
    json_t *records = records_json(page);
    if (listing == LISTING_JSON)
        return reply_json(exchange,
                          json_pack("{so ss?}", "runs", records, "next", page->more ? next : NULL),
                          err);
    size_t size = 0;
    char *table = records ? csv_table(records, csv_columns, &size) : NULL;
    json_decref(records);
    return reply_bytes(exchange, CSV_TYPE, table, size, err);
}

enum status route_runs(struct exchange *exchange, struct error *err)
{
    static const char *const names[] = {"limit",        "before", "format", "label", "engine",
                                        "status",       "kind",   "host",   "since", "until",
                                        "request_hash", "warmup", NULL};
    static const char *const listings[] = {"json", "csv", NULL};
    struct page page = {0};
    uint64_t limit = DEFAULT_LIMIT;
    unsigned listing;
    char engine[32];
    TRY(exchange_check_query(exchange, names, err));
    TRY(parse_choice(given(exchange, "format") ?: "json", "format", listings, &listing, err));
    if (given(exchange, "limit"))
        TRY(parse_integer(given(exchange, "limit"), "limit", 1, PAGE_MAX_RUNS, &limit, err));
    TRY(read_filter(exchange, &page.filter, err));
    TRY(read_engine(given(exchange, "engine"), engine, sizeof engine, &page.filter.engine, err));
    page.limit = limit;

    enum status status = fill_page(exchange->service, &page, err);
    if (status == STATUS_OK)
        status = reply_page(exchange, &page, listing, err);
    page_free(&page);
    return status;
}

static enum status reply_record(struct exchange *exchange, const struct error *cancel,
                                struct error *err)
{
    struct run_record *record;
    TRY(exchange_check_query(exchange, (const char *[]){NULL}, err));
    TRY(find_record(exchange->service, exchange->tail, cancel, &record, err));
    json_t *answer = run_record_json(record);
    free(record);
    return reply_json(exchange, answer, err);
}

enum status route_run(struct exchange *exchange, struct error *err)
{
    return reply_record(exchange, NULL, err);
}

enum status route_cancel_run(struct exchange *exchange, struct error *err)
{
    static const struct error deleted = {STATUS_CANCELLED,
                                         .detail = "the run was cancelled by a DELETE request"};
    return reply_record(exchange, &deleted, err);
}
