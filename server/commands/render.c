#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/util.h"
#include "server/commands/commands.h"
#include "server/commands/destination.h"
#include "server/commands/invocation.h"
#include "server/devices.h"
#include "server/request/values.h"
#include "server/runs.h"

enum { PROGRESS_MS = 50, BAR_COLUMNS = 40 };

/* Whether a name's ending says what is in the file. These do not: frame.001, zoom-1.5e10, a
 * temporary file's random letters, and the endings that any file may have. */
static bool names_a_format(const char *ending)
{
    static const char *const neutral[] = {"tmp", "temp", "part", "new",  "old", "bak",
                                          "out", "bin",  "dat",  "data", NULL};
    enum { LONGEST_ENDING = 5 };
    size_t length = 0;
    while (isalnum((unsigned char)ending[length]))
        length++;
    unsigned found;
    struct error ignored;
    return isalpha((unsigned char)*ending) && !ending[length] && length <= LONGEST_ENDING &&
           parse_choice(ending, "output", neutral, &found, &ignored) != STATUS_OK;
}

/* The ending beats a file's format, as a flag does: a run's record has format=json. */
static enum status apply_ending(struct request *request, const char *output, struct error *err)
{
    const char *name = basename(output), *dot = strrchr(name, '.');
    const struct encoder *encoder = dot ? encoder_named(dot + 1) : NULL;
    if (encoder) {
        request->encoder = encoder;
        return STATUS_OK;
    }
    struct stat existing;
    bool special = stat(output, &existing) == 0 && !S_ISREG(existing.st_mode);
    /* A request that asks for bare numbers has no usual ending. */
    bool bare = !request->encoder->ops && !request->encoder->no_output;
    if (!dot || dot == name || special || bare || !names_a_format(dot + 1))
        return STATUS_OK;
    return fail(err, STATUS_INVALID, "output",
                "cannot write %s files: end the name in .png, .jpg, .webp or .npy, or say what to "
                "write with --format",
                dot);
}

static enum status gather(struct request *request, const struct invocation *invocation,
                          const char *output, struct error *err)
{
    if (!output || !*output)
        return fail(err, STATUS_INVALID, NULL, "say where to write: -o FILE, or -o - for stdout");
    TRY(invocation_apply(invocation, request, err));
    if (!json_object_get(invocation->flags, "format") && !location_can_save(output))
        TRY(apply_ending(request, output, err));
    if (strcmp(output, "-") == 0 && !request->encoder->no_output && isatty(STDOUT_FILENO))
        return fail(err, STATUS_INVALID, NULL,
                    "stdout is a terminal: redirect it, or give -o FILE");
    request->stream = true;
    return STATUS_OK;
}

static void draw_progress(struct job *job)
{
    struct job_report report;
    job_report(job, &report);
    char bar[BAR_COLUMNS + 1] = "";
    memset(bar, '#', (size_t)(MIN(report.progress, 1) * BAR_COLUMNS));
    fprintf(stderr, "\r[%-*s] %3d%%  %.1f s  %s\033[K", BAR_COLUMNS, bar,
            (int)(report.progress * 100), report.timing.total / 1e3, report.engine);
}

/* STATUS_AGAIN until the output has ended. */
static enum status copy_chunk(struct job *job, struct destination *destination, struct error *err)
{
    if (destination_interrupted(destination))
        return fail(err, STATUS_CANCELLED, NULL, "interrupted");
    struct chunk chunk;
    enum status status = job_wait(job, PROGRESS_MS) ? job_read(job, &chunk, err) : STATUS_WAIT;
    if (status != STATUS_OK || !chunk.data)
        return status == STATUS_WAIT ? STATUS_AGAIN : status;
    status = destination_write(destination, chunk.data, chunk.size, err);
    chunk_free(&chunk);
    return status == STATUS_OK ? STATUS_AGAIN : status;
}

