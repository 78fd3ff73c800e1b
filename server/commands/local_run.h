/* server/commands/local_run.h: one run without a server, as a command makes it: it has no limits,
 * shows a progress bar and its warnings on stderr, and writes to a file. */
#pragma once
#include "server/runs/work.h"

struct local_run {
    /* The picture. With a kind, it only says which engines to open, and NULL means all. */
    const struct request *request;
    const struct run_kind *kind; /* or NULL */
    json_t *parameters;          /* the kind's */
    const char *output;          /* as for destination_open() */
    bool resume; /* a kind keeps its progress beside the output, and goes on from it */
};

/* The line of --help for --resume. */
void print_resume_help(FILE *out);

/* Call it before any thread starts. */
MUST_USE enum status run_locally(const struct local_run *run, struct error *err);
