/* server/history/job_table.h: the rows of jobs, which are runs that outlive their request. A row
 * holds all that is needed to do the job until it ends, and then what is known of its result. */
#pragma once
#include "server/history/database.h"
#include "server/record.h"

enum { JOB_MEDIA_TYPE_SIZE = 80, JOB_FACTS_SIZE = 1024 };

/* Stores an unfinished job. *number is never another's, even in a folder that servers share. */
MUST_USE enum status job_table_insert(sqlite3 *db, const struct run_record *record, uint64_t digest,
                                      const char *parameters, int64_t *number, struct error *err);

struct unfinished_job {
    int64_t number;
    unsigned attempts;        /* starts since it last got further, or was stopped in good order */
    struct run_record record; /* as far as a job that has not ended has one */
};

/* Visits each, oldest first. The record borrows its text from the row. */
MUST_USE enum status job_table_each_unfinished(sqlite3 *db,
                                               void (*visit)(const struct unfinished_job *job,
                                                             void *context),
                                               void *context, struct error *err);

/* The caller owns one reference to *out, which is NULL if the row is damaged. STATUS_NOT_FOUND: the
 * job has ended. */
MUST_USE enum status job_table_parameters(sqlite3 *db, int64_t number, json_t **out,
                                          struct error *err);

MUST_USE enum status job_table_update(sqlite3 *db, int64_t number, unsigned attempts,
                                      const struct job_report *report, struct error *err);

/* Puts the record in the history, and keeps the result if the record has one, in one transaction.
 * STATUS_AGAIN, with *err set: another program keeps the file locked. */
MUST_USE enum status job_table_end(sqlite3 *db, int64_t number, struct run_record *record,
                                   const char *media_type, const char *facts, struct error *err);

struct job_row {
    int64_t number; /* 0 if there is no such job */
    int64_t started_us;
    uint64_t digest;
    bool ended, done;
    uint64_t result_bytes;
    int64_t expires_us; /* 0 once the result is gone */
    char media_type[JOB_MEDIA_TYPE_SIZE], facts[JOB_FACTS_SIZE];
};

/* The job that has this id: one that is unfinished, or else whose record is the id's newest. */
MUST_USE enum status job_table_find(sqlite3 *db, const char *id, struct job_row *out,
                                    struct error *err);

/* The next result that must go, because it has expired or is the oldest of too many bytes. *number
 * is 0 if there is none. */
MUST_USE enum status job_table_next_to_go(sqlite3 *db, uint64_t max_bytes, int64_t *number,
                                          struct error *err);
MUST_USE enum status job_table_drop_result(sqlite3 *db, int64_t number, struct error *err);

/* Whether the job is unfinished, or has a result. */
MUST_USE enum status job_table_needs_files(sqlite3 *db, int64_t number, bool *out,
                                           struct error *err);

/* Removes the rows that have neither a result nor a record any more. */
MUST_USE enum status job_table_trim(sqlite3 *db, struct error *err);
