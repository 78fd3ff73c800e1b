/* Reading from the database. */
#include <string.h>

#include "server/history/store.h"

#define SELECT_RECORDS                                                 \
    "SELECT " RUN_COLUMNS ", host, fingerprint, kind, engine, status," \
    " (SELECT result_bytes FROM jobs WHERE " JOB_OF_RUN "),"           \
    " (SELECT expires_us FROM jobs WHERE " JOB_OF_RUN ") FROM runs JOIN facets USING (facet)"

enum {
    COLUMN_HOST = RUN_COLUMN_COUNT,
    COLUMN_FINGERPRINT,
    COLUMN_KIND,
    COLUMN_ENGINE,
    COLUMN_STATUS,
    COLUMN_RESULT_BYTES,
    COLUMN_RESULT_EXPIRES,
};

#define SELECT_PAGE(index, condition)                                                            \
    SELECT_RECORDS " WHERE started_us IN ("                                                      \
                   "SELECT started_us FROM runs INDEXED BY " index " WHERE " condition           \
                   " AND facet IN (SELECT facet FROM facets WHERE host = ifnull(?2, host)"       \
                   "   AND kind = ifnull(?3, kind) AND status = ifnull(?4, status)"              \
                   "   AND (?5 IS NULL OR instr(engine || ':', ?5 || ':') = 1))"                 \
                   " AND (?10 IS NULL OR warmup = ?10)"                                          \
                   " AND started_us >= ?6 AND started_us < ?7 ORDER BY started_us DESC LIMIT ?8" \
                   ") ORDER BY started_us DESC"

/* SQLite checks neither text nor types, so any column may hold anything. Whatever is damaged reads
 * as a value that a record could have, and the rest of the row is still given. */

static unsigned name_at(sqlite3_stmt *row, int column, const char *const *names, unsigned damaged)
{
    for (unsigned i = 0; names[i]; i++)
        if (strcmp(names[i], sql_text(row, column)) == 0)
            return i;
    return damaged;
}

static double real_at(sqlite3_stmt *row, int column, double most)
{
    double value = sqlite3_column_double(row, column);
    return value >= 0 && value <= most ? value : 0;
}

static double ms_at(sqlite3_stmt *row, int column)
{
    return real_at(row, column, 1e15);
}

/* The record borrows from the row. */
static void read_record(sqlite3_stmt *row, struct run_record *record)
{
    *record = (struct run_record){
        .id = sql_text(row, COLUMN_ID),
        .host = sql_text(row, COLUMN_HOST),
        .fingerprint = (uint64_t)sqlite3_column_int64(row, COLUMN_FINGERPRINT),
        .started_us = sqlite3_column_int64(row, COLUMN_STARTED),
        .label = (const char *)sqlite3_column_text(row, COLUMN_LABEL),
        .request = sql_text(row, COLUMN_REQUEST),
        .request_hash = (uint64_t)sqlite3_column_int64(row, COLUMN_REQUEST_HASH),
        .warmup = sqlite3_column_int(row, COLUMN_WARMUP) != 0,
        .release = (const char *)sqlite3_column_text(row, COLUMN_RELEASE),
        .driver = (const char *)sqlite3_column_text(row, COLUMN_DRIVER),
        .render_version = (unsigned)sqlite3_column_int(row, COLUMN_RENDER_VERSION),
        .precision = name_at(row, COLUMN_PRECISION, precision_names, PRECISION_F64),
        .warnings = (unsigned)sqlite3_column_int(row, COLUMN_WARNINGS),
        .result_bytes = (uint64_t)real_at(row, COLUMN_RESULT_BYTES, 1e15),
        .result_expires_us = sqlite3_column_int64(row, COLUMN_RESULT_EXPIRES),
    };
    const char *kind = sql_text(row, COLUMN_KIND);
    bool word = *kind && !kind[strspn(kind, "abcdefghijklmnopqrstuvwxyz")];
    snprintf(record->kind, sizeof record->kind, "%s", word ? kind : KIND_RENDER);
    struct job_report *report = &record->report;
    report->state = name_at(row, COLUMN_STATUS, job_state_names, JOB_FAILED);
    report->progress = real_at(row, COLUMN_PROGRESS, 1);
    report->threads = (unsigned)sqlite3_column_int(row, COLUMN_THREADS);
    report->iterations_total = (uint64_t)sqlite3_column_int64(row, COLUMN_ITERATIONS);
    report->checksum = (uint64_t)sqlite3_column_int64(row, COLUMN_CHECKSUM);
    report->timing = (struct job_timing){
        .queue = ms_at(row, COLUMN_QUEUE),
        .compile = ms_at(row, COLUMN_COMPILE),
        .compute = ms_at(row, COLUMN_COMPUTE),
        .transfer = ms_at(row, COLUMN_TRANSFER),
        .encode = ms_at(row, COLUMN_ENCODE),
        .total = ms_at(row, COLUMN_TOTAL),
    };
    snprintf(report->engine, sizeof report->engine, "%s", sql_text(row, COLUMN_ENGINE));
    snprintf(report->device, sizeof report->device, "%s", sql_text(row, COLUMN_DEVICE));
    snprintf(report->reason, sizeof report->reason, "%s", sql_text(row, COLUMN_REASON));
    snprintf(report->error.detail, sizeof report->error.detail, "%s", sql_text(row, COLUMN_ERROR));
}

