#include "server/http/dispatch/metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/http/routes.h"

static const double bucket_seconds[] = {0.001, 0.005, 0.02, 0.1, 0.5, 2, 10, 60, 600};

enum { BUCKETS = COUNT_OF(bucket_seconds), HTTP_STATUSES = 600 };

/* Rows that share a path share the first one's counts. */
struct route_counts {
    const char *path;
    uint64_t by_status[HTTP_STATUSES], at_most[BUCKETS], requests;
    double seconds;
};

struct metrics {
    uint64_t bytes, refused_connections;
    size_t count;
    struct route_counts of[]; /* like `routes`, whose end stands for no route */
};

struct metrics *metrics_create(void)
{
    size_t count = 1;
    while (routes[count - 1].path)
        count++;
    struct metrics *metrics = calloc(1, sizeof *metrics + count * sizeof metrics->of[0]);
    if (!metrics)
        return NULL;
    metrics->count = count;
    for (size_t i = 0; i < count; i++)
        metrics->of[i].path = routes[i].path ?: "none";
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    free(metrics);
}

void metrics_count_request(struct metrics *metrics, const struct route *route, unsigned http_status,
                           uint64_t bytes, double ms)
{
    struct route_counts *counts = metrics->of;
    while (strcmp(counts->path, route ? route->path : "none"))
        counts++;
    counts->by_status[http_status % HTTP_STATUSES]++;
    counts->requests++;
    counts->seconds += ms / 1e3;
    for (size_t i = 0; i < BUCKETS; i++)
        counts->at_most[i] += ms / 1e3 <= bucket_seconds[i];
    metrics->bytes += bytes;
}

void metrics_count_refused_connection(struct metrics *metrics)
{
    metrics->refused_connections++;
}

void metric_declare(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP fractile_%s %s\n# TYPE fractile_%s %s\n", name, help, name, type);
}

void metric_write(FILE *out, const char *name, const char *help, double value)
{
    metric_declare(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    fprintf(out, "fractile_%s %.16g\n", name, value);
}

static void write_durations(const struct route_counts *counts, FILE *out)
{
    static const char name[] = "fractile_http_request_duration_seconds";
    for (size_t i = 0; i < BUCKETS; i++)
        fprintf(out, "%s_bucket{route=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, counts->path,
                bucket_seconds[i], counts->at_most[i]);
    fprintf(out, "%s_bucket{route=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, counts->path,
            counts->requests);
    fprintf(out, "%s_sum{route=\"%s\"} %.6f\n", name, counts->path, counts->seconds);
    fprintf(out, "%s_count{route=\"%s\"} %" PRIu64 "\n", name, counts->path, counts->requests);
}

void metrics_write(const struct metrics *metrics, FILE *out)
{
    const struct route_counts *end = metrics->of + metrics->count;
    metric_declare(out, "http_requests_total", "counter",
                   "Requests. Code 499 means that the client left first.");
    for (const struct route_counts *counts = metrics->of; counts < end; counts++)
        for (unsigned code = 0; code < HTTP_STATUSES; code++)
            if (counts->by_status[code])
                fprintf(out, "fractile_http_requests_total{route=\"%s\",code=\"%u\"} %" PRIu64 "\n",
                        counts->path, code, counts->by_status[code]);

    metric_declare(out, "http_request_duration_seconds", "histogram",
                   "From the request line to the last byte sent.");
    for (const struct route_counts *counts = metrics->of; counts < end; counts++)
        if (counts->requests)
            write_durations(counts, out);

    metric_write(out, "http_response_bytes_total", "Bytes in the bodies of answers.",
                 (double)metrics->bytes);
    metric_write(out, "http_refused_connections_total", "Connections past the limit.",
                 (double)metrics->refused_connections);
}
