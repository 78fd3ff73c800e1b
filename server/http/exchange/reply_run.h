/* server/http/exchange/reply_run.h: a run's output as an answer. */
#pragma once
#include "server/http/exchange/reply.h"

/* A step that waits for the run that exchange->watcher watches, and answers with its output. If a
 * stream fails, the connection is cut. */
route_handler reply_run;

/* Each line of an output's facts becomes a header, Fractile-<name>. */
void reply_facts(struct exchange *exchange, const char *facts);
void reply_timing(struct exchange *exchange, const struct job_timing *timing);

/* Retains an output that is whole. */
MUST_USE enum status reply_output(struct exchange *exchange, struct run_output *output,
                                  struct error *err);

/* 304 for an output that we do not have at hand. */
MUST_USE enum status reply_not_modified(struct exchange *exchange, struct error *err);
