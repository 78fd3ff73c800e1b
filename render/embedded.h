/* render/embedded.h: files compiled into the program by cmake/embed.cmake. */
#pragma once
#include <string.h>

struct embedded_file {
    const char *name;       /* NULL ends a table */
    const char *data, *end; /* *end is a NUL */
};

/* NULL if the table has no such file. */
static inline const struct embedded_file *embedded_find(const struct embedded_file *table,
                                                        const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}
