#include "server/history/database.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "render/files.h"
#include "render/util.h"
#include "server/request/hash.h"

/* "Frac", in the file's header. */
#define APPLICATION_ID 0x46726163

enum { WRITER_PATIENCE_MS = 2000, READER_PATIENCE_MS = 100 };

/* Step N takes a file from version N to N + 1. A released step never changes: add another.
 *
 * A facet is one combination of the fields that have few values. Any filter on those fields picks
 * some facets, and an index gives each facet's runs in order of time, so a page costs the same
 * however many runs there are and however few of them pass. */
static const char *const migrations[] = {
    "CREATE TABLE facets ("
    "  facet INTEGER PRIMARY KEY,"
    "  host TEXT NOT NULL, fingerprint INTEGER NOT NULL,"
    "  kind TEXT NOT NULL, engine TEXT NOT NULL, status TEXT NOT NULL,"
    "  shelf INTEGER NOT NULL, bytes INTEGER NOT NULL,"
    "  UNIQUE (host, fingerprint, kind, engine, status, shelf));"
    "CREATE TABLE runs ("
    "  started_us INTEGER PRIMARY KEY, facet INTEGER NOT NULL, size INTEGER NOT NULL,"
    "  id TEXT NOT NULL, label TEXT, render_version INTEGER, precision TEXT, warnings INTEGER,"
    "  device TEXT, threads INTEGER, reason TEXT, error TEXT, progress REAL,"
    "  queue_ms REAL, compile_ms REAL, compute_ms REAL, transfer_ms REAL, encode_ms REAL,"
    "  total_ms REAL, iterations_total INTEGER, checksum INTEGER, request TEXT NOT NULL);"
    "CREATE INDEX runs_by_id ON runs (id);"
    "CREATE INDEX runs_by_facet ON runs (facet);"
    "CREATE INDEX runs_by_label ON runs (label, facet) WHERE label IS NOT NULL;"
    "CREATE TABLE models ("
    "  host TEXT NOT NULL, fingerprint INTEGER NOT NULL, costs BLOB NOT NULL,"
    "  UNIQUE (host, fingerprint));",

    /* A job has `parameters` until it ends, and an `expires_us` above 0 while its result is kept.
     */
    "CREATE TABLE jobs ("
    "  number INTEGER PRIMARY KEY AUTOINCREMENT, started_us INTEGER NOT NULL, id TEXT NOT NULL,"
    "  kind TEXT NOT NULL, digest INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,"
    "  progress REAL NOT NULL DEFAULT 0, compute_ms REAL, total_ms REAL, ended_us INTEGER,"
    "  result_bytes INTEGER, expires_us INTEGER NOT NULL DEFAULT 0, media_type TEXT, facts TEXT,"
    "  precision TEXT, warnings INTEGER, render_version INTEGER,"
    "  label TEXT, request TEXT, parameters TEXT);"
    "CREATE INDEX jobs_by_id ON jobs (id);"
    "CREATE INDEX jobs_unfinished ON jobs (number) WHERE parameters IS NOT NULL;"
    "CREATE INDEX jobs_with_results ON jobs (expires_us, ended_us, result_bytes)"
    "  WHERE expires_us > 0;",

    "ALTER TABLE runs ADD COLUMN request_hash INTEGER;"
    "ALTER TABLE runs ADD COLUMN warmup INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD COLUMN version TEXT;"
    "ALTER TABLE runs ADD COLUMN driver TEXT;"
    "UPDATE runs SET request_hash = hash_request(request);"
    "CREATE INDEX runs_by_hash ON runs (request_hash, facet);",
};
enum { SCHEMA_VERSION = COUNT_OF(migrations) };

static enum status refuse(sqlite3 *db, const char *cause, struct error *err)
{
    return fail(err, STATUS_FAILED, NULL,
                "%s %s, and was left untouched: move it away, or choose another --data-dir",
                sqlite3_db_filename(db, "main"), cause);
}

static const char *cause_of(int code)
{
    switch (code) {
    case SQLITE_FULL:
        return "the disk is full";
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return "its file cannot be read or written";
    case SQLITE_READONLY:
    case SQLITE_PERM:
        return "its file or its folder is read-only";
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
        return "another program keeps it locked";
    case SQLITE_NOMEM:
        return "memory ran out";
    default:
        return "its tables were changed: move the file away, or choose another --data-dir";
    }
}

enum status sql_fail(sqlite3 *db, struct error *err)
{
    int code = sqlite3_errcode(db);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return refuse(db, "is corrupt", err);
    bool no_room = sqlite3_system_errno(db) == ENOSPC || sqlite3_system_errno(db) == EDQUOT;
    bool may_pass = no_room || code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_BUSY;
    return fail(err, may_pass ? STATUS_BUSY : STATUS_FAILED, NULL, "cannot use the history: %s",
                no_room ? "the disk is full" : cause_of(code));
}

enum status sql_exec(sqlite3 *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? STATUS_OK : sql_fail(db, err);
}

enum status sql_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **out, struct error *err)
{
    return sqlite3_prepare_v2(db, sql, -1, out, NULL) == SQLITE_OK ? STATUS_OK : sql_fail(db, err);
}

