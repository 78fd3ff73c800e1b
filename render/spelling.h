/* render/spelling.h: which known name a mistyped one may have meant. */
#pragma once
#include <stddef.h>

/* Edits that turn one name into the other, ignoring the case of what was typed. A name that merely
 * starts the other is very near. */
size_t spelling_distance(const char *typed, const char *known);

/* The nearest among `names`, which NULL ends, and `nearest`. Either may be NULL. */
const char *nearest_spelling(const char *typed, const char *const *names, const char *nearest);
