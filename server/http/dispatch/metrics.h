/* server/http/dispatch/metrics.h: counts of requests, kept by the event loop for /metrics. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "server/http/route.h"

struct metrics;

/* NULL if memory ran out. */
struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

/* route is NULL where none matched. */
void metrics_count_request(struct metrics *metrics, const struct route *route, unsigned http_status,
                           uint64_t bytes, double ms);
void metrics_count_refused_connection(struct metrics *metrics);

/* In Prometheus's text format. */
void metrics_write(const struct metrics *metrics, FILE *out);

/* Introduces a metric, whose name is "fractile_" and then `name`. */
void metric_declare(FILE *out, const char *name, const char *type, const char *help);

/* The same with its one value. A name that ends in _total is a counter's. */
void metric_write(FILE *out, const char *name, const char *help, double value);
