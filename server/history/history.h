/* server/history/history.h: the records of runs that have ended, and what the cost model has
 * learned, kept in SQLite. Every function may be called from any thread.
 *
 * A record waits in memory until a thread of the history's own has written it. Readers look there
 * first, so they see it at once. */
#pragma once
#include "server/record.h"

struct history;
struct page;
struct sqlite3;

#define HISTORY_FILE "history.db"
enum { HISTORY_DEFAULT_MB = 1024 };

struct history_options {
    const char *dir;     /* made, with its parents, if it is missing */
    const char *host;    /* the name that the model is kept under */
    struct model *model; /* restored now, and saved as it learns; it outlives the history */
    uint64_t max_bytes;  /* of records; 0: HISTORY_DEFAULT_MB */
    /* Says, on any thread, that writing has begun to fail or works again. May be NULL. */
    void (*warn)(const char *message);
};

/* Copies the options. A file that is corrupt, foreign or from a newer release is refused untouched.
 * A full disk is no failure: it gives a warning, and writing begins when there is room. */
MUST_USE enum status history_open(const struct history_options *options, struct history **out,
                                  struct error *err);

/* Writes what is waiting. Closing NULL does nothing. */
void history_close(struct history *history);

/* A connection of the caller's own, which it closes, for job_table.h. STATUS_BUSY: the file could
 * not be opened so far. */
MUST_USE enum status history_connect(struct history *history, struct sqlite3 **out,
                                     struct error *err);

/* Keeps an id from the other servers on this folder, until history_add() or history_unclaim().
 * The caller has made sure that no run of its own has the id. Quick enough for an HTTP thread.
 * STATUS_CONFLICT: a run with this id is done, or is under way on another server. The id of one
 * that failed or was cancelled is free. */
MUST_USE enum status history_claim(struct history *history, const char *id, struct error *err);

/* For a run that did not start after all. */
void history_unclaim(struct history *history, const char *id);

/* Copies the record, and never waits for the disk. If too much is waiting, the record is lost. */
void history_add(struct history *history, const struct run_record *record);

/* The newest run with this id. The caller frees *out, with free(). STATUS_NOT_FOUND: there is none.
 */
MUST_USE enum status history_find(struct history *history, const char *id, struct run_record **out,
                                  struct error *err);

/* Offers the page every record that may belong on it. */
MUST_USE enum status history_list(struct history *history, struct page *page, struct error *err);

struct history_counts { /* records, since it was opened */
    uint64_t written, waiting, lost;
};
struct history_counts history_counts(struct history *history);