enum status load_run(sqlite3 *db, const char *id, struct run_record **out, struct error *err)
{
    sqlite3_stmt *query;
    TRY(sql_prepare(db, SELECT_RECORDS " WHERE id = ? ORDER BY started_us DESC", &query, err));
    sql_bind_text(query, 1, id);
    if (sqlite3_step(query) != SQLITE_ROW) {
        *out = NULL;
        return sql_finish(query, err);
    }
    struct run_record record;
    read_record(query, &record);
    *out = record_copy(&record);
    sqlite3_finalize(query);
    return *out ? STATUS_OK : fail_memory(err);
}

static const char *page_sql(const struct run_filter *filter)
{
    if (filter->by_hash)
        return SELECT_PAGE("runs_by_hash", "request_hash = ?9 AND (?1 IS NULL OR label = ?1)");
    return filter->label ? SELECT_PAGE("runs_by_label", "label = ?1")
                         : SELECT_PAGE("runs_by_facet", "true");
}

enum status load_page(sqlite3 *db, struct page *page, struct error *err)
{
    const struct run_filter *filter = &page->filter;
    sqlite3_stmt *query;
    TRY(sql_prepare(db, page_sql(filter), &query, err));
    sql_bind_text(query, 1, filter->label);
    sql_bind_text(query, 2, filter->host);
    /* No index has `warmup`, but only benchmarks have warm-ups. */
    bool warmups = filter->by_warmup && filter->warmup;
    sql_bind_text(query, 3, filter->kind ?: warmups ? KIND_BENCHMARK : NULL);
    sql_bind_text(query, 4, filter->status);
    sql_bind_text(query, 5, filter->engine);
    sqlite3_bind_int64(query, 6, filter->since_us);
    sqlite3_bind_int64(query, 7, filter->until_us);
    sqlite3_bind_int64(query, 8, (int64_t)page->limit + 1); /* the last shows that there is more */
    sqlite3_bind_int64(query, 9, (int64_t)filter->request_hash);
    if (filter->by_warmup)
        sqlite3_bind_int(query, 10, filter->warmup);
    while (sqlite3_step(query) == SQLITE_ROW &&
           sqlite3_column_int64(query, COLUMN_STARTED) >= filter->since_us) {
        struct run_record record;
        read_record(query, &record);
        page_offer(page, &record);
    }
    return sql_finish(query, err);
}

enum status load_model(sqlite3 *db, const char *host, struct model *model, struct error *err)
{
    sqlite3_stmt *query;
    TRY(sql_prepare(db, "SELECT costs FROM models WHERE host = ? AND fingerprint = ?", &query,
                    err));
    sql_bind_text(query, 1, host);
    sqlite3_bind_int64(query, 2, (int64_t)model_key(model));
    if (sqlite3_step(query) == SQLITE_ROW) {
        const void *costs = sqlite3_column_blob(query, 0);
        model_import(model, costs, (size_t)sqlite3_column_bytes(query, 0));
    }
    return sql_finish(query, err);
}
