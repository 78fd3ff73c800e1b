/* server/log.h: one JSON object a line, on stderr. Any thread may log, and none waits: a thread of
 * the log's own does the writing, and lines are dropped if it falls far behind. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Lines that come earlier are kept until then. False if the thread could not be started. */
bool log_start(void);

/* Writes what is left, unless stderr is blocked. */
void log_stop(void);

/* level is info, warning or error. */
__attribute__((format(printf, 2, 3))) void log_message(const char *level, const char *format, ...);

struct log_request {
    const char *client, *method, *target;
    unsigned status;
    bool complete; /* the whole answer was sent */
    uint64_t bytes;
    double ms;
    const char *run, *cache; /* or NULL */
};
void log_request(const struct log_request *request);

uint64_t log_dropped(void);
