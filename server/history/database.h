/* server/history/database.h: the history's SQLite file: its schema, and who may open it. */
#pragma once
#include <sqlite3.h>

#include "render/error.h"

/* The columns of `runs` that hold a record, in the order of enum run_column. */
#define RUN_COLUMNS                                                                         \
    "started_us, id, label, render_version, precision, warnings, device, threads, reason, " \
    "error, progress, queue_ms, compile_ms, compute_ms, transfer_ms, encode_ms, total_ms, " \
    "iterations_total, checksum, request, request_hash, warmup, version, driver"

/* Whether a row of `jobs` is the job of a row of `runs`. 99 is one less than MOST_MOVED_US. */
#define JOB_OF_RUN "jobs.id = runs.id AND runs.started_us - jobs.started_us BETWEEN 0 AND 99"

enum run_column {
    COLUMN_STARTED,
    COLUMN_ID,
    COLUMN_LABEL,
    COLUMN_RENDER_VERSION,
    COLUMN_PRECISION,
    COLUMN_WARNINGS,
    COLUMN_DEVICE,
    COLUMN_THREADS,
    COLUMN_REASON,
    COLUMN_ERROR,
    COLUMN_PROGRESS,
    COLUMN_QUEUE,
    COLUMN_COMPILE,
    COLUMN_COMPUTE,
    COLUMN_TRANSFER,
    COLUMN_ENCODE,
    COLUMN_TOTAL,
    COLUMN_ITERATIONS,
    COLUMN_CHECKSUM,
    COLUMN_REQUEST,
    COLUMN_REQUEST_HASH,
    COLUMN_WARMUP,
    COLUMN_RELEASE,
    COLUMN_DRIVER,
    RUN_COLUMN_COUNT,
};

/* Makes the file and its folders if need be, checks it, and brings its schema up to date. The
 * caller closes *out. STATUS_BUSY: the disk is full or the file is locked, which may pass. */
MUST_USE enum status database_open(const char *path, sqlite3 **out, struct error *err);

/* For a file that database_open() has accepted. */
MUST_USE enum status database_open_reader(const char *path, sqlite3 **out, struct error *err);

/* Likewise, but it writes, and each commit waits for the disk. */
MUST_USE enum status database_open_durable(const char *path, sqlite3 **out, struct error *err);

/* Describes the connection's last error. */
enum status sql_fail(sqlite3 *db, struct error *err);

MUST_USE enum status sql_exec(sqlite3 *db, const char *sql, struct error *err);

/* The caller finalises *out. */
MUST_USE enum status sql_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **out,
                                 struct error *err);

/* Finalises a statement, and says whether its last step failed. */
MUST_USE enum status sql_finish(sqlite3_stmt *statement, struct error *err);

/* The text is borrowed until the statement has run. NULL binds SQL's NULL. */
void sql_bind_text(sqlite3_stmt *statement, int index, const char *text);

/* Borrowed until the next step. SQL's NULL gives "". */
const char *sql_text(sqlite3_stmt *row, int column);
