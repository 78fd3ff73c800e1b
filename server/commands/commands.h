/* server/commands/commands.h: the program's commands. Each gets its own name as argv[0]. */
#pragma once
#include <stdio.h>

#include "render/error.h"

struct command {
    const char *name, *arguments, *summary;
    enum status (*run)(int argc, char **argv, struct error *err);
    void (*print_help)(FILE *out); /* what follows the summary, or NULL */
};

extern const struct command serve_command, render_command, zoom_command, pyramid_command,
    find_command, devices_command, bench_command, selftest_command, health_command;

/* Our folder below an XDG base, such as ("XDG_STATE_HOME", ".local/state"). The caller frees it;
 * NULL where the user has no home. */
char *xdg_folder(const char *variable, const char *below_home);