enum status sql_finish(sqlite3_stmt *statement, struct error *err)
{
    sqlite3 *db = sqlite3_db_handle(statement);
    return sqlite3_finalize(statement) == SQLITE_OK ? STATUS_OK : sql_fail(db, err);
}

void sql_bind_text(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

/* The file's version, which is 0 if it is empty. Fails unless this release can use it. */
static enum status read_version(sqlite3 *db, int *out, struct error *err)
{
    sqlite3_stmt *query;
    TRY(sql_prepare(db,
                    "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
                    " FROM pragma_user_version, pragma_application_id",
                    &query, err));
    sqlite3_step(query);
    int version = sqlite3_column_int(query, 0);
    bool ours = sqlite3_column_int(query, 1) == APPLICATION_ID && version > 0;
    bool empty = sqlite3_column_int(query, 2) == 0 && version == 0;
    TRY(sql_finish(query, err));
    if (version > SCHEMA_VERSION) {
        char cause[128];
        snprintf(cause, sizeof cause, "is from a newer release (schema version %d, not %d)",
                 version, SCHEMA_VERSION);
        return refuse(db, cause, err);
    }
    if (!ours && !empty)
        return refuse(db, "is another program's database", err);
    *out = version;
    return STATUS_OK;
}

static enum status check_pages(sqlite3 *db, struct error *err)
{
    sqlite3_stmt *query;
    /* Not pragma_quick_check(1), whose 1 is the name of a table to SQLite 3.46. */
    TRY(sql_prepare(db, "PRAGMA quick_check(1)", &query, err));
    sqlite3_step(query);
    bool sound = strcmp((const char *)sqlite3_column_text(query, 0) ?: "", "ok") == 0;
    TRY(sql_finish(query, err));
    return sound ? STATUS_OK : refuse(db, "is corrupt", err);
}

static void hash_request(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_int64(call, (int64_t)request_text_hash(text ?: ""));
}

/* On failure the transaction stays open, and closing the connection undoes it. */
static enum status migrate(sqlite3 *db, struct error *err)
{
    int version = 0;
    if (sqlite3_create_function(db, "hash_request", 1, SQLITE_UTF8, NULL, hash_request, NULL, NULL))
        return sql_fail(db, err);
    TRY(sql_exec(db, "BEGIN IMMEDIATE", err));
    TRY(read_version(db, &version, err)); /* another server may have been quicker */
    for (; version < SCHEMA_VERSION; version++)
        TRY(sql_exec(db, migrations[version], err));
    char sql[128];
    snprintf(sql, sizeof sql, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
             APPLICATION_ID, SCHEMA_VERSION);
    return sql_exec(db, sql, err);
}

static bool has_log(sqlite3 *db)
{
    struct stat log;
    return stat(sqlite3_filename_wal(sqlite3_db_filename(db, "main")), &log) == 0;
}

static enum status adopt(sqlite3 *db, struct error *err)
{
    /* Closing would fold a log that a crash left into a file that we may yet refuse. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log(db), NULL);
    int version = 0;
    TRY(read_version(db, &version, err));
    TRY(check_pages(db, err));
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false, NULL);
    if (sqlite3_db_readonly(db, "main"))
        return refuse(db, "is read-only", err);

    /* A commit then survives the process without waiting for the disk, and stops no reader. */
    TRY(sql_exec(db,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                 "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY;"
                 "PRAGMA secure_delete = OFF",
                 err));
    return version < SCHEMA_VERSION ? migrate(db, err) : STATUS_OK;
}

static enum status connect_to(const char *path, int flags, int patience_ms, sqlite3 **out,
                              struct error *err)
{
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        enum status status = sql_fail(db, err);
        sqlite3_close(db);
        return status == STATUS_BUSY
                   ? status
                   : fail(
                         err, status, NULL,
                         "cannot open %s: choose a --data-dir that can be written, or --no-history",
                         path);
    }
    sqlite3_busy_timeout(db, patience_ms);
    *out = db;
    return STATUS_OK;
}

static enum status make_folders(const char *path, struct error *err)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (!make_folder(folder, 0700))
            return fail(err, errno == ENOSPC || errno == EDQUOT ? STATUS_BUSY : STATUS_FAILED, NULL,
                        "cannot make %s: %s: choose another --data-dir, or --no-history", folder,
                        strerror(errno));
    }
    return STATUS_OK;
}

enum status database_open(const char *path, sqlite3 **out, struct error *err)
{
    sqlite3 *db = NULL;
    TRY(make_folders(path, err));
    TRY(connect_to(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, WRITER_PATIENCE_MS, &db, err));
    enum status status = adopt(db, err);
    if (status == STATUS_OK)
        *out = db;
    else
        sqlite3_close(db);
    return status;
}

enum status database_open_reader(const char *path, sqlite3 **out, struct error *err)
{
    return connect_to(path, SQLITE_OPEN_READONLY, READER_PATIENCE_MS, out, err);
}

enum status database_open_durable(const char *path, sqlite3 **out, struct error *err)
{
    sqlite3 *db = NULL;
    TRY(connect_to(path, SQLITE_OPEN_READWRITE, WRITER_PATIENCE_MS, &db, err));
    enum status status = sql_exec(db, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY", err);
    if (status == STATUS_OK)
        *out = db;
    else
        sqlite3_close(db);
    return status;
}

const char *sql_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column) ?: "";
}
