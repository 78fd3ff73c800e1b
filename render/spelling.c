#include "render/spelling.h"

#include <ctype.h>
#include <string.h>

#include "render/util.h"

enum { LONGEST_NAME = 40 };

size_t spelling_distance(const char *typed, const char *known)
{
    size_t rows = strnlen(typed, LONGEST_NAME), columns = strnlen(known, LONGEST_NAME);
    if (rows >= 3 && strncasecmp(typed, known, rows) == 0)
        return rows != columns;

    size_t cost[LONGEST_NAME + 1];
    for (size_t j = 0; j <= columns; j++)
        cost[j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t diagonal = cost[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replace = diagonal + (tolower((unsigned char)typed[i - 1]) != known[j - 1]);
            diagonal = cost[j];
            cost[j] = MIN(replace, MIN(cost[j], cost[j - 1]) + 1);
        }
    }
    return cost[columns];
}

const char *nearest_spelling(const char *typed, const char *const *names, const char *nearest)
{
    for (; names && *names; names++)
        if (!nearest || spelling_distance(typed, *names) < spelling_distance(typed, nearest))
            nearest = *names;
    return nearest;
}
