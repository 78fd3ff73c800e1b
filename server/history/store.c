/* Writing to the database. */
#include "server/history/store.h"

#include <stdlib.h>
#include <string.h>

#include "render/util.h"

enum {
    ROW_OVERHEAD = 320, /* bytes of a run's numbers, its index entries and its pages' free space */
    TRIM_ROUNDS = 16,
};

/* Runs are kept on shelves, each with its own share of the room, so that a flood of one kind pushes
 * out no other. The numbers are stored. */
enum shelf {
    SHELF_TILES,
    SHELF_RENDERS,
    SHELF_LABELLED_TILES,
    SHELF_LABELLED_RENDERS,
    SHELF_BENCHMARKS,
    SHELF_COUNT,
};

static const unsigned shelf_eighths[SHELF_COUNT] = {4, 1, 1, 1, 1};

static enum shelf shelf_of(const struct run_record *record)
{
    if (record->result_expires_us) /* a job's result is lost with its record */
        return SHELF_LABELLED_RENDERS;
    if (strcmp(record->kind, KIND_BENCHMARK) == 0)
        return SHELF_BENCHMARKS;
    if (strcmp(record->kind, KIND_TILE) == 0)
        return record->label ? SHELF_LABELLED_TILES : SHELF_TILES;
    return record->label ? SHELF_LABELLED_RENDERS : SHELF_RENDERS;
}

static int64_t stored_size(const struct run_record *record)
{
    const struct job_report *report = &record->report;
    size_t indexed = strlen(record->id) + (record->label ? strlen(record->label) : 0);
    return (int64_t)(ROW_OVERHEAD + record_text_size(record) + indexed + strlen(report->device) +
                     strlen(report->reason) + strlen(report->error.detail));
}

static bool share_facet(const struct run_record *a, const struct run_record *b)
{
    return shelf_of(a) == shelf_of(b) && a->report.state == b->report.state &&
           strcmp(a->kind, b->kind) == 0 && a->fingerprint == b->fingerprint &&
           strcmp(a->report.engine, b->report.engine) == 0 && strcmp(a->host, b->host) == 0;
}

/* Adds to the size of a record's facet, which it makes if need be. */
static enum status grow_facet(sqlite3_stmt *upsert, const struct run_record *record, int64_t bytes,
                              int64_t *facet, struct error *err)
{
    sql_bind_text(upsert, 1, record->host);
    sqlite3_bind_int64(upsert, 2, (int64_t)record->fingerprint);
    sql_bind_text(upsert, 3, record->kind);
    sql_bind_text(upsert, 4, record->report.engine);
    sql_bind_text(upsert, 5, job_state_names[record->report.state]);
    sqlite3_bind_int(upsert, 6, shelf_of(record));
    sqlite3_bind_int64(upsert, 7, bytes);
    sqlite3_step(upsert);
    *facet = sqlite3_column_int64(upsert, 0);
    return sqlite3_reset(upsert) == SQLITE_OK ? STATUS_OK
                                              : sql_fail(sqlite3_db_handle(upsert), err);
}

