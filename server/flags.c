#include "server/flags.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "server/request/values.h"

enum { MAX_FLAGS = 256 };
enum { OPERAND = 1, FIRST_FLAG = 256 }; /* what getopt returns */

/* Gives a flag the spelling of its name, in place. Returns that name, with any `=value`. */
static const char *respell(char **argument)
{
    size_t dashes = strspn(*argument, "-");
    char *name = *argument + dashes;
    if (dashes > 2 && *name)
        *argument = name - 2;
    for (char *c = name; dashes && *c && *c != '='; c++)
        *c = *c == '-' ? '_' : (char)tolower((unsigned char)*c);
    return name;
}

static enum status take_operand(const char *operand, const char **file, struct error *err)
{
    if (!file)
        return fail(err, STATUS_INVALID, NULL, "\"%.40s\" is not a flag", operand);
    if (*file)
        return fail(err, STATUS_INVALID, NULL,
                    "there can be one file to read, not both \"%.80s\" and \"%.80s\"", *file,
                    operand);
    *file = operand;
    return STATUS_OK;
}

/* `next` is the argument after the flag, or NULL. */
static enum status take_value(struct flag *flag, const char *next, struct error *err)
{
    bool ignored;
    if (flag->is_switch && !optarg) {
        bool follows = next && parse_bool(next, flag->name, &ignored, err) == STATUS_OK;
        flag->value = follows ? next : "true";
        optind += follows;
    } else if (optarg && (optarg != next || strncmp(next, "--", 2))) {
        flag->value = optarg;
    } else {
        return fail(err, STATUS_INVALID, flag->name, "%s needs a value", flag->name);
    }
    if (flag->values)
        *flag->values++ = flag->value;
    return STATUS_OK;
}

enum status flags_parse(int argc, char **argv, struct flag *flags, const char **file,
                        struct error *err)
{
    struct option options[MAX_FLAGS + 1] = {0};
    const char *names[MAX_FLAGS + 1] = {0};
    for (int i = 0, count = 0; flags[i].name && count + 2 <= MAX_FLAGS; i++) {
        int takes = flags[i].is_switch ? optional_argument : required_argument;
        const char *spellings[] = {flags[i].name, flags[i].alias, NULL};
        for (const char **name = spellings; *name; name++, count++) {
            names[count] = *name;
            options[count] = (struct option){*name, takes, .val = FIRST_FLAG + i};
        }
    }
    optind = 0; /* starts afresh */
    for (int at = 1; at < argc; at = optind) {
        const char *typed = respell(&argv[at]);
        char name[sizeof err->field];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
        int found = getopt_long_only(argc, argv, "-:", options, NULL);
        if (found == -1) /* after `--` */
            break;
        if (found == OPERAND) {
            TRY(take_operand(optarg, file, err));
        } else if (names_hold(names, name)) { /* a new flag would break an abbreviation */
            TRY(take_value(&flags[(found == ':' ? optopt : found) - FIRST_FLAG], argv[at + 1],
                           err));
        } else {
            fail_unknown(err, name, names, NULL);
            return err->status = STATUS_NOT_FOUND;
        }
    }
    for (int at = optind ?: 1; at < argc; at++)
        TRY(take_operand(argv[at], file, err));
    return STATUS_OK;
}

void flag_print_help(FILE *out, const char *name, const char *placeholder, const char *help,
                     const char *default_value)
{
    char usage[64];
    snprintf(usage, sizeof usage, "--%s %s", name, placeholder);
    for (char *c = usage; (c = strchr(c, '_'));)
        *c = '-';
    fprintf(out, "  %-26s  %s", usage, help);
    if (default_value)
        fprintf(out, " (%s)", default_value);
    fputc('\n', out);
}
