#include "render/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "render/util.h"

enum { LONGEST_NAME = 40 };

static bool matches(char typed, char known)
{
    return tolower((unsigned char)typed) == known;
}

/* Letters added, dropped, changed or swapped with the next, whatever the case of what was typed. */
static size_t slips(const char *typed, const char *known)
{
    size_t rows = strnlen(typed, LONGEST_NAME), columns = strnlen(known, LONGEST_NAME);
    if (rows >= 3 && strncasecmp(typed, known, rows) == 0)
        return rows != columns;

    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j)
                least = MIN(cost[i - 1][j - 1] + !matches(typed[i - 1], known[j - 1]),
                            MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && matches(typed[i - 1], known[j - 2]) &&
                matches(typed[i - 2], known[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[rows][columns];
}

const char *nearest_spelling(const char *typed, const char *const *names, const char *nearest)
{
    size_t fewest = nearest ? slips(typed, nearest) : strnlen(typed, LONGEST_NAME) / 3 + 1;
    for (; names && *names; names++) {
        size_t count = slips(typed, *names);
        if (count < fewest) {
            fewest = count;
            nearest = *names;
        }
    }
    return nearest;
}