/* Parameters count from 1. */
static void bind_run(sqlite3_stmt *insert, const struct run_record *record)
{
    const struct job_report *report = &record->report;
    sql_bind_text(insert, 1 + COLUMN_ID, record->id);
    sql_bind_text(insert, 1 + COLUMN_LABEL, record->label);
    sqlite3_bind_int64(insert, 1 + COLUMN_RENDER_VERSION, record->render_version);
    sql_bind_text(insert, 1 + COLUMN_PRECISION, precision_names[record->precision]);
    sqlite3_bind_int64(insert, 1 + COLUMN_WARNINGS, record->warnings);
    sql_bind_text(insert, 1 + COLUMN_DEVICE, report->device);
    sqlite3_bind_int64(insert, 1 + COLUMN_THREADS, report->threads);
    sql_bind_text(insert, 1 + COLUMN_REASON, report->reason);
    sql_bind_text(insert, 1 + COLUMN_ERROR, report->error.detail);
    sqlite3_bind_double(insert, 1 + COLUMN_PROGRESS, report->progress);
    sqlite3_bind_double(insert, 1 + COLUMN_QUEUE, report->timing.queue);
    sqlite3_bind_double(insert, 1 + COLUMN_COMPILE, report->timing.compile);
    sqlite3_bind_double(insert, 1 + COLUMN_COMPUTE, report->timing.compute);
    sqlite3_bind_double(insert, 1 + COLUMN_TRANSFER, report->timing.transfer);
    sqlite3_bind_double(insert, 1 + COLUMN_ENCODE, report->timing.encode);
    sqlite3_bind_double(insert, 1 + COLUMN_TOTAL, report->timing.total);
    sqlite3_bind_int64(insert, 1 + COLUMN_ITERATIONS, (int64_t)report->iterations_total);
    sqlite3_bind_int64(insert, 1 + COLUMN_CHECKSUM, (int64_t)report->checksum);
    sql_bind_text(insert, 1 + COLUMN_REQUEST, record->request);
    sqlite3_bind_int64(insert, 1 + COLUMN_REQUEST_HASH, (int64_t)record->request_hash);
    sqlite3_bind_int(insert, 1 + COLUMN_WARMUP, record->warmup);
    sql_bind_text(insert, 1 + COLUMN_RELEASE, record->release);
    sql_bind_text(insert, 1 + COLUMN_DRIVER, record->driver);
}

static enum status insert_run(sqlite3_stmt *insert, const struct run_record *record, int64_t facet,
                              struct error *err)
{
    sqlite3 *db = sqlite3_db_handle(insert);
    bind_run(insert, record);
    sqlite3_bind_int64(insert, 1 + RUN_COLUMN_COUNT, facet);
    sqlite3_bind_int64(insert, 2 + RUN_COLUMN_COUNT, stored_size(record));
    /* Another server that shares the file may have taken the microsecond. */
    int64_t started_us = record->started_us;
    do {
        sqlite3_bind_int64(insert, 1 + COLUMN_STARTED, started_us++);
        sqlite3_step(insert);
        if (sqlite3_reset(insert) == SQLITE_OK)
            return STATUS_OK;
    } while (sqlite3_extended_errcode(db) == SQLITE_CONSTRAINT_PRIMARYKEY);
    return sql_fail(db, err);
}

/* Neighbours nearly always share a facet, which is then looked up once. */
static enum status insert_runs(sqlite3_stmt *upsert, sqlite3_stmt *insert,
                               struct run_record *const *records, size_t count, struct error *err)
{
    for (size_t first = 0, end = 0; first < count;) {
        int64_t bytes = 0, facet;
        for (; end < count && share_facet(records[first], records[end]); end++)
            bytes += stored_size(records[end]);
        TRY(grow_facet(upsert, records[first], bytes, &facet, err));
        for (; first < end; first++)
            TRY(insert_run(insert, records[first], facet, err));
    }
    return STATUS_OK;
}

enum status store_runs(sqlite3 *db, struct run_record *const *records, size_t count,
                       struct error *err)
{
    sqlite3_stmt *upsert = NULL, *insert = NULL;
    TRY(sql_prepare(db,
                    "INSERT INTO facets (host, fingerprint, kind, engine, status, shelf, bytes)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes RETURNING facet",
                    &upsert, err));
    enum status status =
        sql_prepare(db,
                    "INSERT INTO runs (" RUN_COLUMNS ", facet, size)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
                    " ?, ?, ?, ?)",
                    &insert, err);
    if (status == STATUS_OK)
        status = insert_runs(upsert, insert, records, count, err);
    sqlite3_finalize(upsert);
    sqlite3_finalize(insert);
    return status;
}

#define ON_SHELF "facet IN (SELECT facet FROM facets WHERE shelf = ?1)"