static enum status copy_output(struct job *job, struct destination *destination, struct error *err)
{
    bool bar = isatty(STDERR_FILENO);
    enum status status = STATUS_AGAIN;
    for (double draw_at = 0; status == STATUS_AGAIN;) {
        status = copy_chunk(job, destination, err);
        if (bar && (now_ms() >= draw_at || status == STATUS_OK)) {
            draw_progress(job);
            draw_at = now_ms() + PROGRESS_MS;
        }
    }
    if (bar)
        fputc('\n', stderr);
    return status;
}

static enum status write_record(const struct run *run, struct destination *destination,
                                struct error *err)
{
    struct run_record record;
    run_record(run, &record);
    char *text = json_to_text(run_record_json(&record));
    if (!text)
        return fail_memory(err);
    enum status status = destination_write(destination, text, strlen(text), err);
    free(text);
    return status == STATUS_OK ? destination_write(destination, "\n", 1, err) : status;
}

static enum status deliver(const struct run *run, struct destination *destination,
                           struct error *err)
{
    if (run_plan(run)->precision_exhausted)
        fprintf(stderr, "fractile: warning: precision_exhausted: %s is too coarse for this view\n",
                precision_names[run_plan(run)->view.precision]);
    TRY(copy_output(run_job(run), destination, err));
    if (run_encoder(run)->no_output)
        TRY(write_record(run, destination, err));
    return destination_commit(destination, err);
}

static enum status render_to(struct destination *destination, const struct request *request,
                             struct error *err)
{
    char *cache_dir = xdg_folder("XDG_CACHE_HOME", ".cache");
    struct manager_options options = {
        .threads = request->threads,
        /* Loading the drivers can take longer than the picture. */
        .without_opencl = !strcmp(request->engine, "cpu") || !strcmp(request->engine, "single"),
        .cache_dir = cache_dir,
    };
    struct service service = {.host = machine_name()};
    struct run *run = NULL;
    enum status status = manager_create(&options, &service.manager, err);
    if (status == STATUS_OK && !(service.runs = runs_create(&service)))
        status = fail_memory(err);
    if (status == STATUS_OK)
        status = run_picture(service.runs, request, NULL, NULL, NULL, &run, err);
    if (status == STATUS_OK)
        status = deliver(run, destination, err);

    run_finish(run);
    runs_destroy(service.runs);
    if (service.manager)
        manager_destroy(service.manager);
    free(cache_dir);
    return status;
}

static enum status save_location(const struct request *request, const char *output,
                                 struct error *err)
{
    char *text;
    TRY(location_save(output, request, &text, err));
    struct destination destination = {.fd = -1};
    enum status status = destination_open(&destination, output, err);
    if (status == STATUS_OK)
        status = destination_write(&destination, text, strlen(text), err);
    if (status == STATUS_OK)
        status = destination_commit(&destination, err);
    destination_close(&destination);
    free(text);
    return status;
}

static enum status render_file(const struct request *request, const char *output, struct error *err)
{
    struct destination destination = {.fd = -1};
    enum status status = destination_open(&destination, output, err);
    if (status == STATUS_OK)
        status = render_to(&destination, request, err);
    destination_close(&destination);
    return status;
}

static enum status render(int argc, char **argv, struct error *err)
{
    struct flag own[] = {{"output", .alias = "o"}, {0}};
    struct invocation invocation;
    struct request request;
    request_init(&request);

    enum status status = invocation_parse(&invocation, argc, argv, own, err);
    const char *output = own->value;
    if (status == STATUS_OK)
        status = gather(&request, &invocation, output, err);
    if (status == STATUS_OK && location_can_save(output) &&
        !json_object_get(invocation.flags, "format"))
        status = save_location(&request, output, err);
    else if (status == STATUS_OK)
        status = render_file(&request, output, err);

    request_free(&request);
    invocation_free(&invocation);
    return status;
}

static void print_help(FILE *out)
{
    invocation_print_intro(out);
    flag_print_help(out, "output", "FILE",
                    "or -o; - is stdout; the ending may name the format, .kfr or .f3.toml", NULL);
    invocation_print_flags(out);
}

const struct command render_command = {
    .name = "render",
    .arguments = "[--FIELD VALUE ...] [FILE] -o FILE|-",
    .summary = "Render one picture, with no server and no time limit.",
    .run = render,
    .print_help = print_help,
};
