/* server/options.h: how a server is set up, from flags and FRACTILE_<FLAG> variables. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "server/networks.h"

struct addrinfo;

enum { MAX_THREADS = 4096, MAX_TOKEN_SIZE = 4096, MAX_BASE_URL_SIZE = 2048 };

/* What one request may ask for, where 0 is no limit, and what it gets without asking. */
struct limits {
    uint64_t pixels;  /* of the crop */
    uint64_t samples; /* of the crop */
    uint64_t iterations;
    uint64_t digits; /* characters in one number, and decimal places of depth */
    double seconds;
    unsigned default_precision; /* an enum precision, for a request that leaves it to auto */
};

/* Text is borrowed from the arguments or the environment, and NULL where there is none. */
struct options {
    const char *bind;
    uint32_t port;
    const char *data_dir, *host_name;
    uint32_t history_mb;
    bool no_history;
    uint32_t results_mb;
    double results_hours, max_job_seconds;

    uint32_t threads;
    bool no_opencl, require_gpu;
    uint64_t cache_mb;

    const char *token_file;
    bool public_tiles, public_layers;
    double public_cpu_seconds; /* 0: no limit */
    const char *public_url, *cors_origins, *layers, *trusted_proxies;
    struct networks proxies; /* those of trusted_proxies */

    struct limits limits;
    struct limits public_limits; /* for a tile that came without the token */
    uint32_t max_body_kb, max_file_mb, max_url_kb, max_connections, max_queue, max_memory_mb;
    double idle_seconds, grace_seconds;
    bool quiet;
};

/* Fills *options from the defaults, then the environment, then the arguments after argv[0]. */
MUST_USE enum status options_parse(struct options *options, int argc, char **argv,
                                   struct error *err);

#define CACHE_MB_UNSET UINT64_MAX

/* Gives cache_mb if it is unset, and max_memory_mb if it is 0, their shares of the process's memory
 * limit, which may be INFINITY. options_parse() does so with the cgroup's. */
void options_share_memory(struct options *options, double limit_bytes);

/* The address of --bind and --port. The caller frees it, with freeaddrinfo(). */
MUST_USE enum status options_resolve(const struct options *options, struct addrinfo **out,
                                     struct error *err);

/* Reads the token of --token-file. The caller frees it. */
MUST_USE enum status options_read_token(const struct options *options, char **out,
                                        struct error *err);

void options_print_help(FILE *out);
