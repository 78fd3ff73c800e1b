#include "server/commands/invocation.h"

#include <ctype.h>
#include <string.h>

#include "render/util.h"
#include "server/request/fields.h"
#include "server/request/values.h"

enum { MAX_OWN_FLAGS = 24 };
enum { ENTRY, PALETTE_ENTRY, COLORS, FILE_FLAGS };

static const struct flag file_flags[FILE_FLAGS] = {
    [ENTRY] = {.name = "entry"},
    [PALETTE_ENTRY] = {.name = "palette_entry"},
    [COLORS] = {"colors", .alias = "colours", .value = "default"}};

static enum status keep_fields(json_t *object, const struct flag *flags, struct error *err)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->value && json_object_set_new(object, flag->name, json_string(flag->value)))
            return fail(err, STATUS_INVALID, flag->name, "%s must be UTF-8", flag->name);
    return STATUS_OK;
}

enum status invocation_parse(struct invocation *invocation, int argc, char **argv, struct flag *own,
                             struct error *err)
{
    *invocation = (struct invocation){.flags = json_object()};
    struct flag flags[FILE_FLAGS + MAX_OWN_FLAGS + REQUEST_MAX_FIELDS] = {0};
    const char *others[FILE_FLAGS + MAX_OWN_FLAGS + 1] = {0};
    size_t count = 0;
    for (;
         count < FILE_FLAGS + MAX_OWN_FLAGS && (count < FILE_FLAGS || own[count - FILE_FLAGS].name);
         count++) {
        flags[count] = count < FILE_FLAGS ? file_flags[count] : own[count - FILE_FLAGS];
        others[count] = flags[count].name;
    }
    struct flag *next = flags + count;
    for (const struct field *field = fields; field->name; field++)
        if (!names_hold(others, field->name))
            *next++ = (struct flag){field->name, .is_switch = field->type == FIELD_BOOL};

    enum status status = flags_parse(argc, argv, flags, &invocation->file, err);
    if (status == STATUS_NOT_FOUND) {
        struct error unknown = *err;
        return fail_unknown_field(err, unknown.field, others);
    }
    TRY(status);
    memcpy(own, flags + FILE_FLAGS, (count - FILE_FLAGS) * sizeof *own);
    invocation->entry = flags[ENTRY].value;
    invocation->palette_entry = flags[PALETTE_ENTRY].value;
    unsigned colors;
    TRY(parse_choice(flags[COLORS].value, "colors", colors_names, &colors, err));
    invocation->colors = colors;
    return keep_fields(invocation->flags, flags + count, err);
}

void invocation_free(struct invocation *invocation)
{
    json_decref(invocation->flags);
}

enum status invocation_run(int argc, char **argv, struct flag *own,
                           enum status (*body)(const struct invocation *invocation,
                                               struct flag *own, struct request *request,
                                               struct error *err),
                           struct error *err)
{
    struct invocation invocation;
    struct request request;
    request_init(&request);
    enum status status = invocation_parse(&invocation, argc, argv, own, err);
    if (status == STATUS_OK)
        status = body(&invocation, own, &request, err);
    request_free(&request);
    invocation_free(&invocation);
    return status;
}

static enum status apply_file(struct request *request, const char *path,
                              const struct location_options *options, struct error *err)
{
    json_t *location;
    TRY(location_load(path, options, &location, err));
    const json_t *warnings = json_object_get(location, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(stderr, "fractile: warning: %s\n", json_string_value(json_array_get(warnings, i)));
    enum status status =
        options->colors != COLORS_ONLY && location_is_palette(location)
            ? fail(err, STATUS_INVALID, NULL, "%.200s gives only colours: name it after --palette",
                   path)
            : request_set_json(request, json_object_get(location, "request"), NULL, err);
    json_decref(location);
    return status;
}

/* No palette's name has a point or a slash, and in stops a digit follows each point. */
static bool is_path(const char *palette)
{
    const char *dot = strrchr(palette, '.');
    return strchr(palette, '/') || (dot && isalpha((unsigned char)dot[1]));
}

enum status invocation_apply(const struct invocation *invocation, struct request *request,
                             struct error *err)
{
    const char *palette = json_string_value(json_object_get(invocation->flags, "palette"));
    bool palette_file = palette && is_path(palette);
    if ((invocation->entry && !invocation->file && !palette_file) ||
        (invocation->palette_entry && !palette_file))
        return fail(err, STATUS_INVALID, "entry", "--%sentry needs a file to pick from",
                    invocation->palette_entry ? "palette-" : "");

    struct location_options place = {invocation->colors, invocation->entry, invocation->flags};
    if (invocation->file)
        TRY(apply_file(request, invocation->file, &place, err));
    TRY(request_set_json(request, invocation->flags, NULL, err));
    struct location_options colors = {
        COLORS_ONLY,
        .entry = invocation->palette_entry ?: (invocation->file ? NULL : invocation->entry)};
    return palette_file ? apply_file(request, palette, &colors, err) : STATUS_OK;
}

void invocation_print_intro(FILE *out)
{
    fputs("FILE is a request in JSON, a location from another program (.kfr, .f3.toml, .par,\n"
          ".xpf, .ini, .toml), a picture that holds one, or - for standard input. Flags\n"
          "override the file. --palette also takes a .map, .ugr or .kfp file.\n\nOptions:\n",
          out);
}

void invocation_print_flags(FILE *out)
{
    static const char *const placeholders[] = {
        [FIELD_DECIMAL] = "X",    [FIELD_TEXT] = "TEXT",   [FIELD_WORD] = "NAME",
        [FIELD_NAME] = "NAME",    [FIELD_INTEGER] = "N",   [FIELD_REAL] = "X",
        [FIELD_BOOL] = "[BOOL]",  [FIELD_CHOICE] = "NAME", [FIELD_RECT] = "X,Y,W,H",
        [FIELD_ENCODER] = "NAME", [FIELD_LONG] = "N",
    };
    flag_print_help(out, "entry", "NAME", "one of the file's entries", "the first");
    flag_print_help(out, "palette_entry", "NAME", "one of the palette file's", "the first");
    flag_print_help(out, "colors", "NAME",
                    "file, to use its colours too; only, for its palette alone", NULL);
    struct request defaults;
    request_init(&defaults);
    struct encoder_list formats = encoder_list(false);
    for (const struct field *field = fields; field->name; field++) {
        char buffer[SCALAR_TEXT_SIZE];
        json_t *value = field_json(field, &defaults);
        flag_print_help(out, field->name, field->placeholder ?: placeholders[field->type],
                        field->type == FIELD_ENCODER ? formats.text : field->help,
                        scalar_text(value, buffer));
        json_decref(value);
    }
}
