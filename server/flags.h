/* server/flags.h: the command line, one argument at a time. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "render/error.h"

struct arguments {
    char **next, **end;
};

struct flag {
    char name[48];     /* with `_` for `-`; empty for an argument that is no flag */
    const char *value; /* that argument, or what followed `=`; else NULL */
};

/* False after the last. */
bool flag_next(struct arguments *arguments, struct flag *out);

/* Sets flag->value from the next argument, unless it came after `=`. A switch takes that argument
 * only if it is a word such as true or false, and is otherwise true. */
MUST_USE enum status flag_take_value(struct arguments *arguments, struct flag *flag, bool is_switch,
                                     struct error *err);

/* One line of --help. The default may be NULL. */
void flag_print_help(FILE *out, const char *name, const char *placeholder, const char *help,
                     const char *default_value);
