#include <string.h>

#include "server/commands/commands.h"
#include "server/commands/destination.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"
#include "server/request/values.h"

enum { OUTPUT, RESUME, FORMAT, FROM_SPAN, SECONDS, FPS, OWN_FLAGS };

/* The file's ending names the format, unless a flag does. */
static enum status run_zoom(const struct invocation *invocation, struct flag *own,
                            struct request *request, struct error *err)
{
    TRY(invocation_apply(invocation, request, err));
    const char *output = own[OUTPUT].value;
    if (!output || !*output)
        return fail(err, STATUS_INVALID, NULL, "say where to write: -o FILE, or -o - for stdout");
    TRY(destination_refuse_terminal(output, err));
    const char *dot = strrchr(basename(output), '.');
    if (dot && !own[FORMAT].value)
        own[FORMAT].value = dot + 1;

    bool resume;
    TRY(parse_bool(own[RESUME].value, "resume", &resume, err));
    json_t *parameters = request_given_json(request);
    if (!parameters)
        return fail_memory(err);
    json_object_del(parameters, "format");
    for (size_t i = FORMAT; i < OWN_FLAGS; i++)
        if (own[i].value)
            json_object_set_new(parameters, own[i].name, json_text(own[i].value));
    enum status status = run_locally(&(struct local_run){.request = request,
                                                         .kind = &video_kind,
                                                         .parameters = parameters,
                                                         .output = output,
                                                         .resume = resume},
                                     err);
    json_decref(parameters);
    return status;
}

static enum status zoom(int argc, char **argv, struct error *err)
{
    struct flag own[OWN_FLAGS + 1] = {{.name = "output", .alias = "o"},
                                      {.name = "resume", .is_switch = true, .value = "false"},
                                      {.name = "format"},
                                      {.name = "from_span"},
                                      {.name = "seconds"},
                                      {.name = "fps"}};
    return invocation_run(argc, argv, own, run_zoom, err);
}

static void print_help(FILE *out)
{
    invocation_print_intro(out);
    flag_print_help(out, "output", "FILE", "or -o; - is stdout; the ending names the format", NULL);
    print_resume_help(out);
    flag_print_help(out, "format", "NAME", "mp4 or webm, which need ffmpeg; or y4m", "mp4");
    flag_print_help(out, "from_span", "X", "width of the first frame in the plane", "3.5");
    flag_print_help(out, "seconds", "X", "the length", "one for each doubling");
    flag_print_help(out, "fps", "X", "frames in a second", "30");
    fputs("\nThe flags of 'fractile render' describe the last frame.\n", out);
}

const struct command zoom_command = {
    .name = "zoom",
    .arguments = "[--FIELD VALUE ...] [FILE] -o FILE|-",
    .summary = "Render a video that zooms in to a view.",
    .run = zoom,
    .print_help = print_help,
};
