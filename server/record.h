/* server/record.h: what is known of one run, finished or not. */
#pragma once
#include <jansson.h>

#include "render/manager/manager.h"

enum { RUN_ID_SIZE = 65 }; /* letters, digits and "._~-" */

enum run_kind { RUN_RENDER, RUN_TILE, RUN_BENCHMARK };
extern const char *const run_kind_names[]; /* ended by NULL */

enum warning { WARNING_PRECISION_EXHAUSTED = 1 << 0 }; /* the history stores these numbers */

/* Text is borrowed, and valid UTF-8 but for the report's. */
struct run_record {
    const char *id;
    enum run_kind kind;
    const char *host;
    uint64_t fingerprint; /* of the hardware */
    int64_t started_us;   /* since 1970, UTC; no two runs of a process share one */
    const char *label;    /* or NULL */
    const char *request;  /* JSON text: every field, resolved */
    unsigned render_version;
    enum precision precision;
    unsigned warnings; /* of enum warning */
    struct job_report report;
};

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
