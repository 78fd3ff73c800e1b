/* server/record.h: what is known of one run, finished or not. */
#pragma once
#include <jansson.h>

#include "render/manager/manager.h"

enum { RUN_ID_SIZE = 65 }; /* letters, digits and "._~-" */

/* The kinds that the history tells apart. server/kinds/ has the others. */
#define KIND_RENDER "render"
#define KIND_TILE "tile"
#define KIND_BENCHMARK "benchmark"
enum { RUN_KIND_SIZE = 16 };

/* The history stores these numbers. Bit i is named by warning_names[i]. */
enum warning {
    WARNING_PRECISION_EXHAUSTED = 1 << 0,
    WARNING_ITERATIONS_EXHAUSTED = 1 << 1,
    WARNING_NEEDS_START = 1 << 2,
};
extern const char *const warning_names[]; /* ended by NULL */

unsigned plan_warnings(const struct plan *plan);

/* Their names: a new reference, or NULL if memory ran out. */
json_t *warnings_json(unsigned warnings);

/* Text is borrowed, and valid UTF-8 but for the report's. */
struct run_record {
    const char *id;
    char kind[RUN_KIND_SIZE];
    const char *host;
    uint64_t fingerprint; /* of the hardware */
    int64_t started_us;   /* since 1970, UTC; no two runs of a process share one */
    const char *label;    /* or NULL */
    const char *request;  /* JSON text, from request_resolved_json() */
    uint64_t request_hash;
    bool warmup;         /* of a benchmark */
    const char *release; /* or NULL, in a record from before it was kept */
    const char *driver;  /* of its one engine, or NULL */
    unsigned render_version;
    enum precision precision;
    unsigned warnings; /* of enum warning */
    struct job_report report;
    double eta_seconds; /* while it runs; 0 if it is not known */

    /* Of a job's result. */
    uint64_t result_bytes;
    int64_t result_expires_us; /* 0 if none is kept */
};

#define NEVER_US INT64_MAX

/* The history moves a run's start by less than this if another server took that microsecond. */
#define MOST_MOVED_US 100

/* The bytes of the text that a record borrows. */
size_t record_text_size(const struct run_record *record);

/* The record and its text in one block, which the caller frees. NULL if memory ran out. */
struct run_record *record_copy(const struct run_record *record);

/* The record as the API gives it: a new reference, or NULL if memory ran out. */
json_t *run_record_json(const struct run_record *record);

enum { TIMESTAMP_SIZE = 32 };

/* Such as 2026-12-25T12:00:00.123Z. */
void format_timestamp(char out[TIMESTAMP_SIZE], int64_t unix_us);
int64_t unix_now_us(void);

/* Milliseconds, rounded as the API gives them. */
double to_microsecond(double ms);

/* As 16 hexadecimal digits. */
json_t *json_hash(uint64_t hash);
