#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/side_by_side.h"
#include "server/commands/commands.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"
#include "server/request/values.h"

enum { OUTPUT, COMPARE, VARY, ENGINES, SCENES, KIND, FORMAT, REPEATS, VECTORS, OWN_FLAGS };
enum { MAX_FILE_BYTES = 16 << 20 };

/* The last line of NDJSON, which has the whole answer. NULL if the text is something else. */
static json_t *last_event(const char *text, size_t size)
{
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    size_t start = size;
    while (start && text[start - 1] != '\n' && text[start - 1] != '\r')
        start--;
    json_t *line = json_loadb(text + start, size - start, 0, NULL);
    if (json_object_get(line, "event"))
        return line;
    json_decref(line);
    return NULL;
}

static enum status parse_file(FILE *file, char *text, json_t **out, struct error *err)
{
    size_t size = fread(text, 1, MAX_FILE_BYTES, file);
    if (ferror(file))
        return fail(err, STATUS_INVALID, NULL, "%s", strerror(errno));
    if (size == MAX_FILE_BYTES)
        return fail(err, STATUS_TOO_LARGE, NULL, "it has over %d MiB", MAX_FILE_BYTES >> 20);
    *out = last_event(text, size);
    return *out ? STATUS_OK : parse_json_object(text, size, out, err);
}

static enum status load_json(const char *path, json_t **out, struct error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return fail(err, STATUS_INVALID, NULL, "cannot read %.200s: %s", path, strerror(errno));
    char *text = malloc(MAX_FILE_BYTES);
    struct error why;
    enum status status = text ? parse_file(file, text, out, &why) : fail_memory(&why);
    free(text);
    if (file != stdin)
        fclose(file);
    return status == STATUS_OK
               ? STATUS_OK
               : fail(err, status, NULL, "cannot read %.200s: %.280s", path, why.detail);
}

static enum status compare(const struct invocation *invocation, const struct flag *own,
                           struct error *err)
{
    const char *first = own[COMPARE].value, *second = invocation->file;
    bool others = json_object_size(invocation->flags) || strcmp(own[OUTPUT].value, "-") != 0;
    for (size_t i = VARY; i < OWN_FLAGS; i++)
        others |= i != KIND && own[i].value;
    if (!second)
        return fail(err, STATUS_INVALID, NULL, "--compare needs two files, as in a.json b.json");
    if (others)
        return fail(err, STATUS_INVALID, NULL,
                    "--compare prints a table of two files, and takes no other flag");
    json_t *a = NULL, *b = NULL;
    enum status status = load_json(first, &a, err);
    if (status == STATUS_OK)
        status = load_json(second, &b, err);
    if (status == STATUS_OK)
        status = side_by_side(stdout, (struct result[]){{first, a}, {second, b}}, err);
    json_decref(a);
    json_decref(b);
    return status;
}

/* A new reference to the words between commas. */
static json_t *split(const char *text)
{
    json_t *list = json_array();
    for (size_t length; *(text += strspn(text, ", ")); text += length) {
        length = strcspn(text, ",");
        while (text[length - 1] == ' ')
            length--;
        char *word = strndup(text, length);
        json_array_append_new(list, json_text(word));
        free(word);
    }
    return list;
}

/* FIELD=A,B, or JSON for values that have commas. */
static enum status add_vary(json_t *vary, const char *text, struct error *err)
{
    json_t *more = NULL;
    char name[sizeof err->field];
    size_t length = strcspn(text, "=");
    if (text[0] == '{') {
        TRY(parse_json_object(text, strlen(text), &more, err));
    } else if (text[length]) {
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        for (char *c = name; (c = strchr(c, '-'));)
            *c = '_';
        more = json_pack("{so}", name, split(text + length + 1));
    }
    if (!more)
        return fail(err, STATUS_INVALID, "vary",
                    "--vary takes a field and its values, as in threads=1,2, not \"%.40s\"", text);
    size_t fields = json_object_size(vary) + json_object_size(more);
    if (json_object_update_new(vary, more))
        return fail_memory(err);
    if (json_object_size(vary) < fields)
        return fail(err, STATUS_INVALID, "vary",
                    "--vary names a field twice: list its values once, as in threads=1,2");
    return STATUS_OK;
}

/* Flags beat the file, field by field. */
static enum status add_varied(json_t *parameters, const char **varied, struct error *err)
{
    json_t *flags = json_object(), *vary = json_object_get(parameters, "vary");
    enum status status = STATUS_OK;
    for (; *varied && status == STATUS_OK; varied++)
        status = add_vary(flags, *varied, err);
    if (status == STATUS_OK && json_object_size(flags) &&
        (json_is_object(vary) ? json_object_update(vary, flags)
                              : json_object_set(parameters, "vary", flags)))
        status = fail_memory(err);
    json_decref(flags);
    return status;
}

static bool is_body(const json_t *object)
{
    static const char *const keys[] = {"kind", "vary", "scenes", "engines", "repeats", "vectors"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(object, keys[i]))
            return true;
    return false;
}

