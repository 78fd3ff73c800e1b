/* server/service.h: the parts that a server's routes share. They outlive every exchange. */
#pragma once
#include "render/manager/manager.h"
#include "server/options.h"

struct history;
struct jobs;
struct required_gpu;
struct runs;

struct service {
    const struct options *options;
    const char *host; /* the name that records carry */
    struct manager *manager;
    struct required_gpu *required_gpu; /* NULL without --require-gpu */
    struct history *history;           /* NULL with --no-history */
    struct runs *runs;                 /* those that have not ended */
    struct jobs *jobs;                 /* NULL without a history */
    const char *scratch_dir;           /* for the temporary files of runs; NULL: the system's */
};
