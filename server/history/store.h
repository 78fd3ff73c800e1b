/* server/history/store.h: records and models, into and out of the database. */
#pragma once
#include "server/history/database.h"
#include "server/history/page.h"

/* The functions that write expect a transaction, which the caller undoes if they fail. */

MUST_USE enum status store_runs(sqlite3 *db, struct run_record *const *records, size_t count,
                                struct error *err);

/* Removes the oldest runs of each shelf that is over its share. One call does a bounded amount. */
MUST_USE enum status store_trim(sqlite3 *db, uint64_t max_bytes, struct error *err);

MUST_USE enum status store_model(sqlite3 *db, const char *host, struct model *model,
                                 struct error *err);

/* Leaves the model as it is unless one was stored under this name, on the same hardware. */
MUST_USE enum status load_model(sqlite3 *db, const char *host, struct model *model,
                                struct error *err);

/* The newest run with this id. The caller frees *out, which is NULL if there is none. */
MUST_USE enum status load_run(sqlite3 *db, const char *id, struct run_record **out,
                              struct error *err);

MUST_USE enum status load_page(sqlite3 *db, struct page *page, struct error *err);