/* A file that holds a body for /v1/benchmarks gives the parameters, and any other is a location. */
static enum status read_body(struct invocation *invocation, json_t *parameters,
                             struct request *request, struct error *err)
{
    json_t *body = NULL;
    if (!invocation->file)
        return STATUS_OK;
    bool piped = strcmp(invocation->file, "-") == 0;
    enum status status = load_json(invocation->file, &body, err);
    if (!piped && !is_body(body)) {
        json_decref(body);
        return STATUS_OK;
    }
    TRY(status);
    invocation->file = NULL;
    if (json_object_update_new(parameters, body))
        return fail_memory(err);
    const json_t *fields = json_object_get(parameters, "request");
    return fields && !json_is_null(fields) ? request_set_json(request, fields, NULL, err)
                                           : STATUS_OK;
}

/* The output's ending names the format, unless a flag does. */
static enum status add_flags(json_t *parameters, struct flag *own, const char **varied,
                             const struct request *request, struct error *err)
{
    const char *dot = strrchr(basename(own[OUTPUT].value), '.');
    if (dot && !own[FORMAT].value)
        own[FORMAT].value = dot + 1;
    TRY(add_varied(parameters, varied, err));
    if (!own[ENGINES].value && request_has(request, "engine") &&
        !json_object_get(parameters, "vary"))
        own[ENGINES].value = request->engine;
    for (size_t i = ENGINES; i < OWN_FLAGS; i++)
        if (own[i].value &&
            json_object_set_new(parameters, own[i].name,
                                i < KIND ? split(own[i].value) : json_text(own[i].value)))
            return fail_memory(err);
    return json_object_set_new(parameters, "request", request_given_json(request))
               ? fail_memory(err)
               : STATUS_OK;
}

static enum status measure(struct invocation *invocation, struct flag *own, const char **varied,
                           struct error *err)
{
    struct request request;
    request_init(&request);
    json_t *parameters = json_object();
    enum status status = read_body(invocation, parameters, &request, err);
    if (status == STATUS_OK)
        status = invocation_apply(invocation, &request, err);
    if (status == STATUS_OK)
        status = add_flags(parameters, own, varied, &request, err);
    if (status == STATUS_OK)
        status = run_locally(&(struct local_run){.kind = &benchmark_kind,
                                                 .parameters = parameters,
                                                 .output = own[OUTPUT].value},
                             err);
    json_decref(parameters);
    request_free(&request);
    return status;
}

static enum status bench(int argc, char **argv, struct error *err)
{
    const char **varied = calloc((size_t)argc, sizeof *varied);
    if (!varied)
        return fail_memory(err);
    struct flag own[OWN_FLAGS + 1] = {
        [OUTPUT] = {"output", .alias = "o", .value = "-"},
        [COMPARE] = {.name = "compare"},
        [VARY] = {"vary", .values = varied},
        [ENGINES] = {.name = "engines"},
        [SCENES] = {.name = "scenes"},
        [KIND] = {.name = "kind"},
        [FORMAT] = {.name = "format"},
        [REPEATS] = {.name = "repeats"},
        [VECTORS] = {.name = "vectors"},
    };
    /* A first word that is no file's name is the kind. */
    int skipped = argc > 1 && argv[1][0] != '-' && !strpbrk(argv[1], "./");
    own[KIND].value = skipped ? argv[1] : NULL;
    struct invocation invocation;
    enum status status = invocation_parse(&invocation, argc - skipped, argv + skipped, own, err);
    if (status == STATUS_OK)
        status = own[COMPARE].value ? compare(&invocation, own, err)
                                    : measure(&invocation, own, varied, err);
    invocation_free(&invocation);
    free(varied);
    return status;
}

static void print_help(FILE *out)
{
    fputs("KIND is engines (the default), sizes, transfer, sweep or standard. FILE is a body for\n"
          "/v1/benchmarks, which may be - for standard input, or a location to time.\n\nOptions:\n",
          out);
    flag_print_help(out, "output", "FILE", "or -o; the ending names the format", "stdout");
    flag_print_help(out, "format", "NAME", "json, csv, ndjson or svg", "json");
    flag_print_help(out, "kind", "KIND", "the same as the first word", NULL);
    flag_print_help(out, "repeats", "N", "timed runs for each row", "5");
    flag_print_help(out, "engines", "A,B", "only these engines", NULL);
    flag_print_help(out, "vary", "FIELD=A,B", "values for a sweep; give it for each field", NULL);
    flag_print_help(out, "scenes", "A,B", "only these standard scenes", NULL);
    flag_print_help(out, "vectors", "N", "for transfer", "4194304");
    flag_print_help(out, "compare", "FILE FILE", "set two standard results side by side", NULL);
    fputs("\nThe flags of 'fractile render' describe the picture.\n", out);
}

const struct command bench_command = {
    .name = "bench",
    .arguments = "[KIND] [--FIELD VALUE ...] [FILE] [-o FILE]",
    .summary = "Time this host's engines, or compare two hosts.",
    .run = bench,
    .print_help = print_help,
};
