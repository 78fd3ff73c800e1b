/* server/runs/output.h: what a run gives. Once a watcher has collected it nothing changes it, so
 * watchers, answers and a cache may share it. */
#pragma once
#include <stdatomic.h>

#include "render/manager/manager.h"

enum { FACTS_SIZE = 1024 };

struct run_output {
    atomic_uint references;
    const char *media_type; /* static */
    char facts[FACTS_SIZE]; /* a line for each, such as "Engine: cpu" */
    bool reused;            /* a picture is coloured from kept samples */
    bool stream;            /* its bytes come from run_read() alone, and what follows is zero */

    struct job_timing timing;
    uint64_t size;
    struct chunk *chunks;
    size_t count, room;
    int file; /* which has the bytes in place of chunks, or -1 */
};

/* The caller owns one reference. NULL if memory ran out. */
struct run_output *output_create(void);
struct run_output *output_retain(struct run_output *output);

/* Releasing NULL does nothing. */
void output_release(struct run_output *output);

/* A fact that does not fit is left out. */
__attribute__((format(printf, 3, 4))) void
output_add_fact(struct run_output *output, const char *name, const char *format, ...);

/* A fact for each of a set of enum warning. */
void output_add_warnings(struct run_output *output, unsigned warnings);

/* Adds a copy, for which it reserves memory. */
MUST_USE enum status output_append(struct run_output *output, const void *data, size_t size,
                                   struct error *err);

/* Makes a file the whole output, which keeps a descriptor of its own. */
MUST_USE enum status output_set_file(struct run_output *output, int fd, struct error *err);

/* Piece `index` of that file. It is empty past the end. The caller frees it, even on failure. */
MUST_USE enum status output_read_file(const struct run_output *output, size_t index,
                                      struct chunk *out, struct error *err);

/* Takes the whole output of a job that is done. */
MUST_USE enum status output_take(struct run_output *output, struct job *job, struct error *err);

/* Gives its memory's share of the budget back, for a holder that has a limit of its own. */
void output_leave_budget(struct run_output *output);
