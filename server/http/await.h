/* server/http/await.h: an errand's wait for a run that it started for its own use. Each function
 * gives up, with STATUS_CANCELLED, once the exchange is abandoned. */
#pragma once
#include "server/http/exchange.h"
#include "server/runs.h"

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
