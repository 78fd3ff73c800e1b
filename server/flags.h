/* server/flags.h: a command's flags. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "render/error.h"

struct flag {
    const char *name;  /* in lower case, with `_` between words; NULL ends a list */
    const char *alias; /* or NULL */
    bool is_switch; /* it is "true" alone, and takes the next argument only if that is a boolean */
    const char *value;   /* the last one given, or NULL */
    const char **values; /* or NULL; where the next one goes, in room for argc of them */
};

/* Reads the arguments after argv[0] into the flags' values, and the one that is no flag into *file;
 * if file is NULL there may be none. A flag is spelt in full, with `-` or `_`, after one dash or
 * more. STATUS_NOT_FOUND: err->field is an unknown flag. Call it before any thread starts. */
MUST_USE enum status flags_parse(int argc, char **argv, struct flag *flags, const char **file,
                                 struct error *err);

/* One line of --help. The default may be NULL. */
void flag_print_help(FILE *out, const char *name, const char *placeholder, const char *help,
                     const char *default_value);
