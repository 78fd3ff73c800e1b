/* render/spelling.h: which known name a mistyped one may have meant. */
#pragma once

/* The nearest among `names`, which NULL ends, and `nearest`; either may be NULL. The result is NULL
 * unless it is close: what was typed starts it, or has at most one slip in three letters. */
const char *nearest_spelling(const char *typed, const char *const *names, const char *nearest);