/* Runs a statement about shelf ?1 and a number ?2. *out, if wanted, is its value, or 0. */
static enum status about_shelf(sqlite3 *db, const char *sql, enum shelf shelf, int64_t number,
                               int64_t *out, struct error *err)
{
    sqlite3_stmt *statement;
    TRY(sql_prepare(db, sql, &statement, err));
    sqlite3_bind_int(statement, 1, shelf);
    sqlite3_bind_int64(statement, 2, number);
    bool found = sqlite3_step(statement) == SQLITE_ROW;
    if (out)
        *out = found ? sqlite3_column_int64(statement, 0) : 0;
    return sql_finish(statement, err);
}

/* Removes the shelf's oldest runs, as many as make up the excess or else a round's worth. */
static enum status remove_oldest(sqlite3 *db, enum shelf shelf, int64_t excess, struct error *err)
{
    sqlite3_stmt *oldest;
    TRY(sql_prepare(db,
                    "SELECT started_us, size FROM runs INDEXED BY runs_by_facet WHERE " ON_SHELF
                    " ORDER BY started_us LIMIT 256",
                    &oldest, err));
    sqlite3_bind_int(oldest, 1, shelf);
    int64_t last_us = 0;
    for (; excess > 0 && sqlite3_step(oldest) == SQLITE_ROW;
         excess -= sqlite3_column_int64(oldest, 1))
        last_us = sqlite3_column_int64(oldest, 0);
    TRY(sql_finish(oldest, err));

    TRY(about_shelf(
        db,
        "UPDATE facets SET bytes = bytes - (SELECT total(size) FROM runs"
        " INDEXED BY runs_by_facet WHERE runs.facet = facets.facet AND started_us <= ?2)"
        " WHERE shelf = ?1",
        shelf, last_us, NULL, err));
    TRY(about_shelf(
        db, "DELETE FROM runs INDEXED BY runs_by_facet WHERE " ON_SHELF " AND started_us <= ?2",
        shelf, last_us, NULL, err));
    /* By its runs and not by its size, which is wrong if somebody has deleted runs by hand. */
    return sql_exec(db,
                    "DELETE FROM facets WHERE NOT EXISTS"
                    " (SELECT 1 FROM runs WHERE runs.facet = facets.facet)",
                    err);
}

enum status store_trim(sqlite3 *db, uint64_t max_bytes, struct error *err)
{
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        int64_t share = (int64_t)(max_bytes / 8 * shelf_eighths[shelf]);
        for (int round = 0; round < TRIM_ROUNDS; round++) {
            int64_t excess = 0;
            TRY(about_shelf(db, "SELECT total(bytes) - ?2 FROM facets WHERE shelf = ?1", shelf,
                            share, &excess, err));
            if (excess <= 0)
                break;
            TRY(remove_oldest(db, shelf, excess, err));
        }
    }
    return STATUS_OK;
}

enum status store_model(sqlite3 *db, const char *host, struct model *model, struct error *err)
{
    sqlite3_stmt *replace;
    size_t size;
    void *costs = model_export(model, &size);
    if (!costs)
        return fail_memory(err);
    enum status status = sql_prepare(db, "REPLACE INTO models VALUES (?, ?, ?)", &replace, err);
    if (status == STATUS_OK) {
        sql_bind_text(replace, 1, host);
        sqlite3_bind_int64(replace, 2, (int64_t)model_key(model));
        sqlite3_bind_blob64(replace, 3, costs, size, SQLITE_STATIC);
        sqlite3_step(replace);
        status = sql_finish(replace, err);
    }
    free(costs);
    TRY(status);
    /* A container without --host-name has a new name at every start. */
    return sql_exec(db,
                    "DELETE FROM models WHERE rowid IN"
                    " (SELECT rowid FROM models ORDER BY rowid DESC LIMIT -1 OFFSET 64)",
                    err);
}
