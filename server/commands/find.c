#include "server/commands/commands.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"

enum { OUTPUT, DEPTH, FLAG_COUNT };

static enum status find_from(struct request *request, const struct flag *flags, struct error *err)
{
    json_t *parameters = request_given_json(request);
    enum status status = parameters ? STATUS_OK : fail_memory(err);
    if (status == STATUS_OK && flags[DEPTH].value &&
        json_object_set_new(parameters, "depth", json_string(flags[DEPTH].value)))
        status = fail(err, STATUS_INVALID, "depth", "depth must be a number from 0 to 1");
    request->engine = "single"; /* it renders nothing, so no driver need load */
    if (status == STATUS_OK)
        status = run_locally(
            &(struct local_run){request, &find_kind, parameters, .output = flags[OUTPUT].value},
            err);
    json_decref(parameters);
    return status;
}

static enum status find(int argc, char **argv, struct error *err)
{
    struct flag flags[FLAG_COUNT + 1] = {
        [OUTPUT] = {"output", .alias = "o", .value = "-"}, [DEPTH] = {.name = "depth"}};
    struct invocation invocation;
    struct request request;
    request_init(&request);
    enum status status = invocation_parse(&invocation, argc, argv, flags, err);
    if (status == STATUS_OK)
        status = invocation_apply(&invocation, &request, err);
    if (status == STATUS_OK)
        status = find_from(&request, flags, err);
    request_free(&request);
    invocation_free(&invocation);
    return status;
}

static void print_help(FILE *out)
{
    invocation_print_intro(out);
    flag_print_help(out, "output", "FILE", "or -o; where to write the JSON", "stdout");
    flag_print_help(out, "depth", "X", "how far to zoom, from 0 to 1; patterns double at 0.5", "1");
    invocation_print_flags(out);
}

const struct command find_command = {
    .name = "find",
    .arguments = "[--FIELD VALUE ...] [FILE] [--depth X] [-o FILE]",
    .summary = "Find the miniature set of lowest period in a view.",
    .run = find,
    .print_help = print_help,
};
