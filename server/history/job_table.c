#include "server/history/job_table.h"

#include <string.h>

#include "server/history/store.h"
#include "server/request/hash.h"

/* Prepares a statement whose ?1 is this number. */
static enum status prepare_for(sqlite3 *db, const char *sql, int64_t number, sqlite3_stmt **out,
                               struct error *err)
{
    TRY(sql_prepare(db, sql, out, err));
    sqlite3_bind_int64(*out, 1, number);
    return STATUS_OK;
}

/* *out, if it is wanted, is the statement's value, or 0. */
static enum status run(sqlite3_stmt *statement, int64_t *out, struct error *err)
{
    bool found = sqlite3_step(statement) == SQLITE_ROW;
    if (out)
        *out = found ? sqlite3_column_int64(statement, 0) : 0;
    return sql_finish(statement, err);
}

enum status job_table_insert(sqlite3 *db, const struct run_record *record, uint64_t digest,
                             const char *parameters, int64_t *number, struct error *err)
{
    sqlite3_stmt *insert;
    TRY(prepare_for(db,
                    "INSERT INTO jobs (started_us, id, kind, digest, parameters, label, request,"
                    " precision, warnings, render_version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    record->started_us, &insert, err));
    sql_bind_text(insert, 2, record->id);
    sql_bind_text(insert, 3, record->kind);
    sqlite3_bind_int64(insert, 4, (int64_t)digest);
    sql_bind_text(insert, 5, parameters);
    sql_bind_text(insert, 6, record->label);
    sql_bind_text(insert, 7, record->request);
    sql_bind_text(insert, 8, precision_names[record->precision]);
    sqlite3_bind_int64(insert, 9, record->warnings);
    sqlite3_bind_int64(insert, 10, record->render_version);
    TRY(run(insert, NULL, err));
    *number = sqlite3_last_insert_rowid(db);
    return STATUS_OK;
}

enum status job_table_each_unfinished(sqlite3 *db,
                                      void (*visit)(const struct unfinished_job *job,
                                                    void *context),
                                      void *context, struct error *err)
{
    sqlite3_stmt *row;
    TRY(sql_prepare(db,
                    "SELECT number, attempts, started_us, id, kind, label, request, precision,"
                    " warnings, render_version, max(min(progress, 1), 0), compute_ms, total_ms"
                    " FROM jobs WHERE parameters IS NOT NULL ORDER BY number",
                    &row, err));
    while (sqlite3_step(row) == SQLITE_ROW) {
        struct unfinished_job job = {sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1), {0}};
        struct run_record *record = &job.record;
        record->started_us = sqlite3_column_int64(row, 2);
        record->id = sql_text(row, 3);
        snprintf(record->kind, sizeof record->kind, "%s", sql_text(row, 4));
        record->label = (const char *)sqlite3_column_text(row, 5);
        record->request = sql_text(row, 6);
        record->request_hash = request_text_hash(record->request);
        for (unsigned i = 0; precision_names[i]; i++)
            if (strcmp(precision_names[i], sql_text(row, 7)) == 0)
                record->precision = i;
        record->warnings = sqlite3_column_int(row, 8);
        record->render_version = sqlite3_column_int(row, 9);
        record->report.progress = sqlite3_column_double(row, 10);
        record->report.timing.compute = sqlite3_column_double(row, 11);
        record->report.timing.total = sqlite3_column_double(row, 12);
        visit(&job, context);
    }
    return sql_finish(row, err);
}

enum status job_table_parameters(sqlite3 *db, int64_t number, json_t **out, struct error *err)
{
    sqlite3_stmt *row;
    TRY(prepare_for(db, "SELECT parameters FROM jobs WHERE number = ?", number, &row, err));
    bool found = sqlite3_step(row) == SQLITE_ROW && sqlite3_column_type(row, 0) != SQLITE_NULL;
    *out = found ? json_loads(sql_text(row, 0), 0, NULL) : NULL;
    TRY(sql_finish(row, err));
    return found ? STATUS_OK : fail(err, STATUS_NOT_FOUND, NULL, "the job has ended");
}

enum status job_table_update(sqlite3 *db, int64_t number, unsigned attempts,
                             const struct job_report *report, struct error *err)
{
    sqlite3_stmt *update;
    TRY(prepare_for(db,
                    "UPDATE jobs SET attempts = ?2, progress = ?3, compute_ms = ?4, total_ms = ?5,"
                    " render_version = ?6 WHERE number = ?1",
                    number, &update, err));
    sqlite3_bind_int64(update, 2, attempts);
    sqlite3_bind_double(update, 3, report->progress);
    sqlite3_bind_double(update, 4, report->timing.compute);
    sqlite3_bind_double(update, 5, report->timing.total);
    sqlite3_bind_int(update, 6, RENDER_VERSION);
    return run(update, NULL, err);
}

static enum status end(sqlite3 *db, int64_t number, struct run_record *record,
                       const char *media_type, const char *facts, struct error *err)
{
    sqlite3_stmt *update;
    if (sql_exec(db, "BEGIN IMMEDIATE", err) != STATUS_OK)
        return sqlite3_errcode(db) == SQLITE_BUSY ? STATUS_AGAIN : err->status;
    TRY(store_runs(db, &record, 1, err));
    TRY(prepare_for(
        db,
        "UPDATE jobs SET parameters = NULL, request = NULL, label = NULL,"
        " media_type = ?2, facts = ?3, result_bytes = ?4, expires_us = ?5, ended_us = ?6"
        " WHERE number = ?1",
        number, &update, err));
    if (record->report.state == JOB_DONE) {
        sql_bind_text(update, 2, media_type);
        sql_bind_text(update, 3, facts);
    }
    sqlite3_bind_int64(update, 4, (int64_t)record->result_bytes);
    sqlite3_bind_int64(update, 5, record->result_expires_us);
    sqlite3_bind_int64(update, 6, unix_now_us());
    TRY(run(update, NULL, err));
    return sql_exec(db, "COMMIT", err);
}

enum status job_table_end(sqlite3 *db, int64_t number, struct run_record *record,
                          const char *media_type, const char *facts, struct error *err)
{
    enum status status = end(db, number, record, media_type, facts, err);
    if (!sqlite3_get_autocommit(db))
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

enum status job_table_find(sqlite3 *db, const char *id, struct job_row *out, struct error *err)
{
    sqlite3_stmt *row;
    TRY(sql_prepare(db,
                    "SELECT number, started_us, digest, parameters IS NULL, media_type IS NOT NULL,"
                    " result_bytes, expires_us, media_type, facts"
                    " FROM jobs WHERE id = ?1 AND (parameters IS NOT NULL OR EXISTS"
                    " (SELECT 1 FROM runs WHERE " JOB_OF_RUN " AND runs.started_us ="
                    " (SELECT max(started_us) FROM runs WHERE id = ?1))) ORDER BY number DESC",
                    &row, err));
    sql_bind_text(row, 1, id);
    *out = (struct job_row){0};
    if (sqlite3_step(row) == SQLITE_ROW) {
        *out = (struct job_row){
            .number = sqlite3_column_int64(row, 0),
            .started_us = sqlite3_column_int64(row, 1),
            .digest = (uint64_t)sqlite3_column_int64(row, 2),
            .ended = sqlite3_column_int(row, 3),
            .done = sqlite3_column_int(row, 4),
            .result_bytes = (uint64_t)sqlite3_column_int64(row, 5),
            .expires_us = sqlite3_column_int64(row, 6),
        };
        snprintf(out->media_type, sizeof out->media_type, "%s", sql_text(row, 7));
        snprintf(out->facts, sizeof out->facts, "%s", sql_text(row, 8));
    }
    return sql_finish(row, err);
}

enum status job_table_next_to_go(sqlite3 *db, uint64_t max_bytes, int64_t *number,
                                 struct error *err)
{
    sqlite3_stmt *query;
    TRY(prepare_for(db,
                    "SELECT number FROM jobs WHERE expires_us > 0 AND (expires_us <= ?1"
                    " OR (SELECT total(result_bytes) FROM jobs WHERE expires_us > 0) > ?2)"
                    " ORDER BY expires_us > ?1, ended_us LIMIT 1",
                    unix_now_us(), &query, err));
    sqlite3_bind_int64(query, 2, (int64_t)max_bytes);
    return run(query, number, err);
}

enum status job_table_drop_result(sqlite3 *db, int64_t number, struct error *err)
{
    sqlite3_stmt *update;
    TRY(prepare_for(db, "UPDATE jobs SET expires_us = 0, facts = NULL WHERE number = ?", number,
                    &update, err));
    return run(update, NULL, err);
}

enum status job_table_needs_files(sqlite3 *db, int64_t number, bool *out, struct error *err)
{
    sqlite3_stmt *query;
    int64_t needed = 0;
    TRY(prepare_for(db,
                    "SELECT parameters IS NOT NULL OR expires_us > 0 FROM jobs WHERE number = ?",
                    number, &query, err));
    TRY(run(query, &needed, err));
    *out = needed;
    return STATUS_OK;
}

enum status job_table_trim(sqlite3 *db, struct error *err)
{
    return sql_exec(db,
                    "DELETE FROM jobs WHERE parameters IS NULL AND expires_us = 0"
                    " AND NOT EXISTS (SELECT 1 FROM runs WHERE " JOB_OF_RUN ")",
                    err);
}
