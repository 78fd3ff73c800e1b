/* The routes that describe the server: devices, probes, metrics and its own description. */
#include <inttypes.h>
#include <stdlib.h>

#include "render/embedded.h"
#include "render/memstream.h"
#include "server/devices.h"
#include "server/history/history.h"
#include "server/http/dispatch/metrics.h"
#include "server/http/routes.h"
#include "server/http/tile_cache.h"
#include "server/kinds/kinds.h"
#include "server/log.h"
#include "server/runs/registry.h"
#include "server/selftest/required_gpu.h"

extern const struct embedded_file api_files[];

enum status route_devices(struct exchange *exchange, struct error *err)
{
    return reply_json(exchange, devices_json(exchange->service), err);
}

enum status route_openapi(struct exchange *exchange, struct error *err)
{
    const struct embedded_file *file = embedded_find(api_files, "openapi.yaml");
    return reply_static(exchange, "application/yaml", file->data, file->end - file->data, err);
}

enum status route_healthz(struct exchange *exchange, struct error *err)
{
    return reply_static(exchange, "text/plain", "ok\n", 3, err);
}

enum status route_readyz(struct exchange *exchange, struct error *err)
{
    TRY(exchange_admit(exchange, err));
    if (exchange->service->required_gpu)
        TRY(required_gpu_check(exchange->service->required_gpu, err));
    return route_healthz(exchange, err);
}

static void write_engines(struct manager *manager, FILE *out)
{
    struct manager_state state = manager_state(manager);
    metric_write(out, "jobs_queued", "Renders that have not started.", state.queued);
    metric_write(out, "jobs_running", "Renders that have started.", state.running);
    metric_write(out, "compute_seconds_total", "Wall time of all renders' work, so far.",
                 state.compute_ms / 1e3);
    metric_declare(out, "engine_up", "gauge", "0 while an engine is set aside after a failure.");
    const struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(manager, i)); i++)
        fprintf(out, "fractile_engine_up{engine=\"%s\"} %d\n", engine->id, !state.set_aside[i]);
}

static void write_runs(struct runs *runs, FILE *out)
{
    struct runs_totals totals = runs_totals(runs);
    metric_declare(out, "runs_total", "counter", "Runs that have ended.");
    const char *kind;
    for (size_t i = 0; (kind = run_kind_name(i)); i++)
        for (enum job_state state = JOB_DONE; state <= JOB_FAILED; state++)
            fprintf(out, "fractile_runs_total{kind=\"%s\",status=\"%s\"} %" PRIu64 "\n", kind,
                    job_state_names[state], runs_totals_ended(&totals, kind, state));
    metric_write(out, "memory_in_flight_bytes", "Memory set aside for the pictures under way.",
                 (double)totals.memory_bytes);
    metric_write(out, "iterations_total", "The sum of the counts of runs that have ended.",
                 totals.iterations);
}

static void write_history(struct history *history, FILE *out)
{
    struct history_counts counts = history ? history_counts(history) : (struct history_counts){0};
    metric_write(out, "history_written_total", "Records stored.", counts.written);
    metric_write(out, "history_waiting", "Records not yet stored.", counts.waiting);
    metric_write(out, "history_lost_total", "Records that could not be stored.", counts.lost);
}

static void write_tiles(struct tile_cache *cache, FILE *out)
{
    struct tile_counts counts = *tile_cache_counts(cache);
    metric_write(out, "tile_cache_hits_total", "Tiles sent from the cache.", counts.hits);
    metric_write(out, "tile_cache_misses_total", "Tiles that began a render.", counts.misses);
    metric_write(out, "tile_cache_shared_total", "Tiles that joined another request's render.",
                 counts.shared);
    metric_write(out, "tile_cache_entries", "Tiles in the cache.", counts.entries);
    metric_write(out, "tile_cache_bytes", "Memory of the cache.", counts.bytes);
}

enum status route_metrics(struct exchange *exchange, struct error *err)
{
    const struct http *http = exchange->http;
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return fail_memory(err);

    metric_declare(out, "build_info", "gauge", "Versions of the program and of its pictures.");
    fprintf(out, "fractile_build_info{version=\"%s\",render_version=\"%d\"} 1\n", FRACTILE_VERSION,
            RENDER_VERSION);
    metrics_write(http->metrics, out);
    metric_write(out, "http_connections", "Open connections.",
                 connections_count(http->connections));
    metric_write(out, "http_requests_in_flight", "Requests being read or answered.",
                 http->exchanges);
    metric_write(out, "memory_reserved_bytes", "All that counts against the memory limit.",
                 (double)memory_reserved());
    metric_write(out, "log_dropped_lines_total", "Lines that stderr was too slow to take.",
                 log_dropped());
    write_engines(http->service->manager, out);
    write_runs(http->service->runs, out);
    write_history(http->service->history, out);
    write_tiles(http->tile_cache, out);

    char *text = memstream_close(&memory, true);
    if (!text)
        return fail_memory(err);
    return reply_bytes(exchange, "text/plain; version=0.0.4; charset=utf-8", text, memory.size,
                       err);
}
