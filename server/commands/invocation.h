/* server/commands/invocation.h: the arguments of a command that takes a request: a flag for each
 * field, and perhaps a location file, which the flags beat. */
#pragma once
#include "server/flags.h"
#include "server/locations/locations.h"
#include "server/request/request.h"

struct invocation {
    const char *file, *entry, *palette_entry;
    enum colors colors;
    json_t *flags; /* the fields among them */
};

/* `own` lists the command's other flags, which get their values, and which hide a field of the same
 * name. The caller calls invocation_free(), even after a failure. */
MUST_USE enum status invocation_parse(struct invocation *invocation, int argc, char **argv,
                                      struct flag *own, struct error *err);
void invocation_free(struct invocation *invocation);

/* Parses the arguments, and calls a command's body with them and an empty request. */
MUST_USE enum status invocation_run(int argc, char **argv, struct flag *own,
                                    enum status (*body)(const struct invocation *invocation,
                                                        struct flag *own, struct request *request,
                                                        struct error *err),
                                    struct error *err);

/* Sets the file's fields, and prints its warnings; then sets the flags' fields. */
MUST_USE enum status invocation_apply(const struct invocation *invocation, struct request *request,
                                      struct error *err);

/* The part of --help that precedes the command's own flags, and the part that follows them. */
void invocation_print_intro(FILE *out);
void invocation_print_flags(FILE *out);
