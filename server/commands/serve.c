#include <stdlib.h>
#include <string.h>

#include "render/memory.h"
#include "server/commands/commands.h"
#include "server/devices.h"
#include "server/history/history.h"
#include "server/http/daemon.h"
#include "server/jobs/jobs.h"
#include "server/kinds/kinds.h"
#include "server/log.h"
#include "server/runs/registry.h"
#include "server/selftest/required_gpu.h"

struct server {
    struct options options;
    struct service service;
    char *token, *default_data_dir, *cache_dir;
    struct daemon *daemon;
};

static void report_engines(const struct server *server)
{
    const struct manager *manager = server->service.manager;
    const struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(manager, i)); i++)
        log_message("info", "engine %s: %s, %u compute units, %s", engine->id, engine->name,
                    engine->compute_units, engine->driver);
    if (manager_opencl_absence(manager))
        log_message("info", "serving from the CPU alone: %s", manager_opencl_absence(manager));
}

static void warn(const char *message)
{
    log_message("warning", "%s", message);
}

static enum status open_history(struct server *server, const char *dir, struct error *err)
{
    if (!dir)
        return fail(err, STATUS_INVALID, "data_dir",
                    "there is no home folder to keep the history in: give --data-dir");
    struct history_options options = {
        .dir = dir,
        .host = server->service.host,
        .model = manager_model(server->service.manager),
        .max_bytes = (uint64_t)server->options.history_mb << 20,
        .warn = warn,
    };
    return history_open(&options, &server->service.history, err);
}

static enum status start(struct server *server, struct error *err)
{
    const struct options *options = &server->options;
    struct service *service = &server->service;
    service->options = options;
    service->host = options->host_name ?: machine_name();
    if (options->token_file)
        TRY(options_read_token(options, &server->token, err));

    server->default_data_dir = xdg_folder("XDG_STATE_HOME", ".local/state");
    const char *data_dir = options->data_dir ?: server->default_data_dir;
    if (data_dir && asprintf(&server->cache_dir, "%s/programs", data_dir) < 0)
        server->cache_dir = NULL;
    struct manager_options manager = {
        .threads = options->threads,
        .queue_limit = options->max_queue,
        .without_opencl = options->no_opencl,
        .cache_dir = server->cache_dir,
    };
    memory_set_limit((size_t)options->max_memory_mb << 20);
    TRY(manager_create(&manager, &service->manager, err));
    report_engines(server);
    devices_begin_tests(service->manager);
    if (options->require_gpu)
        TRY(required_gpu_prove(service->manager, &service->required_gpu, err));
    if (!options->no_history)
        TRY(open_history(server, data_dir, err));
    if (!(service->runs = runs_create(service)))
        return fail_memory(err);
    TRY(daemon_create(service, server->token, &server->daemon, err));
    /* Last, so that a server that cannot listen starts no job. */
    return service->history ? jobs_open(service, data_dir, run_kind_named, err) : STATUS_OK;
}

static void stop(struct server *server)
{
    if (server->daemon)
        daemon_destroy(server->daemon);
    jobs_interrupt(server->service.jobs);
    runs_destroy(server->service.runs);
    jobs_free(server->service.jobs);
    history_close(server->service.history);
    required_gpu_free(server->service.required_gpu);
    manager_leave(server->service.manager);
    free(server->token);
    free(server->default_data_dir);
    free(server->cache_dir);
}

static enum status serve(int argc, char **argv, struct error *err)
{
    struct server server = {0};
    TRY(options_parse(&server.options, argc, argv, err));

    daemon_prepare_process(&server.options);
    if (!log_start())
        return fail(err, STATUS_FAILED, NULL, "cannot start a thread");

    enum status status = start(&server, err);
    if (status == STATUS_OK) {
        printf("listening on %s\n", daemon_url(server.daemon));
        fflush(stdout);
        daemon_run(server.daemon);
    }
    stop(&server);
    log_stop();
    return status;
}

static void print_help(FILE *out)
{
    fputs("Each flag is also a variable: --max-queue is FRACTILE_MAX_QUEUE. The flag wins.\n"
          "\nOptions:\n",
          out);
    options_print_help(out);
}

const struct command serve_command = {
    .name = "serve",
    .arguments = "[OPTIONS]",
    .summary = "Serve the API and the viewer over HTTP.",
    .run = serve,
    .print_help = print_help,
};
