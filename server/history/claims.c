#include "server/history/claims.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <xxhash.h>

int claims_open(const char *history_path)
{
    /* Not the database itself: to close a descriptor of that would drop SQLite's locks. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s-ids", history_path);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

static int set_lock(int claims, const char *id, short type)
{
    off_t byte = (off_t)(XXH3_64bits(id, strlen(id)) >> 2);
    return fcntl(claims, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1});
}

bool claims_add(int claims, const char *id)
{
    return set_lock(claims, id, F_WRLCK) == 0 || errno != EAGAIN;
}

void claims_remove(int claims, const char *id)
{
    set_lock(claims, id, F_UNLCK);
}
