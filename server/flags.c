#include "server/flags.h"

#include <string.h>

#include "server/request/values.h"

static void replace(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

bool flag_next(struct arguments *arguments, struct flag *out)
{
    if (arguments->next == arguments->end)
        return false;
    const char *argument = *arguments->next++;
    const char *name = argument + strspn(argument, "-");
    size_t length = strcspn(name, "=");
    if (name == argument || length == 0) {
        *out = (struct flag){.value = argument};
        return true;
    }
    *out = (struct flag){.value = name[length] ? name + length + 1 : NULL};
    snprintf(out->name, sizeof out->name, "%.*s", (int)length, name);
    replace(out->name, '-', '_');
    return true;
}

enum status flag_take_value(struct arguments *arguments, struct flag *flag, bool is_switch,
                            struct error *err)
{
    if (flag->value)
        return STATUS_OK;
    const char *next = arguments->next < arguments->end ? *arguments->next : NULL;
    bool ignored;
    if (is_switch && (!next || parse_bool(next, flag->name, &ignored, err) != STATUS_OK)) {
        flag->value = "true";
        return STATUS_OK;
    }
    if (!next || strncmp(next, "--", 2) == 0)
        return fail(err, STATUS_INVALID, flag->name, "%s needs a value", flag->name);
    flag->value = *arguments->next++;
    return STATUS_OK;
}

void flag_print_help(FILE *out, const char *name, const char *placeholder, const char *help,
                     const char *default_value)
{
    char usage[64];
    snprintf(usage, sizeof usage, "--%s %s", name, placeholder);
    replace(usage, '_', '-');
    fprintf(out, "  %-26s  %s", usage, help);
    if (default_value)
        fprintf(out, " (%s)", default_value);
    fputc('\n', out);
}
