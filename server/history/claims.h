/* server/history/claims.h: the ids that the servers on one data folder are using.
 *
 * A claim is a lock on one byte of an empty file, at the hash of the id. So it never waits or
 * writes, and the kernel ends it when its process dies. A process does not conflict with itself. */
#pragma once
#include <stdbool.h>

/* A descriptor, which the caller closes, or -1 with errno set. */
int claims_open(const char *history_path);

/* False if another process has claimed the id. */
bool claims_add(int claims, const char *id);

/* Does nothing unless this process has claimed the id. */
void claims_remove(int claims, const char *id);
