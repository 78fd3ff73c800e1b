/* server/http/picture.h: what the routes that send pictures share. */
#pragma once
#include "server/http/waiting.h"
#include "server/runs.h"

/* What a picture's headers say. It outlives its run, in the cache. */
struct picture_facts {
    char run[RUN_ID_SIZE], engine[16];
    enum precision precision;
    uint32_t width, height, iterations;
    unsigned warnings;
    struct job_timing timing;
};

/* The most memory that the request's output takes at one time. */
uint64_t picture_bytes(const struct request *request);

void picture_describe(const struct run *run, struct picture_facts *out);

/* Adds the headers, all but Server-Timing. */
void picture_reply_headers(struct exchange *exchange, const struct picture_facts *facts);
void picture_reply_timing(struct exchange *exchange, const struct job_timing *timing);
