/* server/history/page.h: the newest records that pass a filter.
 *
 * A record is first among the unfinished runs, then waits to be written, then is in the database.
 * A page that is offered each of these in that order misses none, and keeps each record once. */
#pragma once
#include "server/record.h"

enum {
    PAGE_MAX_RUNS = 1000,
    PAGE_MAX_BYTES = 8 << 20, /* a deep request has coordinates of 100 KB and more */
};

/* Text is borrowed, and NULL passes anything. */
struct run_filter {
    const char *host, *label;
    const char *kind, *status; /* as a record names them */
    const char *engine;        /* `opencl` passes opencl:N */
    int64_t since_us;          /* started at or after */
    int64_t until_us;          /* started before */
    bool by_hash, by_warmup;   /* whether the next two count */
    uint64_t request_hash;
    bool warmup;
};

/* Set filter and limit, and zero the rest. */
struct page {
    struct run_filter filter; /* since_us rises as old records are pushed off */
    size_t limit;             /* 1 to PAGE_MAX_RUNS */

    struct run_record *records[PAGE_MAX_RUNS + 1]; /* newest first */
    size_t count, bytes;
    bool more; /* older records pass the filter too */
    bool out_of_memory;
};

/* Copies the record if it belongs on the page. */
void page_offer(struct page *page, const struct run_record *record);

void page_free(struct page *page);
