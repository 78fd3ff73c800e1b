#include "server/commands/commands.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"

enum { OUTPUT, DEPTH, OWN_FLAGS };

static enum status find_from(const struct invocation *invocation, struct flag *own,
                             struct request *request, struct error *err)
{
    TRY(invocation_apply(invocation, request, err));
    json_t *parameters = request_given_json(request);
    enum status status = parameters ? STATUS_OK : fail_memory(err);
    if (status == STATUS_OK && own[DEPTH].value &&
        json_object_set_new(parameters, "depth", json_string(own[DEPTH].value)))
        status = fail(err, STATUS_INVALID, "depth", "depth must be a number from 0 to 1");
    request->engine = "single"; /* it renders nothing, so no driver need load */
    if (status == STATUS_OK)
        status = run_locally(
            &(struct local_run){request, &find_kind, parameters, .output = own[OUTPUT].value}, err);
    json_decref(parameters);
    return status;
}

static enum status find(int argc, char **argv, struct error *err)
{
    struct flag own[OWN_FLAGS + 1] = {
        [OUTPUT] = {"output", .alias = "o", .value = "-"}, [DEPTH] = {.name = "depth"}};
    return invocation_run(argc, argv, own, find_from, err);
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
