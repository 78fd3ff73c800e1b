#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/commands/commands.h"
#include "server/commands/destination.h"
#include "server/commands/invocation.h"
#include "server/commands/local_run.h"
#include "server/kinds/kinds.h"
#include "server/request/fields.h"
#include "server/request/values.h"

enum { OUTPUT, RESUME, ARCHIVE, FORMAT, MINZOOM, MAXZOOM, SCALE, OWN_FLAGS };

/* The kind writes the tiles itself, and its output is the page. */
static enum status write_folder(struct local_run run, struct error *err)
{
    const char *folder = run.output;
    char page[PATH_MAX];
    if (snprintf(page, sizeof page, "%s/index.html", folder) >= (int)sizeof page)
        return fail(err, STATUS_INVALID, NULL, "the folder's path is too long");
    if (json_object_set_new(run.parameters, "folder", json_string_nocheck(folder)))
        return fail_memory(err);
    bool made = mkdir(folder, ACCESSPERMS) == 0;
    if (!made && errno != EEXIST)
        return fail(err, STATUS_FAILED, NULL, "cannot make %s: %s", folder, strerror(errno));
    run.kind = &pyramid_folder_kind;
    run.output = page;
    enum status status = run_locally(&run, err);
    if (status != STATUS_OK && made)
        rmdir(folder); /* if it is still empty */
    return status;
}

/* NULL for a folder. Any other ending is more likely a slip than a folder's. */
static enum status archive_of(const char *output, const char **archive, struct error *err)
{
    const char *dot = strrchr(basename(output), '.');
    struct stat file;
    bool exists = stat(output, &file) == 0;
    if (strcmp(output, "-") == 0 || (exists && (S_ISCHR(file.st_mode) || S_ISFIFO(file.st_mode))))
        *archive = "pmtiles";
    else if (exists && S_ISDIR(file.st_mode))
        *archive = NULL;
    else if (dot && (strcasecmp(dot, ".pmtiles") == 0 || strcasecmp(dot, ".mbtiles") == 0))
        *archive = dot + 1;
    else if (dot)
        return fail(err, STATUS_INVALID, NULL,
                    "-o must end in .pmtiles or .mbtiles, or in / for a folder with such a name");
    return STATUS_OK;
}

/* A file gives the place and the look. Its picture's size and format say nothing of tiles. */
static enum status apply(const struct invocation *invocation, struct request *request,
                         struct error *err)
{
    static const char *const of_pictures[] = {"width", "height", "crop", "format", NULL};
    TRY(invocation_apply(invocation, request, err));
    for (const char *const *name = of_pictures; *name; name++)
        if (!json_object_get(invocation->flags, *name))
            field_reset(field_find(*name), request);
    return STATUS_OK;
}

static enum status run_pyramid(const struct invocation *invocation, struct flag *own,
                               struct request *request, struct error *err)
{
    TRY(apply(invocation, request, err));
    const char *output = own[OUTPUT].value;
    if (!output || !*output)
        return fail(err, STATUS_INVALID, NULL,
                    "say where to write: -o FILE.pmtiles, -o FILE.mbtiles or -o FOLDER");
    TRY(destination_refuse_terminal(output, err));
    unsigned named;
    if (!own[ARCHIVE].value && own[FORMAT].value &&
        parse_choice(own[FORMAT].value, "format", pyramid_archive_names, &named, err) == STATUS_OK)
        own[ARCHIVE].value = own[FORMAT].value;
    if (!own[ARCHIVE].value)
        TRY(archive_of(output, &own[ARCHIVE].value, err));

    struct local_run run = {request, &pyramid_kind, .output = output};
    TRY(parse_bool(own[RESUME].value, "resume", &run.resume, err));
    if (!(run.parameters = request_given_json(request)))
        return fail_memory(err);
    for (size_t i = ARCHIVE; i < OWN_FLAGS; i++)
        if (own[i].value)
            json_object_set_new(run.parameters, own[i].name, json_text(own[i].value));
    enum status status = own[ARCHIVE].value ? run_locally(&run, err) : write_folder(run, err);
    json_decref(run.parameters);
    return status;
}

static enum status pyramid(int argc, char **argv, struct error *err)
{
    struct flag own[OWN_FLAGS + 1] = {{.name = "output", .alias = "o"},
                                      {.name = "resume", .is_switch = true, .value = "false"},
                                      {.name = "archive"},
                                      {.name = "format"},
                                      {.name = "minzoom"},
                                      {.name = "maxzoom"},
                                      {.name = "scale"}};
    return invocation_run(argc, argv, own, run_pyramid, err);
}

static void print_help(FILE *out)
{
    invocation_print_intro(out);
    flag_print_help(out, "output", "PATH", "or -o; FILE.pmtiles, FILE.mbtiles or a folder", NULL);
    print_resume_help(out);
    flag_print_help(out, "archive", "NAME", "pmtiles or mbtiles, whatever the ending", NULL);
    flag_print_help(out, "minzoom", "N", "the first zoom", "0");
    flag_print_help(out, "maxzoom", "N", "the last, up to 15; zoom N has 4^N tiles", NULL);
    flag_print_help(out, "scale", "N", "1 to 4, times 256 pixels a side", "1");
    flag_print_help(out, "format", "NAME", "of the tiles: png, jpeg or webp", "png");
    fputs("\nThe flags of 'fractile render' describe tile 0/0/0.\n", out);
}

const struct command pyramid_command = {
    .name = "pyramid",
    .arguments = "--maxzoom N [--FIELD VALUE ...] [FILE] -o FILE|FOLDER",
    .summary = "Render a map's tiles, for a static host.",
    .run = pyramid,
    .print_help = print_help,
};
