/* server/http/await.h: an errand's waits, most of them for a run of its own. Each function gives
 * up, with STATUS_CANCELLED, once the exchange is abandoned. */
#pragma once
#include "server/http/exchange.h"
#include "server/runs.h"

/* Until job_read() has something to give. */
MUST_USE enum status await_job(struct exchange *exchange, struct job *job, struct error *err);

/* A few milliseconds, before a call that gave STATUS_WAIT is made again. */
MUST_USE enum status await_retry(struct exchange *exchange, struct error *err);

struct awaited {
    struct exchange *exchange;
    struct run *run;
    struct chunk chunk; /* being read */
    size_t offset;
};

/* await_finish() frees *out, whatever this returns. */
MUST_USE enum status await_start(struct exchange *exchange, enum run_kind kind,
                                 const struct request *request, const struct job_params *job,
                                 struct awaited *out, struct error *err);

/* Copies the next bytes of the output. */
MUST_USE enum status await_bytes(struct awaited *awaited, void *out, size_t size,
                                 struct error *err);

/* Discards the rest of the output. The record's text lives until await_finish(). */
MUST_USE enum status await_end(struct awaited *awaited, struct run_record *record,
                               struct error *err);

/* Cancels the run unless it has ended. Does nothing to one that is all zero. */
void await_finish(struct awaited *awaited);
