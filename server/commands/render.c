#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "render/util.h"
#include "server/commands/commands.h"
#include "server/commands/destination.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"
#include "server/request/values.h"

enum { OUTPUT, RESUME, OWN_FLAGS };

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
    if (!request->encoder->no_output)
        TRY(destination_refuse_terminal(output, err));
    request->stream = true;
    return STATUS_OK;
}

static enum status save_location(struct request *request, const char *output, struct error *err)
{
    json_t *parameters = request_given_json(request);
    request->engine = "single"; /* only the probe iterates, so no driver need load */
    enum status status =
        json_object_set_new(parameters, SAVE_NAME, json_string_nocheck(output))
            ? fail_memory(err)
            : run_locally(&(struct local_run){request, &save_kind, parameters, .output = output},
                          err);
    json_decref(parameters);
    return status;
}

static enum status draw(const struct request *request, const char *output, const char *resume,
                        struct error *err)
{
    struct local_run run = {request, .output = output};
    TRY(parse_bool(resume, "resume", &run.resume, err));
    if (!run.resume)
        return run_locally(&run, err);

    struct plan *plan; /* only the request knows that JSON has rounded one of its numbers */
    TRY(request_plan(request, NULL, &plan, err));
    plan_release(plan);
    run.kind = &render_kind;
    run.parameters = request_given_json(request);
    enum status status =
        json_object_set_new(run.parameters, "format", json_string(request->encoder->name))
            ? fail_memory(err)
            : run_locally(&run, err);
    json_decref(run.parameters);
    return status;
}

static enum status run_render(const struct invocation *invocation, struct flag *own,
                              struct request *request, struct error *err)
{
    const char *output = own[OUTPUT].value;
    TRY(gather(request, invocation, output, err));
    if (location_can_save(output) && !json_object_get(invocation->flags, "format"))
        return save_location(request, output, err);
    return draw(request, output, own[RESUME].value, err);
}

static enum status render(int argc, char **argv, struct error *err)
{
    struct flag own[OWN_FLAGS + 1] = {{.name = "output", .alias = "o"},
                                      {.name = "resume", .is_switch = true, .value = "false"}};
    return invocation_run(argc, argv, own, run_render, err);
}

static void print_help(FILE *out)
{
    invocation_print_intro(out);
    flag_print_help(out, "output", "FILE",
                    "or -o; - is stdout; the ending may name the format, .kfr or .f3.toml", NULL);
    print_resume_help(out);
    invocation_print_flags(out);
}

const struct command render_command = {
    .name = "render",
    .arguments = "[--FIELD VALUE ...] [FILE] -o FILE|-",
    .summary = "Render one picture, with no server and no time limit.",
    .run = render,
    .print_help = print_help,
};
