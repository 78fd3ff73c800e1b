#include <stdlib.h>

#include "server/commands/commands.h"

char *xdg_folder(const char *variable, const char *below_home)
{
    const char *base = getenv(variable), *home = getenv("HOME");
    char *path = NULL;
    int length = -1;
    if (base && *base == '/') /* the specification says to ignore a relative path */
        length = asprintf(&path, "%s/fractile", base);
    else if (home && *home)
        length = asprintf(&path, "%s/%s/fractile", home, below_home);
    return length < 0 ? NULL : path;
}
